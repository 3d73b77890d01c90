import copy
import random
from contextlib import nullcontext
from types import SimpleNamespace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import torch
import xgboost
from references import linear_module, network, normal_rows, predict, seeded
from sklearn.datasets import load_iris
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import LinearSVC
from torch import nn

import xaiwidgets as xw
from xaiwidgets.explainers import LIME, SHAP, IntegratedGradients, SmoothGrad

X = normal_rows(30, 3)


def assert_sums_to(study, outputs, atol=1e-5):
    """For SHAP against all the rows."""
    targets = study._analysis.record.targets
    gains = (outputs - outputs.mean(axis=0)).reshape(len(outputs), -1)
    found = study.attributions["shap"].reshape(len(outputs), -1).sum(axis=1)
    np.testing.assert_allclose(found, gains[np.arange(len(outputs)), targets], atol=atol)


class Shaped(nn.Module):
    def __init__(self, finish):
        super().__init__()
        self.body, self.finish = network(3), finish

    def forward(self, x):
        return self.finish(self.body(x)[:, 0])


@pytest.mark.parametrize(
    ("finish", "explained"),
    [
        (lambda v: v[:, None], "probability of class 1"),
        (lambda v: v[:, None].squeeze(), "probability of class 1"),
        (lambda v: torch.stack([1 - v, v], dim=1), "probability of class 1"),
        (lambda v: SimpleNamespace(logits=torch.stack([-v, v], dim=1)), "output of class 1"),
        (lambda v: {"logits": torch.stack([-v, v], dim=1), "hidden": v}, "output of class 1"),
        (lambda v: v + 7, "the model's output"),
    ],
)
def test_output_shapes_give_one_result(finish, explained):
    expected = xw.evaluate(Shaped(lambda v: v), X).attributions
    study = xw.evaluate(Shaped(finish), X)
    assert explained in repr(study)
    for name, values in expected.items():
        np.testing.assert_allclose(study.attributions[name], values, atol=2e-5)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (Shaped(lambda v: (v, v)), {}, r"tuple of 2 outputs.*target=lambda out"),
        (Shaped(torch.sum), {}, "one row of outputs for each row"),
        (network(4), {}, r"failed on the first rows of X, which have shape \(3,\)"),
        (lambda Z: np.where(Z[:, 0] == X[4, 0], np.nan, 1), {}, "model returns NaN.* row 4"),
        (LogisticRegression(), {}, "not fitted"),
        (LogisticRegression, {}, "Pass a trained instance"),
        (X, {}, "The model comes first"),
        (network(3), {"target": 3}, "classes 0, 1, 2.*got 3"),
        (network(3), {"target": [0, 1]}, "one for each of the 30 rows"),
        (network(3), {"output": "odds"}, "output must be one of None, 'probability', 'logit'"),
        (network(3), {"seed": -1}, "seed must be"),
        (LinearRegression().fit(X, X[:, 0]), {"output": "logit"}, "needs a classifier"),
    ],
)
def test_a_bad_model_or_option_names_its_cause(model, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        xw.evaluate(model, X, **options)


def restless_network():
    layers = [nn.ReLU(inplace=True), nn.Linear(3, 8), nn.BatchNorm1d(8), nn.ReLU(inplace=True)]
    model = nn.Sequential(*layers, nn.Dropout(0.5), nn.Linear(8, 3))
    model[1].register_forward_hook(lambda module, inputs, output: setattr(module, "seen", output))
    model(torch.randn(9, 3)).sum().backward()
    model[5].weight.requires_grad_(False)
    model[3].eval()
    return model


def everything_about(model):
    return {
        "state": {name: value.numpy().copy() for name, value in model.state_dict().items()},
        "grads": [(p.requires_grad, p.grad.numpy().copy()) for p in model.parameters()],
        "modes": [
            (m.training, len(m._forward_hooks), len(m._backward_hooks)) for m in model.modules()
        ],
        "seen": id(model[1].seen),
        "generators": (random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()),
    }


@pytest.mark.parametrize("context", [nullcontext, torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("wrapped", [False, True], ids=["module", "function"])
def test_a_network_in_training_is_left_as_found(context, wrapped):
    def own(model, rows):
        rows = rows.clone().requires_grad_()
        model(rows.clone())[:, 0].sum().backward()
        return rows.grad + 0 * torch.rand(1) + 0 * np.random.rand() + 0 * random.random()

    libraries = [IntegratedGradients(backend="captum"), SmoothGrad(backend="captum")]
    libraries += [LIME(backend="lime", samples=50), SHAP(backend="shap")]
    explainers = {f"library {k}": one for k, one in enumerate(libraries)}
    explainers |= {name: name for name in ("ig", "smoothgrad", "lime", "shap")} | {"own": own}
    net, rows = seeded(restless_network), torch.tensor(X[:8], dtype=torch.float32)
    before = everything_about(net)
    with context():
        model = (lambda rows: net(rows)) if wrapped else net  # noqa: PLW0108
        study = xw.evaluate(model, rows, explainers, cache=False)
    np.testing.assert_equal(everything_about(net), before)
    np.testing.assert_array_equal(rows, X[:8].astype(np.float32))
    assert list(study.attributions) == list(explainers)
    assert_sums_to(study, predict(net.eval(), rows))


@pytest.mark.parametrize("dtype", [torch.float64, torch.float16, torch.bfloat16])
def test_any_dtype(dtype):
    expected = xw.evaluate(network(3), X, target=0).attributions
    study = xw.evaluate(network(3).to(dtype), X, target=0)
    for name, values in expected.items():
        slack = max(1e-5, 6 * torch.finfo(dtype).eps)
        np.testing.assert_allclose(study.attributions[name], values, atol=slack)


def test_a_random_model_gets_a_warning_and_no_cache(cache_folder):
    state = np.random.get_state()
    with pytest.warns(UserWarning, match="answers differently each time"):
        xw.evaluate(lambda Z: Z[:, 0] + np.random.normal(size=len(Z)), X)
    np.testing.assert_equal(np.random.get_state(), state)
    assert not cache_folder.exists()


def test_gradients_of_a_tree_are_skipped_or_refused():
    forest = RandomForestClassifier(3, random_state=0).fit(X, X[:, 0] > 0)
    study = xw.evaluate(forest, X)
    assert list(study.attributions) == ["lime", "shap"]
    assert "RandomForestClassifier has no gradients" in study.skipped["ig"]
    with pytest.raises(ValueError, match="no gradients"):
        study.normalised_astuteness("ig")
    with pytest.raises(ValueError, match=r"'ig' does not apply.*can use 'lime', 'shap'"):
        xw.evaluate(forest, X, ["ig", "lime"])


def test_one_failure_keeps_the_other_results():
    def model(Z):
        return np.where(Z[:, 0] < X[:, 0].min() - 2, np.nan, Z[:, 1])

    explainers = {"lime": "lime", "shap": "shap", "crash": lambda model, X: 1 / 0}
    explainers["short"] = lambda model, X: X[:, :2]
    explainers["holes"] = np.where(X[11, 2] == X, np.inf, X)
    with pytest.warns(UserWarning, match="failed") as caught:
        study = xw.evaluate(model, X, explainers)
    assert len(caught) == 4
    assert list(study.attributions) == ["shap"]
    assert "NaN or infinity in rows" in study.skipped["lime"]
    assert "ZeroDivisionError" in study.skipped["crash"]
    assert "(30, 3)" in study.skipped["short"]
    assert "row 11" in study.skipped["holes"]
    with pytest.raises(ValueError, match="'crash' failed"):
        xw.evaluate(model, X, {"crash": explainers["crash"]})


def test_string_labels_and_the_logit():
    iris = load_iris()
    names = iris.target_names[iris.target]
    model = LogisticRegression(max_iter=500).fit(iris.data, names)
    study = xw.evaluate(model, iris.data, ["lime"], y=names, target="virginica", output="logit")
    assert "logit of class “virginica”" in repr(study)
    np.testing.assert_allclose(study.attributions["lime"], [model.coef_[2]] * 150)
    by_y = xw.evaluate(network(4), iris.data, ["ig"], y=names, target="virginica")
    by_number = xw.evaluate(network(4), iris.data, ["ig"], target=np.int64(2))
    np.testing.assert_array_equal(by_y.attributions["ig"], by_number.attributions["ig"])


@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVC])
def test_a_binary_linear_classifier_has_its_own_slopes(kind):
    model = kind().fit(X, np.where(X[:, 0] > 0, 7, 3))
    for target, sign in [(None, 1), (7, 1), (3, -1)]:
        study = xw.evaluate(model, X, ["lime"], output="logit", target=target)
        np.testing.assert_allclose(study.attributions["lime"], [sign * model.coef_[0]] * 30)


def test_outputs_convert_both_ways():
    model = network(3).double()
    logits = copy.deepcopy(model)[:-1]
    for one, other in [
        (xw.evaluate(logits, X, output="probability"), xw.evaluate(model, X)),
        (xw.evaluate(model, X, output="logit"), xw.evaluate(logits, X)),
        (xw.evaluate(lambda Z: predict(logits, Z), X, output="probability"), xw.evaluate(model, X)),
    ]:
        for name, values in one.attributions.items():
            np.testing.assert_allclose(values, other.attributions[name], atol=1e-10)
    log_odds = xw.evaluate(lambda Z: 1 / (1 + np.exp(-Z[:, 1])), X, ["lime"], output="logit")
    np.testing.assert_allclose(log_odds.attributions["lime"], [[0, 1, 0]] * 30, atol=1e-9)


class Ending(nn.Module):
    def __init__(self, body, end):
        super().__init__()
        self.body, self.end = body, end

    def forward(self, x):
        return self.end(self.body(x)).squeeze(-1)


def slopes(model, rows=X, **options):
    return xw.evaluate(model, rows, ["saliency"], target=1, **options).attributions["saliency"]


@pytest.mark.parametrize("join", [nn.Sequential, Ending])
@pytest.mark.parametrize("outputs", [1, 2, 3])
def test_a_final_sigmoid_gives_each_class_its_own_probability(outputs, join):
    body = seeded(lambda: nn.Linear(3, outputs)).double()
    model, weights = join(body, nn.Sigmoid()), body.weight[min(1, outputs - 1)].detach().numpy()
    np.testing.assert_allclose(slopes(model, output="logit"), [weights] * 30)
    np.testing.assert_allclose(slopes(model, output="probability"), slopes(model))
    by_values = xw.evaluate(lambda Z: predict(model, Z), X, ["lime"], target=1, output="logit")
    np.testing.assert_allclose(by_values.attributions["lime"], [weights] * 30)


@pytest.mark.parametrize("join", [nn.Sequential, Ending])
@pytest.mark.parametrize("outputs", [2, 3])
@pytest.mark.parametrize("output", ["logit", "probability"])
def test_softmax_and_its_logarithm_are_one_classifier(output, outputs, join):
    body = seeded(lambda: nn.Linear(3, outputs)).double()
    plain, logs = (join(body, end(dim=1)) for end in (nn.Softmax, nn.LogSoftmax))
    np.testing.assert_allclose(slopes(logs, output=output), slopes(plain, output=output))


def test_a_raw_logit_that_stays_between_0_and_1_is_no_probability():
    model, rows = linear_module(np.ones(1)), np.array([[-0.3], [0.0], [0.4]])
    np.testing.assert_allclose(slopes(model, rows, output="logit"), 1)
    shares = 1 / (1 + np.exp(-rows - 0.5))
    np.testing.assert_allclose(slopes(model, rows, output="probability"), shares * (1 - shares))


def test_the_callers_autocast_changes_nothing():
    expected = xw.evaluate(network(3), X, cache=False)
    with torch.autocast("cpu"):
        study = xw.evaluate(network(3), X, cache=False)
        assert study.sampling_noise().equals(expected.sampling_noise())
    assert study.faithfulness().equals(expected.faithfulness())
    assert study.summary().equals(expected.summary())


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_function_of_tensors_has_gradients_in_inference_mode(dtype):
    weights = torch.tensor([[1, 2], [3, 4], [5, 6]], dtype=dtype)
    with torch.inference_mode():
        np.testing.assert_allclose(slopes(lambda x: x.mm(weights)), [[2, 4, 6]] * 30)


TREES = {
    "forest": lambda: RandomForestClassifier(8, random_state=0),
    "boosting": lambda: GradientBoostingClassifier(n_estimators=8),
    "xgboost": lambda: xgboost.XGBClassifier(n_estimators=8, n_jobs=1),
    "lightgbm": lambda: lightgbm.LGBMClassifier(
        n_estimators=8, min_child_samples=3, n_jobs=1, verbose=-1
    ),
    "xgboost regression": lambda: xgboost.XGBRegressor(n_estimators=8, n_jobs=1),
    "lightgbm regression": lambda: lightgbm.LGBMRegressor(
        n_estimators=8, min_child_samples=3, n_jobs=1, verbose=-1
    ),
}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", TREES)
def test_shap_of_trees_sums_to_what_they_predict(name, classes):
    table = pd.DataFrame(X, columns=["a b", "c", "d"])
    model = TREES[name]().fit(table, np.argsort(X[:, 0] * X[:, 1]) % classes)
    study = xw.evaluate(model, table[["d", "a b", "c"]], [SHAP(background=30), LIME(samples=100)])
    assert_sums_to(study, getattr(model, "predict_proba", model.predict)(table))
    assert ("probability" in repr(study)) == ("regression" not in name)


def test_native_boosters_and_their_categories():
    table = pd.DataFrame(X, columns=list("abc")).assign(kind=pd.Categorical(list("xyz") * 10))
    y = X[:, 0] + (table["kind"] == "y")
    quiet = {"min_data_in_leaf": 3, "verbose": -1, "num_threads": 1}
    light = lightgbm.train(quiet, lightgbm.Dataset(table, y), 5)
    assert_sums_to(xw.evaluate(light, table, [SHAP(background=30)]), light.predict(table))
    matrix = xgboost.DMatrix(table, y, enable_categorical=True)
    extreme = xgboost.train({"nthread": 1}, matrix, 5)
    assert_sums_to(xw.evaluate(extreme, table, [SHAP(background=30)]), extreme.predict(matrix))


@pytest.mark.parametrize("shape", [(6, 5), (1, 6, 5), (3, 6, 5), (6, 5, 3)])
@pytest.mark.parametrize("pixels", ["uint8", "signed"])
def test_images_reach_the_model_in_their_own_layout(shape, pixels):
    images = normal_rows(5, *shape)
    images = (images * 30 + 128).astype(np.uint8) if pixels == "uint8" else images
    weights = normal_rows(*shape, seed=1)

    class Template(nn.Module):
        def __init__(self):
            super().__init__()
            self.weights = nn.Parameter(torch.tensor(weights))

        def forward(self, x):
            assert x.shape[1:] == shape
            return (x * self.weights).flatten(1).sum(dim=1)

    study = xw.evaluate(Template(), images, ["ig", "lime", "occlusion"])
    np.testing.assert_allclose(study.attributions["ig"], images * weights)
    np.testing.assert_allclose(study.attributions["lime"], [weights] * 5)
    picture = study._analysis.record.data.picture
    by_pixel = picture.arrange((images * weights).reshape(5, -1)).sum(axis=-1)
    hidden = picture.arrange(study.attributions["occlusion"].reshape(5, -1))[..., 0]
    assert by_pixel.shape == (5, 6, 5)
    np.testing.assert_allclose(hidden, by_pixel)


def test_large_images_skip_the_methods_that_would_not_fit():
    layers = [nn.Conv2d(3, 2, 8, stride=8), nn.Tanh(), nn.Flatten(), nn.Linear(128, 2)]
    study = xw.evaluate(nn.Sequential(*layers), normal_rows(3, 3, 64, 64))
    assert list(study.attributions) == ["gradcam", "ig", "smoothgrad", "shap"]
    assert "X has 12,288" in study.skipped["lime"]


TRAINING = nn.Sequential(nn.BatchNorm1d(3), nn.Linear(3, 1))


@torch.no_grad()
def behind_a_decorator(rows):
    return TRAINING(torch.as_tensor(rows, dtype=torch.float32)).numpy()


def as_a_keyword_default(rows, *, net=TRAINING):
    return net(torch.as_tensor(rows, dtype=torch.float32))


class ReadsAGlobal:
    def __call__(self, rows):
        return self.predict(rows)

    def predict(self, rows):
        return TRAINING(torch.as_tensor(rows, dtype=torch.float32))


HOLDER = SimpleNamespace(net=TRAINING)


def in_a_namespace(rows):
    return HOLDER.net(torch.as_tensor(rows, dtype=torch.float32))


@pytest.mark.parametrize(
    "model",
    [
        behind_a_decorator,
        as_a_keyword_default,
        ReadsAGlobal(),
        ReadsAGlobal().predict,
        in_a_namespace,
    ],
)
def test_a_network_that_a_function_reaches_is_left_as_found(model):
    study = xw.evaluate(model, X, [LIME(samples=50)], cache=False)
    assert not study.skipped
    assert TRAINING.training
    assert TRAINING[0].num_batches_tracked == 0
