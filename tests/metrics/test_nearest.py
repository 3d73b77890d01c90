"""The search for the nearest rows, against sorting every distance."""

import numpy as np
import pytest
from references import TIE, normal_rows

from xaiwidgets._metrics import nearest
from xaiwidgets._metrics.vectors import Vectors
from xaiwidgets._runtime.executors import in_turn

ROWS = 300


def whole_numbers(high, *shape):
    return np.random.default_rng(high).integers(high, size=shape).astype(float)


def with_gaps(values, share):
    return np.where(np.random.default_rng(5).random(values.shape) < share, np.nan, values)


NONE = np.empty((ROWS, 0))
# Each case: full numbers, numbers that may be missing, and categories.
CASES = {
    "smooth": (normal_rows(ROWS, 4), NONE, NONE),
    "wide": (normal_rows(ROWS, 40), NONE, NONE),
    "grid": (whole_numbers(5, ROWS, 3), NONE, NONE),
    "bits": (whole_numbers(2, ROWS, 10), NONE, NONE),
    "rounded": (np.round(normal_rows(ROWS, 2), 1) + 5, NONE, NONE),
    "mostly one row": (normal_rows(ROWS, 2) * (np.arange(ROWS) % 100 == 7)[:, None], NONE, NONE),
    "far from zero": (1e9 + normal_rows(ROWS, 12), NONE, NONE),
    "huge": (1e140 * normal_rows(ROWS, 3), NONE, NONE),
    "tiny": (1e-140 * normal_rows(ROWS, 3), NONE, NONE),
    "categories": (normal_rows(ROWS, 2), NONE, whole_numbers(20, ROWS, 3) % [2, 4, 20]),
    "only categories": (NONE, NONE, whole_numbers(12, ROWS, 3) % [2, 3, 12]),
    "missing": (NONE, with_gaps(2 * normal_rows(ROWS, 3), 0.2), whole_numbers(3, ROWS, 1)),
    "missing on a grid": (
        normal_rows(ROWS, 1).round(),
        with_gaps(whole_numbers(9, ROWS, 2), 0.3),
        NONE,
    ),
}


def every_distance(numbers, gaps, codes, p):
    labels, both = np.hstack([codes, np.isnan(gaps)]), np.hstack([numbers, gaps])
    for row in range(ROWS):
        steps = np.hstack([np.nan_to_num(np.abs(both - both[row])), labels != labels[row]])
        size = np.maximum(steps.max(axis=1), 1e-300)
        yield size * np.linalg.norm(steps / size[:, None], ord=p, axis=1)


def assert_nearest(found, distances, k):
    others = np.flatnonzero(distances)
    shortest = np.sort(distances[others])[:k]
    np.testing.assert_allclose(distances[found], shortest, rtol=2 * (TIE - 1))
    # Beside a mismatch, a high power leaves chains of distances in which each ties with the next,
    # but the first not with the last. No one order is right for those.
    gaps = np.abs(distances / shortest[-1] - 1) / (TIE - 1)
    if not ((gaps > 0.1) & (gaps < 10)).any():
        nearer = others[distances[others] * TIE < shortest[-1]]
        tied = np.setdiff1d(others[distances[others] <= shortest[-1] * TIE], nearer)
        assert sorted(found) == sorted([*nearer, *tied][:k])


@pytest.mark.parametrize("p", [1, 2, 3, 17, np.inf])
@pytest.mark.parametrize("case", CASES)
def test_the_tree_and_the_tiles_find_what_sorting_does(case, p, monkeypatch):
    numbers, gaps, codes = CASES[case]
    values = np.hstack([numbers, gaps, codes, np.isnan(gaps)])
    points = Vectors(values, p, codes.shape[1] + gaps.shape[1], gaps.shape[1])
    truth = list(every_distance(numbers, gaps, codes, p))
    monkeypatch.setattr(nearest, "_CANDIDATE_COST", 2)
    for fewest in (1, 10**9):
        monkeypatch.setattr(nearest, "_FEWEST_TREE_POINTS", fewest)
        found = nearest.nearest_rows(points, 5, in_turn)
        for chosen, distances in zip(found, truth, strict=True):
            assert_nearest(chosen[chosen >= 0], distances, 5)


@pytest.mark.parametrize("width", [3, 20])
def test_many_rows_get_the_neighbours_that_scikit_learn_finds(width):
    from sklearn.neighbors import NearestNeighbors

    X = normal_rows(5000, width)
    truth = NearestNeighbors(n_neighbors=7).fit(X).kneighbors(return_distance=False)
    np.testing.assert_array_equal(nearest.nearest_rows(Vectors(X, 2), 7, in_turn), truth)
