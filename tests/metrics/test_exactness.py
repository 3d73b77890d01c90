import tracemalloc

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from references import BruteForce, normal_rows, pair_distances
from sklearn.datasets import load_iris

import xaiwidgets as xw
from xaiwidgets._metrics import median
from xaiwidgets._metrics.scan import Request


def assert_exact(X, psi, r=None, p=2):
    study, truth = xw.Study(X, {"e": psi}, p=p, scale=None), BruteForce(X, psi, r, p)
    close = {"rtol": 1e-9, "atol": 0}
    np.testing.assert_allclose(study.median_distance, np.median(truth.distances), rtol=1e-10)
    scores = study.summary(r).loc["e"]
    for name, value in truth.scores.items():
        slack = 1e-12 if name == "normalised_astuteness" else 0
        np.testing.assert_allclose(scores[name], value, rtol=1e-9, atol=slack, err_msg=name)
    np.testing.assert_allclose(study.local_lipschitz("e", r), truth.local_lipschitz, **close)
    np.testing.assert_allclose(
        study.average_sensitivity("e", r), truth.average_sensitivity, **close
    )
    lams = np.append(np.quantile(truth.ratios, [0.9, 0, 0.5, 1], method="lower"), [0, np.inf])
    np.testing.assert_array_equal(
        study.astuteness("e", lams, r), [truth.astuteness(lam) for lam in lams]
    )
    worst = study.worst_pairs("e", r, k=150)
    np.testing.assert_allclose(worst["ratio"], np.sort(truth.ratios)[::-1][:150], **close)
    np.testing.assert_allclose(worst["ratio"], truth.matrix[worst["i"], worst["j"]], **close)
    assert (worst["i"] < worst["j"]).all()
    assert not worst.duplicated(["i", "j"]).any()


def test_worked_example():
    study = xw.Study([0, 1, 3, 7], {"e": [0, 2, 3, 19]})
    assert study.median_distance == 3.5
    assert study.astuteness("e", 1) == pytest.approx(2 / 3)
    assert study.normalised_astuteness("e") == pytest.approx(5 / 12)
    np.testing.assert_allclose(study.local_lipschitz("e"), [2, 2, 1, np.nan])
    np.testing.assert_allclose(study.average_sensitivity("e"), [1.5, 1.25, 0.75, np.nan])
    assert study.summary().loc["e", "locality"] == pytest.approx(6 / 29)


@pytest.mark.parametrize("p", [1, 1.5, 2, 7, np.inf])
@pytest.mark.parametrize(("rows", "width"), [(1100, 2), (600, 30), (90, 300)])
def test_any_norm_across_tiles(rows, width, p):
    X = normal_rows(rows, width)
    assert_exact(X, np.tanh(X * X[:, ::-1]), p=p)


@pytest.mark.parametrize("width", [2, 20, 200])
@pytest.mark.parametrize("offset", [0, 1e3, 1e8])
def test_near_duplicates_and_duplicates_far_from_the_origin(width, offset):
    X = normal_rows(1100, width) + offset
    X[:400] += 1e4  # two clusters, so that centring alone does not help
    X[1050] = X[3] + 1e-7 * max(1, offset / 1e6)
    X[[700, 1090]] = X[9]
    psi = np.sin(X) + offset
    psi[1050] += 0.5
    psi[700] += 1
    assert_exact(X, psi, r=2 * width)
    assert_exact(X, psi)


def test_a_pass_over_some_pairs_leaves_the_kept_distances_whole():
    X = normal_rows(300, 200)
    study = xw.Study(X, {"e": np.tanh(X)})
    some = Request(np.array([20.0]), np.empty(0), labels=np.arange(300) % 2)
    for _ in range(2):  # the first finds the distances, and the second reads them
        study._analysis.pairs.scan(["e"], some)
    truth = BruteForce(X, np.tanh(X), None, 2)
    np.testing.assert_allclose(study.local_lipschitz("e"), truth.local_lipschitz, rtol=1e-9)


def test_ties_fall_inside():
    X = load_iris().data
    assert xw.Study(X, {"e": X}).summary(r=0.5).loc["e", "pairs"] == 751
    assert_exact(X, 0.3 * X, r=0.5)
    grid = np.random.default_rng(0).integers(3, size=(1200, 12)) * 0.1
    assert_exact(grid, 3 * grid)


@given(
    cells=arrays(np.int8, st.tuples(st.integers(3, 25), st.sampled_from([2, 4, 20]))),
    unit=st.sampled_from([1e-30, 0.1, 1, 1e30]),
    p=st.sampled_from([1, 2, 3, np.inf]),
)
def test_any_small_table(cells, unit, p):
    X, psi = np.split(cells.astype(float), 2, axis=1)
    assume(BruteForce(X, psi, p=p).near.any())
    assert_exact(X * unit, psi, p=p)


def test_a_large_p_does_not_overflow():
    X = normal_rows(40, 3) * 1e6
    large, limit = (xw.Study(X, {"e": X**2}, p=p).summary(r=np.inf) for p in (5000, np.inf))
    assert large.loc["e", "max_ratio"] == pytest.approx(limit.loc["e", "max_ratio"], rel=1e-3)


def test_a_grid_of_radii_equals_each_radius_alone():
    X = normal_rows(700, 3)
    psi = np.sign(X) * X**2
    radii, lams = [0, 0.2, 0.2001, 1, 2.5, np.inf], np.geomspace(0.01, 9, 300)
    table = xw.Study(X, {"e": psi})._analysis.pairs.tables(["e"], radii, lams, top=7)["e"]
    assert table.distances.pairs[0] == 0
    for stop, r in enumerate(radii[1:], start=1):
        truth = BruteForce(X, psi, r)
        np.testing.assert_array_equal(table.astuteness[stop], list(map(truth.astuteness, lams)))
        np.testing.assert_allclose(table.local_lipschitz[:, stop], truth.local_lipschitz)
        np.testing.assert_allclose(table.average_sensitivity[:, stop], truth.average_sensitivity)
        np.testing.assert_allclose(table.locality[stop], truth.locality)
        np.testing.assert_allclose(
            table.worst_within(stop)["ratio"][:7], np.sort(truth.ratios)[::-1][:7]
        )


@pytest.mark.parametrize("trouble", ["low sample", "high sample", "no room", "no room for ties"])
def test_the_median_stays_exact_when_its_first_bracket_fails(trouble, monkeypatch):
    X = normal_rows(701, 10)
    if "sample" in trouble:
        honest, factor = median.Vectors.between, 0.5 if "low" in trouble else 2
        monkeypatch.setattr(median.Vectors, "between", lambda *args: factor * honest(*args))
    else:
        X = np.sign(X) if "ties" in trouble else X
        monkeypatch.setattr(median, "_MOST_KEPT", 0 if "ties" in trouble else 50)
    found = xw.Study(X, {"e": X}).median_distance
    assert found == pytest.approx(np.median(pair_distances(X)), rel=1e-11)


def test_memory_does_not_grow_with_the_pairs():
    def peak(rows):
        X = normal_rows(rows, 2)
        study = xw.Study(X, {"e": np.sin(X)})
        tracemalloc.start()
        study.summary()
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    peak(100)  # loading the compiled loops is not the pass's memory
    one_float_a_pair = 8 * 12_000**2 / 2
    assert peak(12_000) < one_float_a_pair / 15
