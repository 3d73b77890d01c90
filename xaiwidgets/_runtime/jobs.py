"""Work off the kernel's main thread: started, followed, stopped and wound down in one way."""

from __future__ import annotations

import atexit
import contextvars
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

from .._basics.cancel import Cancelled, stop_signal, wait_until_done
from .progress import redirected

# Thousands of quick updates freeze the browser.
_REPORT_SECONDS = 0.15


class Job(Future[Any]):
    """Work that stops at its next report of progress, or `check_cancelled`. It is then cancelled.

    `on_progress` gets a label, the work done and the work in all. `on_end` gets the error, if the
    work failed, and has returned before anyone who waits goes on.
    """

    def __init__(
        self,
        work: Callable[[], Any],
        *,
        on_progress: Callable[[str, float, float], None] = lambda label, done, total: None,
        on_end: Callable[[BaseException | None], None] = lambda error: None,
    ) -> None:
        super().__init__()
        self.stopped = threading.Event()
        self._work, self._on_progress, self._on_end = work, on_progress, on_end
        self._label, self._reported_at = "", 0.0

    def stop(self) -> None:
        self.stopped.set()

    def wait(self) -> None:
        """Return once the job has ended or was stopped, or raise its error."""
        wait_until_done(self)
        if not self.cancelled():
            self.result()

    def run(self, *, in_background: bool = True) -> None:
        """Do the work on this thread. A `JobRunner` calls this on its own."""
        error = None
        settle: Callable[[], Any] = self.cancel
        try:
            with suppress(Cancelled):
                result = contextvars.copy_context().run(self._do, in_background)
                settle = partial(self.set_result, result)
        except BaseException as raised:  # noqa: BLE001  # a model may raise anything, and someone waits
            error, settle = raised, partial(self.set_exception, raised)
        try:
            self._on_end(error)
        except Exception as raised:  # noqa: BLE001  # the runner must live on for the next job
            settle = partial(self.set_exception, error or raised)
        settle()

    def _do(self, in_background: bool) -> Any:
        stop_signal.set(self.stopped if in_background else None)
        redirected.set(lambda label: nullcontext(partial(self._watch, label)))
        self._reported_at = time.monotonic()
        if self.stopped.is_set():
            raise Cancelled
        return self._work()

    def _watch(self, label: str, done: float, total: float) -> None:
        if self.stopped.is_set():
            raise Cancelled
        if label != self._label or time.monotonic() - self._reported_at >= _REPORT_SECONDS:
            self._label, self._reported_at = label, time.monotonic()
            self._on_progress(label, done, total)


class JobRunner:
    """Runs jobs in turn, on a thread that ends when there are none."""

    def __init__(self, name: str) -> None:
        self._name = f"xaiwidgets-{name}"
        self._lock = threading.Lock()
        self._jobs: deque[Job] = deque()  # the first is the one in progress
        self._thread: threading.Thread | None = None
        self._closed = False

    def submit(self, work: Job | Callable[[], Any]) -> Job:
        job = work if isinstance(work, Job) else Job(work)
        with self._lock:
            if self._closed:
                job.cancel()
                return job
            self._jobs.append(job)
            if self._thread is None:
                # Python aborts if it exits while a thread is inside torch.
                atexit.register(self._wind_down)
                self._thread = threading.Thread(target=self._run, name=self._name, daemon=True)
                self._thread.start()
        return job

    def stop(self, *, only_waiting: bool = False) -> None:
        with self._lock:
            for job in list(self._jobs)[only_waiting:]:
                job.stop()

    def close(self) -> None:
        self._closed = True
        self.stop()

    def _run(self) -> None:
        while True:
            self._jobs[0].run()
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
