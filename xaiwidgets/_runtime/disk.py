"""The cache on disk: a folder of immutable entries that any number of processes can share."""

from __future__ import annotations

import contextlib
import math
import os
import time
from pathlib import Path

import numpy as np
import platformdirs

from .files import (
    UNFINISHED_SUFFIX,
    Arrays,
    DamagedFileError,
    FileInUseError,
    read_arrays,
    remove,
    write_arrays,
)

_SUFFIX = ".xwcache"
_DEFAULT_MEGABYTES = 4000
_ABANDONED_SECONDS = 3600


def positive_setting(variable: str, default: float) -> float:
    """Read a limit from the environment."""
    text = os.environ.get(variable) or default
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise ValueError(f"{variable} must be a number above 0, such as {default:g}; got {text!r}.")


class DiskCache:
    """Touches only files with its own suffixes, so the folder may hold other things."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        default = os.environ.get("XAIWIDGETS_CACHE_DIR") or platformdirs.user_cache_dir(
            "xaiwidgets", appauthor=False
        )
        self.folder = Path(folder or default).expanduser().absolute()
        self.limit = int(positive_setting("XAIWIDGETS_CACHE_MB", _DEFAULT_MEGABYTES) * 1e6)
        self._room = 0  # bytes that can be written before the folder is measured again

    def get(self, key: str) -> Arrays | None:
        path = self.folder / f"{key}{_SUFFIX}"
        try:
            arrays = read_arrays(path)
        except (OSError, DamagedFileError):
            return None
        if str(arrays.pop("_key", "")) != _seal(key, arrays):
            return None
        with contextlib.suppress(OSError):
            path.touch()  # marks it as recently used
        return arrays

    def put(self, key: str, arrays: Arrays) -> None:
        if sum(array.nbytes for array in arrays.values()) > self.limit:
            return
        path = self.folder / f"{key}{_SUFFIX}"
        self.folder.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileInUseError):  # another process is reading this very entry
            write_arrays(path, {**arrays, "_key": np.array(_seal(key, arrays))})
        with contextlib.suppress(FileNotFoundError):  # another process may clear it at any time
            self._room -= path.stat().st_size
        if self._room < 0:
            self._trim()

    def usage(self) -> tuple[int, int]:
        """Return the number of entries and their bytes."""
        entries = self._files(_SUFFIX)
        return len(entries), sum(size for _, size, _ in entries)

    def clear(self) -> tuple[int, int]:
        """Remove every entry that is not in use, and return how many went and their bytes."""
        sizes = [size for _, size, path in self._files(_SUFFIX) if remove(path)]
        self._remove_abandoned()
        return len(sizes), sum(sizes)

    def _trim(self) -> None:
        """Remove the entries unused for longest until the folder fits."""
        self._remove_abandoned()
        entries = sorted(self._files(_SUFFIX))
        total = sum(size for _, size, _ in entries)
        goal = self.limit if total <= self.limit else 0.9 * self.limit
        for _, size, path in entries:
            if total <= goal:
                break
            if remove(path):
                total -= size
        # Other processes write here too, so look again well before the room is used up.
        self._room = (self.limit - total) // 4

    def _remove_abandoned(self) -> None:
        for changed, _, path in self._files(UNFINISHED_SUFFIX):
            if changed < time.time() - _ABANDONED_SECONDS:
                remove(path)

    def _files(self, suffix: str) -> list[tuple[float, int, Path]]:
        found = []
        for path in self.folder.glob(f"*{suffix}"):
            with contextlib.suppress(FileNotFoundError):
                status = path.stat()
                found.append((status.st_mtime, status.st_size, path))
        return found


def _seal(key: str, arrays: Arrays) -> str:
    """Tie an entry to its key and its list of arrays, which the archive's checksums do not."""
    return " ".join([key, *sorted(arrays)])
