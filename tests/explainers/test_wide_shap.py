"""SHAP on wide networks, against the mean effect of each feature over random orders."""

import numpy as np
import pytest
import torch

import xaiwidgets as xw

WIDTH = 130


class Network(torch.nn.Module):
    def __init__(self, formula):
        super().__init__()
        self.formula = formula

    def forward(self, rows):
        return self.formula(rows)


def by_random_orders(model, rows, background, orders):
    generator, found = np.random.default_rng(5), np.zeros(rows.shape)
    shape, width = rows.shape[1:], rows[0].size

    def call(points):
        with torch.no_grad():
            points = torch.tensor(points, dtype=torch.float32).reshape(-1, *shape)
            return model(points).numpy().reshape(len(points), -1)

    for row, values in zip(rows.reshape(len(rows), -1), found.reshape(len(rows), -1), strict=True):
        target = call(row).argmax()
        for k in range(orders):
            other = background[k % len(background)].ravel()
            order = generator.permutation(np.flatnonzero(row != other))
            turns = np.full(width, width)
            turns[order] = np.arange(len(order))
            points = np.where(turns < np.arange(len(order) + 1)[:, None], row, other)
            values[order] += np.diff(call(points)[:, target]) / orders
    return found


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def route(study):
    return study._analysis.record.methods["shap"].detail


@pytest.fixture
def X():
    return np.random.default_rng(0).normal(size=(100, WIDTH)).astype(np.float32)


def test_a_linear_network_gets_its_closed_form(X):
    weights = torch.linspace(-1, 2, WIDTH)
    study = xw.evaluate(Network(lambda rows: rows @ weights), X, ["shap"])
    assert "gradients" in route(study)
    expected = weights.numpy() * (X - X.mean(axis=0))
    np.testing.assert_allclose(study.attributions["shap"], expected, atol=1e-4)


def smooth(rows):
    return torch.tanh(rows @ torch.linspace(-0.14, 0.2, WIDTH))


@pytest.mark.parametrize(
    "formula",
    [
        smooth,
        lambda rows: smooth(rows) + torch.sin(3 * rows[:, 0]) * rows[:, 1],
        lambda rows: smooth(rows) + (rows[:, 7] > 0),
    ],
    ids=["smooth", "two strong features", "a step without a gradient"],
)
def test_values_are_near_those_from_random_orders(X, formula):
    model = Network(formula)
    study = xw.evaluate(model, X[:3], ["shap"], reference=X)
    assert "gradients" in route(study)
    assert error(study.attributions["shap"], by_random_orders(model, X[:3], X, 1500)) < 0.1


def test_a_network_of_steps_is_explained_without_gradients(X):
    study = xw.evaluate(Network(lambda rows: (rows > 0).sum(1) + 0 * rows[:, 0]), X[:9], ["shap"])
    assert "coalitions" in route(study)
    signs = (X[:9] > 0).astype(float)
    np.testing.assert_allclose(study.attributions["shap"], signs - signs.mean(axis=0), atol=1e-4)


def test_a_row_gets_the_same_values_in_any_batch(X):
    few, many = (xw.evaluate(Network(smooth), X[:n], ["shap"], reference=X) for n in (2, 9))
    np.testing.assert_allclose(few.attributions["shap"], many.attributions["shap"][:2], atol=1e-6)


@pytest.mark.slow
def test_the_digits_are_within_three_tenths():
    model, X, _ = xw.examples.load("mnist")
    study = xw.evaluate(model, X[:2], ["shap"], reference=X[:500])
    assert error(study.attributions["shap"], by_random_orders(model, X[:2], X[:500], 500)) < 0.3
