"""Importance and dependence, against closed forms and repeated samples."""

import numpy as np
import pandas as pd
import pytest
from references import normal_rows
from scipy import stats

import xaiwidgets as xw
from xaiwidgets._metrics import importance as metrics

WEIGHTS = np.array([1.0, -4, 2, 2, 0])


def linear(X, explainers=("shap",), **options):
    return xw.evaluate(lambda rows: rows @ WEIGHTS, X, list(explainers), cache=False, **options)


def test_exact_values_have_the_t_interval_of_their_mean():
    X = normal_rows(300, 5)
    table, sizes = linear(X).importance("shap"), np.abs((X - X.mean(axis=0)) * WEIGHTS)
    assert (table.index[0], *table.index[-2:]) == ("x1", "x0", "x4")
    table = table.sort_index()
    np.testing.assert_allclose(table["importance"], sizes.mean(axis=0), atol=1e-9)
    low, high = stats.ttest_1samp(sizes[:, :4], 0).confidence_interval()
    np.testing.assert_allclose(table[["low", "high"]][:4].T, [low, high], atol=1e-9)
    ranks = table[["rank_low", "rank_high"]].to_numpy().tolist()
    assert ranks == [[4, 4], [1, 1], [2, 3], [2, 3], [5, 5]]


@pytest.mark.parametrize("scale", [None, "standard"])
def test_a_slope_counts_for_one_standard_deviation(scale):
    X = normal_rows(50, 5) * [100, 1, 1, 3, 1]
    table = linear(X, ["lime"], scale=scale).importance("lime").sort_index()
    np.testing.assert_allclose(table["importance"], np.abs(WEIGHTS) * X.std(axis=0), 0.02, 0.01)


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("most_paired", [1000, 2])
def test_intervals_cover_the_truth_whether_or_not_noise_is_shared(shared, most_paired, monkeypatch):
    monkeypatch.setattr(metrics, "_MOST_PAIRED", most_paired)
    generator, weights = np.random.default_rng(0), np.array([9, 1.05, 1, 0.1, 0])
    truth, errors, held = weights * np.sqrt(2 / np.pi), np.array([0.1, 0.1, 0.1, 0.1, 0.3]), []
    for _ in range(300):
        noise = errors * generator.normal(size=(1 if shared else 200, 5))
        found = metrics.importance(
            np.abs(generator.normal(size=(200, 5)) * weights + noise), errors
        )
        ranks = np.arange(1, 6)
        held.append(
            [
                (found.low <= truth) & (truth <= found.high),
                (found.rank_low <= ranks) & (ranks <= found.rank_high),
            ]
        )
    assert np.mean(held, axis=0).min() > 0.91
    assert found.rank_high[0] == 1


def test_a_samplers_own_error_widens_the_interval():
    X, noisy = normal_rows(400, 3), xw.explainers.LIME(samples=64, tolerance=0)
    study = xw.evaluate(lambda rows: np.sin(3 * rows).sum(axis=1), X, [noisy], cache=False)
    table = study.importance("lime").sort_index()
    errors = study.standard_errors("lime").mean() * X.std(axis=0)
    assert (table["high"] - table["importance"] >= 1.95 * errors).all()


def test_some_rows_one_row_and_one_feature():
    X = normal_rows(30, 2)
    study = xw.Study(X, {"given": X})
    found = study.importance("given", rows=X[:, 0] > 0).sort_index()
    np.testing.assert_allclose(found["importance"], np.abs(X[X[:, 0] > 0]).mean(axis=0))
    one = study.importance("given", rows=[3])
    assert one.iloc[0, 1:].tolist() == [0, np.inf, 1, 2]
    assert xw.Study(X[:, :1], {"a": 0 * X[:, :1]}).importance("a").iloc[0].tolist() == [
        0,
        0,
        0,
        1,
        1,
    ]


def test_images_go_by_ninths_and_texts_are_refused():
    maps = np.zeros((12, 9, 9))
    maps[:, :3, :3] = 1
    table = xw.Study(normal_rows(12, 81).reshape(12, 9, 9), {"a": maps}).importance("a")
    assert table["importance"].tolist() == [9] + [0] * 8
    texts = xw.Study(["a good film", "a bad one"], {"a": [np.ones(3), np.ones(3)]})
    with pytest.raises(ValueError, match="to_frame"):
        texts.importance("a")
    with pytest.raises(ValueError, match="needs a table"):
        texts.dependence("good", "a")


def test_dependence_keeps_categories_dates_gaps_and_the_index():
    X = pd.DataFrame({"Living area": [1.0, np.nan, 3], "home": ["own", None, "rent"]}, list("abc"))
    X["sold"] = pd.to_datetime(["2020-01-01", "2021-05-06", None])
    values = normal_rows(3, 3)
    study = xw.Study(X, {"a": values})
    for k, feature in enumerate(X):
        table = study.dependence(feature, "a")
        assert table["value"].dropna().to_dict() == X[feature].dropna().to_dict()
        assert table["attribution"].tolist() == values[:, k].tolist()
        assert table["error"].isna().all()
    for typed in ("living_area", "Living", "area"):
        with pytest.raises(ValueError, match="Did you mean 'Living area'"):
            study.dependence(typed, "a")


def test_a_column_of_a_group_gets_the_groups_attributions():
    X = normal_rows(20, 5)
    table = linear(X, groups={"both": [1, 3]}).dependence("x3", "shap")
    np.testing.assert_allclose(table["value"], X[:, 3])
    np.testing.assert_allclose(table["attribution"], (X - X.mean(axis=0))[:, [1, 3]] @ [-4, 2])
    assert not table["error"].any()


def test_the_report_has_means_and_no_rows_data(tmp_path):
    X = pd.DataFrame({"<b>size": np.arange(60.0) + 0.123, "kind": ["a", "b"] * 29 + ["rare"] * 2})
    values = np.column_stack([np.arange(60.0), np.resize([7.0, -3], 60)])
    values[-2:, 1] = 8.765
    xw.Study(X, {"a": values}).report(tmp_path / "report.html")
    page = (
        (tmp_path / "report.html").read_text().partition("model use?")[2].partition("Evidence")[0]
    )
    for shown in ("&lt;b&gt;size", ">29.5<", ">−3<", ">7<", "1 smaller segment"):
        assert shown in page
    assert not [one for one in ("rare", "8.76", "8.77", ".123<") if one in page]
