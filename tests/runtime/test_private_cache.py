"""Attributions can give rows away, so the cache is its owner's alone."""

import os
import stat
import sys

import numpy as np
import pytest
from references import normal_rows

import xaiwidgets as xw
from xaiwidgets._cli import main
from xaiwidgets._runtime.cache import MEMORY
from xaiwidgets._runtime.disk import DiskCache

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")


def run(**options):
    return xw.evaluate(lambda x: np.sin(x).sum(axis=1), normal_rows(9, 2), ["occlusion"], **options)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def modes(folder):
    return mode(folder), {mode(path) for path in folder.iterdir()}


def open_up(folder):
    folder.chmod(0o755)
    for path in folder.iterdir():
        path.chmod(0o644)


@pytest.fixture
def umask():
    before = os.umask(0o022)
    yield os.umask
    os.umask(before)


@pytest.mark.parametrize("mask", [0, 0o002, 0o022, 0o277], ids=oct)
def test_a_new_cache_is_private_whatever_the_umask(mask, umask, tmp_path):
    umask(mask)
    run(cache=tmp_path / "above" / "cache")
    assert modes(tmp_path / "above" / "cache") == (0o700, {0o600})
    assert mode(tmp_path / "above") == 0o700


USES = {
    "found in memory": run,
    "found on disk": lambda: (MEMORY.clear(), run()),
    "written to": lambda: run(seed=1),
    "shown": lambda: main(["cache"]),
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_an_open_cache_is_closed_by_any_use(use, cache_folder):
    run()
    open_up(cache_folder)
    use()
    assert modes(cache_folder) == (0o700, {0o600})


def test_the_usual_folder_is_closed_whatever_it_holds(tmp_path, monkeypatch):
    monkeypatch.delenv("XAIWIDGETS_CACHE_DIR")
    monkeypatch.setattr("platformdirs.user_cache_dir", lambda *_, **__: str(tmp_path))
    (tmp_path / ".DS_Store").touch()
    open_up(tmp_path)
    run()
    assert mode(tmp_path) == 0o700


def test_a_link_to_the_folder_is_followed_and_one_in_it_is_not(tmp_path):
    (folder := tmp_path / "real").mkdir()
    (other := tmp_path / "other").touch()
    open_up(tmp_path), open_up(folder)
    (tmp_path / "link").symlink_to(folder)
    (folder / "entry.xwcache").symlink_to(other)
    run(cache=tmp_path / "link")
    assert (mode(folder), mode(other)) == (0o700, 0o644)


@pytest.mark.parametrize("access", [0o755, 0o1777], ids=oct)
def test_a_folder_with_another_use_keeps_its_mode(access, tmp_path, umask):
    if access == 0o755:
        (tmp_path / "thesis.tex").touch()
    tmp_path.chmod(access)
    run(cache=tmp_path)
    assert mode(tmp_path) == access
    assert {mode(path) for path in tmp_path.glob("*.xwcache")} == {0o600}
    assert all(mode(path) == 0o644 for path in tmp_path.glob("*.tex"))


def test_an_entry_is_private_while_it_is_written(tmp_path, umask):
    class Looking(dict):
        nbytes = 0

        def __array__(self, *_, **__):
            self.update(seen=modes(tmp_path / "cache"))
            return np.zeros(1)

    DiskCache(tmp_path / "cache").put("key", {"a": (looking := Looking())})
    assert looking["seen"] == (0o700, {0o600})


def test_an_export_follows_the_umask(tmp_path, umask):
    run().to_csv(tmp_path / "scores.csv")
    assert mode(tmp_path / "scores.csv") == 0o644
