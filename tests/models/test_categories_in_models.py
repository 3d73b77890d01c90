"""Columns of numbers that a model takes as categories, and those that it does not."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
import torch
import xgboost
from by_definition import assert_shapley
from references import network, seeded
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.feature_selection import VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor
from torch import nn

import xaiwidgets as xw
from xaiwidgets._models.binding import bind
from xaiwidgets._models.declared import declared_categories

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "size": RANDOM.normal(size=80),
        "code": RANDOM.permutation(80) % 5,
        "count": RANDOM.integers(0, 9, 80),
    }
)
EFFECTS = np.array([0.0, 2, -1, 1.5, -2])
SCORE = TABLE["size"] + EFFECTS[TABLE["code"]] + 0.3 * TABLE["count"]
Y = (SCORE.median() < SCORE).astype(int)
ARRAY = TABLE.to_numpy()
LIGHT = {"n_estimators": 6, "min_child_samples": 3, "min_data_per_group": 3, "verbose": -1}
CAT = {"iterations": 5, "verbose": 0, "thread_count": 1, "allow_writing_files": False}


def categories(model, X):
    return sorted(bind(model, X)[1].levels)


def encoding(key=(1,), last=None, encoder=None):
    encoder = encoder or OneHotEncoder(handle_unknown="ignore")
    key = list(key) if isinstance(key, tuple) else key
    columns = make_column_transformer((encoder, key), remainder="passthrough")
    return make_pipeline(columns, last or LogisticRegression())


def moved_then(last):
    """The codes reach `last` as its third column."""
    return make_pipeline(
        make_column_transformer((StandardScaler(), [0, 2]), ("passthrough", [1])), last
    )


WRAPPED = {
    "mask": lambda: encoding((False, True, False)),
    "slice": lambda: encoding(slice(1, 2)),
    "ordinal": lambda: encoding(encoder=make_pipeline(SimpleImputer(), OrdinalEncoder())),
    "later step": lambda: make_pipeline(SimpleImputer(), VarianceThreshold(), *encoding()),
    "moved": lambda: moved_then(encoding((2,))),
    "calibrated": lambda: CalibratedClassifierCV(encoding(), cv=2),
    "frozen": lambda: CalibratedClassifierCV(FrozenEstimator(encoding().fit(ARRAY, Y)), cv=2),
    "search": lambda: GridSearchCV(encoding(), {"logisticregression__C": [1]}, cv=2),
    "voting": lambda: ensemble.VotingClassifier(
        [("plain", LogisticRegression()), ("coded", encoding())], voting="soft"
    ),
    "stacking": lambda: ensemble.StackingClassifier([("coded", encoding())], cv=2),
    "bagging": lambda: ensemble.BaggingClassifier(encoding(), 2, random_state=0),
    "target": lambda: TransformedTargetRegressor(encoding(last=Ridge())),
    "histogram": lambda: moved_then(
        ensemble.HistGradientBoostingClassifier(max_iter=3, categorical_features=[2])
    ),
    "xgboost": lambda: xgboost.XGBClassifier(
        n_estimators=3, feature_types=["q", "c", "q"], enable_categorical=True
    ),
}


@pytest.mark.filterwarnings("ignore:X has feature names")
@pytest.mark.parametrize("name", WRAPPED)
def test_a_model_is_asked_through_its_wrappers(name):
    on_array = WRAPPED[name]().fit(ARRAY, Y)
    assert declared_categories(on_array, None, 3) == {1}
    assert categories(on_array, ARRAY) == categories(on_array.predict, ARRAY) == [1]
    if name not in ("xgboost", "frozen"):
        on_table = WRAPPED[name]().fit(TABLE, Y)
        assert declared_categories(on_table, ["code", "count", "size"], 3) == {0}


def test_codes_are_explained_as_if_they_were_declared():
    model = CalibratedClassifierCV(encoding(("code",)), cv=2).fit(TABLE, Y)
    explainers = [xw.explainers.LIME(samples=200)]
    declared = xw.evaluate(model, TABLE.astype({"code": "category"}), explainers).attributions
    assert np.abs(declared["lime"][:, 1]).mean() > 0.05
    for form in (model, model.predict_proba, lambda rows: model.predict_proba(rows)[:, 1]):
        found = xw.evaluate(form, TABLE, explainers).attributions
        np.testing.assert_allclose(found["lime"], declared["lime"], atol=1e-9)


@pytest.mark.parametrize("wrap", [lambda model: model, lambda model: lambda X: model.predict(X)])  # noqa: PLW0108
def test_two_codings_of_one_lightgbm_model_agree(wrap):
    found = []
    for codes in (np.arange(5), np.array([7, 0, 3, 9, 1])):
        table = TABLE.assign(code=codes[TABLE["code"]])
        model = lightgbm.LGBMRegressor(**LIGHT).fit(table, SCORE, categorical_feature=["code"])
        found.append(xw.evaluate(wrap(model), table[:20], ["lime"]).attributions["lime"])
    np.testing.assert_allclose(*found, atol=1e-6)


@pytest.mark.parametrize("coded", [[], ["code"]])
def test_a_column_that_lightgbm_got_as_integers_may_be_declared_a_category(coded):
    table = TABLE.assign(code=3 * TABLE["code"] + 1)
    model = lightgbm.LGBMRegressor(**LIGHT).fit(table, SCORE, categorical_feature=coded)
    declared = table[:10].astype({"code": "category"})
    assert_shapley(model, declared, lambda X: model.predict(X.astype({"code": int})))
    assert categories(model, declared) == [1]


def test_half_precision_makes_no_categories_of_years():
    assert categories(network(3).half(), ARRAY + np.array([0, 0, 2000])) == []


def test_catboost_gets_an_arrays_codes_as_integers():
    whole = ARRAY.round().astype(int)
    model = catboost.CatBoostRegressor(**CAT, cat_features=[1]).fit(whole, SCORE)
    assert_shapley(model, whole[:10], model.predict)
    assert categories(model, whole) == [1]


def test_a_formula_declares_its_categories():
    results = smf.ols("y ~ size + C(code) + np.sqrt(count)", TABLE.assign(y=SCORE)).fit()
    assert declared_categories(results, list(TABLE), 3) == {1}
    assert_shapley(results, TABLE[:10], results.predict)


FLAGS = TABLE.assign(flag=TABLE["size"].shift(fill_value=0) > 0)
BEHAVIOURS = {
    "equal": (lambda X: X["size"] + 2 * (X["flag"] == 1), [3]),
    "true": (lambda X: np.where(X["flag"], X["size"], 3), [3]),
    "not": (lambda X: X["size"] * ~X["flag"], [3]),
    "one code": (lambda X: X["size"] + X["count"] + X["code"].isin([3]), [1]),
    "mapping": (lambda X: X["size"] + X["code"].map(dict(enumerate(EFFECTS))), [1]),
    "text": (lambda X: X["size"] + (X["code"].astype(str) == "2"), [1]),
    "index": (lambda X: X["size"] + EFFECTS[X["code"]], [1]),
    "rounded index": (lambda X: X["size"] + EFFECTS[X["code"].round().astype(int)], [1]),
    "threshold": (lambda X: X["size"] + (X["flag"] > 0.5) + (X["count"] >= 3), []),
    "root": (lambda X: X["size"] * X["flag"] + np.sqrt(X["count"]) + np.abs(X["code"] - 2), []),
}


@pytest.mark.parametrize("name", BEHAVIOURS)
def test_a_function_shows_its_categories_by_how_it_behaves(name):
    model, expected = BEHAVIOURS[name]
    assert categories(model, FLAGS) == expected
    assert_shapley(model, FLAGS[:10], model)


def test_a_tested_flag_gets_its_effect_from_lime():
    study = xw.evaluate(BEHAVIOURS["equal"][0], FLAGS, ["lime"])
    effects, flags = study.attributions["lime"][:, 3], FLAGS["flag"]
    assert effects[flags].mean() - effects[~flags].mean() == pytest.approx(2)


def test_polars_and_arrays_keep_a_dtype_that_the_model_needs():
    table = pl.DataFrame({name: FLAGS[name].to_numpy() for name in FLAGS})
    assert categories(lambda X: (X["size"] * ~X["flag"]).to_numpy(), table) == [3]
    codes = TABLE[["code", "count"]].to_numpy()[:10]
    assert_shapley(
        *(lambda X: EFFECTS[X[:, 0]] * X[:, 1], codes), lambda X: EFFECTS[X[:, 0]] * X[:, 1]
    )


@pytest.mark.parametrize(
    "make",
    [
        DecisionTreeRegressor,
        lambda: xgboost.XGBRegressor(n_estimators=6),
        lambda: lightgbm.LGBMRegressor(**LIGHT),
    ],
)
def test_a_plain_tree_keeps_its_numbers(make):
    model = make().fit(FLAGS, SCORE + 3 * FLAGS["flag"])
    assert categories(model, FLAGS) == categories(lambda X: model.predict(X) / 2, FLAGS) == []


def test_a_smooth_network_keeps_its_gradients_at_the_cost_of_a_few_calls():
    assert list(xw.evaluate(network(4), FLAGS[:10]).attributions) == [
        "ig",
        "smoothgrad",
        "lime",
        "shap",
    ]
    calls = []
    bind(lambda X: calls.append(len(X)) or np.tanh(X / 9).sum(axis=1), ARRAY.round())
    assert len(calls) <= 6


class Embedding(nn.Module):
    def __init__(self, as_codes):
        super().__init__()
        self.table, self.head, self.as_codes = nn.Embedding(5, 2), nn.Linear(4, 1), as_codes

    def forward(self, x):
        parts = [self.table(self.as_codes(x[:, 1])), x[:, [0, 2]].float()]
        return self.head(torch.cat(parts, dim=1).tanh())


@pytest.mark.parametrize("as_codes", [torch.Tensor.long, lambda x: x.round().clamp(0, 4).long()])
@pytest.mark.parametrize("form", ["table", "tensor", "function"])
def test_an_embedding_gets_real_codes(as_codes, form):
    net = seeded(lambda: Embedding(as_codes))
    model = (lambda x: 1 * net(x)) if form == "function" else net
    rows = TABLE[:10] if form == "table" else torch.tensor(ARRAY[:10]).float()
    assert_shapley(model, rows, lambda X: net(torch.tensor(np.asarray(X)).float()).detach())
    study = xw.evaluate(model, rows)
    assert list(study.attributions) == ["lime", "shap"]
    assert np.abs(study.attributions["lime"][:, 1]).max() > 0.01
    assert "categories" in study.skipped["ig"]


def test_large_whole_numbers_beside_an_embedding_stay_numbers():
    net = seeded(lambda: Embedding(torch.Tensor.long))
    rows, units = torch.tensor(ARRAY).float(), torch.tensor([1, 1, 1e6])
    assert categories(lambda x: net(x / units), rows * units) == [1]


def test_a_network_of_integers_gets_integers():
    net, rows = seeded(lambda: Embedding(nn.Identity())), ARRAY[:10].astype(int)
    for X in (rows, torch.tensor(rows)):
        assert_shapley(net, X, lambda X: net(torch.as_tensor(X)).detach())
