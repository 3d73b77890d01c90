"""The batched explainers, held to the libraries as their own users would call them."""

import captum.attr
import numpy as np
import pytest
import shap
import torch
from lime.lime_tabular import LimeTabularExplainer
from references import network, normal_rows, predict, shapley_values
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression

import xaiwidgets as xw
from xaiwidgets._runtime.randomness import generators_seeded
from xaiwidgets.explainers import LIME, SHAP, IntegratedGradients, SmoothGrad

SEEDS = range(12)


def ours(model, X, explainer, seed=0):
    return xw.evaluate(model, X, {"e": explainer}, target=1, seed=seed, cache=False).attributions[
        "e"
    ]


def error(estimates, truth):
    return np.sqrt(np.mean((np.array(estimates) - truth) ** 2))


@pytest.mark.parametrize("activation", [torch.nn.ReLU, torch.nn.Tanh])
def test_ig_equals_captum(activation):
    model, X = network(6, activation=activation).double(), normal_rows(40, 6)
    theirs = captum.attr.IntegratedGradients(model).attribute(torch.tensor(X), target=1, n_steps=50)
    # captum rounds its nodes to single precision.
    np.testing.assert_allclose(ours(model, X, IntegratedGradients(steps=50)), theirs, atol=1e-6)


@pytest.mark.parametrize("features", [4, 30, 100])
def test_smoothgrad_is_no_less_accurate_than_captum(features):
    model, X = network(features, activation=torch.nn.ReLU), normal_rows(12, features)
    X = (X - X.mean(axis=0)) / X.std(axis=0)  # captum has one noise scale for all features
    tunnel = captum.attr.NoiseTunnel(captum.attr.Saliency(model))

    def theirs(samples, seed):
        rows = torch.tensor(X, dtype=torch.float32, requires_grad=True)
        with generators_seeded(seed):
            found = tunnel.attribute(rows, nt_samples=samples, stdevs=0.25, target=1, abs=False)
        return found.numpy()

    # In parts, since captum's time can grow with the square of one call's samples.
    truth, seeds = np.mean([theirs(200, seed) for seed in range(100, 150)], axis=0), range(30)
    mine = [ours(model, X, SmoothGrad(samples=50), seed) for seed in seeds]
    assert error(mine, truth) < error([theirs(50, seed) for seed in seeds], truth)


@pytest.mark.parametrize("features", [4, 30, 100])
def test_lime_is_no_less_accurate_than_lime(features):
    model, X = network(features, activation=torch.nn.ReLU), normal_rows(8, features) * 1.5

    def theirs(samples, seed):
        explainer = LimeTabularExplainer(
            X,
            mode="regression",
            discretize_continuous=False,
            sample_around_instance=True,
            feature_selection="none",
            random_state=seed,
        )
        found = [
            explainer.explain_instance(
                row,
                lambda Z: predict(model, Z)[:, 1],
                num_features=features,
                num_samples=samples,
                model_regressor=LinearRegression(),
            ).local_exp[1]
            for row in X
        ]
        return np.array([[slope for _, slope in sorted(row)] for row in found]) / X.std(axis=0)

    truth = theirs(20_000, 99)
    mine = [ours(model, X, LIME(samples=1000), seed) for seed in SEEDS]
    assert error(mine, truth) < error([theirs(1000, seed) for seed in SEEDS], truth)


@pytest.mark.parametrize(("features", "samples"), [(6, 62), (12, 2072), (14, 300), (40, 600)])
def test_shap_is_no_less_accurate_than_kernel_explainer(features, samples):
    model = network(features, activation=torch.nn.ReLU).double()
    X, background = normal_rows(6, features), normal_rows(3, features, seed=1)
    explainer = shap.KernelExplainer(lambda Z: predict(model, Z)[:, 1], background)

    def theirs(samples, seed):
        with generators_seeded(seed):
            return explainer.shap_values(X, nsamples=samples, l1_reg=False, silent=True)

    truth = theirs(2**14, 99)
    mine = [ours(model, X, SHAP(background=background, samples=samples), seed) for seed in SEEDS]
    assert error(mine, truth) < 1e-12 + error([theirs(samples, seed) for seed in SEEDS], truth)


@pytest.mark.parametrize("features", [4, 16])
@pytest.mark.parametrize("kind", [RandomForestClassifier, GradientBoostingClassifier])
def test_trees_sum_to_the_probability(kind, features):
    X = normal_rows(80, features)
    model = kind(n_estimators=10, random_state=0).fit(X, X[:, 0] * X[:, 1] > 0)
    background = normal_rows(120, features, seed=1)  # shap would keep only 100 by itself
    study = xw.evaluate(model, X[:10], [SHAP(background=background)])
    found = study.attributions["shap"]

    def probability(Z):
        return model.predict_proba(Z)[:, 1]

    gains = probability(X[:10]) - probability(background).mean()
    np.testing.assert_allclose(found.sum(axis=1), gains, atol=1e-5)
    sampled = kind is GradientBoostingClassifier and features > 11
    assert ("sampled" in study._analysis.record.methods["shap"].detail) == sampled
    if features == 4:
        np.testing.assert_allclose(
            found[0], shapley_values(probability, X[0], background), atol=1e-6
        )
