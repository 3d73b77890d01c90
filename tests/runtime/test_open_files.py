"""Windows refuses to replace or remove a file that a program has open."""

import warnings
from pathlib import Path

import numpy as np
import pytest

import xaiwidgets as xw
from xaiwidgets._runtime.cache import Cache
from xaiwidgets._runtime.disk import DiskCache

ENTRY = {"array": np.zeros(50_000)}


@pytest.fixture
def open_elsewhere(monkeypatch):
    paths, replace, unlink = set(), Path.replace, Path.unlink

    def checked(path):
        if path in paths:
            raise PermissionError(13, "The file is being used by another process")
        return path

    monkeypatch.setattr(Path, "replace", lambda self, target: replace(self, checked(target)))
    monkeypatch.setattr(Path, "unlink", lambda self, **options: unlink(checked(self), **options))
    return paths


def test_the_cache_goes_on_writing_after_an_entry_in_use(tmp_path, open_elsewhere):
    cache = Cache(tmp_path)
    cache.put("first", ENTRY)
    open_elsewhere.update(tmp_path.iterdir())
    with warnings.catch_warnings(action="error"):
        cache.put("first", ENTRY)
        cache.put("second", ENTRY)
    assert len(list(tmp_path.iterdir())) == 2


def test_trimming_and_clearing_pass_over_an_entry_in_use(tmp_path, open_elsewhere, monkeypatch):
    monkeypatch.setenv("XAIWIDGETS_CACHE_MB", "1")
    cache = DiskCache(tmp_path)
    cache.put("oldest", ENTRY)
    open_elsewhere.update(tmp_path.iterdir())
    for key in "abc":
        cache.put(key, ENTRY)
    assert cache.usage()[0] == 2
    assert cache.clear()[0] == 1
    assert set(tmp_path.iterdir()) == open_elsewhere


def test_a_table_that_is_open_in_a_spreadsheet_is_kept(tmp_path, open_elsewhere):
    X, path = np.arange(8.0).reshape(4, 2), tmp_path.resolve() / "scores.csv"
    path.write_text("old")
    open_elsewhere.add(path)
    with pytest.raises(PermissionError, match="If another program has it open, close it"):
        xw.Study(X, {"square": X**2}).to_csv(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
