"""The cache that the engine talks to: memory first, then the disk."""

from __future__ import annotations

import os
import threading
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._basics.checks import warn
from .disk import DiskCache
from .files import Arrays
from .fingerprint import digest


class MemoryCache:
    """Keeps the entries used most recently, up to a number of bytes."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._entries: OrderedDict[tuple[Path, str], Arrays] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, key: tuple[Path, str]) -> Arrays | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def put(self, key: tuple[Path, str], arrays: Arrays) -> None:
        with self._lock:
            self._bytes += _size(arrays) - _size(self._entries.pop(key, {}))
            self._entries[key] = arrays
            while self._bytes > self._limit:
                self._bytes -= _size(self._entries.popitem(last=False)[1])

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self._bytes = 0


def _size(arrays: Arrays) -> int:
    return sum(array.nbytes for array in arrays.values())


def _source_digest() -> str:
    files = sorted(Path(__file__).parent.parent.rglob("[!.]*.py"))
    return digest([file.read_bytes() for file in files])


MEMORY = MemoryCache(256_000_000)
# Part of every key, so that a fix retires what was computed before it. It is read on import,
# since the files may change under a running kernel.
_SOURCE = _source_digest()


class Cache:
    """Built from the user's `cache=`. A key of None stands for a result that must not be kept."""

    def __init__(self, setting: bool | str | os.PathLike[str] | None) -> None:
        if not (setting is None or isinstance(setting, bool | str | os.PathLike)):
            raise TypeError(f"cache must be True, False or a folder; got {setting!r}.")
        self._disk = DiskCache(None if setting is True else setting) if setting else None
        self._writable = True

    @property
    def enabled(self) -> bool:
        return self._disk is not None

    def get(self, key: str | None) -> Arrays | None:
        if self._disk is None or key is None:
            return None
        key = digest(_SOURCE, key)
        found = MEMORY.get((self._disk.folder, key))
        return self._disk.get(key) if found is None else found

    def array(self, key: str | None, compute: Callable[[], ArrayLike]) -> NDArray[Any]:
        """Return the array under this key, computed if need be. One that holds NaN is not kept."""
        if stored := self.get(key):
            return stored["array"]
        result = np.asarray(compute())
        if not np.isnan(result).any():
            self.put(key, {"array": result})
        return result

    def put(self, key: str | None, arrays: Arrays, *, in_memory: bool = True) -> None:
        if self._disk is None or key is None:
            return
        key = digest(_SOURCE, key)
        if in_memory:
            MEMORY.put((self._disk.folder, key), arrays)
        if not self._writable:
            return
        try:
            self._disk.put(key, arrays)
        except OSError as error:
            self._writable = False
            warn(
                f"The cache folder {self._disk.folder} cannot be written "
                f"({error.strerror or error}), so these results will not outlast this process. "
                "Free some space, or choose another folder with cache= or XAIWIDGETS_CACHE_DIR."
            )
