"""Running ``function(shared, item)`` on the user's executor, sending `shared` only once."""

from __future__ import annotations

import concurrent.futures
import math
import os
import pickle
import sys
import tempfile
import threading
import uuid
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO
from weakref import WeakKeyDictionary, finalize

import cloudpickle
from threadpoolctl import threadpool_limits

from .._basics.cancel import wait_until_done
from .drafts import clear_abandoned, open_draft
from .files import remove

Function = Callable[[Any, Any], Any]

_DASK_ATTEMPTS = 4


class ExecutorError(RuntimeError):
    """The executor failed, rather than the work. Finished chunks stay in the cache."""


def _wait(future: Any) -> Any:
    wait_until_done(future)
    return future.result()


def _lost(error: BaseException) -> ExecutorError:
    return ExecutorError(
        f"The executor lost its work ({type(error).__name__}: {error}). Run this again with a "
        "working executor, or none: with the cache on, it resumes from the finished chunks."
    )


class ThreadRemote:
    """Threads. `result` takes the work too, so that other remotes can submit it again."""

    def __init__(self, executor: concurrent.futures.Executor, workers: int) -> None:
        self.executor, self.workers = executor, workers

    def is_open(self) -> bool:
        try:
            self.executor.submit(int).cancel()
        except RuntimeError:
            return False
        return True

    def submit(self, function: Function, shared: Any, item: Any) -> Any:
        return self.executor.submit(function, shared, item)

    def result(self, future: Any, function: Function, shared: Any, item: Any) -> Any:
        return _wait(future)


class PoolRemote(ThreadRemote):
    """Other processes. An executor cannot address each worker, so they read from one file."""

    def __init__(self, executor: concurrent.futures.Executor, workers: int) -> None:
        super().__init__(executor, workers)
        self._parcels: WeakKeyDictionary[Any, _Parcel] = WeakKeyDictionary()

    def submit(self, function: Function, shared: Any, item: Any) -> Any:
        if shared not in self._parcels:
            content = _pack(shared)
            try:
                self._parcels[shared] = _Parcel(_written(content, shared), None)
            except OSError:  # the disk is full, so it goes with every item
                self._parcels[shared] = _Parcel(uuid.uuid4().hex, content)
        return self._send(function, self._parcels[shared], item)

    def result(self, future: Any, function: Function, shared: Any, item: Any) -> Any:
        try:
            try:
                return _wait(future)
            except _UnreachableFileError:  # a worker on another machine
                name = self._parcels[shared].name
                return _wait(self._send(function, _Parcel(name, Path(name).read_bytes()), item))
        except concurrent.futures.BrokenExecutor as error:
            raise _lost(error) from error

    def _send(self, function: Function, parcel: _Parcel, item: Any) -> Any:
        try:
            return self.executor.submit(_run_in_pool, function, parcel, item, os.getpid())
        except concurrent.futures.BrokenExecutor as error:
            raise _lost(error) from error


class DaskRemote:
    def __init__(self, client: Any) -> None:
        self.client = client
        self._scattered: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()

    @property
    def workers(self) -> int:
        # An adaptive cluster starts its workers only once there is work.
        promised = getattr(getattr(self.client.cluster, "_adaptive", None), "maximum", 1)
        threads = sum(self.client.nthreads().values())
        return max(1, threads, int(promised) if promised < math.inf else 1)

    def is_open(self) -> bool:
        return bool(self.client.status == "running")

    def submit(self, function: Function, shared: Any, item: Any) -> Any:
        home = self._scattered.get(shared)
        if home is None or home.status != "finished":
            parcel = _Parcel(uuid.uuid4().hex, _pack(shared))
            # Scattering needs a worker, and only a task makes an adaptive cluster start one.
            _wait(first_task := self.client.submit(int, pure=False))
            # Dask copies it from worker to worker as they need it.
            home = self._scattered[shared] = self.client.scatter([parcel], hash=False)[0]
            first_task.release()
        # As an argument, the item would be searched for tasks and keys.
        return self.client.submit(partial(_run, function, item), home, pure=False)

    def result(self, future: Any, function: Function, shared: Any, item: Any) -> Any:
        from distributed import KilledWorker

        # Dask moves a dead worker's tasks by itself, but cancels them if it held the only copy
        # of what they share.
        attempts = 0
        while True:
            try:
                return _wait(future)
            except (concurrent.futures.CancelledError, KilledWorker) as error:
                attempts += 1
                if attempts == _DASK_ATTEMPTS or not self.is_open():
                    raise _lost(error) from error
                future = self.submit(function, shared, item)


Remote = ThreadRemote | DaskRemote


class _Parcel:
    """Pickled bytes under a name. Not a tuple, which Dask would take apart."""

    def __init__(self, name: str, content: bytes | None) -> None:
        self.name, self.content = name, content


class _UnreachableFileError(Exception):
    pass


def _pack(shared: Any) -> bytes:
    try:
        return bytes(cloudpickle.dumps(shared))
    except Exception as error:
        raise ExecutorError(
            f"The model or an explainer cannot be sent to the executor's workers ({error}). "
            "Use a ThreadPoolExecutor, or no executor."
        ) from error


def _written(content: bytes, shared: Any) -> str:
    """Return the name of a file that lasts as long as `shared`. It holds the user's data."""
    folder = Path(tempfile.gettempdir())
    clear_abandoned(folder)
    file = open_draft(folder, 0o600)
    discard = finalize(shared, _remove_own, file, os.getpid())
    try:
        file.write(content)
        file.flush()
    except OSError:
        discard()
        raise
    return file.name


def _remove_own(file: BinaryIO, owner: int) -> None:
    if os.getpid() == owner:  # forked workers inherit this clean-up
        with suppress(OSError):  # closing tries once more to write
            file.close()
        remove(Path(file.name))


_unpacked: OrderedDict[str, Any] = OrderedDict()
_unpacking = threading.Lock()
_KEPT_ON_WORKER = 2  # the model with its data, and the arrays of the current pass


def _unpack(parcel: _Parcel) -> Any:
    with _unpacking:
        if parcel.name not in _unpacked:
            try:
                content = parcel.content or Path(parcel.name).read_bytes()
            except OSError as error:
                raise _UnreachableFileError from error
            try:
                _unpacked[parcel.name] = pickle.loads(content)
            except Exception as error:
                raise ExecutorError(
                    f"A worker cannot load the model or an explainer ({error}). Install the same "
                    "packages and modules on the workers as here."
                ) from error
        _unpacked.move_to_end(parcel.name)
        while len(_unpacked) > _KEPT_ON_WORKER:
            _unpacked.popitem(last=False)
        return _unpacked[parcel.name]


def _run(function: Function, item: Any, parcel: _Parcel) -> Any:
    return function(_unpack(parcel), item)


def _run_in_pool(function: Function, parcel: _Parcel, item: Any, sender: int) -> Any:
    if os.getpid() == sender:
        return function(_unpack(parcel), item)
    # OpenMP hangs in a forked process unless it keeps to one thread, and the pool has the cores.
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)
    with threadpool_limits(1):
        return function(_unpack(parcel), item)
