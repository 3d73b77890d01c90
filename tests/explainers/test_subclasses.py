"""A user's own method, as a subclass of Explainer or as a function."""

import functools
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import torch
from references import linear_module, network, normal_rows

import xaiwidgets as xw

WEIGHTS = np.array([2.0, -1.0, 0.5])
X = normal_rows(40, 3)


@dataclass
class Regression(xw.explainers.Explainer):
    samples: int = 30
    unit = "slope"

    def explain_row(self, model, row, rng):
        steps = 0.3 * model.spread * rng.standard_normal((self.samples, *row.shape))
        return np.linalg.lstsq(steps, model(row + steps) - model(row[None]))[0]


def by_row(explain, **declared):
    members = {"explain_row": lambda self, *arguments: explain(*arguments), **declared}
    return type("Mine", (xw.explainers.Explainer,), members)()


def attributions(model, explainer, rows=X, **options):
    return xw.evaluate(model, rows, {"mine": explainer}, **options).attributions["mine"]


def test_a_subclass_finds_a_linear_models_slopes_and_is_described():
    study = xw.evaluate(linear_module(WEIGHTS), X, [Regression(samples=9)], scale="standard")
    np.testing.assert_allclose(study.attributions["Regression"], [WEIGHTS * X.std(axis=0)] * 40)
    assert "Regression with samples=9" in study.methods()


def test_gradients_follow_each_rows_target():
    gradient = by_row(lambda model, row, rng: model.gradients(row[None])[0])
    expected = attributions(network(3), "saliency")
    np.testing.assert_allclose(attributions(network(3), gradient), expected, atol=1e-6)


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_draws_are_the_seeds_wherever_a_row_is_explained(pool):
    local = attributions(network(3), Regression(), cache=False, seed=4)
    with pool(2) as executor:
        spread = attributions(network(3), Regression(), cache=False, seed=4, executor=executor)
    np.testing.assert_allclose(spread, local, atol=1e-6)
    assert np.abs(attributions(network(3), Regression(), seed=5) - local).max() > 1e-3


def test_it_is_cached_by_its_settings_and_its_code(cache_folder, capsys):
    def calls(factor, code):
        explainer = by_row(code)
        explainer.factor = factor
        attributions(network(3), explainer)
        return capsys.readouterr().out.count("called")

    assert calls(1, lambda model, row, rng: print("called") or row) >= len(X)  # noqa: T201
    assert calls(1, lambda model, row, rng: print("called") or row) == 0  # noqa: T201
    assert calls(2, lambda model, row, rng: print("called") or row) >= len(X)  # noqa: T201
    assert calls(1, lambda model, row, rng: print("called") or -row) >= len(X)  # noqa: T201


def test_only_what_is_random_is_run_with_other_seeds():
    def fixed(model, rows):
        return rows

    fixed.random = False
    explainers = {
        "declared": by_row(lambda model, row, rng: row, random=False),
        "fixed": fixed,
        "subclass": Regression(),
        "unknown": lambda model, rows: rows,
    }
    noise = xw.evaluate(network(3), X, explainers).sampling_noise()["seed_change"]
    assert noise.index.tolist() == ["subclass", "unknown"]
    assert noise["subclass"] > 0 == noise["unknown"]


def test_a_function_that_hides_its_draws_is_seeded_and_leaves_the_generators():
    def noisy(model, rows):
        return scipy.stats.norm.rvs(size=rows.shape)

    before = np.random.get_state()[1].copy()
    explorer = xw.explore(network(3), X, {"mine": noisy})
    found = explorer.study.attributions["mine"]
    explorer.close()
    np.testing.assert_array_equal(np.random.get_state()[1], before)
    np.testing.assert_array_equal(found, attributions(network(3), noisy))


@pytest.mark.parametrize(
    ("explain", "cause"),
    [
        (lambda model, row, rng: np.random.normal(size=3), "every draw from rng"),
        (lambda model, row, rng: row[:2], r"shape of a row, \(3,\); got \(2,\)"),
        (lambda model, row, rng: model(row), r"pass point\[None\]"),
        (lambda model, row, rng: model.gradients(row[None])[0], "needs gradients"),
    ],
)
def test_a_mistake_in_a_method_is_named(explain, cause):
    with pytest.raises(ValueError, match=cause):
        attributions(lambda rows: rows @ WEIGHTS, by_row(explain))


def test_a_category_cannot_be_made_up():
    table = pd.DataFrame({"size": X[:, 0], "home": list("ab") * 20})
    with pytest.raises(ValueError, match="'home' holds categories"):
        attributions(lambda t: t["size"], by_row(lambda m, row, rng: m([row + 0.5])), table)


def test_a_class_that_could_not_work_is_refused():
    with pytest.raises(TypeError, match="must define explain_row"):
        attributions(network(3), xw.explainers.Explainer())
    with pytest.raises(ValueError, match="unit must be one of"):
        attributions(network(3), by_row(None, unit="slopes"))


def test_a_subclass_may_use_any_other_name():
    clashing = dict.fromkeys(["settings", "prepare", "identity", "start", "reruns", "built_in"], 0)
    doubled = by_row(lambda model, row, rng: 2 * row, **clashing)
    np.testing.assert_allclose(attributions(network(3), doubled), 2 * X)
    own_lime = type("Mine", (xw.explainers.LIME,), {"explain_row": lambda self, m, row, rng: -row})
    np.testing.assert_allclose(attributions(network(3), own_lime()), -X)


def test_a_one_hot_group_is_explained_as_a_text_column_is():
    def swap(model, row, rng):
        points = np.where(np.eye(2, dtype=bool), model.reference[1], row)
        seen.append(model.as_given(points))
        return model(row[None]) - model(points)

    table, seen = pd.DataFrame({"home": list("ab") * 20, "size": X[:, 0]}), []
    expected = np.column_stack([3 * (table["home"] == "a"), X[:, 0] - X[1, 0]])
    by_text = attributions(lambda t: 3 * (t["home"] == "a") + t["size"], by_row(swap), table)
    assert seen[0]["home"].tolist() == ["b", "a"]
    hot = pd.get_dummies(table, dtype=float)[["home_a", "size", "home_b"]]
    groups = {"home": ["home_a", "home_b"]}
    by_group = attributions(lambda t: t @ [2, 1, -1], by_row(swap), hot, groups=groups)
    np.testing.assert_allclose([by_text, by_group], [expected] * 2, atol=1e-12)


def scaled(model, rows, factor):
    return factor * rows


class Scaler:
    def __init__(self, factor):
        self.factor, self.calls = factor, 0

    def __call__(self, model, rows):
        self.calls += 1
        return self.factor * rows


def scaler(factor):
    return lambda model, rows: factor * rows


def unwrapped(function):
    return lambda model, rows: 1.0 * function(model, rows)


PAIRS = {
    "no_grad": lambda: map(torch.no_grad(), [lambda m, rows: rows, lambda m, rows: 2 * rows]),
    "no wraps": lambda: map(unwrapped, [lambda m, rows: rows, lambda m, rows: 2 * rows]),
    "partial": lambda: (functools.partial(scaled, factor=k) for k in (1, 2)),
    "closure": lambda: map(scaler, (1, 2)),
    "default": lambda: (lambda m, rows, *, k=k: k * rows for k in (1, 2)),
    "object": lambda: map(Scaler, (1, 2)),
}


@pytest.mark.parametrize("pair", PAIRS.values(), ids=PAIRS)
def test_two_functions_with_one_key_get_their_own_results(pair, cache_folder):
    for factor, function in enumerate(pair(), start=1):
        function.cache_key = "v1"
        np.testing.assert_allclose(attributions(network(3), function), factor * X)


def test_a_count_of_calls_is_no_setting(cache_folder):
    function = Scaler(3)
    function.cache_key = "v1"
    for _ in range(2):
        attributions(network(3), function)
    assert function.calls == 1
