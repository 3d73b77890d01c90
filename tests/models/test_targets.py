"""Only rival classes default to each row's largest output, and `target=` picks among the rest."""

from collections import namedtuple
from dataclasses import dataclass

import captum.attr
import catboost
import numpy as np
import pandas as pd
import pytest
import shap
import torch
import xgboost
from by_definition import assert_shapley
from references import network, normal_rows, predict, seeded
from sklearn.cluster import KMeans
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import RegressorChain
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from torch import nn

import xaiwidgets as xw

pytestmark = pytest.mark.filterwarnings("ignore")

ALL = normal_rows(90, 3)
X = ALL[:8]
PRICES = ALL @ normal_rows(3, 3, seed=1) + np.sin(ALL)
TAGS = (PRICES > 0).astype(int)
QUANTILES = {"objective": "reg:quantileerror", "quantile_alpha": [0.1, 0.5, 0.9], "n_estimators": 4}
CATBOOST = {"iterations": 5, "verbose": 0, "allow_writing_files": False}


def on_prices(model):
    return model.fit(ALL, PRICES), model.predict


def on_tags(model):
    return model.fit(ALL, TAGS), model.predict_proba


def called(model):
    return model, model


def in_torch(*ending):
    model = seeded(lambda: nn.Sequential(nn.Linear(3, 3), *ending)).double()
    return model, lambda rows: predict(model, rows)


NO_RIVALS = {
    "ridge": lambda: on_prices(Ridge()),
    "pipeline": lambda: on_prices(make_pipeline(StandardScaler(), KNeighborsRegressor())),
    "pls": lambda: on_prices(PLSRegression(2)),
    "chain": lambda: on_prices(RegressorChain(Ridge())),
    "xgboost": lambda: on_prices(xgboost.XGBRegressor(n_estimators=4)),
    "catboost": lambda: on_prices(
        catboost.CatBoostRegressor(loss_function="MultiRMSE", **CATBOOST)
    ),
    "quantiles": lambda: called(xgboost.XGBRegressor(**QUANTILES).fit(ALL, PRICES[:, 0]).predict),
    "bound method": lambda: called(Ridge().fit(ALL, PRICES).predict),
    "wrapped": lambda: called(lambda rows, fit=Ridge().fit(ALL, PRICES): 2 * fit.predict(rows)),  # noqa: B008
    "distances": lambda: called(KMeans(3, random_state=0).fit(ALL).transform),
    "formula": lambda: called(lambda rows: rows**2 + rows[:, ::-1]),
    "one against the rest": lambda: on_tags(OneVsRestClassifier(LogisticRegression())),
    "multi-label network": lambda: on_tags(MLPClassifier(4, random_state=0)),
    "multi-label booster": lambda: on_tags(xgboost.XGBClassifier(n_estimators=4)),
    "sigmoids": lambda: in_torch(nn.Sigmoid()),
    "rates": lambda: in_torch(nn.Softplus()),
}


@pytest.mark.parametrize("name", NO_RIVALS)
def test_outputs_that_are_no_rivals_need_a_target(name):
    model, call = NO_RIVALS[name]()
    with pytest.raises(ValueError, match="target="):
        xw.evaluate(model, X, ["shap"])
    study = assert_shapley(model, X, lambda rows: call(rows)[:, 2], target=2)
    assert "predicted" not in repr(study) + study.methods()


def test_y_tells_that_a_network_regresses():
    model, call = in_torch()
    with pytest.raises(ValueError, match="quantities"):
        xw.evaluate(model, X, ["shap"], y=PRICES[:8])
    y = pd.DataFrame(PRICES[:8], columns=["rent", "rates", "fuel"])
    study = assert_shapley(model, X, lambda rows: call(rows)[:, 1], y=y, target="rates")
    assert "“rates”" in repr(study)
    assert "“rates”" in study.methods()


def test_rival_classes_follow_each_row():
    model = network(3).double()
    largest = predict(model, X).argmax(axis=1)
    study = assert_shapley(model, X, lambda rows: predict(model, rows)[:, largest])
    assert "predicted class" in repr(study)


@pytest.mark.parametrize("classes", [3, 4])
def test_scores_of_pairs_become_those_of_the_classes(classes):
    y = np.digitize(PRICES[:, 0], np.quantile(PRICES[:, 0], np.arange(1, classes) / classes))
    model, by_class = SVC(decision_function_shape="ovo").fit(ALL, y), SVC().fit(ALL, y)
    assert_shapley(model, X, lambda rows: by_class.decision_function(rows)[:, 1], target=1)
    assert model.decision_function_shape == "ovo"


def risk(rows):
    return rows[:, 0] * rows[:, 1] + rows[:, 2]


Pair = namedtuple("Pair", ["cost", "risk"])


@dataclass
class Heads:
    cost: np.ndarray
    risk: np.ndarray


@pytest.mark.parametrize("holder", [dict, Pair, Heads, lambda **both: pd.DataFrame(both)])
def test_an_output_by_its_name(holder):
    def model(rows):
        return holder(cost=rows[:, 0], risk=risk(rows))

    assert "“risk”" in repr(assert_shapley(model, X, risk, target="risk"))
    with pytest.raises(ValueError, match=r"'cost', 'risk'"):
        xw.evaluate(model, X, ["shap"], target="price")


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (lambda Z: (Z[:, 0], risk(Z)), lambda out: out[1]),
        (lambda Z: {"heads": [{"risk": risk(Z)}]}, lambda out: out["heads"][0]["risk"]),
        (lambda Z: [{"risk": one} for one in risk(Z)], lambda out: [one["risk"] for one in out]),
        (lambda Z: risk(Z)[:, None, None] * np.ones((4, 2)) / 4, lambda out: out[:, :, 0].sum(1)),
    ],
    ids=["tuple", "nested", "a dict a row", "forecast"],
)
def test_a_function_of_any_structure(model, target, tmp_path):
    study = assert_shapley(model, X, risk, target=target)
    assert "a function given as target" in study.methods()
    study.save(tmp_path / "study.xaiw")
    with pytest.raises(ValueError, match="target=function"):
        xw.load(tmp_path / "study.xaiw", model=model)
    loaded = xw.load(tmp_path / "study.xaiw", model=model, target=target)
    np.testing.assert_allclose(loaded.explain(ALL[9], "shap"), study.explain(ALL[9], "shap"))


def test_gradients_pass_through_a_target_function():
    model, _ = in_torch()
    study = xw.evaluate(model, X, ["saliency"], target=lambda out: out[:, 0] - 2 * out[:, 2])
    weights = model[0].weight.detach().numpy()
    np.testing.assert_allclose(study.attributions["saliency"], [weights[0] - 2 * weights[2]] * 8)


def test_an_explainer_built_on_the_raw_output_is_refused_with_a_target_function():
    model, call = in_torch()

    def as_in_quantus(model, inputs, targets):
        return inputs

    for explainer in (captum.attr.Saliency(model), shap.KernelExplainer(call, X), as_in_quantus):
        with pytest.raises(ValueError, match="wrapper of the model"):
            xw.evaluate(model, X, [explainer], target=lambda out: out.sum(1))


IMAGES = torch.tensor(normal_rows(4, 1, 8, 8)).sigmoid()


def test_a_class_of_a_segmentation_is_its_mean_over_the_map():
    model = seeded(lambda: nn.Conv2d(1, 3, 3, padding=1)).double()
    with pytest.raises(ValueError, match="target=0"):
        xw.evaluate(model, IMAGES, ["saliency"])
    for target, number in [
        (1, lambda out: out[:, 1].mean((1, 2))),
        (lambda out: out[:, 2, :4].sum((1, 2)),) * 2,
    ]:
        rows = IMAGES.clone().requires_grad_()
        number(model(rows)).sum().backward()
        study = xw.evaluate(model, IMAGES, ["saliency"], target=target)
        np.testing.assert_allclose(study.attributions["saliency"], rows.grad, atol=1e-12)


def test_the_horizons_of_a_forecast_are_no_classes():
    model = seeded(lambda: nn.Sequential(nn.Flatten(), nn.Linear(24, 6))).double()
    series, axes = normal_rows(10, 12, 2), ("time", "channel")
    with pytest.raises(ValueError, match="target="):
        xw.evaluate(model, series, ["saliency"], axes=axes)
    found = xw.evaluate(model, series, ["saliency"], axes=axes, target=5).attributions["saliency"]
    np.testing.assert_allclose(found[0].ravel(), model[1].weight[5].detach())
