import os
import re
import stat
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from references import normal_rows

import xaiwidgets as xw
from xaiwidgets._inputs.rows import ArrayForm
from xaiwidgets._models.model import Model
from xaiwidgets._runtime import files, limits
from xaiwidgets._runtime.executors import UserExecutor

WEIGHTS = normal_rows(2, 1000)


def test_target_outputs_are_found_without_holding_the_others():
    rows = normal_rows(30_000, 2)
    targets = np.arange(len(rows)) % 1000
    model = Model(None, lambda Z: Z @ WEIGHTS, ArrayForm((2,), rows.dtype), 2)
    model.outputs(rows[:3])
    tracemalloc.start()
    try:
        chosen = model.chosen(rows, targets)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    np.testing.assert_allclose(chosen, (rows * WEIGHTS.T[targets]).sum(axis=1), atol=1e-12)
    assert peak < 80e6  # all the outputs take 240 MB


@pytest.mark.parametrize("convert", [np.asarray, torch.as_tensor])
def test_batches_are_bounded_by_the_width_of_the_output(convert):
    class Log:
        largest = 0

    def model(Z):
        Log.largest = max(Log.largest, len(Z))
        return Z @ convert(WEIGHTS)

    xw.evaluate(model, convert(normal_rows(40, 2)), ["lime"], target=0, cache=False)
    assert 100 < Log.largest <= 2**21 / 1000


def test_an_executor_raises_the_limit_by_its_cores(monkeypatch):
    hours = limits.pair_seconds(10**5, [3, 3, 3], 2) / 3600
    monkeypatch.setenv("XAIWIDGETS_MAX_CORE_HOURS", str(hours / 2.5))
    refused = []
    for threads in (1, 2, 3):
        with ThreadPoolExecutor(threads) as pool:
            try:
                limits.require_feasible(10**5, [3, 3], 2, executor=UserExecutor(pool))
            except ValueError as error:
                refused.append(float(re.search(r"the limit is (\S+)\. ", str(error))[1]))
    assert refused == pytest.approx([hours / 2.5, 2 * hours / 2.5], rel=1e-4)


def test_a_dense_copy_that_cannot_fit_is_refused_with_a_size_that_can():
    with pytest.raises(ValueError, match="50,000 rows of 10,000,000 features") as refusal:
        limits.require_room(50_000, 10**7)
    rows = int(re.search(r"at most ([\d,]+) rows", str(refusal.value))[1].replace(",", ""))
    assert 0 < rows * 8 * 10**7 < limits.usable_memory()


@pytest.mark.parametrize(
    ("line", "settings"),
    [
        ("0::/", {"memory.max": "200000000"}),
        ("0::/user/job", {"user/job/memory.max": "max", "user/memory.max": "200000000"}),
        ("5:cpu:/\n4:memory:/docker/1", {"memory/memory.limit_in_bytes": "200000000"}),
    ],
)
def test_a_container_limits_the_memory(line, settings, tmp_path, monkeypatch):
    for name, text in {**settings, "own": line}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)
    monkeypatch.setattr(limits, "_OWN_GROUPS", tmp_path / "own")
    with pytest.raises(ValueError, match=r"can have 0\.2 GB"):
        limits.require_room(10_000, 1000)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces it")
def test_the_address_space_limits_the_memory():
    script = (
        "import resource, psutil; from xaiwidgets._runtime.limits import usable_memory;"
        "resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 10**8, -1));"
        "print(usable_memory())"
    )
    assert 9e7 < int(subprocess.check_output([sys.executable, "-c", script])) <= 1e8


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666, 0o400], ids=oct)
def test_saving_over_a_file_keeps_its_mode(mode, tmp_path):
    path = tmp_path / "study"
    path.touch()
    path.chmod(mode)
    with files.replaced(path) as draft:
        assert stat.S_IMODE(os.fstat(draft.fileno()).st_mode) & ~mode == 0
        draft.write(b"new")
    assert (stat.S_IMODE(path.stat().st_mode), path.read_bytes()) == (mode, b"new")


def test_a_new_file_gets_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    files.write_arrays(tmp_path / "new", {})
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode
