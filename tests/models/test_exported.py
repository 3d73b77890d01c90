"""ONNX sessions and torch's exported modules, and backgrounds with weights."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import shap
import torch
import xgboost
from by_definition import assert_shapley
from skl2onnx import to_onnx
from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import xaiwidgets as xw

pytestmark = pytest.mark.filterwarnings("ignore")

X = np.random.default_rng(0).normal(size=(18, 3))
Y = np.array(list("abc"))[X.argmax(axis=1)]


def session(model, *sample, **options):
    return onnxruntime.InferenceSession(to_onnx(model, *sample, **options).SerializeToString())


@pytest.mark.parametrize("batch", [None, 1, 4])
@pytest.mark.parametrize("zipmap", [True, False])
def test_an_onnx_classifier(batch, zipmap):
    model = LogisticRegression().fit(X, Y)
    types = [("rows", FloatTensorType([batch, 3]))]
    exported = session(model, initial_types=types, options={"zipmap": zipmap})
    target = "b" if zipmap else 1
    assert_shapley(exported, X, lambda rows: model.predict_proba(rows)[:, 1], target=target)


def test_an_onnx_regressor_in_double_precision(tmp_path):
    model = Ridge().fit(X, X[:, 0] - X[:, 2])
    exported = session(model, initial_types=[("rows", DoubleTensorType([None, 3]))])
    study = assert_shapley(exported, X, model.predict)
    assert_shapley(exported, X, lambda rows: -model.predict(rows), target=lambda out: -out[0])
    study.save(tmp_path / "study.xaiw")
    again = xw.load(tmp_path / "study.xaiw", model=exported).explain(X[:2], "shap")
    np.testing.assert_allclose(again, study.attributions["shap"][:2])


def test_onnx_inputs_are_matched_with_columns_by_name():
    table = pd.DataFrame({"size": X[:, 0].astype(np.float32), "kind": Y})
    columns = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    model = make_pipeline(columns, LogisticRegression()).fit(table, X[:, 1] > 0)
    exported = session(model, table[:1])
    assert_shapley(exported, table[["kind", "size"]], lambda rows: model.predict_proba(rows)[:, 1])


@pytest.mark.parametrize("batch", [1, 5, None])
def test_an_exported_module(batch):
    torch.manual_seed(0)
    layers = torch.nn.Linear(3, 4), torch.nn.BatchNorm1d(4), torch.nn.Tanh(), torch.nn.Linear(4, 1)
    network, rows = torch.nn.Sequential(*layers).eval(), torch.tensor(X, dtype=torch.float32)
    shapes = None if batch else [{0: torch.export.Dim("rows")}]
    exported = torch.export.export(network, (rows[:batch],), dynamic_shapes=shapes).module()
    explainers = [xw.explainers.IntegratedGradients(steps=8), "occlusion"]
    found, expected = (xw.evaluate(one, rows, explainers) for one in (exported, network))
    for name, values in expected.attributions.items():
        np.testing.assert_allclose(found.attributions[name], values, atol=1e-5)


@pytest.mark.parametrize("rows", [X, pd.DataFrame(X, columns=list("uvw"))])
def test_centres_count_by_their_weights(rows):
    def model(rows):
        return np.sin(np.asarray(rows)).prod(axis=1)

    centres = shap.kmeans(rows, 5)
    assert np.ptp(centres.weights) > 0
    expected = shap.KernelExplainer(model, centres).shap_values(rows, l1_reg=False, silent=True)
    given = xw.evaluate(model, rows, [xw.explainers.SHAP(background=centres)])
    for study in (given, xw.evaluate(model, rows, ["shap"], reference=centres)):
        np.testing.assert_allclose(study.attributions["shap"], expected, atol=1e-9)


@pytest.mark.parametrize("booster", ["gbtree", "dart"])
@pytest.mark.parametrize("names", [("Zürich", "Łódź", "Bern"), ("東京", "Åre", "naïve café")])
def test_xgboost_is_exact_with_categories_in_any_script(names, booster):
    table = pd.DataFrame({"city": pd.Categorical(np.resize(names, 18)), "size": X[:, 0]})
    options = {"enable_categorical": True, "booster": booster, "rate_drop": 0.3, "n_jobs": 1}
    model = xgboost.XGBRegressor(n_estimators=6, **options)
    model.fit(table, np.resize([3, -2, 0], 18) + X[:, 0])
    assert "exact, from the trees" in assert_shapley(model, table, model.predict).methods()
