"""The cache on disk: a folder of immutable entries that any number of processes can share."""

from __future__ import annotations

import contextlib
import functools
import math
import os
import stat
from pathlib import Path

import numpy as np
import platformdirs

from . import drafts, files
from .files import Arrays, DamagedFileError, FileInUseError, read_arrays, remove

_SUFFIX = ".xwcache"
_DEFAULT_MEGABYTES = 4000

write_arrays = functools.partial(files.write_arrays, private=True)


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
        usual = platformdirs.user_cache_dir("xaiwidgets", appauthor=False)
        chosen = folder or os.environ.get("XAIWIDGETS_CACHE_DIR") or usual
        self.folder = Path(chosen).expanduser().absolute()
        self.limit = int(positive_setting("XAIWIDGETS_CACHE_MB", _DEFAULT_MEGABYTES) * 1e6)
        self._room = 0  # bytes that can be written before the folder is measured again
        with contextlib.suppress(OSError):  # there is none yet, or it is another user's
            self._make_private(whole=self.folder == Path(usual))

    def get(self, key: str) -> Arrays | None:
        path = self.folder / f"{key}{_SUFFIX}"
        try:
            arrays = read_arrays(path)
        except (OSError, DamagedFileError):
            return None
        if str(arrays.pop("_key", "")) != _seal(key, arrays):
            return None
        with contextlib.suppress(OSError):
            os.utime(path)  # marks it as recently used
        return arrays

    def put(self, key: str, arrays: Arrays) -> None:
        if sum(array.nbytes for array in arrays.values()) > self.limit:
            return
        path = self.folder / f"{key}{_SUFFIX}"
        _make_folder(self.folder)
        with contextlib.suppress(FileInUseError):  # another process is reading this very entry
            write_arrays(path, {**arrays, "_key": np.array(_seal(key, arrays))})
        with contextlib.suppress(FileNotFoundError):  # another process may clear it at any time
            self._room -= path.stat().st_size
        if self._room < 0:
            self._trim()

    def usage(self) -> tuple[int, int]:
        """Return the number of entries and their bytes."""
        entries = self._entries()
        return len(entries), sum(size for _, size, _ in entries)

    def clear(self) -> tuple[int, int]:
        """Remove every entry that is not in use, and return how many went and their bytes."""
        sizes = [size for _, size, path in self._entries() if remove(path)]
        drafts.clear_abandoned(self.folder)
        return len(sizes), sum(sizes)

    def _trim(self) -> None:
        """Remove the entries unused for longest until the folder fits."""
        drafts.clear_abandoned(self.folder)
        entries = sorted(self._entries())
        total = sum(size for _, size, _ in entries)
        goal = self.limit if total <= self.limit else 0.9 * self.limit
        for _, size, path in entries:
            if total <= goal:
                break
            if remove(path):
                total -= size
        # Other processes write here too, so look again well before the room is used up.
        self._room = (self.limit - total) // 4

    def _make_private(self, *, whole: bool) -> None:
        """Close every entry to others, and the folder too, unless it has another use as well."""
        found = list(os.scandir(self.folder))
        own = [one for one in found if one.name.endswith((_SUFFIX, drafts.SUFFIX))]
        for one in own:
            with contextlib.suppress(OSError):
                mode = one.stat(follow_symlinks=False).st_mode
                if stat.S_ISREG(mode) and mode & 0o177:
                    Path(one).chmod(mode & 0o600)
        mode = self.folder.stat().st_mode
        is_public = mode & stat.S_ISVTX  # as /tmp is
        if mode & 0o077 and not is_public and (whole or len(own) == len(found)):
            self.folder.chmod(mode & 0o700)

    def _entries(self) -> list[tuple[float, int, Path]]:
        found = []
        for path in self.folder.glob(f"*{_SUFFIX}"):
            with contextlib.suppress(FileNotFoundError):
                status = path.stat()
                found.append((status.st_mtime, status.st_size, path))
        return found


def _make_folder(folder: Path) -> None:
    if folder.is_dir():
        return
    if folder.parent != folder:
        _make_folder(folder.parent)
    with contextlib.suppress(FileExistsError):
        folder.mkdir(0o700)
        with contextlib.suppress(OSError):  # some drives have no modes
            folder.chmod(0o700)  # whatever the umask took away


def _seal(key: str, arrays: Arrays) -> str:
    """Tie an entry to its key and its list of arrays, which the archive's checksums do not."""
    return " ".join([key, *sorted(arrays)])
