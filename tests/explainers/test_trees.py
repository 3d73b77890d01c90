"""Shapley values of tree models, against the definition and the calls that their users make."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xgboost
from by_definition import shapley_values
from sklearn import ensemble, preprocessing
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor, ExtraTreeClassifier

import xaiwidgets as xw
from xaiwidgets.explainers import SHAP
from xaiwidgets.explainers._shapley import kernel
from xaiwidgets.explainers._trees import libraries, patterns

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RANDOM = np.random.default_rng(0)
ROWS = 400
TABLE = pd.DataFrame(
    {
        "size": np.where(RANDOM.random(ROWS) < 0.2, np.nan, RANDOM.normal(size=ROWS).round(1)),
        "kind": pd.Categorical(RANDOM.choice([*"vwxyz", None], ROWS), categories=list("zuwyxv")),
        "count": RANDOM.integers(-1, 3, ROWS).astype(float),
        "place": pd.Categorical(RANDOM.choice([30, 10, 20], ROWS)),
    }
)
SCORE = (
    TABLE["size"].fillna(2) * (TABLE["count"] - 0.5)
    + 3 * (TABLE["kind"].isin(["y", "v"]) ^ (TABLE["place"] == 10))
    + TABLE["kind"].isna()
).to_numpy()
TWO, THREE = (pd.qcut(SCORE, count, labels=False) for count in (2, 3))
NUMBERS = TABLE.assign(kind=TABLE["kind"].cat.codes, place=TABLE["place"].cat.codes).astype(float)
FULL = NUMBERS.fillna(0)
TEXT = TABLE.assign(kind=TABLE["kind"].astype(object).fillna("none")).astype({"place": int})

XGB = {"n_estimators": 6, "max_depth": 4, "n_jobs": 1, "enable_categorical": True}
LIGHT = {"n_estimators": 6, "min_data_per_group": 3, "cat_smooth": 1, "n_jobs": 1, "verbose": -1}
CAT = {"iterations": 12, "depth": 4, "verbose": 0, "thread_count": 1, "allow_writing_files": False}
CATEGORIES = {"cat_features": ["kind", "place"], **CAT}
FEW = {"n_estimators": 5, "random_state": 0}
EXACT = "exact, from the trees"


def detail(study):
    return study._analysis.record.methods["shap"].detail


def assert_exact(model, X, call=None, **options):
    rows, call = X[:24], call or model.predict
    study = xw.evaluate(model, rows, ["shap"], **options)
    assert detail(study) == f"24 background rows, {EXACT}"
    expected = shapley_values(call, rows)
    assert np.abs(expected).max() > 1e-3
    assert np.abs(study.attributions["shap"] - expected).max() < 1e-5 * np.abs(expected).max()


def encoder(**options):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), preprocessing.StandardScaler())
    hot = preprocessing.OneHotEncoder()
    return make_column_transformer((hot, ["place", "kind"]), remainder=numbers, **options)


REGRESSORS = {
    "xgboost": (xgboost.XGBRegressor(**XGB, max_cat_to_onehot=1), TABLE),
    "xgboost one-hot": (xgboost.XGBRegressor(**XGB, max_cat_to_onehot=9), TABLE),
    "xgboost dart": (xgboost.XGBRegressor(**XGB, booster="dart", rate_drop=0.5), TABLE),
    "xgboost forest": (xgboost.XGBRFRegressor(**XGB), TABLE),
    "xgboost pruned": (xgboost.XGBRegressor(**FEW, tree_method="exact", gamma=20), NUMBERS),
    "xgboost missing=": (xgboost.XGBRegressor(**XGB, missing=-1), FULL.to_numpy()),
    "lightgbm": (lightgbm.LGBMRegressor(**LIGHT), TABLE),
    "lightgbm zeros": (lightgbm.LGBMRegressor(**LIGHT, zero_as_missing=True), NUMBERS),
    "lightgbm forest": (
        lightgbm.LGBMRegressor(**LIGHT, boosting_type="rf", subsample=0.7, subsample_freq=1),
        TABLE,
    ),
    "catboost": (catboost.CatBoostRegressor(**CAT), NUMBERS),
    "catboost missing high": (catboost.CatBoostRegressor(**CAT, nan_mode="Max"), NUMBERS),
    "catboost one-hot": (catboost.CatBoostRegressor(**CATEGORIES, one_hot_max_size=9), TEXT),
    "catboost statistics": (catboost.CatBoostRegressor(**CATEGORIES, max_ctr_complexity=1), TEXT),
    "catboost combinations": (catboost.CatBoostRegressor(**CATEGORIES, max_ctr_complexity=4), TEXT),
    "catboost uneven": (catboost.CatBoostRegressor(**CAT, grow_policy="Lossguide"), NUMBERS),
    "tree": (DecisionTreeRegressor(random_state=0), NUMBERS.astype(np.float32)),
    "forest": (ensemble.RandomForestRegressor(**FEW), NUMBERS),
    "extra trees": (ensemble.ExtraTreesRegressor(**FEW), FULL.to_numpy()),
    "bagging": (ensemble.BaggingRegressor(**FEW, max_features=3), FULL),
    "boosting": (ensemble.GradientBoostingRegressor(**FEW), FULL),
    "histograms": (ensemble.HistGradientBoostingRegressor(max_iter=5), TABLE),
    "pipeline": (make_pipeline(encoder(), ensemble.RandomForestRegressor(**FEW)), TEXT),
    "sparse pipeline": (
        make_pipeline(encoder(sparse_threshold=1), xgboost.XGBRegressor(**FEW)),
        TEXT,
    ),
    "search": (
        GridSearchCV(make_pipeline(encoder(), "passthrough", lightgbm.LGBMRegressor(**LIGHT)), {}),
        TEXT,
    ),
}


@pytest.mark.parametrize("name", REGRESSORS)
def test_a_sum_of_trees_is_exact(name):
    model, X = REGRESSORS[name]
    assert_exact(model.fit(X, SCORE), X)


@pytest.mark.parametrize("y", [TWO, THREE], ids=["two", "three"])
def test_each_row_gets_the_values_of_its_own_class(y):
    targets = np.arange(24) % (y.max() + 1)

    def own(scores):
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return scores[:, targets]

    extreme = xgboost.XGBClassifier(**XGB).fit(TABLE, y)
    vectors = xgboost.XGBClassifier(**FEW, multi_strategy="multi_output_tree").fit(NUMBERS, y)
    light = lightgbm.LGBMClassifier(**LIGHT).fit(TABLE, y)
    cat = catboost.CatBoostClassifier(**CATEGORIES, max_ctr_complexity=4).fit(TEXT, y)
    boosting = ensemble.GradientBoostingClassifier(**FEW).fit(FULL, y)
    histograms = ensemble.HistGradientBoostingClassifier(max_iter=5).fit(TABLE, y)
    for model, X, margin in [
        (extreme, TABLE, lambda rows: extreme.predict(rows, output_margin=True)),
        (vectors, NUMBERS, lambda rows: vectors.predict(rows, output_margin=True)),
        (light, TABLE, lambda rows: light.predict(rows, raw_score=True)),
        (cat, TEXT, lambda rows: cat.predict(rows, prediction_type="RawFormulaVal")),
        (boosting, FULL, boosting.decision_function),
        (histograms, TABLE, histograms.decision_function),
    ]:
        assert_exact(model, X, lambda rows, f=margin: own(f(rows)), output="logit", target=targets)
    for model in (ensemble.RandomForestClassifier(**FEW), ExtraTreeClassifier(random_state=0)):
        shares = model.fit(FULL, y).predict_proba
        assert_exact(model, FULL, lambda rows, f=shares: own(f(rows)), target=targets)


@pytest.mark.skipif(
    not hasattr(DecisionTreeRegressor(), "categorical_features"), reason="needs scikit-learn 1.10"
)
@pytest.mark.parametrize("kind", [ensemble.RandomForestRegressor, ensemble.ExtraTreesRegressor])
def test_a_forest_that_splits_on_categories(kind):
    assert_exact(kind(**FEW, categorical_features="from_dtype").fit(TABLE, SCORE), TABLE)


def test_boosters_are_read_as_they_predict():
    stopped = xgboost.XGBRegressor(**XGB | {"n_estimators": 30}, early_stopping_rounds=3)
    stopped.fit(TABLE, SCORE, eval_set=[(TABLE, SCORE / 2)], verbose=False)
    assert stopped.best_iteration < 20
    light = lightgbm.LGBMRegressor(**LIGHT).fit(TABLE, SCORE)
    # Each recodes a table whose categories come in another order.
    recoded = TABLE.assign(kind=TABLE["kind"].cat.reorder_categories(list("uvwxyz")))
    for model in (stopped, light, light.booster_):
        assert_exact(model, recoded)
    assert_exact(light.predict, TABLE, light.predict)
    assert_exact(stopped.get_booster(), TABLE, stopped.get_booster().inplace_predict)
    assert_exact(stopped, TABLE.iloc[:, ::-1], lambda rows: stopped.predict(rows[TABLE.columns]))
    # These never saw a missing number.
    for model in (xgboost.XGBRegressor(**XGB), lightgbm.LGBMRegressor(**LIGHT)):
        assert_exact(model.fit(FULL, SCORE), NUMBERS)
    coded = lightgbm.LGBMRegressor(**LIGHT).fit(NUMBERS, SCORE, categorical_feature=["kind"])
    assert_exact(coded, NUMBERS)


def test_sparse_rows_are_exact():
    sparse, dense = scipy.sparse.csr_matrix, FULL.to_numpy()
    for model in (xgboost.XGBRegressor(**XGB), lightgbm.LGBMRegressor(**LIGHT)):
        study = xw.evaluate(model.fit(sparse(dense), SCORE), sparse(dense[:24]), ["shap"])
        expected = shapley_values(lambda rows, m=model: m.predict(sparse(rows)), dense[:24])
        assert EXACT in detail(study)
        np.testing.assert_allclose(study.attributions["shap"], expected, atol=1e-5)


def test_a_group_is_one_player():
    hot = pd.get_dummies(TABLE, columns=["place"], dtype=float)
    model = xgboost.XGBRegressor(**XGB).fit(hot, SCORE)
    study = xw.evaluate(model, hot[:24], ["shap"], groups={"place": list(hot.columns[3:])})
    expected = shapley_values(
        lambda rows: model.predict(pd.get_dummies(rows, columns=["place"], dtype=float)), TABLE[:24]
    )
    assert EXACT in detail(study)
    np.testing.assert_allclose(study.to_frame("shap"), expected, atol=1e-5)


def test_a_misread_tree_is_not_used(monkeypatch):
    monkeypatch.setattr(libraries.xgboost.np, "nextafter", lambda number, _: number)
    model = xgboost.XGBRegressor(**XGB).fit(FULL, SCORE)
    study = xw.evaluate(model, FULL[:24], ["shap"])
    assert detail(study) == "24 background rows, exact"
    expected = shapley_values(model.predict, FULL[:24])
    np.testing.assert_allclose(study.attributions["shap"], expected, atol=1e-5)


def wide(rows, features=8):
    X = np.random.default_rng(1).normal(size=(rows, features))
    return X, X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3:].sum(axis=1) / 2


def error(study, expected):
    return np.linalg.norm(study.attributions["shap"] - expected) / np.linalg.norm(expected)


@pytest.fixture
def never_enumerated(monkeypatch):
    """A table that is small enough for brute force would get every coalition."""
    monkeypatch.setattr(kernel, "_FEW_CALLS", 0)


@pytest.mark.usefixtures("never_enumerated")
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_curved_output_gets_its_own_shapley_values(classes):
    X, y = wide(300)
    settings = {"n_estimators": 20, "max_depth": 8, "min_child_weight": 0, "n_jobs": 1}
    if classes:
        model = xgboost.XGBClassifier(**settings).fit(X, pd.qcut(y, classes, labels=False))
        call, options = lambda rows: model.predict_proba(rows)[:, 1], {"target": 1}
    else:  # its trees have over 64 leaves
        model = xgboost.XGBRegressor(**settings, objective="reg:gamma").fit(X, np.exp(y / 2))
        call, options = model.predict, {}
    X = X[:24]
    expected = shapley_values(call, X)
    usual, more = (
        xw.evaluate(model, X, [one], **options)
        for one in (SHAP(), SHAP(samples=24 * 640, tolerance=0))
    )
    assert "around the trees' exact values" in detail(usual)
    assert error(usual, expected) < 0.04
    assert error(more, expected) < 0.015
    np.testing.assert_allclose(usual.attributions["shap"].sum(1), expected.sum(1), atol=1e-5)


def test_the_verdict_points_from_a_probability_to_exact_log_odds():
    X, y = wide(200)
    model = lightgbm.LGBMClassifier(**LIGHT).fit(X, y > 0)
    study = xw.evaluate(model, X, ["shap"])
    assert 'output="logit"' in " ".join(study.verdict().notes)
    exact = xw.evaluate(model, X, ["shap"], output="logit")
    assert "logit" not in " ".join(exact.verdict().notes)


@pytest.mark.parametrize(
    ("model", "why"),
    [
        (make_pipeline(PCA(), ensemble.RandomForestRegressor(**FEW)), "combines features"),
        (lightgbm.LGBMRegressor(**LIGHT, linear_tree=True), "leaves are linear models"),
    ],
)
@pytest.mark.usefixtures("never_enumerated")
def test_other_tree_models_are_sampled_and_say_why(model, why):
    X, y = wide(200)
    study = xw.evaluate(model.fit(X, y), X[:24], ["shap"])
    assert why in detail(study)
    assert error(study, shapley_values(model.predict, X[:24])) < 0.06


def test_deep_trees_are_compared_pair_by_pair(monkeypatch):
    X, y = wide(1500)
    model = ensemble.RandomForestRegressor(20, min_samples_leaf=5, random_state=0).fit(X, y)

    def explained(explainer):
        return xw.evaluate(model, X[:10], [explainer], reference=X, cache=False)

    exact = explained(SHAP()).attributions["shap"]
    monkeypatch.setattr(patterns, "_MOST_PATTERNS", 100)
    whole, sampled = explained(SHAP(samples=1500)), explained(SHAP())
    assert error(whole, exact) < 1e-12
    assert "each tree is compared with" in detail(sampled)
    assert 0 < error(sampled, exact) < 0.03
    np.testing.assert_allclose(sampled.attributions["shap"].sum(1), exact.sum(1), atol=1e-9)


@pytest.mark.slow
def test_a_tree_with_over_32767_nodes():
    X, y = wide(30_000, 4)
    model = ensemble.ExtraTreesRegressor(2, random_state=0).fit(X, y)
    assert model.estimators_[0].tree_.node_count > 2**15
    assert_exact(model, X)


@pytest.mark.parametrize("output", ["logit", "probability"])
def test_a_row_is_the_same_alone_and_in_any_batch(output):
    model = xgboost.XGBClassifier(**XGB).fit(TABLE, THREE)
    many, two = (
        xw.evaluate(model, rows, ["shap"], reference=TABLE, output=output)
        for rows in (TABLE[:100], TABLE.iloc[[70, 3]])
    )
    assert detail(many).startswith("400 background rows")
    np.testing.assert_array_equal(two.attributions["shap"], many.attributions["shap"][[70, 3]])


def test_a_column_that_never_varied_is_not_credited_to_another_feature():
    model = make_pipeline(SimpleImputer(), ensemble.RandomForestRegressor(**FEW)).fit(FULL, SCORE)
    rows = FULL[:24].assign(count=1.0)
    study = xw.evaluate(model, rows, ["shap"])
    live, moved = study._analysis.live, rows[:1].assign(count=-1.0)
    found = live.explainers["shap"].prepare(live.task, 0)(moved.to_numpy(), np.zeros(1, int))
    gain = model.predict(moved) - model.predict(rows).mean()
    # As a 25th background row, the row itself adds nothing but a share of the weight.
    expected = shapley_values(model.predict, pd.concat([moved, rows]))[0] * 25 / 24
    assert found[0, 2] == pytest.approx(expected[2], rel=0.2)
    assert found.sum() == pytest.approx(gain[0])
