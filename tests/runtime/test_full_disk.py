"""A disk that takes no more costs the cache, and never the result."""

import importlib.util
import os
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from references import normal_rows

import xaiwidgets as xw
from xaiwidgets._cli import _copy_notebooks
from xaiwidgets._runtime.remote import PoolRemote

resource = pytest.importorskip("resource")
X = normal_rows(30, 3)
LOOP = """
from xaiwidgets._metrics.compiled import compiled
@compiled
def loop(x):
    return x + {}
"""


@contextmanager
def room_for(size):
    """No file can grow beyond this many bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Import a compiled loop afresh, as a new process would."""

    def load(step=None):
        if step:
            (tmp_path / "loops.py").write_text(LOOP.format(step))
        spec = importlib.util.spec_from_file_location("loops", tmp_path / "loops.py")
        monkeypatch.setitem(sys.modules, "loops", importlib.util.module_from_spec(spec))
        spec.loader.exec_module(sys.modules["loops"])
        return sys.modules["loops"].loop

    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "numba"))
    return load


def test_machine_code_is_kept_where_there_is_room(imported):
    assert imported(1)(1) == (again := imported())(1) == 2
    assert sum(again.stats.cache_hits.values()) == 1


@pytest.mark.parametrize("size", [0, 3000], ids=["no room", "room for the index alone"])
def test_a_loop_that_cannot_be_kept_runs_and_is_never_stale(size, imported):
    assert imported(1)(1) == 2
    edited = imported(100)
    with room_for(size):
        found = edited(1)
    assert found == imported()(1) == 101


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_machine_code_that_was_cut_short_is_compiled_again(suffix, imported, tmp_path):
    imported(1)(1)
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:40])
    assert imported()(1) == 2


@pytest.mark.parametrize("size", [0, 200])
def test_a_study_is_whole_and_leaves_no_draft(size, cache_folder):
    with pytest.warns(UserWarning, match="cannot be written"), room_for(size):
        study = xw.evaluate(lambda x: x @ [1, 2, 3], X, ["occlusion"])
    np.testing.assert_allclose(study.attributions["occlusion"], X * [1, 2, 3])
    assert not list(cache_folder.iterdir())


def test_workers_get_the_model_with_no_file():
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        remote, shared = PoolRemote(pool, 1), X.copy()
        holder = lambda: shared  # noqa: E731
        with room_for(0):
            future = remote.submit(lambda get, row: get()[row], holder, 4)
        np.testing.assert_array_equal(remote.result(future, None, holder, 4), X[4])


def test_half_a_notebook_is_not_left_to_be_kept(tmp_path):
    with pytest.raises(OSError, match="too large"), room_for(100):
        _copy_notebooks(tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_first_run_on_a_full_disk_gives_the_scores(tmp_path):
    script = """
import resource, tempfile
tempfile.gettempdir()
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
import numpy as np, xaiwidgets as xw
from sklearn.tree import DecisionTreeRegressor
X = np.random.default_rng(0).normal(size=(40, 3))
study = xw.evaluate(DecisionTreeRegressor().fit(X, X[:, 0]), X, ["shap"])
print(study.summary()["pairs"].max())
"""
    places = {"NUMBA_CACHE_DIR": str(tmp_path), "XAIWIDGETS_CACHE_DIR": str(tmp_path / "cache")}
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | places, capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr.decode()
    assert int(done.stdout) == 40 * 39 / 2 / 2
