"""Each question's probes, against closed forms and brute force."""

import numpy as np
import pandas as pd
import pytest
import torch
from references import network, normal_rows, predict, shapley_values
from scipy.stats import norm
from sklearn.tree import DecisionTreeRegressor

import xaiwidgets as xw
from xaiwidgets._engine.probing import Prober
from xaiwidgets._study.study import analysis_of
from xaiwidgets.explainers import LIME, SHAP, ImageLIME, IntegratedGradients, SmoothGrad

pytestmark = pytest.mark.filterwarnings("ignore:.*(decides the distances|answers differently)")

X = normal_rows(24, 3)
UNITS = np.array([1e-3, 1.0, 1e4])


class Formula(torch.nn.Module):
    def __init__(self, function, dtype=torch.float64):
        super().__init__()
        self.function, self.unused = function, torch.nn.Parameter(torch.zeros(1, dtype=dtype))

    def forward(self, rows):
        return self.function(rows)


def with_and_without_gradients(function):
    return Formula(function), lambda rows: function(torch.tensor(np.asarray(rows))).numpy()


def evaluate(*arguments, **options):
    return xw.evaluate(*arguments, cache=False, progress=False, **options)


def assert_measures(expected, model, rows, claim, *, rounds=2, bias=0.002, **options):
    """The probes' means must be the expected ones, to within their own standard errors."""
    study = evaluate(model, rows, {"it": expected}, claims={"it": claim}, **options)
    live = analysis_of(study).live
    prober = Prober(live, live.estimands("it")[0], [expected])
    for _ in range(rounds):
        prober.rounds.refine()
    truth, due = prober.rounds.truth, prober.claimed(expected[prober.cells.rows])
    size, noise = (due**2).sum(), truth.variance.sum() / len(truth.runs)
    assert noise < 0.02 * size
    assert ((truth.mean - due) ** 2).sum() < 2.5 * noise + bias**2 * size
    assert_right(study)


def assert_right(study, least=0.9):
    for name, row in study.correctness().iterrows():
        assert row.score > least, (name, row)
        assert row.high > 0.99, (name, row)


@pytest.mark.parametrize("scale", [None, "standard"])
@pytest.mark.parametrize("sigma", [0, 0.5])
def test_slopes_in_mixed_units_beside_a_constant_column(sigma, scale):
    rows = np.column_stack([X * UNITS, np.full(len(X), 7.0)])
    damping = np.exp(-((sigma * X.std(axis=0)) ** 2) / 2)
    slopes = np.column_stack([np.cos(X) * damping / UNITS, np.full(len(X), 100.0)])
    units = torch.tensor(UNITS)
    models = with_and_without_gradients(
        lambda x: torch.sin(x[:, :3] / units).sum(dim=1) + 100 * x[:, 3]
    )
    for model in models:
        assert_measures(slopes, model, rows, SmoothGrad(sigma=sigma), scale=scale)
    assert_right(evaluate(models[0], rows, [SmoothGrad(sigma=sigma), "lime"], scale=scale))


def test_slopes_across_a_step_which_autograd_cannot_see():
    width = 0.5 * X.std(axis=0)[0]
    slopes = np.column_stack([norm.pdf(X[:, 0], 0, width), np.full(24, 0.1), np.zeros(24)])
    models = with_and_without_gradients(lambda x: (x[:, 0] > 0) + 0.1 * x[:, 1])
    for model in models:
        assert_measures(slopes, model, X, SmoothGrad(sigma=0.5))
    assert evaluate(models[0], X, [SmoothGrad(sigma=0.5)]).correctness().high.item() < 0.2


def test_slopes_of_a_tree():
    tree = DecisionTreeRegressor(max_depth=1).fit(X, X[:, 1] > 0)
    slopes = np.zeros(X.shape)
    slopes[:, 1] = norm.pdf(X[:, 1], tree.tree_.threshold[0], 0.25 * X[:, 1].std())
    assert_measures(slopes, tree, X, "smoothgrad")


def test_slopes_that_rest_on_a_step_beyond_the_rows():
    for seed in range(12):
        rows = normal_rows(60, 3, seed=seed)
        edge, slopes = rows[:, 0].max() + 0.7, np.tile([0, 0.1, 0], (60, 1))
        slopes[:, 0] = 50 * norm.pdf(rows[:, 0], edge, 0.25 * rows[:, 0].std())

        def model(x, edge=edge):
            return 50.0 * (x[:, 0] > edge) + 0.1 * x[:, 1]

        study = evaluate(model, rows, {"it": slopes}, claims={"it": "smoothgrad"}, seed=seed)
        assert study.correctness().high.item() > 0.95


def test_a_misleading_backward_is_not_trusted():
    model = Formula(lambda x: 3 * x[:, 0].detach() + x[:, 1])
    found = evaluate(model, X, {"autograd": "saliency", "true": np.tile([3.0, 1, 0], (24, 1))})
    variances = X.var(axis=0)
    share = variances[1] / (9 * variances[0] + variances[1])
    assert found.correctness().score.tolist() == pytest.approx([share, 1], abs=1e-3)


def priced(size, colour, shape):
    return np.sin(size) * (1 + (colour == 0)) + 2 * (colour == 1) * (shape == 0) + shape


@pytest.mark.parametrize("coding", ["text", "groups"])
def test_limes_categories_are_those_of_a_weighted_regression(coding):
    generator = np.random.default_rng(0)
    codes = np.column_stack([X[:, 0], np.arange(24) % 3, np.arange(24) % 3 > 1])
    draws = 40_000
    design = np.column_stack([generator.normal(size=draws), generator.random((draws, 2)) < 0.5])
    donors, width = codes[generator.integers(24, size=draws)], 0.8 * X[:, 0].std()
    roots = np.exp(-((design - [0, 1, 1]) ** 2).sum(axis=1) / (4 * 0.75**2 * 3))[:, None]
    points = np.where(design[None] == 1, codes[:, None], donors)
    points[..., 0] = codes[:, :1] + width * design[:, 0]
    terms = np.column_stack([design, np.ones(draws)])
    fitted = np.linalg.lstsq(terms * roots, priced(*points.T) * roots, rcond=None)[0]
    if coding == "text":
        rows, options = pd.DataFrame({"size": codes[:, 0]}), {}
        rows[["colour", "shape"]] = np.array(list("abc"))[codes[:, 1:].astype(int)]

        def model(frame):
            colour = (frame["colour"] == "b") + 2 * (frame["colour"] == "c")
            return priced(frame["size"], colour, frame["shape"] == "b").to_numpy(float)
    else:
        colours, shapes = codes[:, 1:2] == np.arange(3), codes[:, 2:] == np.arange(2)
        rows = np.column_stack([codes[:, 0], colours, shapes])
        options = {"groups": {"colour": [1, 2, 3], "shape": [4, 5]}}

        def model(x):
            return priced(x[:, 0], x[:, 1:4].argmax(axis=1), x[:, 5])

    expected = fitted[:3].T / [width, 1, 1]
    assert_measures(expected, model, rows, LIME(sigma=0.8), rounds=1, bias=0.02, **options)
    assert_right(evaluate(model, rows, [LIME(sigma=0.8, samples=8000), "shap"], **options), 0.98)


def test_gradient_methods_on_one_hot_groups():
    rows = np.column_stack([X, np.arange(24)[:, None] % 3 == np.arange(3)])
    explainers = ["saliency", "smoothgrad", "ig", "input_x_gradient", "occlusion"]
    assert_right(evaluate(network(6), rows, explainers, groups={"kind": [3, 4, 5]}), 0.97)


def test_paths_through_a_product_and_a_step():
    start = np.array([0.5, -1.0, 0.25])
    line, middle = X - start, (X + start) / 2
    parts = np.column_stack([line[:, :2] * middle[:, 1::-1], (X[:, 2] > 0) - 1.0])
    for model in with_and_without_gradients(lambda x: x[:, 0] * x[:, 1] + (x[:, 2] > 0)):
        assert_measures(parts, model, X, IntegratedGradients(baseline=start))


def test_differences_stay_small_on_rows_far_from_zero():
    def model(rows):
        return np.tanh(rows - 300).sum(axis=1)

    assert_measures(np.tanh(X) + 1, model, X + 300, IntegratedGradients(baseline=0), rounds=3)
    assert_measures((X + 300) / np.cosh(X) ** 2, model, X + 300, "input_x_gradient", rounds=0)


def rough(rows):
    return np.prod(rows[:, :3], axis=1) + (rows[:, 0] > rows[:, 1])


@pytest.mark.parametrize("background", [None, X[:5] + 1, X[:1]])
def test_shapley_values_are_those_of_the_definition(background):
    absent = X if background is None else background
    exact = np.array([shapley_values(rough, row, absent) for row in X])
    assert_measures(exact, rough, X, SHAP(background=background))


def test_shapley_values_of_a_sample_of_features():
    rows, weights = normal_rows(30, 2000), normal_rows(2000, seed=1)
    exact = (rows - rows[0]) * weights
    model, claim = lambda x: x @ weights, SHAP(background=rows[:1])
    halved = exact * (np.arange(2000) % 2)
    given = {"exact": exact, "half": halved}
    found = evaluate(model, rows, given, claims=dict.fromkeys(given, claim)).correctness()
    assert found.score["exact"] == pytest.approx(1)
    assert found.low["half"] < (halved**2).sum() / (exact**2).sum() < found.high["half"] < 0.6


def test_hiding_a_feature():
    drops = np.column_stack([rough(X) - rough(X * (np.arange(3) != k)) for k in range(3)])
    assert_measures(drops, rough, X, "occlusion", rounds=0)


@pytest.mark.parametrize("sigma", [None, 3.0])
def test_hiding_parts_of_images(sigma):
    images, tiles = normal_rows(6, 1, 8, 8), np.arange(64).reshape(8, 8) // 8
    model = torch.nn.Sequential(torch.nn.Flatten(), network(64))
    lime = ImageLIME(segments=tiles, samples=8000, sigma=sigma)
    assert_right(evaluate(model, images, ["occlusion", lime], target=0), 0.97)


@pytest.mark.parametrize("output", [None, "logit"])
def test_each_row_is_judged_on_its_own_target(output):
    model, targets = network(3), np.arange(24) % 3

    def exact(row, target):
        explained = model[:5] if output else model
        return shapley_values(lambda rows: predict(explained, rows)[:, target], row, X)

    own = np.array(list(map(exact, X, targets)))
    assert_measures(own, model, X, "shap", target=targets, output=output)
    assert_right(evaluate(model, X, ["ig", "smoothgrad", "lime"], target=targets, output=output))


def test_a_single_row():
    explainers = ["ig", SHAP(background=X), "occlusion"]
    assert_right(evaluate(network(3), X[:1], explainers, neighbours=5, r=0.1))


def test_a_saturated_float32_model_with_and_without_autograd():
    weights = np.array([9.0, -6.0, 3.0])
    tensor = torch.tensor(weights, dtype=torch.float32)
    module = Formula(lambda x: torch.sigmoid(x @ tensor), torch.float32)
    chances = 1 / (1 + np.exp(-X @ weights))
    slopes = (chances * (1 - chances))[:, None] * weights
    for model in (module, lambda rows: predict(module, rows)):
        assert_measures(slopes, model, X, "saliency", target=0)


@pytest.mark.parametrize("fault", ["raises", "nan"])
@pytest.mark.parametrize("kind", [0, 1])
def test_a_model_that_fails_off_the_data_is_judged_where_it_can_be(fault, kind):
    rows = X + 10

    def function(x):
        outside = (x < 5).any(dim=1)
        if fault == "raises" and outside.any():
            raise RuntimeError("too small")
        return x.sum(dim=1) + torch.sqrt(x[:, 0] - 5) * 0

    given = {"path": rows, "shapley": rows - rows.mean(axis=0)}
    model = with_and_without_gradients(function)[kind]
    claims = {"path": IntegratedGradients(baseline=0), "shapley": "shap"}
    found = evaluate(model, rows, given, claims=claims).correctness()
    assert np.isnan(found.score["path"])
    assert ("too small" if fault == "raises" else "NaN") in found.note["path"]
    assert found.score["shapley"] > 0.98


def test_a_network_that_raises_between_the_rows_is_still_judged_at_them():
    rows = np.column_stack([np.arange(24) % 2 * 10.0, X])

    def function(x):
        if ((x[:, 0] - 1.7).abs() < 0.05).any():
            raise RuntimeError("in the gap")
        return (x**2).sum(dim=1)

    assert_right(evaluate(Formula(function), rows, {"it": 2 * rows}, claims={"it": "saliency"}))


@pytest.mark.parametrize("wobble", [0, 1e-7])
def test_a_constant_model_is_not_judged_even_if_it_rounds(wobble):
    def model(rows):
        return (1 + wobble * np.sin(rows[:, 0])).astype(np.float32)

    found = evaluate(model, X, {"occlusion": "occlusion", "given": X}).correctness()
    assert found.score.isna().all()
    assert found.note.str.contains("moves too little").all()


def test_a_random_model_is_judged_on_its_mean():
    generator = np.random.default_rng(0)

    def model(rows):
        return rows @ [1.0, 2, 3] + 0.3 * generator.normal(size=len(rows))

    given = {"shap": (X - X.mean(axis=0)) * [1, 2, 3], "occlusion": X * [1, 2, 3]}
    assert_right(evaluate(model, X, given, claims={name: name for name in given}))
