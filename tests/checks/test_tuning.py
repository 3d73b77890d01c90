from dataclasses import replace

import numpy as np
import pytest
import torch
from references import linear_module, network, normal_rows

import xaiwidgets as xw
from xaiwidgets.explainers import LIME, SHAP, IntegratedGradients, SmoothGrad

X = 2 * normal_rows(120, 8)


def shortfall(explainer, seed):
    found = xw.evaluate(network(8), X, {"e": explainer}, seed=seed).correctness().loc["e"]
    return max(found["error"], found["noise"]) ** 2


@pytest.mark.parametrize(
    ("given", "dials"),
    [
        (IntegratedGradients(baseline="mean", steps=500), ["steps"]),
        (SmoothGrad(sigma=1.5, samples=2), ["samples"]),
        (LIME(sigma=0.5), ["samples"]),
        (SHAP(background=3), ["samples", "background"]),
    ],
    ids=lambda given: type(given).__name__,
)
@pytest.mark.slow
def test_the_result_will_do_and_far_less_would_not(given, dials):
    tuned = xw.evaluate(network(8), X, {"e": given}).tune("e", tolerance=0.02)
    assert vars(tuned) | (free := dict.fromkeys([*dials, "tolerance"])) == vars(given) | free
    assert shortfall(tuned, seed=0) <= 0.025
    assert shortfall(tuned, seed=7) <= 0.05
    fewer = replace(tuned, **{dials[-1]: max(1, getattr(tuned, dials[-1]) // 4)})
    assert max(shortfall(fewer, seed) for seed in range(3)) > 0.02


def test_a_linear_model_needs_next_to_nothing():
    study = xw.evaluate(linear_module(np.arange(8)), X, ["ig", "smoothgrad"])
    assert (study.tune("ig").steps, study.tune("smoothgrad").samples) == (1, 1)


def test_a_given_background_stays():
    tuned = xw.evaluate(network(8), X, [SHAP(background=X[:5])]).tune("shap")
    np.testing.assert_array_equal(tuned.background, X[:5])


def test_it_says_when_no_settings_will_do():
    study = xw.evaluate(network(8), X[:20], {"one feature": LIME(k=1), "mine": X[:20]})
    with pytest.raises(ValueError, match=r"No settings within the budget.*samples="):
        study.tune("one feature")
    with pytest.raises(ValueError, match="no settings that can be tuned"):
        study.tune("mine")
    with pytest.raises(ValueError, match="tolerance must be a share"):
        study.tune("one feature", tolerance=5)


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_tuned_steps_earn_no_warning():
    model = torch.nn.Sequential(linear_module([1.0, -2.0]), torch.nn.Tanh())
    rows = 2 * normal_rows(60, 2)
    tuned = xw.evaluate(model, rows, ["ig"]).tune("ig", tolerance=0.5)
    sums = xw.evaluate(model, rows, [tuned]).attributions["ig"].sum(axis=1)
    np.testing.assert_allclose(sums, np.tanh(rows @ [1, -2] + 0.5) - np.tanh(0.5), atol=0.15)
