"""The check on executors, in the cache, beside the user's own state, and on large inputs."""

import multiprocessing
import random
import threading
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
import torch
from distributed import Client
from references import network, normal_rows, seeded

import xaiwidgets as xw
from xaiwidgets._basics.cancel import Cancelled, stop_signal
from xaiwidgets._engine import probing
from xaiwidgets._runtime import progress
from xaiwidgets._runtime.cache import MEMORY
from xaiwidgets.explainers import ImageLIME, IntegratedGradients

X = normal_rows(30, 4)


def dask_client():
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    return Client(host="127.0.0.1", processes=False, protocol="tcp", **options)


def process_pool():
    return ProcessPoolExecutor(2, multiprocessing.get_context("fork"))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("start", [lambda: ThreadPoolExecutor(2), process_pool, dask_client])
def test_results_equal_the_local_ones(start):
    def fragile(rows):
        if (rows < 5).any():
            raise RuntimeError("too small")
        return np.sin(rows).prod(axis=1)

    def found(**options):
        first = xw.evaluate(network(4).double(), X, cache=False, **options)
        given, claims = (
            {"occlusion": X, "lime": "lime"},
            {"occlusion": xw.explainers.Occlusion(baseline=0)},
        )
        second = xw.evaluate(fragile, X + 12, given, claims=claims, cache=False, **options)
        return pd.concat([first.correctness(), second.correctness()])

    with start() as executor:
        spread = found(executor=executor)
    assert "too small" in spread.note["occlusion"]
    pd.testing.assert_frame_equal(spread, found(), rtol=0, atol=1e-9)


def test_a_second_study_makes_no_probes(cache_folder, monkeypatch):
    def found(seed=0):
        MEMORY.clear()
        model = torch.nn.Sequential(torch.nn.Flatten(), network(64))
        explainers = ["ig", "smoothgrad", "occlusion", ImageLIME(segments=4, samples=30)]
        return xw.evaluate(model, normal_rows(4, 8, 8), explainers, seed=seed).correctness()

    first = found()
    monkeypatch.setattr(probing, "_sums", lambda *_: pytest.fail("It probed the model."))
    pd.testing.assert_frame_equal(found(), first)
    with pytest.raises(pytest.fail.Exception):
        found(seed=1)


def test_the_model_and_the_global_generators_are_untouched():
    def states():
        return random.getstate(), np.random.get_state()[1].tobytes(), np.random.get_state()[2]

    def noisy(model, rows):
        return rows + np.random.rand(*rows.shape) + random.random()

    model = torch.nn.Sequential(torch.nn.BatchNorm1d(4), torch.nn.Dropout(), network(4))
    weights = {name: one.clone() for name, one in model.state_dict().items()}
    before, torch_before = states(), torch.get_rng_state()
    study = xw.evaluate(model, X, ["ig", "smoothgrad", noisy], cache=False)
    with torch.no_grad():
        found = study.correctness()
    assert found.score["ig"] > 0.9
    assert found.noise["noisy"] > 0.01
    assert states() == before
    assert torch.equal(torch.get_rng_state(), torch_before)
    assert model.training
    assert all(one.grad is None for one in model.parameters())
    assert all(torch.equal(one, weights[name]) for name, one in model.state_dict().items())


@contextmanager
def watched(watch):
    labels = []

    @contextmanager
    def reporter(label):
        labels.append(label)
        yield watch

    token = progress.redirected.set(reporter)
    try:
        yield labels
    finally:
        progress.redirected.reset(token)


def test_one_bar_rises_through_the_whole_check():
    study, shares = xw.evaluate(network(4), X, cache=False), []
    with watched(lambda done, total: shares.append(done / total)) as labels:
        study.correctness()
    assert labels == ["Checking correctness"]
    assert shares == sorted(shares)
    assert shares[0] < 0.2 < 0.5 <= shares[-1] < 1


def test_a_cancelled_check_keeps_nothing_and_can_be_run_again():
    studies = [xw.evaluate(network(4), X, ["ig", "lime"], cache=False) for _ in range(2)]
    stop = threading.Event()
    token = stop_signal.set(stop)
    try:
        with watched(lambda done, total: stop.set()), pytest.raises(Cancelled):
            studies[0].correctness()
    finally:
        stop_signal.reset(token)
    pd.testing.assert_frame_equal(*(study.correctness() for study in studies))


def judged_and_megabytes(study):
    tracemalloc.start()
    try:
        return study.correctness(), tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.slow
def test_a_thousand_classes_take_little_memory():
    weights = normal_rows(4, 1000)
    exact = (X - X.mean(axis=0)) * weights[:, 7]
    study = xw.evaluate(
        lambda rows: rows @ weights, X, {"it": exact}, claims={"it": "shap"}, target=7, cache=False
    )
    found, megabytes = judged_and_megabytes(study)
    assert found.score["it"] > 0.98
    assert megabytes < 100


@pytest.mark.slow
def test_photographs_are_judged_in_little_memory():
    def build():
        layers = torch.nn.Conv2d(3, 4, 8, stride=8), torch.nn.ReLU(), torch.nn.AdaptiveAvgPool2d(2)
        return torch.nn.Sequential(*layers, torch.nn.Flatten(), torch.nn.Linear(16, 3))

    images = normal_rows(4, 3, 224, 224).astype(np.float32)
    study = xw.evaluate(seeded(build), images, [IntegratedGradients(steps=16)], cache=False)
    found, megabytes = judged_and_megabytes(study)
    assert found.low["ig"] > 0.9
    assert megabytes < 200
