"""Changes outside the model that must still reach the cache's keys."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from references import network, normal_rows
from torch import nn
from torch.nn.modules import module as every

import xaiwidgets as xw

X = normal_rows(20, 3)
pytestmark = [pytest.mark.usefixtures("cache_folder"), pytest.mark.filterwarnings("ignore")]


def doubled_in(kind):
    """A hook of any sort that doubles its first argument in layers of one kind."""
    return lambda layer, values, *_: (2 * values[0],) if isinstance(layer, kind) else None


HOOKS = {
    "forward": lambda: every.register_module_forward_hook(
        lambda layer, inputs, output: 2 * output if isinstance(layer, nn.Tanh) else None
    ),
    "forward pre": lambda: every.register_module_forward_pre_hook(doubled_in(nn.Tanh)),
    "backward": lambda: every.register_module_full_backward_hook(doubled_in(nn.Tanh)),
    "backward pre": lambda: every.register_module_full_backward_pre_hook(doubled_in(nn.Linear)),
}


def saliency(model, rows=X, **options):
    return xw.evaluate(model, rows, ["saliency"], target=0, **options).attributions["saliency"]


def by_autograd(model, rows=X):
    inputs = torch.tensor(rows).requires_grad_()
    return torch.autograd.grad(model(inputs)[:, 0].sum(), inputs)[0]


@pytest.fixture
def net(monkeypatch):
    # torch remembers the sort of backward hook even after it is removed.
    monkeypatch.setattr(every, "_global_is_full_backward_hook", None)
    return network(3, 2, nn.Tanh).double()


@pytest.mark.parametrize("name", HOOKS)
def test_a_global_hook_is_neither_stale_nor_skipped(name, net):
    before = saliency(net)
    with HOOKS[name]():
        after = saliency(net)
        np.testing.assert_allclose(after, by_autograd(net), atol=1e-12)
    assert not np.allclose(after, before)
    np.testing.assert_array_equal(saliency(net), before)


@pytest.mark.parametrize("everywhere", [True, False])
def test_a_hook_that_acts_on_few_batches_is_not_missed(everywhere, net):
    def hook(layer, gradients, _):
        first = isinstance(layer, nn.Linear) and layer.in_features == 3
        return (2 * gradients[0],) if first and len(gradients[0]) == len(X) else None

    before = saliency(net)
    register = (
        every.register_module_full_backward_hook
        if everywhere
        else net[0].register_full_backward_hook
    )
    with register(hook):
        np.testing.assert_allclose(saliency(net), 2 * before, atol=1e-12)


def test_gradients_that_change_unseen_are_not_stale(net, monkeypatch):
    def steeper(self, x):
        return 2 * x.tanh() - x.tanh().detach()

    model = nn.Sequential(nn.Tanh(), net[0])
    before = saliency(model)
    monkeypatch.setattr(nn.Tanh, "forward", steeper)
    np.testing.assert_allclose(saliency(model), 2 * before, atol=1e-12)


def test_a_hook_added_later_cannot_enter_an_earlier_study(net):
    study = xw.evaluate(nn.Sequential(nn.Tanh(), net), X, ["smoothgrad"])
    with HOOKS["backward"](), pytest.raises(RuntimeError, match="changed while"):
        study.sampling_noise()


@pytest.mark.slow
def test_any_edit_of_the_package_retires_its_entries(tmp_path):
    shutil.copytree(Path(xw.__file__).parent, tmp_path / "xaiwidgets")
    script = "from xaiwidgets._runtime.cache import Cache; print(Cache(True).array('k', input))"

    def kept(answer):
        command = [sys.executable, "-c", script.replace("input", f"lambda: {answer}")]
        return int(subprocess.check_output(command, env=os.environ | places, cwd=tmp_path))

    places = {"PYTHONPATH": str(tmp_path)}
    assert [kept(1), kept(2)] == [1, 1]
    with (tmp_path / "xaiwidgets" / "explainers" / "__init__.py").open("a") as file:
        file.write("\n")
    assert kept(3) == 3
