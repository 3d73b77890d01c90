"""Explainers and spot checks on a model for which it matters that a number is missing."""

import captum.attr
import numpy as np
import pytest
import torch
from lime.lime_tabular import LimeTabularExplainer

import xaiwidgets as xw
from xaiwidgets.explainers import LIME, IntegratedGradients, SmoothGrad

SLOPES, IF_MISSING = np.array([2.0, -1.0, 0.5]), np.array([7.0, -3.0, 0.0])


class Additive(torch.nn.Module):
    """Each number adds its slope times itself, or a constant if it is missing."""

    def forward(self, rows):
        assert not rows[:, 2].isnan().any(), "this column is never missing"
        terms = rows.nan_to_num() * rows.new_tensor(SLOPES)
        return torch.where(rows.isnan(), rows.new_tensor(IF_MISSING), terms).sum(dim=1)


def terms(rows):
    return np.where(np.isnan(rows), IF_MISSING, SLOPES * rows)


def additive(rows):
    return terms(rows).sum(axis=1)


@pytest.fixture(scope="module")
def X():
    generator = np.random.default_rng(1)
    rows = generator.normal(1, [1, 3, 2], (60, 3))
    rows[:, :2][generator.random((60, 2)) < 0.25] = np.nan
    return rows


def explained(model, X, explainer, **options):
    options = {"scale": None} | options
    return xw.evaluate(model, X, {"e": explainer}, **options).attributions["e"]


@pytest.mark.parametrize("backend", ["batched", "lime"])
def test_lime_gives_a_missing_number_its_effect_against_a_real_row(X, backend):
    found = explained(additive, X[:20], LIME(backend=backend), reference=X, scale="standard")
    effects = IF_MISSING - terms(X).mean(axis=0)
    expected = np.where(np.isnan(X[:20]), effects, SLOPES * np.nanstd(X, axis=0))
    np.testing.assert_allclose(found, expected, atol=0.3)


def test_lime_sees_a_column_whose_only_news_is_that_it_is_missing(X):
    flags = np.column_stack([np.where(np.isnan(X[:, 0]), np.nan, 1.0), X[:, 1:]])
    study = xw.evaluate(additive, flags, "lime")
    missing = np.isnan(flags[:, 0])
    expected = missing * (7 - 2) * (1 - missing.mean())
    np.testing.assert_allclose(study.attributions["lime"][:, 0], expected, atol=0.2)
    assert study.correctness()["score"].item() > 0.97


@pytest.mark.parametrize("explainer", ["saliency", SmoothGrad(), SmoothGrad(backend="captum")])
def test_a_missing_number_has_no_gradient(X, explainer):
    found = explained(Additive(), X, explainer)
    np.testing.assert_allclose(found, np.where(np.isnan(X), 0, SLOPES), atol=1e-5)


@pytest.mark.parametrize("backend", ["batched", "captum"])
def test_integrated_gradients_count_the_jump_to_missing(X, backend):
    found = explained(Additive(), X, IntegratedGradients(baseline="mean", backend=backend))
    np.testing.assert_allclose(found, terms(X) - SLOPES * np.nanmean(X, axis=0), atol=1e-4)


def test_two_jumps_that_interact_share_their_effect():
    def both(rows):
        return 4.0 * rows[:, :2].isnan().all(dim=1) + rows[:, 2]

    rows = torch.tensor([[np.nan, np.nan, 1], [np.nan, 1, 2], [1, 1, 3]])
    expected = [[2, 2, 1], [0, 0, 2], [0, 0, 3]]
    np.testing.assert_allclose(
        explained(both, rows, IntegratedGradients(baseline=0)), expected, atol=1e-5
    )


def test_a_baseline_cannot_miss_a_number(X):
    with pytest.raises(ValueError, match="baseline has a missing number"):
        explained(Additive(), X, IntegratedGradients(baseline=[np.nan, 0, 0]))


def test_expected_gradients_jump_in_both_directions(X):
    found = explained(Additive(), X[:20], "gradientshap")
    np.testing.assert_allclose(found, terms(X[:20]) - terms(X[:20]).mean(axis=0), atol=1e-4)


def test_occlusion_hides_a_missing_number_too(X):
    np.testing.assert_allclose(explained(additive, X, "occlusion"), terms(X), atol=1e-12)


def test_captum_gives_a_missing_number_nothing(X):
    found = explained(Additive(), X, captum.attr.InputXGradient(Additive()))
    np.testing.assert_allclose(found, np.nan_to_num(X * SLOPES), atol=1e-5)


def test_a_lime_object_holds_a_missing_number_as_it_is(X):
    own = LimeTabularExplainer(X, mode="regression", discretize_continuous=False, random_state=0)
    study = xw.evaluate(additive, X[:10], {"e": own}, reference=X, scale=None)
    expected = np.where(np.isnan(X[:10]), 0, SLOPES)
    np.testing.assert_allclose(study.attributions["e"], expected, atol=0.02)
    assert study.correctness()["score"].item() > 0.97


def test_a_lime_object_with_bins_of_nan_is_refused(X):
    with pytest.raises(ValueError, match="bins from rows with missing numbers"):
        explained(additive, X, LimeTabularExplainer(X, mode="regression"))


@pytest.mark.parametrize("model", [additive, Additive()], ids=["function", "torch"])
def test_exact_answers_score_fully_and_those_blind_to_missing_numbers_do_not(X, model):
    rows, spread = X[:40], np.nanstd(X, axis=0)
    shapley = terms(rows) - terms(X).mean(axis=0)
    exact = {
        "shap": shapley,
        "gradientshap": shapley,
        "ig": terms(rows),
        "occlusion": terms(rows),
        "lime": np.where(np.isnan(rows), shapley / spread, SLOPES),
    }
    arrays = {f"exact {name}": one for name, one in exact.items()}
    arrays |= {f"blind {name}": np.where(np.isnan(rows), 0, one) for name, one in exact.items()}
    claims = {label: label.split()[1] for label in arrays}
    scores = xw.evaluate(model, rows, arrays, reference=X, claims=claims).correctness()["score"]
    assert scores.filter(like="exact").min() > 0.98
    assert scores.filter(like="blind").max() < 0.9
