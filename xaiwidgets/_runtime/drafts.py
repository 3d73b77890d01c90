"""Hidden files of work in progress. Each is locked while open, so an unlocked one was abandoned."""

from __future__ import annotations

import functools
import os
import stat
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

if sys.platform != "win32":
    import fcntl

SUFFIX = ".xw-unfinished"
# Where there are no locks, age must tell. Windows also refuses to remove a file that is open.
_ABANDONED_SECONDS = 60 if sys.platform == "win32" else 3600


def open_draft(folder: Path, mode: int) -> BinaryIO:
    """Create a draft, which is safe from `clear_abandoned` until it is closed."""
    opener = functools.partial(os.open, mode=mode)
    while True:
        path = folder / f".{uuid.uuid4().hex}{SUFFIX}"
        file = open(path, "xb", opener=opener)  # noqa: SIM115
        if sys.platform != "win32":
            with suppress(OSError):  # some network drives have no locks
                fcntl.flock(file, fcntl.LOCK_EX)
        if path.exists():  # or else it was cleared in the moment before the lock
            return file
        file.close()


def clear_abandoned(folder: Path) -> None:
    """Remove the drafts of processes that were killed."""
    with suppress(OSError):
        for path in folder.glob(f".*{SUFFIX}"):
            with suppress(OSError):  # it is being written, or gone, or another user's
                _remove_if_abandoned(path)


def _remove_if_abandoned(path: Path) -> None:
    status = path.lstat()
    if not stat.S_ISREG(status.st_mode):
        return
    if sys.platform != "win32":
        with path.open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return
            except OSError:
                pass
            else:
                path.unlink()
                return
    if status.st_mtime < time.time() - _ABANDONED_SECONDS:
        path.unlink()
