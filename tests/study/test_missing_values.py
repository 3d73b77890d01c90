"""A study's reports, plots and files on rows with missing values."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import xaiwidgets as xw

NAN = np.nan
WEIGHTS = np.array([1.0, -2.0, 0.5, 1.5])


def additive(rows):
    """A missing number is worth more than any that is present."""
    return np.where(np.isnan(rows), 4.0, rows) @ WEIGHTS


@pytest.fixture(scope="module")
def X():
    generator = np.random.default_rng(0)
    rows = generator.normal(size=(60, 4))
    rows[:, :2][generator.random((60, 2)) < 0.3] = NAN
    return rows


@pytest.fixture(scope="module")
def study(X):
    return xw.evaluate(additive, X, explainers=["shap", "lime"], scale="standard")


@pytest.mark.parametrize(
    ("column", "distances"),
    [
        (pd.Series([1.0, NAN, 4.0, NAN]), [1, 3, 1, 1, 1]),
        (pd.Series([1, None, 4, pd.NA], dtype=object), [1, 3, 1, 1, 1]),
        (pd.Series([1, None, 4, None], dtype="Int64"), [1, 3, 1, 1, 1]),
        (pd.Series([1, None, 4, None], dtype="Float32"), [1, 3, 1, 1, 1]),
        (pd.Series([True, None, False, None], dtype="boolean"), [1] * 5),
        (pd.Series([True, None, False, NAN], dtype=object), [1] * 5),
        (pd.Series(["a", None, "b", pd.NA], dtype=object), [1] * 5),
        (pd.Series(["a", None, "b", None], dtype="string"), [1] * 5),
        (pd.Series(["a", None, "b", None], dtype="category"), [1] * 5),
        (pd.Series(["a", None, "missing", None], dtype="category"), [1] * 5),
    ],
)
@pytest.mark.parametrize(
    "empty", [pd.Series([None] * 4, dtype=dtype) for dtype in (float, object, "category")]
)
def test_given_attributions_take_every_spelling_of_missing(column, distances, empty, tmp_path):
    values = np.array([[0.0, 0], [1, 0], [5, 0], [1, 0]])
    table = pd.DataFrame({"a": column, "empty": empty})
    xw.Study(table, {"mine": values}, scale=None).save(tmp_path / "s.xw")
    ratios = xw.load(tmp_path / "s.xw").worst_pairs("mine", r=10)["ratio"]
    # Rows 1 and 3 are identical, and so no pair.
    np.testing.assert_allclose(sorted(ratios), sorted(np.divide([1, 5, 1, 4, 4], distances)))


@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_scores_equal_brute_force(X, p):
    values = np.random.default_rng(1).normal(size=X.shape)
    steps = np.abs(X[:, None] - X) / np.nanstd(X, axis=0)
    steps = np.where(np.isnan(steps), np.isnan(X)[:, None] != np.isnan(X), steps)
    distances = np.linalg.norm(steps, p, axis=2)
    np.fill_diagonal(distances, NAN)
    ratios = np.linalg.norm(values[:, None] - values, p, axis=2) / distances
    radius = np.median(distances[np.triu_indices(len(X), 1)])
    found = xw.Study(X, {"mine": values}, p=p, scale="standard")
    assert found.median_distance == pytest.approx(radius)
    expected = np.fmax.reduce(np.where(distances <= 3, ratios, NAN), axis=1)
    np.testing.assert_allclose(found.local_lipschitz("mine", r=3), expected)


def test_a_mismatch_has_its_share_of_the_distance():
    found = xw.Study([[NAN, 0, NAN], [7, 2, NAN]], {"mine": [[0, 0, 0], [1, 0, 0]]})
    shares = found.feature_changes("mine")["share_of_distance"]
    assert shares.to_dict() == pytest.approx({"x0": 0.2, "x1": 0.8, "x2": 0})


def test_faithfulness_tells_who_sees_the_missing_numbers(X):
    def centred(rows):
        return (rows - rows.mean(axis=0)) * WEIGHTS

    given = {"sees": centred(np.nan_to_num(X, nan=4)), "blind": centred(np.nan_to_num(X))}
    scores = xw.evaluate(additive, X, explainers=given).faithfulness().iloc[:, 0]
    assert scores["sees"] > 0.9 > 0.7 > scores["blind"]


def test_the_checks_give_numbers_and_the_methods_state_the_rule(study):
    assert study.faithfulness().iloc[:, 0].min() > 0.5
    metrics = study.field_metrics(samples=2)[["max_sensitivity", "relative_input_stability"]]
    assert np.isfinite(metrics).all(axis=None)
    assert "only one of two rows had counted as a difference of 1" in study.methods()


def test_exports_keep_a_missing_number(study, X):
    np.testing.assert_array_equal(study.to_shap("shap").data, X)
    assert np.isfinite(pd.read_csv(io.StringIO(study.to_csv()))["locality"]).all()


def test_the_vectors_give_missing_numbers_a_lane(study, X):
    ax = xw.plots.vectors(study, "shap", features=[0, 2], ax=Figure().subplots())
    assert ax.get_xticklabels()[0].get_text() == "missing"
    across = ax.collections[0].get_offsets()[:, 0]
    assert np.count_nonzero(across == ax.get_xticks()[0]) == np.isnan(X[:, 0]).sum()
    assert ax.get_xticks()[0] < np.nanmin(X[:, 0])


@pytest.mark.parametrize("scale", [None, "standard"])
def test_a_total_of_shares_gets_no_slope_and_no_distance(scale):
    shares = np.random.default_rng(0).dirichlet(np.ones(3), 30)
    rounded, exact = (np.column_stack([shares, total]) for total in (shares.sum(1), np.ones(30)))
    assert np.ptp(rounded[:, 3]) > 0
    first, second = (
        xw.evaluate(additive, rows, explainers=["lime"], scale=scale) for rows in (rounded, exact)
    )
    assert first.median_distance == pytest.approx(second.median_distance)
    np.testing.assert_allclose(first.attributions["lime"], second.attributions["lime"], atol=1e-9)


def test_a_sweep_holds_a_background_of_categories_as_it_is():
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.normal(size=(8, 12))).add_prefix("x")

    def model(rows):
        return rows.filter(like="x").prod(axis=1) + rows["home"].isna() * rows["x0"]

    def sweep(levels):
        rows = table.assign(home=pd.Categorical(levels * 2))
        explainers = [xw.explainers.SHAP(background=2, samples=60)]
        return xw.evaluate(model, rows, explainers=explainers).sample_sweep(rows=[0, 1, 2])

    pd.testing.assert_frame_equal(sweep(["a", None, "b", "c"]), sweep([3, None, 1, 0]))
