"""Threads give the local result, wherever the model keeps what it computes."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch
from captum.attr import Saliency
from distributed import Client
from references import network, normal_rows
from sklearn.linear_model import LinearRegression
from torch import nn

import xaiwidgets as xw
from xaiwidgets._models.snapshot import Snapshot
from xaiwidgets._study.plan import Plan
from xaiwidgets.explainers import LIME, SHAP, IntegratedGradients

X = normal_rows(400, 3)
KEPT = {}


def let_others_run():
    time.sleep(0.002)


class OnItself(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = network(3).double()

    def forward(self, x):
        self.hidden = self.inner(x)
        let_others_run()
        return self.hidden


class InAGlobal(OnItself):
    def forward(self, x):
        KEPT["hidden"] = self.inner(x)
        let_others_run()
        return KEPT["hidden"]


class OnItsClass:
    def __call__(self, Z):
        type(self).last = np.sin(Z).prod(axis=1)
        let_others_run()
        return type(self).last


def through_a_hook():
    net, seen = network(3).double(), []
    net[0].register_forward_hook(lambda module, inputs, output: seen.append(output))

    def model(x):
        seen.clear()
        net(torch.as_tensor(x))
        let_others_run()
        return seen[-1].tanh().sum(dim=1)

    return model


def in_a_buffer():
    buffer = np.empty(2**15)

    def model(Z):
        buffer[: len(Z)] = np.sin(Z).prod(axis=1)
        let_others_run()
        return buffer[: len(Z)].copy()

    return model


@pytest.fixture(scope="module", params=["pool", "dask"])
def threads(request):
    if request.param == "pool":
        with ThreadPoolExecutor(4) as pool:
            yield pool
    else:
        options = {"n_workers": 1, "threads_per_worker": 4, "dashboard_address": None}
        with Client(processes=False, protocol="tcp", host="127.0.0.1", **options) as client:
            yield client


@pytest.mark.parametrize("build", [OnItself, InAGlobal, OnItsClass, through_a_hook, in_a_buffer])
def test_threads_give_the_local_result(build, threads):
    model = build()
    local, spread = (
        xw.evaluate(model, X, [LIME(samples=2000)], cache=False, executor=executor)
        for executor in (None, threads)
    )
    np.testing.assert_allclose(spread.attributions["lime"], local.attributions["lime"], atol=1e-12)


def test_tables_and_other_libraries_explainers_are_copied_too(threads):
    table, net = pd.DataFrame(X[:60], columns=list("abc")), OnItself()
    fitted = LinearRegression().fit(table, table["a"] - table["c"])
    for model, rows, explainer in [(fitted, table, "shap"), (net, X[:60], Saliency(net))]:
        local, spread = (
            xw.evaluate(model, rows, {"e": explainer}, cache=False, executor=executor)
            for executor in (None, threads)
        )
        np.testing.assert_allclose(spread.attributions["e"], local.attributions["e"], atol=1e-12)


def test_each_thread_runs_its_own_copy_and_at_the_same_time(monkeypatch):
    meeting, copies, forward = threading.Barrier(2, timeout=30), {}, nn.GELU.forward

    def meet(self, x):
        thread = threading.current_thread()
        if thread is not threading.main_thread() and thread not in copies:
            copies[thread] = self
            meeting.wait()
        return forward(self, x)

    monkeypatch.setattr(nn.GELU, "forward", meet)
    with ThreadPoolExecutor(2) as pool:
        xw.evaluate(network(3, 2, nn.GELU), X, ["lime"], cache=False, executor=pool)
    assert len(set(copies.values())) == 2


@pytest.mark.parametrize(
    "model", [OnItself(), LinearRegression().fit(X, X[:, 0]), lambda Z: np.sin(Z @ X[0])]
)
def test_usual_models_need_not_take_turns(model):
    copied = Plan(model, X, []).live.task.model, LIME(), SHAP(), IntegratedGradients()
    assert not Snapshot(copied, owned=True).shares_state
