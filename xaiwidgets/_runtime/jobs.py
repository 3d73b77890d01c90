"""Work that the browser asks for, done off the kernel's main thread."""

from __future__ import annotations

import atexit
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from .._basics.cancel import Cancelled, stop_signal
from .progress import Watch, redirected

_Job = tuple[Callable[[], Any], Future[Any], threading.Event]


class JobRunner:
    """Runs jobs in turn, on a thread that ends when there are none."""

    def __init__(self, name: str) -> None:
        self._name = f"xaiwidgets-{name}"
        self._lock = threading.Lock()
        self._jobs: deque[_Job] = deque()  # the first is the one in progress
        self._thread: threading.Thread | None = None
        self._closed = False

    def submit(self, work: Callable[[], Any]) -> Future[Any]:
        """Queue `work`. If it is stopped, its future is cancelled."""
        future: Future[Any] = Future()
        with self._lock:
            if self._closed:
                future.cancel()
                return future
            self._jobs.append((work, future, threading.Event()))
            if self._thread is None:
                # Python aborts if it exits while a thread is inside torch.
                atexit.register(self._wind_down)
                self._thread = threading.Thread(target=self._run, name=self._name, daemon=True)
                self._thread.start()
        return future

    def stop(self, *, only_waiting: bool = False) -> None:
        with self._lock:
            for _, _, stopped in list(self._jobs)[only_waiting:]:
                stopped.set()

    def close(self) -> None:
        self._closed = True
        self.stop()

    def _run(self) -> None:
        while True:
            _do(*self._jobs[0])
            with self._lock:
                self._jobs.popleft()
                if not self._jobs:
                    self._thread = None
                    atexit.unregister(self._wind_down)
                    return

    def _wind_down(self) -> None:
        thread = self._thread
        self.close()
        if thread:
            thread.join(10)


def _do(work: Callable[[], Any], future: Future[Any], stopped: threading.Event) -> None:
    def watch(_done: float, _total: float) -> None:
        if stopped.is_set():
            raise Cancelled

    @contextmanager
    def quietly(_label: str) -> Iterator[Watch]:
        yield watch

    stop_signal.set(stopped)
    redirected.set(quietly)
    try:
        watch(0, 1)
        result = work()
    except Cancelled:
        future.cancel()
    except BaseException as error:  # a model may raise anything, and someone may be waiting
        future.set_exception(error)
    else:
        future.set_result(result)
