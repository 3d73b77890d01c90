"""What is explained of each kind of model, against Shapley values by their definition."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import torch
import xgboost
from by_definition import assert_shapley
from references import normal_rows, seeded
from scipy.special import log_softmax, logit, softmax
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

import xaiwidgets as xw

ALL = normal_rows(60, 3)
X = ALL[:10]
THREE = ALL.argmax(axis=1)


def own_id(predict):
    return lambda rows: np.asarray(predict(rows))[:, None] == np.asarray(predict(X))


@pytest.mark.parametrize(
    "detector",
    [
        IsolationForest(n_estimators=5, random_state=0),
        make_pipeline(StandardScaler(), OneClassSVM()),
        LocalOutlierFactor(novelty=True),
    ],
)
def test_an_outlier_detector_gives_its_score(detector):
    study = assert_shapley(detector.fit(ALL), X, detector.score_samples, y=np.arange(10) % 2)
    assert "the model's output" in repr(study)


@pytest.mark.parametrize("count", [2, 4])
def test_the_numbers_of_clusters_do_not_matter(count):
    means = KMeans(count, random_state=0).fit(ALL)
    numbers, names = np.array([30, 7, 0, 12]), np.array(list("wxyz"))
    for model in (
        means,
        means.predict,
        lambda rows: numbers[means.predict(rows)],
        lambda rows: means.predict(rows).astype(float),
        lambda rows: names[means.predict(rows)],
    ):
        study = assert_shapley(model, X, own_id(means.predict))
        assert "whether the row's own id is returned" in repr(study)
    assert_shapley(means, X, lambda rows: means.predict(rows) == 1, target=1)
    with pytest.raises(ValueError, match="returns only ids"):
        xw.evaluate(means, X, output="logit")


def test_other_models_that_return_ids():
    classifier = LogisticRegression().fit(ALL, np.array(["p", "q", "r"])[THREE])
    for model in (classifier.predict, lambda rows: rows.argmax(axis=1)):
        assert_shapley(model, X, own_id(model))
    assert_shapley(lambda x: x.argmax(dim=1), X, own_id(lambda rows: rows.argmax(axis=1)))
    booster = xgboost.train(
        {"objective": "multi:softmax", "num_class": 3}, xgboost.DMatrix(ALL, THREE), 3
    )
    assert_shapley(booster, X, own_id(booster.inplace_predict))
    assert_shapley(
        booster,
        X,
        lambda rows: softmax(booster.inplace_predict(rows, predict_type="margin"), axis=1)[:, 2],
        output="probability",
        target=2,
    )


@pytest.mark.parametrize(
    "model",
    [
        lambda rows: (rows > 0).sum(axis=1),
        lambda rows: (50 * rows[:, 0] * rows[:, 1]).astype(int),
        lambda rows: np.round(rows[:, 0] * rows[:, 1]),
        lambda rows: (rows[:, 0] > rows[:, 1]).astype(int),
    ],
)
def test_counts_and_scores_stay_quantities(model):
    assert_shapley(model, X, model)


@pytest.mark.parametrize(
    "model",
    [MultiOutputClassifier(LogisticRegression()), RandomForestClassifier(4, random_state=0)],
)
def test_target_picks_one_of_several_labels(model):
    model.fit(ALL, (ALL > 0).astype(int))
    for form in (model, model.predict_proba):
        study = assert_shapley(form, X, lambda rows: model.predict_proba(rows)[1][:, 1], target=1)
        assert "probability of class 1" in repr(study)
    model.fit(ALL, np.column_stack([THREE, ALL[:, 0] > 0]))
    with pytest.raises(ValueError, match=r"target=lambda out: out\[0\]\[:, 1\]"):
        xw.evaluate(model, X)
    second = lambda out: out[0][:, 1]  # noqa: E731
    assert_shapley(model, X, lambda rows: second(model.predict_proba(rows)), target=second)


def test_statsmodels_results():
    table = pd.DataFrame(ALL, columns=list("abc"))
    y = (ALL.sum(axis=1) + normal_rows(60, seed=1) > 0).astype(int)
    full = table.assign(y=y)
    for results, rows, explained in [
        (sm.Logit(y, sm.add_constant(ALL)).fit(disp=0), sm.add_constant(X), "probability"),
        (sm.OLS(0.5 + y / 9, sm.add_constant(table)).fit(), sm.add_constant(table), "output"),
        (smf.logit("y ~ a * b + np.abs(c)", full).fit(disp=0), table, "probability"),
        (smf.poisson("y ~ a + b + c", full).fit(disp=0), table, "output"),
    ]:
        assert explained in repr(assert_shapley(results, rows[:10], results.predict))
        if isinstance(rows, pd.DataFrame):
            assert_shapley(
                results, rows.iloc[:10, ::-1], lambda X, r=results: r.predict(X.iloc[:, ::-1])
            )
        assert list(xw.evaluate(results, rows[:10]).attributions) == ["lime", "shap"]


@pytest.mark.parametrize("pick", [1, slice(1, 2), [0, 1]])
def test_a_column_of_a_log_softmax_is_a_probability(pick):
    body = seeded(lambda: torch.nn.Linear(3, 3)).double()

    def share(rows):
        return body(torch.tensor(rows)).softmax(dim=1)[:, 1].detach().numpy()

    def model(x):
        return body(x).log_softmax(dim=1)[:, pick]

    assert_shapley(model, X, share, output="probability")
    assert_shapley(model, X, lambda rows: logit(share(rows)), output="logit")


def test_a_logarithm_that_cannot_be_traced_is_refused():
    with pytest.raises(ValueError, match="logit or the logarithm of a probability"):
        xw.evaluate(lambda rows: log_softmax(rows, axis=1)[:, 1], X, output="probability")
    assert_shapley(
        lambda rows: log_softmax(rows[:, :2], axis=1),
        X,
        lambda X: X[:, 1] - X[:, 0],
        output="logit",
    )


def test_whole_prices_are_no_classes():
    prices = (100 + 9 * ALL[:, 0]).astype(int)
    model = lightgbm.LGBMRegressor(n_estimators=3, min_child_samples=3, verbose=-1).fit(ALL, prices)
    study = xw.evaluate(model, ALL, ["occlusion"], y=prices)
    for by in ("class", "label", "border"):
        with pytest.raises(ValueError, match="needs classes"):
            study.breakdown(by)
    dear = xw.evaluate(model, ALL, ["occlusion"], y=(prices > 100).astype(int))
    assert dear.breakdown("label").index.unique("part").tolist() == [0, 1]
