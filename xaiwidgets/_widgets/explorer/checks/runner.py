"""Running the explorer's checks in the background, and sending what they find.

A request is ``{"kind": ..., **options}``, or ``{"cancel": kind}``. Each kind has two parts:
``check:KIND`` holds its latest outcome, and ``check:KIND:work`` its progress, or None at rest.
"""

from __future__ import annotations

import contextvars
import json
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ...._basics import checks
from ...._basics.cancel import Cancelled, check_cancelled, stop_signal
from ...._runtime.jobs import JobRunner
from ...._runtime.progress import Watch, redirected
from ...._study.study import Study, analysis_of
from ...shared.codec import Payload
from .results import CHECKS, COSTLY, EXPLAIN_AGAIN

_REPORT_SECONDS = 0.2
_REMEMBERED = 16  # outcomes of each kind


@dataclass(eq=False)
class _Job:
    request: Payload
    stop: threading.Event | None = None  # from when it starts
    reported: float = 0.0

    @property
    def kind(self) -> str:
        return str(self.request["kind"])

    @property
    def options(self) -> Payload:
        return {name: value for name, value in self.request.items() if name != "kind"}

    @property
    def key(self) -> str:
        return json.dumps(self.request, sort_keys=True)


class CheckRunner:
    def __init__(
        self, publish: Callable[[Payload], None], finished_study: Callable[[], Study]
    ) -> None:
        self._publish, self._finished_study = publish, finished_study
        # Parts are sent under the lock too, so that an old outcome cannot overtake a new one.
        self._lock = threading.RLock()
        self._jobs: dict[str, _Job] = {}  # the one wanted job of each kind
        self._memory: dict[str, OrderedDict[str, Payload]] = {}
        self._on_show: dict[str, Payload] = {}
        quick = JobRunner("checks")
        self._workers = {kind: JobRunner(kind) if kind in COSTLY else quick for kind in CHECKS}
        self._resets = 0
        self._closed = False

    @property
    def finished(self) -> dict[str, Payload]:
        """The options of the result on show, for each kind that has one."""
        with self._lock:
            return dict(self._on_show)

    def handle(self, request: Payload, *, draws_globally: bool = False) -> None:
        """Start or cancel a check.

        It returns at once, unless the check reruns an explainer that `draws_globally`. That must
        not overlap with a cell, so it runs on this thread.
        """
        kind = str(request.get("cancel", request.get("kind")))
        checks.one_of("The kind of check", kind, list(CHECKS))
        job = _Job(request)
        with self._lock:
            if self._closed or (kind in self._jobs and self._jobs[kind].key == job.key):
                return
            self._drop(kind)
            if "cancel" in request:
                self._publish({f"check:{kind}:work": None})
                return
            if known := self._memory.setdefault(kind, OrderedDict()).get(job.key):
                self._send(job, known)
                return
            self._jobs[kind] = job
            self._report(job, "Waiting for earlier work", None)
        if draws_globally and kind in EXPLAIN_AGAIN:
            contextvars.copy_context().run(self._run, job)
        else:
            self._workers[kind].submit(lambda: self._run(job))

    def reset(self) -> None:
        """Forget everything, because the study was replaced. Open tabs then ask again."""
        with self._lock:
            parts = [f"check:{kind}{end}" for kind in self._memory for end in ("", ":work")]
            self._forget()
            self._resets += 1
            if not self._closed:
                self._publish({**dict.fromkeys(parts), "check:resets": self._resets})

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._forget()

    def _forget(self) -> None:
        for kind in list(self._jobs):
            self._drop(kind)
        self._memory.clear()
        self._on_show.clear()

    def _drop(self, kind: str) -> None:
        job = self._jobs.pop(kind, None)
        if job and job.stop:
            job.stop.set()

    def _run(self, job: _Job) -> None:
        with self._lock:
            if self._jobs.get(job.kind) is not job:
                return
            job.stop = stop_signal.get()
        outcome = self._outcome(job)
        with self._lock:
            if self._jobs.get(job.kind) is job:
                del self._jobs[job.kind]
                self._remember(job, outcome)
                self._send(job, outcome)

    def _outcome(self, job: _Job) -> Payload:
        @contextmanager
        def reporter(label: str) -> Iterator[Watch]:
            def watch(done: float, total: float) -> None:
                check_cancelled()
                if time.monotonic() - job.reported >= _REPORT_SECONDS:
                    self._report(job, label, done / total)

            watch(0, 1)
            yield watch

        redirected.set(reporter)
        try:
            study = self._finished_study()
            check_cancelled()
            self._report(job, "Working", None)
            return {"result": CHECKS[job.kind](analysis_of(study), **job.options)}
        except ValueError as refusal:
            return {"note": str(refusal)}
        except (Exception, SystemExit, Cancelled) as error:  # a model may raise anything
            return {"error": f"{type(error).__name__}: {error}"}

    def _remember(self, job: _Job, outcome: Payload) -> None:
        if "result" in outcome:  # a failure may pass, so it is tried again
            known = self._memory[job.kind]
            known[job.key] = outcome
            if len(known) > _REMEMBERED:
                known.popitem(last=False)

    def _report(self, job: _Job, label: str, fraction: float | None) -> None:
        with self._lock:
            if self._jobs.get(job.kind) is job:
                job.reported = time.monotonic()
                self._publish({f"check:{job.kind}:work": {"label": label, "fraction": fraction}})

    def _send(self, job: _Job, outcome: Payload) -> None:
        name = f"check:{job.kind}"
        self._on_show.pop(job.kind, None)
        if "result" in outcome:
            self._on_show[job.kind] = job.options
        self._publish({name: {"request": job.request, **outcome}, f"{name}:work": None})
