"""A killed writer leaves a hidden draft, which the next one in that folder clears."""

import errno
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from references import normal_rows

import xaiwidgets as xw
from xaiwidgets._cli import _copy_notebooks
from xaiwidgets._runtime import drafts
from xaiwidgets._runtime.disk import DiskCache
from xaiwidgets._runtime.files import replaced

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="there, age tells")
WRITER = """
import pathlib, runpy, sys
file = runpy.run_path(sys.argv[1])["open_draft"](pathlib.Path(sys.argv[2]), 0o666)
print(file.name, flush=True)
input()
"""


@contextmanager
def another_process_writing(folder):
    command = [sys.executable, "-c", WRITER, drafts.__file__, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        try:
            yield folder / writer.stdout.readline().decode().strip()
        finally:
            writer.kill()


def evaluate(**options):
    return xw.evaluate(
        lambda x: np.sin(x).sum(axis=1), normal_rows(12, 2), ["occlusion"], **options
    )


@pytest.fixture(scope="module")
def study():
    return evaluate()


def in_a_pool(study, folder):
    with pytest.MonkeyPatch.context() as patch, ProcessPoolExecutor(1) as pool:
        patch.setattr(tempfile, "tempdir", str(folder))
        evaluate(executor=pool, cache=False)


WRITERS = {
    "save": lambda study, folder: study.save(folder / "study.xaiw"),
    "csv": lambda study, folder: study.to_csv(folder / "scores.csv"),
    "latex": lambda study, folder: study.to_latex(folder / "scores.tex"),
    "report": lambda study, folder: study.report(folder / "report.html"),
    "page": lambda study, folder: xw.explore(study).save_html(folder / "page.html"),
    "notebooks": lambda study, folder: _copy_notebooks(folder),
    "cache": lambda study, folder: evaluate(cache=folder),
    "cache clear": lambda study, folder: DiskCache(folder).clear(),
    "process pool": in_a_pool,
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_a_dead_draft_goes_and_a_live_one_stays_however_old(write, study, tmp_path):
    with another_process_writing(tmp_path) as dead:
        assert dead.is_file()
    with another_process_writing(tmp_path) as live:
        os.utime(live, (0, 0))
        write(study, tmp_path)
        assert (dead.exists(), live.exists()) == (False, True)


def test_two_writers_in_one_process_leave_each_other_alone(study, tmp_path):
    with replaced(tmp_path / "first") as file:
        study.save(tmp_path / "second")
        file.write(b"whole")
    assert (tmp_path / "first").read_bytes() == b"whole"


def test_a_draft_cleared_just_before_its_lock_is_made_again(tmp_path, monkeypatch):
    def late(file, how):
        monkeypatch.undo()
        drafts.clear_abandoned(tmp_path)
        drafts.fcntl.flock(file, how)

    monkeypatch.setattr(drafts.fcntl, "flock", late)
    with replaced(tmp_path / "file") as file:
        file.write(b"whole")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"whole"]


def test_with_no_locks_only_old_drafts_go(study, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(drafts.fcntl, "flock", refuse)
    old, new = (tmp_path / f".{name}{drafts.SUFFIX}" for name in ("old", "new"))
    old.touch(), new.touch(), os.utime(old, (0, 0))
    study.save(tmp_path / "study.xaiw")
    assert (old.exists(), new.exists()) == (False, True)


def test_nothing_but_a_draft_is_cleared(study, tmp_path):
    (tmp_path / ".notes").touch()
    (tmp_path / f".folder{drafts.SUFFIX}").mkdir()
    (tmp_path / f".link{drafts.SUFFIX}").symlink_to(tmp_path / ".notes")
    study.save(tmp_path / "study.xaiw")
    assert len(list(tmp_path.iterdir())) == 4
