"""Batching and the linear shortcut change the speed alone."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from references import network, normal_rows, seeded
from torch import nn

import xaiwidgets as xw
from xaiwidgets._models.networks import linear_start, shortcuts, torch_model
from xaiwidgets._study.plan import Plan
from xaiwidgets.explainers import LIME, SHAP, IntegratedGradients, SmoothGrad

X = normal_rows(7, 2, 3)
SMALL = [IntegratedGradients(steps=40), SmoothGrad(samples=9), LIME(samples=50), SHAP(background=3)]


class Custom(nn.Module):
    def __init__(self, body):
        super().__init__()
        self.first, self.last, self.body = nn.Linear(6, 6), nn.Linear(6, 3), body

    def forward(self, x):
        return self.last(self.body(self.first, x).tanh())


def hooked(register):
    model = nn.Sequential(nn.Flatten(), *network(6))
    register(model[1])
    return model


def changing_course_when_large(first, x):
    return first(x.flatten(1) if len(x) < 30 else x.flatten(1) + 0)


STARTS_LINEAR = {
    "sequential": lambda: nn.Sequential(nn.Flatten(), nn.Dropout(), *network(6)),
    "every activation": lambda: nn.Sequential(
        *(nn.Flatten(), nn.Linear(6, 20), nn.ReLU(), nn.Dropout(), nn.Linear(20, 5, bias=False)),
        *(nn.Tanh(), nn.Linear(5, 30), nn.Sigmoid(), nn.Linear(30, 3), nn.Softmax(dim=1)),
    ),
    "many classes": lambda: nn.Sequential(
        nn.Flatten(), nn.Linear(6, 8), nn.ReLU(), nn.Linear(8, 40), nn.Softmax(dim=-1)
    ),
    "softmax alone": lambda: nn.Sequential(nn.Flatten(), nn.Linear(6, 3), nn.Softmax(dim=1)),
    "another activation": lambda: nn.Sequential(
        nn.Flatten(), nn.Linear(6, 8), nn.Tanh(), nn.Linear(8, 8), nn.GELU(), nn.Linear(8, 3)
    ),
    "relu in place": lambda: nn.Sequential(nn.Flatten(), nn.Linear(6, 4), nn.ReLU(inplace=True)),
    "nested": lambda: nn.Sequential(
        nn.Flatten(),
        network(6, 4, nn.ReLU),
        nn.ReLU(),
        nn.Unflatten(1, (2, 2)),
        nn.Linear(2, 3),
        nn.Flatten(),
    ),
    "view": lambda: Custom(lambda first, x: first(x.view(x.size(0), -1))),
    "reshape": lambda: Custom(lambda first, x: first(x.reshape(x.shape[0], 6))),
    "hook after": lambda: hooked(lambda m: m.register_forward_hook(lambda m, x, out: out**2)),
}
DOES_NOT = {
    "skip": lambda: Custom(lambda first, x: first(x.flatten(1)) + x.flatten(1)),
    "scaled": lambda: Custom(lambda first, x: first(2 * x.flatten(1))),
    "transposed": lambda: Custom(lambda first, x: first(x.transpose(1, 2).flatten(1))),
    "twice": lambda: Custom(lambda first, x: first(x.flatten(1)) * first(x.flatten(1))),
    "rare branch": lambda: Custom(lambda first, x: first(x.flatten(1)) * (1 + (x.max() > 1e3))),
    "hook before": lambda: hooked(lambda m: m.register_forward_pre_hook(lambda m, x: x[0].sin())),
}


def attributions(model):
    return dict(xw.evaluate(model, X, SMALL, target=0, cache=False).attributions)


def assert_same(found, expected):
    assert found.keys() == expected.keys() == {"ig", "smoothgrad", "lime", "shap"}
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], atol=1e-10, err_msg=name)


def has_shortcut(model):
    return isinstance(Plan(model, X, []).live.task.model.evaluator, linear_start.LinearStart)


@pytest.mark.parametrize("name", [*STARTS_LINEAR, *DOES_NOT])
def test_the_shortcut_is_taken_only_where_it_is_right(name, monkeypatch):
    model = seeded((STARTS_LINEAR | DOES_NOT)[name]).double()
    assert has_shortcut(model) == (name in STARTS_LINEAR)
    found = attributions(model)
    monkeypatch.setattr(shortcuts, "_same_gradients", lambda *answers: False)
    assert_same(found, attributions(model))


def test_threads_and_inference_mode_share_no_memory_by_mistake(monkeypatch):
    model = seeded(STARTS_LINEAR["every activation"]).double()
    rows = normal_rows(60, 2, 3)
    monkeypatch.setattr(torch_model.TorchModel, "rows_for", lambda self, widest: 40)
    expected = xw.evaluate(model, rows, SMALL, cache=False).attributions
    with ThreadPoolExecutor(4) as pool, torch.inference_mode():
        study = xw.evaluate(model, rows, SMALL, cache=False, executor=pool)
    assert_same(dict(study.attributions), dict(expected))


def test_a_shortcut_that_disagrees_is_dropped(monkeypatch):
    monkeypatch.setattr(
        linear_start.LinearStart, "project", lambda self, x: x @ self.weight.T * 1.1
    )
    assert not has_shortcut(STARTS_LINEAR["sequential"]())


def test_a_network_that_changes_course_with_the_batch_still_works():
    model = seeded(lambda: Custom(changing_course_when_large)).double()
    steady = seeded(STARTS_LINEAR["view"]).double()
    assert_same(attributions(model), attributions(steady))


@pytest.mark.parametrize("batch", [1, 7, 100])
@pytest.mark.parametrize("name", ["sequential", "skip"])
def test_batch_size_changes_nothing(name, batch, monkeypatch):
    model = seeded((STARTS_LINEAR | DOES_NOT)[name]).double()
    expected = attributions(model)
    monkeypatch.setattr(torch_model.TorchModel, "rows_for", lambda self, widest: batch)
    assert_same(attributions(model), expected)


def test_identical_rows_get_identical_bits():
    rows = normal_rows(300, 13).astype(np.float32)
    rows[[17, 150, 299]] = rows[0]
    study = xw.evaluate(network(13), torch.tensor(rows), [*SMALL[:3], SHAP(samples=40)])
    scores = study.summary(names=[*study.attributions, "model"])
    assert (scores["duplicate_pairs"] == 6).all()
    assert not scores["duplicates_explained_differently"].any()
