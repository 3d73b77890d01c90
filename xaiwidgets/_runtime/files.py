"""Named arrays in one file, with no pickle, written whole or not at all."""

from __future__ import annotations

import os
import sys
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .drafts import clear_abandoned, open_draft

Arrays = Mapping[str, NDArray[Any]]


class DamagedFileError(ValueError):
    """The file is not a whole archive of arrays."""


class FileInUseError(PermissionError):
    """The folder can be written, but the file cannot be replaced: on Windows, while it is open."""


def remove(path: Path) -> bool:
    """Return whether the file is gone. Windows keeps one that any program has open."""
    try:
        path.unlink(missing_ok=True)
    except PermissionError:
        return False
    return True


def require_destination(path: str | os.PathLike[str]) -> Path:
    destination = Path(path).expanduser().resolve()
    if destination.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give the name of a file to write.")
    if not destination.parent.is_dir():
        raise FileNotFoundError(f"The folder {destination.parent} does not exist. Create it first.")
    return destination


@contextmanager
def replaced(path: Path, *, durable: bool = True, private: bool = False) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of `path` once whole, and if `durable`, on the disk.

    A `private` file is its owner's alone. Any other keeps the access that it had.
    """
    old, mode = None, 0o600
    if not private:  # the cache has too many files to search for each, and clears its own drafts
        clear_abandoned(path.parent)
        with suppress(FileNotFoundError):
            old = path.stat()
        # Until it is whole, the draft of an existing file is its owner's alone.
        mode = old.st_mode & 0o600 if old else 0o666
    file = open_draft(path.parent, mode)
    draft = Path(file.name)
    try:
        with file:
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
            if private:
                with suppress(OSError):  # some drives have no modes
                    draft.chmod(0o600)  # whatever the umask took away
            if old:
                with suppress(AttributeError, OSError):  # Windows, or a group not the user's
                    os.chown(draft, -1, old.st_gid)
                draft.chmod(old.st_mode & 0o777)
            if sys.platform == "win32":  # elsewhere it stays open, and so locked, to the end
                file.close()
            _move(draft, path)
    finally:
        remove(draft)


def _move(draft: Path, path: Path) -> None:
    try:
        draft.replace(path)
    except PermissionError as error:
        raise FileInUseError(
            f"{path} cannot be replaced, and is as it was. If another program has it open, "
            "close it there, or else choose another name."
        ) from error


def write_arrays(
    path: Path, arrays: Arrays, *, durable: bool = False, private: bool = False
) -> None:
    """Write an `.npz` archive."""
    with (
        replaced(path, durable=durable, private=private) as file,
        zipfile.ZipFile(file, "w") as archive,
    ):
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """Read every array and check its checksum. Only failing to open the file is an OSError."""
    arrays = {}
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                for name in archive.namelist():
                    with archive.open(name) as member:
                        array = np.lib.format.read_array(member, allow_pickle=False)
                        # The checksum is compared on reaching the end.
                        if member.read(1):
                            raise ValueError(f"{name} is longer than its header says")
                    arrays[name.removesuffix(".npy")] = array
        except Exception as error:  # zipfile and NumPy raise a dozen types on damaged bytes
            raise DamagedFileError(str(error)) from error
    return arrays
