import multiprocessing
import os
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from references import network, normal_rows

import xaiwidgets as xw
from xaiwidgets._runtime import remote
from xaiwidgets._runtime.executors import UserExecutor
from xaiwidgets.explainers import SHAP

X = normal_rows(1200, 4)
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def executor(request):
    if request.param == "dask":
        yield request.getfixturevalue("client")
    elif request.param == "threads":
        with ThreadPoolExecutor(2) as pool:
            yield pool
    else:
        with ProcessPoolExecutor(2, multiprocessing.get_context(request.param)) as pool:
            yield pool


def assert_same(study, expected):
    assert list(study.attributions) == list(expected.attributions)
    for name, values in expected.attributions.items():
        np.testing.assert_allclose(study.attributions[name], values, rtol=0, atol=1e-12)
    pd.testing.assert_frame_equal(study.summary(), expected.summary(), rtol=1e-9)


def logging_model(folder, fatal_call=None, victims=1):
    """Return a model that notes which processes load and call it, and may kill some of them."""
    home = os.getpid()

    class Model:
        calls = 0

        def __setstate__(self, state):
            with (folder / f"loaded-{os.getpid()}").open("a") as file:
                file.write("x")

        def __getstate__(self):
            return True

        def __call__(self, Z):
            self.calls += 1
            if os.getpid() != home and self.calls == fatal_call:
                for victim in range(victims):
                    try:
                        (folder / f"killed-{victim}").touch(exist_ok=False)
                    except FileExistsError:
                        continue
                    os.kill(os.getpid(), signal.SIGKILL)
            return np.sin(Z).prod(axis=1)

    return Model()


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("executor", ["threads", "fork", "spawn", "dask"], indirect=True)
def test_results_equal_the_local_ones(executor):
    model = network(4).double()
    local = xw.evaluate(model, X, cache=False)
    assert_same(xw.evaluate(model, X, cache=False, executor=executor), local)
    spread = xw.Study(X, local.attributions, executor=executor)
    assert spread.summary().equals(local.summary())


@pytest.mark.parametrize("executor", ["spawn", "dask"], indirect=True)
def test_the_model_reaches_each_worker_once(executor, tmp_path):
    xw.evaluate(logging_model(tmp_path), X, ["lime", "shap"], cache=False, executor=executor)
    loads = {path.name: path.read_text() for path in tmp_path.glob("loaded-*")}
    assert set(loads.values()) == {"x"}


@pytest.mark.parametrize("victims", [1, 2])
def test_dask_workers_killed_mid_run_cost_nothing(client, tmp_path, victims):
    client.wait_for_workers(2)
    model = logging_model(tmp_path, fatal_call=9, victims=victims)
    study = xw.evaluate(model, X, ["lime"], cache=False, executor=client)
    assert len(list(tmp_path.glob("killed-*"))) == victims
    assert_same(study, xw.evaluate(model, X, ["lime"], cache=False))


def test_an_adaptive_cluster_need_have_no_worker_yet():
    options = {"n_workers": 0, "threads_per_worker": 1, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", processes=False, protocol="tcp", **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        cluster.adapt(minimum=0, maximum=3, interval="50ms", wait_count=2)
        assert UserExecutor(client).cores == 3
        study = xw.evaluate(network(4).double(), X, ["ig"], cache=False, executor=client)
    assert_same(study, xw.evaluate(network(4).double(), X, ["ig"], cache=False))


@pytest.mark.parametrize("executor", ["spawn"], indirect=True)
def test_a_broken_pool_is_an_error_that_says_how_to_resume(executor, tmp_path):
    with pytest.raises(RuntimeError, match="resumes from the finished chunks"):
        xw.evaluate(logging_model(tmp_path, fatal_call=9), X, ["lime"], executor=executor)


def test_workers_that_cannot_see_the_file_are_sent_its_content(monkeypatch):
    class Elsewhere(ThreadPoolExecutor):
        def submit(self, run, *args):
            if args:
                args = (args[0], remote._Parcel(args[1].name + "-away", args[1].content), *args[2:])
            return super().submit(run, *args)

    monkeypatch.setattr("xaiwidgets._runtime.executors.ThreadRemote", remote.PoolRemote)
    with Elsewhere(1) as pool:
        median = xw.Study(X, {"e": X}, executor=pool).median_distance
    monkeypatch.undo()
    assert median == xw.Study(X, {"e": X}).median_distance


def test_a_study_outlives_its_executor():
    with ThreadPoolExecutor(2) as pool:
        study = xw.evaluate(network(4), X, ["ig"], executor=pool)
    assert study.summary(r=1).equals(xw.evaluate(network(4), X, ["ig"]).summary(r=1))
    with pytest.raises(ValueError, match="shut down"):
        xw.evaluate(network(4), X, executor=pool)
    with pytest.raises(TypeError, match="executor must be"):
        xw.evaluate(network(4), X, executor=4)


def test_a_model_that_cannot_travel_says_so(client):
    lock = threading.Lock()

    def model(Z):
        with lock:
            return Z.sum(axis=1)

    with pytest.raises(RuntimeError, match="cannot be sent"):
        xw.evaluate(model, X, [SHAP()], executor=client)


KERNEL = """
    import os, sys, time, numpy as np, xaiwidgets as xw
    from xaiwidgets._engine import chunks
    ran, honest = [], chunks.explain_chunk
    def chunk(work, item):
        if len(ran) == int(sys.argv[1]):
            print("stuck", flush=True)
            time.sleep(60)
        ran.append(item)
        return honest(work, item)
    chunks.explain_chunk = chunk
    X = np.random.default_rng(0).normal(size=(600, 4))
    study = xw.evaluate(lambda Z: np.sin(Z).prod(axis=1), X, ["lime"], cache=sys.argv[2] == "on")
    print(len(ran), study.attributions["lime"].sum().hex())
"""


def kernel(stuck_at=-1, cache="on"):
    command = [sys.executable, "-c", textwrap.dedent(KERNEL), str(stuck_at), cache]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def outcome(process):
    chunks, total = process.communicate(timeout=120)[0].split()
    return int(chunks), total


def test_a_killed_kernel_resumes_and_two_kernels_share_a_cache(cache_folder):
    with kernel(stuck_at=5) as doomed:
        chunks, expected = outcome(kernel(cache="off"))
        assert doomed.stdout.readline() == "stuck\n"
        doomed.kill()
    for resumed, total in map(outcome, [kernel(), kernel()]):
        assert resumed <= chunks - 5
        assert total == expected
    assert outcome(kernel()) == (0, expected)
    assert len(list(cache_folder.iterdir())) == chunks + 1  # and the pilot run
