import pickle
import subprocess
import sys

import numpy as np
import pytest
from references import BruteForce, normal_rows

import xaiwidgets as xw

X = normal_rows(60, 3)


@pytest.fixture
def study():
    return xw.Study(X, {"smooth": 2 * X, "wavy": np.sin(3 * X)}, outputs=np.tanh(X[:, :2]))


def test_the_model_is_scored_on_its_whole_output(study):
    truth = BruteForce(X, np.tanh(X[:, :2]))
    assert study.astuteness("model", 0.4) == truth.astuteness(0.4)
    assert list(study.summary().index) == ["smooth", "wavy"]
    scores = study.summary(names=["model"]).loc["model"]
    assert scores["max_ratio"] == pytest.approx(truth.ratios.max())


def test_the_curve_is_exact_and_its_area_is_the_score(study):
    truth, raw = BruteForce(X, np.sin(3 * X)), study.curve("wavy")
    np.testing.assert_array_equal(raw["astuteness"], raw["lam"].map(truth.astuteness))
    assert raw["lam"].iloc[-1] == pytest.approx(truth.ratios.max())
    curve = study.curve("wavy", normalised=True)
    assert list(curve.iloc[-1]) == [1, 1]
    area = np.trapezoid(curve["astuteness"], curve["lam"])
    assert area == pytest.approx(study.normalised_astuteness("wavy"), abs=2e-3)


def test_astuteness_keeps_the_shape_of_lam(study):
    assert study.astuteness("smooth", [[2, 1.9], [0, 3]]).tolist() == [[1, 0], [0, 1]]
    assert type(study.astuteness("smooth", 2)) is float


def test_a_constant_explanation_scores_one_and_has_no_locality():
    study = xw.Study(X, {"flat": np.ones_like(X)})
    scores = study.summary().loc["flat"]
    assert scores["normalised_astuteness"] == 1
    assert np.isnan(scores["locality"])
    assert (study.curve("flat", normalised=True)["astuteness"] == 1).all()


def test_no_near_pair_gives_nan_and_the_smallest_distance():
    study = xw.Study([0, 1.25, 3, 7], {"e": [0, 2, 3, 19]})
    with pytest.warns(UserWarning, match="smallest distance is 1.25") as caught:
        assert np.isnan(study.normalised_astuteness("e", r=0.5))
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="smallest distance"):
        assert np.isnan(study.astuteness("e", 1, r=0))
    with pytest.warns(UserWarning, match="smallest distance"):
        assert study.worst_pairs("e", r=1).empty


def test_attributions_are_private_and_read_only():
    mine = np.sin(X).reshape(60, 3, 1)
    study = xw.Study(X.reshape(60, 3, 1), {"e": mine})
    mine[:] = 0
    np.testing.assert_array_equal(study.attributions["e"], np.sin(X).reshape(60, 3, 1))
    with pytest.raises(ValueError, match="read-only"):
        study.attributions["e"][0] = 1


def test_a_study_can_be_pickled(study):
    assert pickle.loads(pickle.dumps(study)).summary().equals(study.summary())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.astuteness("ig", 1), "'smooth', 'wavy', 'model'; got 'ig'"),
        (lambda s: s.astuteness("wavy", -1), "lam must be at least 0"),
        (lambda s: s.astuteness("wavy", [1, np.nan]), "lam must be at least 0"),
        (lambda s: s.summary(r=-1), "r must be a number of at least 0"),
        (lambda s: s.summary(r="far"), "r must be a number"),
        (lambda s: s.worst_pairs("wavy", k=0), "k must be a whole number of at least 1"),
        (lambda s: xw.Study(X, {"e": X}).astuteness("model", 1), "outputs="),
        (lambda s: xw.Study(X, {"e": X}, p=0.5), "p must be a number of at least 1"),
        (lambda s: xw.Study(X, {"e": X[:, :2]}), r"'e'.*\(60, 3\).*\(60, 2\)"),
        (lambda s: xw.Study(X, {"e": X.T}), "must have the shape of X"),
        (lambda s: xw.Study(X, {"e": np.where(X[7, 1] == X, np.nan, X)}), "'e'.*row 7"),
        (lambda s: xw.Study(X, {"model": X}), "model's own output"),
        (lambda s: xw.Study(X, X), "must map names to arrays"),
        (lambda s: xw.Study(X, {}), "nothing to score"),
        (lambda s: xw.Study(X, {"e": X}, y=[1, 2]), "one label for each of the 60 rows"),
        (lambda s: xw.Study(X, {"e": X}, outputs=X[:5]), "outputs must have one row"),
    ],
)
def test_bad_input_names_its_cause(study, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(study)


def test_too_many_pairs_are_refused_at_once_with_a_way_out(monkeypatch):
    many = normal_rows(2_000_000, 1)
    with pytest.raises(ValueError, match=r"1,999,999,000,000 pairs.*core-hours.*executor="):
        xw.Study(many, {"e": many})
    monkeypatch.setenv("XAIWIDGETS_MAX_CORE_HOURS", "100")
    assert len(xw.Study(many, {"e": many}).attributions["e"]) == len(many)


def test_arrays_alone_load_no_heavy_library():
    script = (
        "import sys, xaiwidgets as xw\n"
        "xw.Study([0, 1, 3], {'e': [0, 2, 3]}).summary(), xw.explore, xw.explainers, xw.examples\n"
        "print(*{'torch', 'shap', 'captum', 'lime', 'matplotlib'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == ""


def test_bommers_normalisation_changes_when_an_explainer_joins():
    rows = np.array([[0.0], [1], [3], [7]])
    study = xw.Study(rows, {"a": 2 * rows, "b": 8 * rows, "c": rows}, outputs=rows / 9)
    columns = ["bommer_lle", "bommer_as"]
    np.testing.assert_allclose(study.summary()[columns], [[0.5] * 2, [0.125] * 2, [1] * 2])
    fewer = study.summary([2, 9], names=["a", "b", "model"])[columns]
    np.testing.assert_allclose(fewer, [[1] * 2, [0.25] * 2, [np.nan] * 2] * 2)
