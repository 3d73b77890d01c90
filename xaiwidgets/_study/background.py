"""Running a plan in a thread, so that the kernel stays free."""

from __future__ import annotations

import atexit
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from .._basics.cancel import Cancelled, check_cancelled, stop_signal
from .._runtime.progress import Watch, redirected
from .plan import Plan
from .study import Study, analysis_of, study_of

# Thousands of quick updates freeze the browser.
_REPORT_SECONDS = 0.15


class BackgroundRun:
    def __init__(self, source: Plan | Study) -> None:
        self._source = source
        self._latest = source if isinstance(source, Study) else None
        self._error: BaseException | None = None
        self._stop, self._ended = threading.Event(), threading.Event()
        self._on_progress: Callable[[str, float], None] = lambda label, share: None
        self._reported = ("", 0.0)

    @property
    def cancelled(self) -> bool:
        return self._stop.is_set()

    def start(
        self,
        on_study: Callable[[Study], None],
        on_progress: Callable[[str, float], None],
        on_end: Callable[[BaseException | None], None],
    ) -> None:
        self._on_progress = on_progress
        # Python aborts if it exits while a thread is inside torch.
        atexit.register(self._wind_down)
        threading.Thread(
            target=self._run, args=(on_study, on_end), name="xaiwidgets", daemon=True
        ).start()

    def cancel(self) -> None:
        if not self._ended.is_set():
            self._stop.set()

    def wait(self) -> Study:
        """Return the study; after a cancel, with the explainers that had finished."""
        while not self._ended.wait(0.2):  # a timeout keeps the wait interruptible everywhere
            check_cancelled()
        if self._error is not None or self._latest is None:
            raise self._error or RuntimeError("The work ended before it had a study.")
        return self._latest

    def watch(self, label: str) -> Watch:
        """Return a function that reports progress, and stops the work if it was cancelled."""

        def report(done: float, total: float) -> None:
            check_cancelled()
            now = time.monotonic()
            if label != self._reported[0] or now - self._reported[1] >= _REPORT_SECONDS:
                self._reported = label, now
                self._on_progress(label, done / total)

        return report

    @contextmanager
    def _reporter(self, label: str) -> Iterator[Watch]:
        yield self.watch(label)

    def _run(
        self, on_study: Callable[[Study], None], on_end: Callable[[BaseException | None], None]
    ) -> None:
        stop_signal.set(self._stop)
        redirected.set(self._reporter)
        source = self._source
        try:
            for study in (
                [source] if isinstance(source, Study) else map(study_of, source.analyses())
            ):
                self._latest = study
                _ = study.median_distance
                on_study(study)
        except Cancelled:
            self._note_cancelled()
        except BaseException as error:  # raised again in wait()
            self._error = error
        stop_signal.set(None)
        try:
            on_end(self._error)
        finally:
            self._ended.set()
            atexit.unregister(self._wind_down)

    def _note_cancelled(self) -> None:
        if isinstance(self._source, Study) or self._latest is None:
            return
        record = self._latest._analysis.record
        unfinished = {
            label: f"The explainer {label!r} was cancelled. Run the cell again to resume it."
            for label in self._source.labels
            if label not in record.attributions
        }
        record = replace(record, skipped=unfinished | record.skipped)
        self._latest = study_of(analysis_of(self._latest).grown(record))

    def _wind_down(self) -> None:
        self.cancel()
        self._ended.wait(10)
