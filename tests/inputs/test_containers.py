"""Whatever holds the rows, the values are those of the model as its user calls it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from references import shapley_values
from scipy import sparse
from sklearn.linear_model import LinearRegression

import xaiwidgets as xw
from xaiwidgets._study.options import Options
from xaiwidgets._study.plan import Plan
from xaiwidgets.explainers import SHAP, IntegratedGradients

pytestmark = pytest.mark.filterwarnings("ignore:X looks like a slice")
HOMES = {"own": 1.0, "rent": -1.0, "other": 3.0}


def shap_of(model, X, explainer="shap", **options):
    return xw.evaluate(model, X, {"e": explainer}, cache=False, **options).attributions["e"]


def brute_force(function, rows, background):
    return np.array([shapley_values(function, row, background) for row in rows])


def mostly_zeros():
    generator = np.random.default_rng(0)
    dense = generator.normal(size=(60, 3)) * (generator.random((60, 3)) < 0.6)
    return dense, dense[:, 0] * dense[:, 1] + 2 * (dense[:, 2] == 0)


def homes(rows=40):
    generator = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": generator.integers(20, 70, rows),
            "debt": np.where(np.arange(rows) % 7 == 3, np.nan, generator.normal(size=rows)),
            "home": pd.Categorical(np.resize(list(HOMES), rows)),
        }
    )


def score(rows):
    effects = rows["home"].astype(object).map(HOMES).astype(float)
    return effects * rows["age"] / 40 + rows["debt"].astype(float).fillna(-2)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("as_function", [False, True])
def test_absent_entries_stay_missing_to_xgboost(kind, as_function):
    dense, y = mostly_zeros()
    model = xgboost.XGBRegressor(n_estimators=10, max_depth=3, n_jobs=1).fit(kind(dense), y)
    assert np.abs(model.predict(dense) - model.predict(kind(dense))).max() > 0.5
    expected = brute_force(lambda x: model.predict(kind(x)), dense[:6], dense[:15])
    given = model.predict if as_function else model
    found = shap_of(given, kind(dense[:6]), reference=kind(dense[:15]))
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_absent_entries_are_zeros_to_other_models_and_a_function_gets_them_sparse():
    dense, y = mostly_zeros()
    model, X = LinearRegression().fit(dense, y), sparse.csr_matrix(dense[:15])
    expected = (dense[:15] - dense[:15].mean(axis=0)) * model.coef_
    np.testing.assert_allclose(shap_of(model, X), expected, atol=1e-9)
    np.testing.assert_allclose(shap_of(lambda x: x.toarray() @ model.coef_, X), expected, atol=1e-9)


@pytest.mark.parametrize("columns", [["age", "debt"], ["age", "debt", "home"]])
@pytest.mark.parametrize("as_function", [False, True])
def test_a_dmatrix_gives_the_values_of_its_table(columns, as_function):
    table = homes(15)
    matrix = xgboost.DMatrix(table[columns], score(table), enable_categorical=True)
    booster = xgboost.train({"max_depth": 3, "nthread": 1}, matrix, 8)
    study = xw.evaluate(booster.predict if as_function else booster, matrix, "shap", cache=False)
    assert list(study.to_frame("shap")) == columns
    expected = shap_of(booster.inplace_predict, table[columns])
    np.testing.assert_allclose(study.attributions["shap"], expected, atol=1e-5)


def test_a_dmatrix_that_has_lost_something_is_refused():
    table = homes(15)
    matrix = xgboost.DMatrix(table, score(table), enable_categorical=True)
    booster = xgboost.train({"nthread": 1}, matrix, 3)
    recoded = table.assign(home=table["home"].cat.reorder_categories(list(HOMES)))
    margin = xgboost.DMatrix(table, enable_categorical=True, base_margin=np.ones(15))
    lossy = {
        "only bins": xgboost.QuantileDMatrix(table, enable_categorical=True),
        "base margin": margin,
        "other codes": xgboost.DMatrix(recoded, enable_categorical=True),
    }
    for cause, X in lossy.items():
        with pytest.raises((TypeError, ValueError), match=cause):
            shap_of(booster, X)


@pytest.mark.parametrize("position", [0, 3])
def test_one_row_in_any_container_is_explained_as_in_a_batch(position):
    table = homes()
    expected = shap_of(score, table, reference=table, scale="standard")[[position]]
    row = table.iloc[position]
    for X in (table.iloc[[position]], row, row[::-1], row.to_dict(), [row.to_dict()]):
        study = xw.evaluate(score, X, "shap", reference=table, scale="standard", cache=False)
        np.testing.assert_allclose(study.to_frame("shap")[table.columns], expected, atol=1e-12)
    with pytest.raises(ValueError, match="one row"):
        study.summary()


def test_one_row_of_an_array():
    dense, y = mostly_zeros()
    model = LinearRegression().fit(dense, y)
    expected = (dense[[4]] - dense[:15].mean(axis=0)) * model.coef_
    for row in (dense[4], dense[4].tolist(), dense[[4]]):
        np.testing.assert_allclose(shap_of(model, row, reference=dense[:15]), expected, atol=1e-9)


def test_one_row_without_a_reference_says_what_it_lacks():
    torch = pytest.importorskip("torch")
    with pytest.raises(ValueError, match=r"one row.*neighbours=10.*reference="):
        shap_of(score, homes().iloc[0])
    with pytest.raises(ValueError, match=r"only row.*reference="):
        shap_of(torch.sin, torch.ones(1, 2), IntegratedGradients(baseline="mean"), neighbours=3)


def test_a_background_may_hold_a_category_that_no_row_has():
    table = homes(12)
    X = table[table["home"] != "other"]
    expected = shap_of(score, X, reference=table)
    np.testing.assert_allclose(expected.sum(axis=1), score(X) - score(table).mean())
    np.testing.assert_allclose(shap_of(score, X, SHAP(background=table)), expected, atol=1e-12)


@pytest.mark.parametrize("library", [pd, pl])
def test_the_model_gets_each_column_in_its_own_kind(library):
    columns = {"n": [1.5, None, 2.0, 4.0], "flag": [True, False, None, True], "s": [*"abab"]}
    X = library.DataFrame(columns)
    X = (
        X.astype({"n": "Float64", "flag": "boolean", "s": "category"})
        if library is pd
        else X.cast({"s": pl.Categorical})
    )

    def model(rows):
        assert type(rows) is type(X)
        assert list(rows.dtypes) == list(X.dtypes)
        flag = np.array([value is True or value is np.True_ for value in rows["flag"].to_list()])
        return flag + 2.0 * np.array([value == "a" for value in rows["s"].to_list()])

    expected = [[0, 0.5, 1], [0, -0.5, -1], [0, -0.5, 1], [0, 0.5, -1]]
    np.testing.assert_allclose(shap_of(model, X), expected, atol=1e-12)


def test_a_changed_plan_keeps_sparse_rows():
    dense, y = mostly_zeros()
    X = sparse.csr_matrix(dense)
    model = xgboost.XGBRegressor(n_estimators=5, n_jobs=1).fit(X, y)
    plan = Plan(model, X[:20], "occlusion", Options(reference=X, cache=False)).changed(p=1)
    np.testing.assert_allclose(plan.live.task.outputs[:, 0], model.predict(X[:20]))


def test_a_function_of_records_runs_on_a_private_copy():
    table = homes(15)[["age", "debt"]].dropna()
    fitted, records = (
        LinearRegression().fit(table.to_numpy(), table["age"]),
        table.to_records(False),
    )
    study = xw.evaluate(
        lambda rows: fitted.predict(np.array(rows.tolist())), records, "shap", cache=False
    )
    fitted.coef_ *= 3
    again = study.what_if(0, {"debt": table["debt"].iloc[1]}, "shap")
    np.testing.assert_allclose(again["after"], again["before"], atol=1e-9)
