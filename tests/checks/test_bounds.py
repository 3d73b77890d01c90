import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from references import (
    BruteForce,
    linear_module,
    network,
    normal_rows,
    pair_distances,
    predict,
    seeded,
)
from sklearn.linear_model import LogisticRegression
from torch import nn

import xaiwidgets as xw
from xaiwidgets._checks.bounds import predictions
from xaiwidgets.explainers import LIME, IntegratedGradients, SmoothGrad


@pytest.mark.parametrize("alpha", [0, 0.05, 0.5])
def test_the_formulas_on_brute_force_quantiles(alpha):
    X, model = normal_rows(80, 3) + 4, network(3).double()
    study = xw.evaluate(model, X, [IntegratedGradients(baseline=0), "smoothgrad", "lime"])
    table, distances = study.bounds(alpha=alpha), pair_distances(X)
    assert list(table.index) == ["ig", "smoothgrad", "lime"]

    def quantile(psi):
        return np.quantile(BruteForce(X, psi).ratios, 1 - alpha, method="inverted_cdf")

    constant, closest = quantile(predict(model, X)), distances.min()
    farthest = max(distances.max(), np.linalg.norm(X, axis=1).max())
    published = [
        3 * constant * np.sqrt(3) * farthest / closest,
        2 * constant / closest,
        constant + 2 * np.sqrt(160 + (constant * np.median(distances)) ** 2) / closest,
    ]
    np.testing.assert_allclose(table["published"], published, rtol=1e-8)
    needed = [quantile(study.attributions[name]) for name in ("ig", "smoothgrad")]
    np.testing.assert_allclose(table["needed"].iloc[:2], needed, rtol=1e-8)
    np.testing.assert_allclose(table["slack"], table["published"] / table["needed"])
    assert np.isnan(table.loc["lime", "certified"])
    assert table.loc["lime", "bounded"] == "surrogate predictions"


@pytest.mark.parametrize("backend", ["batched", "lime"])
def test_limes_row_measures_its_surrogates_predictions(backend):
    X, weights = normal_rows(20, 2), np.array([3.0, -4.0])
    table = xw.evaluate(linear_module(weights), X, [LIME(backend=backend)]).bounds(alpha=0)
    assert table.loc["lime", "needed"] == pytest.approx(BruteForce(X, X @ weights).ratios.max())
    assert "assumes probabilities" in table.loc["lime", "note"]


def test_the_published_bound_fails_where_the_data_hides_the_slope():
    X = np.linspace(1, 2, 9)[:, None] * [1, 1]
    row = xw.evaluate(linear_module([1, -1], bias=0.0), X, ["ig"]).bounds().loc["ig"]
    assert (row["lipschitz"], row["published"], row["astuteness"]) == (0, 0, 0)
    assert not row["held"]
    assert row["needed"] == pytest.approx(1)
    assert row["certified"] > 1


def test_the_bound_of_ig_reaches_to_the_baseline():
    class Gap(nn.Module):
        def __init__(self):
            super().__init__()
            self.inner = linear_module([0.5**0.5, -(0.5**0.5)], bias=0.0)

        def forward(self, x):
            return self.inner(x).abs()

    study = xw.evaluate(Gap(), [[101, 100], [100, 101]], [IntegratedGradients(baseline=0)])
    row = study.bounds().loc["ig"]
    assert row["needed"] == pytest.approx(142.13, abs=0.01)
    assert row["lipschitz_upper"] == pytest.approx(1, abs=1e-5)
    assert row["certified"] > row["needed"] > 3 * np.sqrt(2)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=60)
@given(
    seed=st.integers(0, 10_000),
    features=st.integers(1, 6),
    activation=st.sampled_from([nn.ReLU, nn.Tanh, nn.GELU]),
    unit=st.sampled_from([1e-3, 1, 30]),
    offset=st.sampled_from([0, 100]),
    p=st.sampled_from([1, 2, np.inf]),
    scale=st.sampled_from([None, "standard"]),
)
def test_no_certified_bound_is_ever_broken(seed, features, activation, unit, offset, p, scale):
    X = (normal_rows(6, features, seed=seed) + offset) * unit
    model = network(features, activation=activation, seed=seed).double()
    explainers = [IntegratedGradients(steps=8), SmoothGrad(samples=3), LIME(samples=12)]
    study = xw.evaluate(model, X, explainers, p=p, scale=scale, cache=False)
    table = study.bounds(r=np.inf)
    for name in ("ig", "smoothgrad"):
        assert study.astuteness(name, table.loc[name, "certified"], np.inf) == 1
    measured = predictions(study._analysis, "lime").at_radius(["lime"], np.inf)["lime"].max_ratio[0]
    assert not measured > table.loc["lime", "certified_for_predictions"]


def test_without_an_upper_bound_nothing_is_certified():
    X = normal_rows(30, 2)
    table = xw.evaluate(LogisticRegression().fit(X, X[:, 0] > 0), X).bounds()
    assert table.loc["lime", "held"]
    assert "needs a torch module" in table.loc["lime", "note"]
    normed = seeded(lambda: nn.Sequential(nn.Linear(2, 4), nn.LayerNorm(4), nn.Linear(4, 1)))
    row = xw.evaluate(normed, torch.tensor(X), ["smoothgrad"]).bounds().loc["smoothgrad"]
    assert np.isnan(row["certified"])
    assert "layer_norm" in row["note"]
    assert xw.Study(X, {"e": X}, outputs=X).bounds().empty
    with pytest.raises(ValueError, match="alpha must be"):
        xw.Study(X, {"e": X}, outputs=X).bounds(alpha=1)
