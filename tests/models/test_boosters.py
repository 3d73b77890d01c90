"""XGBoost, LightGBM and CatBoost, against Shapley values of the calls that their users make."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from by_definition import assert_shapley
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import xaiwidgets as xw

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "size": RANDOM.normal(size=60),
        "code": RANDOM.integers(0, 4, 60),
        "kind": pd.Categorical(RANDOM.choice(list("xyz"), 60), categories=list("zwyx")),
    }
)
SCORE = TABLE["size"] + 2 * (TABLE["code"] == 2) - (TABLE["kind"] == "y")
NUMBERS = TABLE[["size", "code"]].astype(float)
CAT = {"iterations": 8, "depth": 3, "verbose": 0, "thread_count": 1, "allow_writing_files": False}
LIGHT = {"min_child_samples": 3, "min_data_per_group": 3, "n_jobs": 1, "verbose": -1}


def classes(count):
    return pd.qcut(SCORE, count, labels=False)


@pytest.mark.parametrize("kind", ["category", "str"])
@pytest.mark.parametrize("regresses", [False, True])
def test_catboost_gets_its_columns_by_name(kind, regresses):
    table = TABLE.astype({"kind": kind})
    make = catboost.CatBoostRegressor if regresses else catboost.CatBoostClassifier
    model = make(**CAT, cat_features=["code", "kind"]).fit(table, classes(2))
    call = model.predict if regresses else lambda rows: model.predict_proba(rows)[:, 1]
    study = assert_shapley(model, table.iloc[:12, ::-1], lambda rows: call(rows[table.columns]))
    assert ("probability" in repr(study)) != regresses


def boosters(count):
    """Yield each booster, its rows, and its raw margin."""
    y, several = classes(count), {"num_class": count} if count > 2 else {}
    extreme = xgboost.XGBClassifier(n_estimators=8, n_jobs=1, enable_categorical=True).fit(TABLE, y)
    for model in (extreme, extreme.get_booster()):
        yield model, TABLE, lambda rows: extreme.predict(rows, output_margin=True)
    light = lightgbm.LGBMClassifier(n_estimators=8, **LIGHT).fit(TABLE, y)
    for model in (light, light.booster_):
        yield model, TABLE, lambda rows: light.predict(rows, raw_score=True)
    cat = catboost.CatBoostClassifier(**CAT, cat_features=["kind"]).fit(TABLE, y)
    yield cat, TABLE, lambda rows: cat.predict(rows, prediction_type="RawFormulaVal")
    piped = make_pipeline(StandardScaler(), xgboost.XGBClassifier(n_estimators=8, n_jobs=1))
    yield piped.fit(NUMBERS, y), NUMBERS, lambda rows: piped.predict(rows, output_margin=True)
    objective = "multi:softprob" if several else "binary:logistic"
    settings = {"booster": "gblinear", "nthread": 1, "objective": objective, **several}
    linear = xgboost.train(settings, xgboost.DMatrix(NUMBERS, y), 5)
    yield linear, NUMBERS, lambda rows: linear.predict(xgboost.DMatrix(rows), output_margin=True)


@pytest.mark.parametrize("count", [2, 3])
def test_the_logit_of_a_booster_is_its_raw_margin(count):
    for model, table, margin in boosters(count):
        rows = table.iloc[:8]
        study = assert_shapley(
            model,
            rows,
            lambda rows, margin=margin: margin(rows).reshape(len(rows), -1)[:, -1],
            output="logit",
            target=count - 1,
        )
        outputs = study._analysis.record.outputs[:, -1]
        np.testing.assert_array_equal(outputs, margin(rows).reshape(8, -1)[:, -1])


def test_a_rate_under_one_is_no_probability():
    counts = np.random.default_rng(0).poisson(0.2, 60)
    light = lightgbm.train({"objective": "poisson", **LIGHT}, lightgbm.Dataset(NUMBERS, counts), 3)
    extreme = xgboost.train({"objective": "count:poisson"}, xgboost.DMatrix(NUMBERS, counts), 3)
    cat = catboost.CatBoostRegressor(**CAT, loss_function="Poisson").fit(NUMBERS, counts)
    functions = lambda X: light.predict(X[:]), lambda X: extreme.predict(xgboost.DMatrix(X))
    any_event = xw.evaluate(lambda X: 1 - np.exp(-light.predict(X)), NUMBERS, ["occlusion"])
    assert "probability" in repr(any_event)
    for model in (light, light.predict, extreme, cat, *functions):
        study = xw.evaluate(model, NUMBERS, ["occlusion"])
        assert study._analysis.record.outputs.max() < 1
        assert "the model's output" in repr(study)
        with pytest.raises(ValueError, match="needs a classifier"):
            xw.evaluate(model, NUMBERS, output="logit")


def test_a_new_row_that_catboost_refuses_is_traced_to_its_column():
    table = TABLE.astype({"kind": object})
    model = catboost.CatBoostRegressor(**CAT, cat_features=["kind"]).fit(table, classes(2))
    study = xw.evaluate(model, table, ["shap"], progress=False)
    with pytest.raises(ValueError, match=r"new rows.*column 'kind'"):
        study.explain(table[:2].assign(kind=["x", None]), "shap")
