"""With a reference, a row's explanation is the same alone, and in any batch or order."""

import numpy as np
import pandas as pd
import pytest
import torch

import xaiwidgets as xw
from xaiwidgets.explainers import LIME, SHAP, Explainer, IntegratedGradients, SmoothGrad
from xaiwidgets.explainers._choice import _BY_NAME

ON_IMAGES = {"image_lime", "gradcam"}
ON_ANY_MODEL = ["lime", "shap", "occlusion", "lime_defaults"]


class FromMean(Explainer):
    def explain_row(self, model, row, rng):
        return np.nan_to_num(row - np.nanmean(model.reference, axis=0)) * model.spread


VARIANTS = {
    "mean baseline": IntegratedGradients(baseline="mean"),
    "own draws": LIME(shared_draws=False, samples=200),
    "own noise": SmoothGrad(shared_draws=False),
    "sampled": SHAP(samples=12),
    "subclass": FromMean(),
}


class Filling(torch.nn.Module):
    def __init__(self):
        super().__init__()
        with torch.random.fork_rng():
            torch.manual_seed(0)
            layers = torch.nn.Linear(10, 8), torch.nn.Tanh(), torch.nn.Linear(8, 1)
        self.layers = torch.nn.Sequential(*layers).double()

    def forward(self, rows):
        return self.layers(torch.cat([rows.nan_to_num(), rows.isnan()], dim=1))


def require_same_in_any_batch(model, X, explainer, **options):
    def explained(rows):
        chosen = X.iloc[rows] if hasattr(X, "iloc") else X[rows]
        alone = {"neighbours": 1} if len(rows) == 1 else {}
        study = xw.evaluate(model, chosen, {"e": explainer}, cache=False, **options, **alone)
        return study.attributions["e"]

    whole = explained([0, 1, 2, 3, 4, 5])
    assert np.abs(whole).max(axis=1).min() > 0
    for rows in ([5, 2, 0], [3, 4], [1]):
        np.testing.assert_allclose(explained(rows), whole[rows], rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("name", [*sorted(_BY_NAME.keys() - ON_IMAGES), *VARIANTS])
def test_numbers(name):
    generator = np.random.default_rng(0)
    reference, X = generator.normal(size=(50, 5)), generator.normal(1, 2, (6, 5))
    reference[::4, 0] = X[[1, 2], 0] = X[5, 1] = np.nan
    X[3:5, 2] = 1.0  # constant in one batch
    explainer = VARIANTS.get(name, name)
    require_same_in_any_batch(Filling(), X, explainer, reference=reference, scale="standard")


@pytest.mark.parametrize("name", ["lime", "shap", "occlusion", "saliency", "smoothgrad"])
def test_one_hot_groups(name):
    generator = np.random.default_rng(0)
    rows = np.hstack([generator.normal(size=(50, 2)), np.eye(3)[generator.integers(3, size=50)]])
    require_same_in_any_batch(Filling(), rows, name, reference=rows[6:], groups={"g": [2, 3, 4]})


@pytest.mark.parametrize("name", ON_ANY_MODEL)
def test_categories(name):
    def model(rows):
        effects = rows["home"].map({"own": 1.0, "rent": -1.0, "other": 3.0}).astype(float)
        return effects.fillna(5) * rows["income"].fillna(-2) + rows["age"]

    generator = np.random.default_rng(0)
    homes = ["rent", None, "rent", "other", "other", "own", *["own", "rent", "own", None] * 11]
    table = pd.DataFrame(generator.normal(size=(50, 2)), columns=["income", "age"])
    table["home"] = homes
    table.loc[2::7, "income"] = np.nan
    require_same_in_any_batch(model, table, name, reference=table[3:])


def test_images():
    images = np.random.default_rng(0).random((20, 12, 12))

    def model(rows):
        return (rows[:, :6] ** 2).sum(axis=(1, 2))

    require_same_in_any_batch(model, images, "image_lime", reference=images[6:])


def test_the_commonest_category_is_that_of_the_reference():
    X = pd.DataFrame({"home": ["rent", "rent", "own"], "age": [1.0, 2.0, 3.0]})
    reference = pd.DataFrame({"home": ["own", "own", "rent"], "age": [1.0, 2.0, 3.0]})
    study = xw.evaluate(lambda x: 2.0 * (x.home == "rent"), X, "occlusion", reference=reference)
    assert study.attributions["occlusion"][:, 0].tolist() == [2, 2, 0]
