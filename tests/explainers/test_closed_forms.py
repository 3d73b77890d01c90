import numpy as np
import pytest
from references import linear_module, network, normal_rows, predict, shapley_values
from sklearn.linear_model import LinearRegression

import xaiwidgets as xw
from xaiwidgets.explainers import LIME, SHAP, IntegratedGradients, SmoothGrad

LIBRARIES = {IntegratedGradients: "captum", SmoothGrad: "captum", LIME: "lime", SHAP: "shap"}
both_backends = pytest.mark.parametrize("library", [False, True], ids=["batched", "library"])


def explain(model, X, method, library=False, seed=0, target=None, **settings):
    explainer = method(backend=LIBRARIES[method] if library else "batched", **settings)
    study = xw.evaluate(model, X, {"e": explainer}, seed=seed, target=target, cache=False)
    return study.attributions["e"]


def linear_model(kind, weights):
    if kind == "torch":
        return linear_module(weights)
    if kind == "function":
        return lambda X: X @ weights + 0.5
    X = normal_rows(50, len(weights))
    return LinearRegression().fit(X, X @ weights + 0.5)


@both_backends
@pytest.mark.parametrize("features", [1, 3, 14])
def test_gradient_methods_on_a_linear_model(features, library):
    weights, X = normal_rows(features, seed=1), normal_rows(6, features) * 3 + 1
    model, baseline = linear_module(weights), normal_rows(features, seed=2)
    close = {"rtol": 1e-6, "atol": 1e-12}
    np.testing.assert_allclose(
        explain(model, X, IntegratedGradients, library), weights * X, **close
    )
    for given, start in [(baseline, baseline), (2, 2), ("mean", X.mean(axis=0))]:
        found = explain(model, X, IntegratedGradients, library, baseline=given)
        np.testing.assert_allclose(found, weights * (X - start), **close)
    found = explain(model, X, SmoothGrad, library)
    np.testing.assert_allclose(found, np.tile(weights, (6, 1)), **close)


@both_backends
@pytest.mark.parametrize("features", [1, 3, 14])
@pytest.mark.parametrize("kind", ["torch", "estimator", "function"])
def test_perturbation_methods_on_a_linear_model(kind, features, library):
    weights = normal_rows(features, seed=1)
    X = normal_rows(6, features) * np.linspace(1, 2, features) + 1
    model = linear_model(kind, weights)
    np.testing.assert_allclose(explain(model, X, LIME, library), np.tile(weights, (6, 1)))
    background = np.random.default_rng(0).integers(3, size=(4, features))  # integers, on purpose
    found = explain(model, X, SHAP, library, background=background)
    np.testing.assert_allclose(found, weights * (X - background.mean(axis=0)), atol=1e-9)


@both_backends
def test_lime_keeps_the_k_features_that_matter(library):
    weights = np.array([0.01, -3, 0.02, 2, 0, 1])
    found = explain(linear_module(weights), normal_rows(30, 6), LIME, library, k=2)
    np.testing.assert_allclose(found[:, [1, 3]], np.tile([-3, 2], (30, 1)), atol=0.1)
    assert not found[:, [0, 2, 4, 5]].any()


@both_backends
def test_exact_shap_meets_the_definition(library):
    model, X = network(5).double(), normal_rows(4, 5)
    background = normal_rows(3, 5, seed=1)
    X[0, 2] = background[:, 2] = 0.25  # a feature that plays no part for one row
    found = explain(model, X, SHAP, library, background=background)
    for row, values, target in zip(X, found, predict(model, X).argmax(axis=1), strict=True):
        truth = shapley_values(lambda Z, k=target: predict(model, Z)[:, k], row, background)
        np.testing.assert_allclose(values, truth, atol=1e-10)
    assert found[0, 2] == 0


def test_smoothgrad_of_a_cubic_adds_the_noise_variance():
    import torch

    X = normal_rows(20, 2) * [1, 3]
    found = explain(lambda Z: (Z**3).sum(dim=1), torch.tensor(X), SmoothGrad, samples=4096, sigma=2)
    np.testing.assert_allclose(found, 3 * X**2 + 3 * (2 * X.std(axis=0)) ** 2, rtol=5e-3)


@both_backends
@pytest.mark.parametrize("method", [SmoothGrad, LIME, SHAP])
def test_draws_are_seeded_and_shared_between_rows(method, library):
    model, X = network(13).double(), normal_rows(5, 13)
    X[1] = X[0] + 1e-6
    settings = {"samples": 200, "target": 0}
    if method is SHAP:
        settings["background"] = normal_rows(3, 13, seed=1)
    first = explain(model, X, method, library, **settings)
    np.testing.assert_array_equal(first, explain(model, X, method, library, **settings))
    assert np.abs(first - explain(model, X, method, library, seed=1, **settings)).max() > 1e-4
    assert np.abs(first[0] - first[1]).max() < 1e-5
    fresh = explain(model, X, method, library, shared_draws=False, **settings)
    assert np.abs(fresh[0] - fresh[1]).max() > 1e-4


def test_too_few_steps_are_reported():
    model, X, _ = xw.examples.load("xor")
    with pytest.warns(UserWarning, match=r"completeness error.*steps=16"):
        study = xw.evaluate(model, X, [IntegratedGradients(steps=2)])
    outputs = predict(model, np.vstack([X, [0, 0]]))[:, 1]
    errors = study.attributions["ig"].sum(axis=1) - (outputs[:-1] - outputs[-1])
    reported = study._analysis.record.methods["ig"].settings["completeness_error"]
    assert reported == pytest.approx(np.abs(errors).max(), rel=1e-4)


def test_a_wide_sum_gets_its_closed_form_from_walks():
    X, weights = normal_rows(30, 300), normal_rows(1, 300, seed=1)[0]
    found = xw.evaluate(lambda Z: Z @ weights, X, ["shap"]).attributions["shap"]
    np.testing.assert_allclose(found, weights * (X - X.mean(axis=0)), atol=1e-4)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: IntegratedGradients(steps=0), "steps must be a whole number of at least 1"),
        (
            lambda: IntegratedGradients(baseline=np.zeros(5)),
            r"baseline must hold rows of shape \(3",
        ),
        (lambda: IntegratedGradients(baseline=np.zeros((4, 3))), "baseline must be one row"),
        (lambda: IntegratedGradients(baseline=np.nan), "baseline must be a finite number"),
        (lambda: SmoothGrad(sigma=-1), "sigma must be"),
        (lambda: SmoothGrad(backend="lime"), "backend must be one of 'batched', 'captum'"),
        (lambda: LIME(samples=4), "at least 5 samples"),
        (lambda: SHAP(samples=2), "Use at least 6"),
        (lambda: SHAP(background=0), "background"),
        (lambda: SHAP(background=[[0, np.inf, 0]]), "background holds infinity"),
        (lambda: SHAP, r"Pass an instance"),
        (lambda: "anchors", "'ig', 'smoothgrad', 'lime', 'shap'.*got 'anchors'"),
        (lambda: "gradcam", "it needs a convolution"),
        (lambda: lambda X: X, r"must take \(model, X\)"),
    ],
)
def test_bad_settings_name_their_cause(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        xw.evaluate(network(3), normal_rows(9, 3), [make()])
