"""On every route, what is explained is what the user's own object gives, as its user calls it."""

import copy
import functools
from concurrent.futures import ThreadPoolExecutor

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
import xgboost
from by_definition import assert_shapley, shapley_values
from references import network, normal_rows, predict, seeded
from scipy.special import logit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from torch import nn

import xaiwidgets as xw

pytestmark = pytest.mark.filterwarnings("ignore")

ALL = normal_rows(200, 3)
X = ALL[:8]
SCORE = ALL @ [3.0, -1.0, 0.5] + ALL[:, 0] * ALL[:, 1]
CLASS = (SCORE + normal_rows(200, seed=1) > 0).astype(int)
TABLE = pd.DataFrame(ALL, columns=list("abc"))


def test_a_booster_whose_copy_forgets_where_it_stopped():
    noisy = SCORE + 3 * normal_rows(200, seed=2)
    booster = lightgbm.train(
        {"verbose": -1, "learning_rate": 0.5, "min_data_in_leaf": 2},
        lightgbm.Dataset(ALL[:120], noisy[:120]),
        40,
        keep_training_booster=True,
    )
    booster.best_iteration = 3
    assert_shapley(booster, X, booster.predict)


class Registered:
    """Its weights are kept by its identity, so a copy has the fallback's."""

    weights = {}  # noqa: RUF012

    def predict(self, rows):
        return rows @ self.weights.get(id(self), np.ones(3))


def test_a_model_that_is_known_by_its_identity():
    model = Registered()
    model.weights[id(model)] = np.array([2.0, 0.0, -1.0])
    assert_shapley(model, X, model.predict)


class Forgetful:
    def __init__(self):
        self.far_slope = 5.0

    def __getstate__(self):
        return {"far_slope": 0.0}

    def predict(self, rows):
        is_real = np.isin(rows[:, 0] + rows[:, 1], ALL[:, 0] + ALL[:, 1])
        return rows[:, 0] + self.far_slope * rows[:, 2] * ~is_real


def test_a_copy_that_differs_only_off_the_real_rows():
    assert_shapley(Forgetful(), X, Forgetful().predict)


def test_a_worker_whose_copy_is_another_model():
    model = Registered()
    model.weights[id(model)] = np.array([2.0, 0.0, -1.0])
    with ThreadPoolExecutor(2) as pool, pytest.raises(RuntimeError, match="Leave executor out"):
        xw.evaluate(model, X, ["lime"], executor=pool, cache=False)


class Halved(RandomForestRegressor):
    def predict(self, X):
        return super().predict(X).clip(-1, 1) / 2


def patched():
    model = GradientBoostingRegressor(n_estimators=5).fit(ALL, SCORE)
    model.predict = lambda rows, own=model.predict: np.tanh(own(rows))
    return model


@pytest.mark.parametrize("make", [lambda: Halved(4, random_state=0).fit(ALL, SCORE), patched])
def test_trees_that_are_not_the_whole_answer(make):
    model = make()
    assert_shapley(model, X, model.predict)


@pytest.mark.parametrize(
    "options", [{"iteration_range": (0, 2)}, {"output_margin": True}], ids=["range", "margin"]
)
def test_the_options_of_a_partial(options):
    call = functools.partial(
        xgboost.XGBRegressor(n_estimators=8).fit(ALL, SCORE).predict, **options
    )
    assert_shapley(call, X, call)


def hooked(place):
    model = seeded(lambda: nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1), nn.Sigmoid()))
    if place == "before":
        model[-1].register_forward_pre_hook(lambda _, given: (given[0] / 3,))
    else:
        (model if place == "whole" else model[-1]).register_forward_hook(lambda _, __, out: out**2)
    return model.double()


@pytest.mark.parametrize("place", ["last", "before", "whole"])
def test_the_logit_of_a_network_with_a_hook(place):
    model = hooked(place)
    assert_shapley(model, X, lambda rows: logit(predict(model, rows)), output="logit")


@pytest.mark.parametrize(
    "model",
    [
        SVC(probability=True, random_state=0),
        CalibratedClassifierCV(LogisticRegression(), cv=2),
        LogisticRegression(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_logit_is_that_of_the_probability_and_no_other_score(model):
    model.fit(ALL, CLASS)
    assert_shapley(model, X, lambda rows: logit(model.predict_proba(rows)[:, 1]), output="logit")


def as_records(table):
    return table.to_records(index=False)


@pytest.mark.parametrize("convert", [pa.Table.from_pandas, pl.from_pandas, as_records])
@pytest.mark.parametrize("bound", [False, True])
def test_columns_in_another_order_are_matched_by_name(convert, bound):
    model = LinearRegression().fit(TABLE, SCORE)
    given = convert(TABLE[["c", "a", "b"]][:8])
    found = xw.evaluate(model.predict if bound else model, given, ["shap"]).to_frame("shap")
    np.testing.assert_allclose(found[list("abc")], (X - X.mean(axis=0)) * model.coef_, atol=1e-9)


GRADES = TABLE.assign(c=np.resize([10, 20, 30], 200))


@pytest.mark.parametrize(
    "model",
    [
        xgboost.XGBRegressor(n_estimators=5),
        xgboost.XGBRegressor(n_estimators=5, enable_categorical=True),
    ],
    ids=["plain", "enabled"],
)
def test_numbers_that_are_given_as_a_category(model):
    model.fit(GRADES, SCORE + GRADES["c"])
    found = xw.evaluate(model, GRADES[:8].astype({"c": "category"}), ["shap"]).to_frame("shap")
    np.testing.assert_allclose(found, shapley_values(model.predict, GRADES[:8]), atol=1e-4)


def test_a_category_that_is_given_as_numbers():
    declared = GRADES.astype({"c": "category"})
    model = xgboost.XGBRegressor(n_estimators=5, enable_categorical=True)
    model.fit(declared, SCORE + GRADES["c"])
    with pytest.raises(ValueError, match="data type doesn't match"):
        xw.evaluate(model, GRADES[:8], ["shap"])


HOMES = TABLE.assign(c=np.resize(["owns", "rents", "with parents"], 200))


@pytest.mark.parametrize("typed", ["Owns ", "OWNS", "with-parents", "with  parents", "rents."])
def test_a_new_row_in_another_spelling(typed):
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["c"]), remainder="passthrough"
    )
    model = make_pipeline(encoder, LinearRegression()).fit(HOMES, SCORE + (HOMES["c"] == "owns"))
    study = xw.evaluate(model, HOMES[:20], ["shap"])
    with pytest.raises(ValueError, match="Column 'c'"):
        study.explain(HOMES[:1].assign(c=typed), "shap")
    with pytest.raises(ValueError, match="Column 'c'"):
        xw.evaluate(model, HOMES[:20].assign(c=typed), ["shap"])


WITH_OUTLIER = np.vstack([X, [[0.0, 0.0, 1e6]]])


@pytest.mark.parametrize(
    ("studied", "other"),
    [
        (lambda Z: Z[:, 0] + Z[:, 2], lambda Z: -Z[:, 0] + Z[:, 2]),
        (lambda Z: 1e5 + Z[:, 0], lambda Z: 1e5 - Z[:, 0]),
        (lambda Z: 1e-9 * Z[:, 0], lambda Z: 1e-9 * Z[:, 1]),
        (lambda Z: Z[:, 0], lambda Z: np.where(np.isin(Z[:, 1], WITH_OUTLIER), Z[:, 0], 0.5)),
    ],
    ids=["a huge row", "a large offset", "tiny outputs", "off the rows"],
)
def test_load_refuses_another_model(studied, other, tmp_path):
    xw.evaluate(studied, WITH_OUTLIER, ["shap"]).save(tmp_path / "study.xaiw")
    xw.load(tmp_path / "study.xaiw", model=studied)
    with pytest.raises(ValueError, match="not the one that was studied"):
        xw.load(tmp_path / "study.xaiw", model=other)


def test_a_network_in_training_mode_is_explained_in_evaluation_mode_and_left_so():
    model = nn.Sequential(nn.BatchNorm1d(3), nn.Dropout(), network(3, 2)).double()
    before = copy.deepcopy(model.state_dict())
    assert_shapley(model, X, lambda rows: predict(copy.deepcopy(model).eval(), rows)[:, 1])
    assert all(module.training for module in model.modules())
    torch.testing.assert_close(model.state_dict(), before)
