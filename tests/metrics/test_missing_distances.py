"""Spreads and distances of rows with missing numbers, against their definitions."""

import numpy as np
import pytest

from xaiwidgets._inputs.table import Table


def table(values, **fields):
    return Table(np.array(values, dtype=float), (len(values[0]),), **fields)


def with_gaps(rows, width, seed=0):
    generator = np.random.default_rng(seed)
    values = generator.normal(size=(rows, width)) * generator.uniform(0.2, 3, width)
    values[:, 1] = generator.integers(3, size=rows)
    for column in (0, 2, width - 1):
        values[generator.random(rows) < 0.3, column] = np.nan
    return values


@pytest.mark.parametrize("p", [1, 2, 3.5, 60, np.inf])
@pytest.mark.parametrize("width", [4, 15])
def test_missing_against_present_is_one_mismatch(p, width):
    values = with_gaps(40, width)
    points = table(values, levels={1: ["a", "b", "c"]}, scale="standard").points(p)
    first, second = np.triu_indices(40, 1)
    steps = np.abs(values[first] - values[second]) / np.nanstd(values, axis=0)
    steps[:, 1] = steps[:, 1] > 0
    steps = np.where(np.isnan(steps), np.isnan(values[first]) != np.isnan(values[second]), steps)
    expected = np.linalg.norm(steps, ord=p, axis=1)
    np.testing.assert_allclose(points.condensed(), expected, rtol=1e-10)
    np.testing.assert_allclose(points.between(first, second), expected, rtol=1e-10)
    np.testing.assert_allclose(points.from_row(0)[1:], expected[:39], rtol=1e-10)


def test_the_bound_on_distances_holds_when_the_first_row_is_near_all_others():
    points = table([[np.nan], [-50], [50]]).points(2)
    assert points.from_row(0).tolist() == [0, 1, 1]
    assert points.diameter_bound() >= 100


def test_rows_that_miss_the_same_number_are_twins_whatever_its_bits():
    assert table([[1, np.nan], [1, 0], [1, -np.nan]]).first_twin.tolist() == [0, 1, 0]


def test_moments_are_those_of_the_numbers_present_in_the_reference():
    reference = with_gaps(30, 4)
    data = table(np.ones((3, 4)), reference=reference)
    np.testing.assert_allclose(data.moments()[0], np.nanmean(reference, axis=0))
    np.testing.assert_allclose(data.spread, np.nanstd(reference, axis=0))
    assert data.incomplete.tolist() == [True, False, True, True]


def test_a_column_with_no_number_has_no_spread():
    assert table([[np.nan, 1], [np.nan, 3]]).spread.tolist() == [0, 1]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_total_of_shares_is_constant(dtype):
    shares = np.random.default_rng(0).random((500, 30)).astype(dtype)
    shares /= shares.sum(axis=1, keepdims=True)
    total = shares.sum(axis=1)
    assert np.ptp(total) > 0
    data = table(np.column_stack([shares[:, 0], total]), scale="standard")
    assert (data.spread[1], data.divisors[1]) == (0, 1)


def test_small_real_differences_are_not_taken_for_rounding():
    data = table([[16_000_000, 1.0, 1e-20], [16_000_002, 1 + 2e-9, 3e-20]])
    np.testing.assert_allclose(data.spread, [1, 1e-9, 1e-20], rtol=1e-6)
