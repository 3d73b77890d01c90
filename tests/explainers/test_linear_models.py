import numpy as np
import pandas as pd
import pytest
from references import shapley_values
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    PolynomialFeatures,
    SplineTransformer,
)

import xaiwidgets as xw

pytestmark = pytest.mark.filterwarnings("ignore:X looks like a slice")
RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 4))
Y = X @ [1, -2, 0.5, 1] + X[:, 0] * X[:, 1]


def explained(model, rows, reference, **options):
    return xw.evaluate(model, rows, ["shap"], reference=reference, progress=False, **options)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_scorecard_gets_its_closed_form_against_all_of_the_reference(classes):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(600, 12))).add_prefix("x")
    table["home"] = rng.choice(["own", "rent", "other"], 600)
    y = (table.x0 + (table.home == "own") + rng.normal(size=600)).rank() * classes // 601
    table.loc[::7, "x1"] = np.nan
    steps = make_column_transformer((OneHotEncoder(), ["home"]), remainder=SimpleImputer())
    model = make_pipeline(steps, LogisticRegression()).fit(table, y)
    study = explained(model, table[:40], table, output="logit", target=classes - 1)
    columns = model[0].transform(table)
    terms = (columns[:40] - columns.mean(axis=0)) * model[1].coef_[-1]
    expected = np.column_stack([terms[:, 3:], terms[:, :3].sum(axis=1)])
    np.testing.assert_allclose(study.attributions["shap"], expected, atol=1e-9)
    assert study.reason_codes("shap").trusted.mean() > 0.8


@pytest.mark.parametrize(
    ("step", "is_sum"), [(PCA(2), True), (SplineTransformer(), True), (PolynomialFeatures(), False)]
)
def test_any_step_gets_the_definition(step, is_sum):
    model = make_pipeline(step, LinearRegression()).fit(X, Y)
    study = explained(model, X[:5], X)
    assert ("a sum over the features" in study.methods()) == is_sum
    expected = [shapley_values(model.predict, row, X) for row in X[:5]]
    np.testing.assert_allclose(study.attributions["shap"], expected, atol=1e-8)


def with_a_rare_interaction(rows):
    return np.column_stack([rows, (rows[:, 0] > 5) * rows[:, 1]])


def test_a_row_in_which_features_interact_is_not_taken_for_a_sum():
    far = X + np.array([6, 0, 0, 0])
    model = make_pipeline(FunctionTransformer(with_a_rare_interaction), LinearRegression())
    model.fit(np.vstack([X, far]), np.concatenate([Y, 5 * far[:, 1]]))
    rows = np.vstack([X[:2], far[1:3]])
    found = explained(model, rows, X).attributions["shap"]
    expected = [shapley_values(model.predict, row, X) for row in rows]
    np.testing.assert_allclose(found, expected, atol=1e-8)
