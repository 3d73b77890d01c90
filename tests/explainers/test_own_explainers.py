"""Explainers that the user has built, and the further methods that have a name."""

from functools import partial

import captum.attr
import numpy as np
import pandas as pd
import pytest
import shap
import torch
from lime.lime_image import LimeImageExplainer
from lime.lime_tabular import LimeTabularExplainer
from references import linear_module, network, normal_rows, predict, seeded
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression
from torch import nn

import xaiwidgets as xw

pytestmark = pytest.mark.filterwarnings("ignore:Setting forward, backward hooks")

WEIGHTS = np.linspace(-2, 3, 12)
X = normal_rows(9, 12) * np.linspace(1, 2, 12)
TABLE = pd.DataFrame(X, columns=list("abcdefghijkl"))


def explain(model, rows, explainer, **options):
    return xw.evaluate(model, rows, {"e": explainer}, cache=False, **options).attributions["e"]


@pytest.mark.parametrize(
    ("name", "kind", "options"),
    [
        ("saliency", captum.attr.Saliency, {"abs": False}),
        ("input × gradient", captum.attr.InputXGradient, {}),
        ("DeepLIFT", captum.attr.DeepLift, {}),
        ("occlusion", captum.attr.Occlusion, {"sliding_window_shapes": (1,)}),
    ],
)
def test_names_and_objects_equal_captum(name, kind, options):
    model = network(12, activation=nn.ReLU).double()[:-1]
    targets = predict(model, X).argmax(axis=1).tolist()
    rows = torch.tensor(X, requires_grad=True)
    theirs = kind(model).attribute(rows, target=targets, **options).detach()
    for explainer in (name, partial(kind(model).attribute, **options)):
        np.testing.assert_allclose(explain(model, X, explainer), theirs, atol=1e-6)


def test_gradientshap_estimates_what_captum_does():
    found = explain(linear_module(WEIGHTS), X, "gradientshap")
    np.testing.assert_allclose(found, WEIGHTS * (X - X.mean(axis=0)), atol=1e-10)
    model, rows = network(12).double(), torch.tensor(X)
    method = captum.attr.GradientShap(model)
    np.random.seed(0)
    theirs = method.attribute(rows[:2], rows, n_samples=20_000, target=0)
    np.testing.assert_allclose(explain(model, X, "gradientshap", target=0)[:2], theirs, atol=0.01)


def test_a_random_captum_object_shares_its_draws_and_spares_the_model():
    model = seeded(lambda: nn.Sequential(nn.BatchNorm1d(12), nn.Dropout(), *network(12)))
    rows = X.copy()
    rows[1] = rows[0] + 1e-4
    tunnel = captum.attr.NoiseTunnel(captum.attr.Saliency(model))
    explainers = [tunnel, captum.attr.GradientShap(model), captum.attr.KernelShap(model)]
    study = xw.evaluate(model, rows, explainers, cache=False, target=0)
    assert list(study.attributions) == ["NoiseTunnel", "GradientShap", "KernelShap"]
    for values in study.attributions.values():
        assert 0 < np.abs(values[0] - values[1]).max() < 1e-3
    assert model.training
    assert not model[0].running_mean.any()


def test_a_captum_object_on_another_output_says_so():
    model = network(12)
    with pytest.warns(UserWarning, match="not the one explained here"):
        explain(model, X, captum.attr.Saliency(model[:-1]))


def test_a_kernel_explainer_keeps_all_features_and_fractions():
    explainer = shap.KernelExplainer(lambda Z: Z @ WEIGHTS, np.zeros((1, 12), dtype=int))
    np.testing.assert_allclose(explain(lambda Z: Z @ WEIGHTS, X, explainer), WEIGHTS * X)


@pytest.mark.parametrize("kind", [shap.LinearExplainer, shap.Explainer, shap.PermutationExplainer])
@pytest.mark.slow
def test_shap_objects_follow_their_own_column_order(kind):
    rows = pd.DataFrame(normal_rows(40, 12), columns=TABLE.columns)
    model = LinearRegression().fit(rows, rows @ WEIGHTS)
    explainer = kind(model.predict if kind is shap.PermutationExplainer else model, TABLE)
    found = explain(model, TABLE.iloc[:, ::-1], explainer)
    np.testing.assert_allclose(found[:, ::-1], WEIGHTS * (X - X.mean(axis=0)), atol=1e-8)


def test_tree_explainers_give_one_shape():
    labels = X[:, 0] > 0
    forest = RandomForestClassifier(4, random_state=0).fit(X, labels)
    explainer = shap.TreeExplainer(forest)
    for target in (0, 1):
        expected = explainer.shap_values(X)[..., target]
        np.testing.assert_allclose(explain(forest, X, explainer, target=target), expected)
        np.testing.assert_allclose(explain(forest, X, explainer(X), target=target), expected)
    boosted = GradientBoostingClassifier(n_estimators=4).fit(X, labels)
    with pytest.warns(UserWarning, match="log-odds"):
        found = explain(boosted, X, shap.TreeExplainer(boosted))
    np.testing.assert_allclose(
        explain(boosted, X, shap.TreeExplainer(boosted), output="logit"), found
    )


@pytest.mark.parametrize("kind", [shap.DeepExplainer, shap.GradientExplainer])
def test_shap_objects_for_networks(kind):
    model = nn.Sequential(linear_module(WEIGHTS)).float()
    found = explain(model, X, kind(model, torch.ones(1, 12)))
    np.testing.assert_allclose(found, WEIGHTS * (X - 1), atol=1e-5)


@pytest.mark.parametrize("mode", ["regression", "classification"])
def test_a_lime_object_gives_slopes_per_unit_in_column_order(mode):
    names = list(TABLE.columns[::-1])
    explainer = LimeTabularExplainer(
        TABLE[names].to_numpy(), mode, feature_names=names, discretize_continuous=False
    )
    state = np.random.get_state()
    found = explain(lambda table: table.to_numpy() @ WEIGHTS, TABLE, explainer)
    np.testing.assert_allclose(found, [WEIGHTS] * 9, rtol=5e-3, atol=5e-3)
    np.testing.assert_equal(np.random.get_state(), state)


def test_lime_with_its_defaults_is_lime():
    model = network(12).double()
    theirs = LimeTabularExplainer(X, random_state=0).explain_instance(X[4], partial(predict, model))
    found = explain(model, X, "lime_defaults", target=1)[4]
    assert np.count_nonzero(found) == 10
    for column, weight in theirs.local_exp[1]:
        assert found[column] == pytest.approx(weight)


def test_a_lime_image_explainer_finds_the_region_that_matters():
    images = np.random.default_rng(0).random((2, 1, 28, 28)) * 0.1 + 0.5
    explainer = partial(
        LimeImageExplainer(random_state=0).explain_instance, hide_color=0, num_samples=200
    )
    found = explain(lambda Z: Z[:, 0, :9, 18:].mean(axis=(1, 2)), images, explainer)[:, 0]
    assert found[:, :9, 18:].mean() > 20 * np.abs(found[:, 14:]).mean()


def test_a_quantus_style_function_gets_arrays_and_targets():
    def explain_func(model, inputs, targets, factor=1, **kwargs):
        assert isinstance(inputs, np.ndarray)
        return factor * inputs[:, None] * targets[:, None, None]

    model = network(12).double()
    found = explain(model, TABLE, partial(explain_func, factor=2))
    np.testing.assert_array_equal(found, 2 * X * predict(model, X).argmax(axis=1)[:, None])


def test_configured_objects_are_cached_by_their_settings(cache_folder):
    model = network(12)

    def entries_after(**options):
        xw.evaluate(model, X, [partial(captum.attr.Saliency(model).attribute, **options)])
        return len(list(cache_folder.iterdir()))

    assert entries_after(abs=True) == entries_after(abs=True) < entries_after(abs=False)
