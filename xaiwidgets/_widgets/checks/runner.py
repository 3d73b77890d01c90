"""Running the explorer's checks in the background, and sending what they find.

A request is ``{"kind": ..., **options}``, or ``{"cancel": kind}``. Each kind has two parts:
``check:KIND`` holds its latest outcome, and ``check:KIND:work`` its progress, or None at rest.
"""

from __future__ import annotations

import atexit
import json
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..._engine.progress import Watch, redirected
from ..._inputs import checks
from ..._inputs.cancel import Cancelled, check_cancelled, stop_signal
from ..._study.study import Study
from ..codec import Payload
from .results import CHECKS, COSTLY

_REPORT_SECONDS = 0.2
_REMEMBERED = 16  # outcomes of each kind


@dataclass(eq=False)
class _Job:
    request: Payload
    stop: threading.Event = field(default_factory=threading.Event)
    reported: float = 0.0

    @property
    def kind(self) -> str:
        return str(self.request["kind"])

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
        # One for costly checks and one for the rest, so that a sweep holds up no other tab.
        self._workers: dict[bool, threading.Thread] = {}
        self._resets = 0
        self._closed = False

    def handle(self, request: Payload) -> None:
        """Start or cancel a check, and return at once."""
        kind = request.get("cancel", request.get("kind"))
        checks.one_of("The kind of check", kind, list(CHECKS))
        job = _Job(request)
        with self._lock:
            if self._closed or (kind in self._jobs and self._jobs[kind].key == job.key):
                return
            if earlier := self._jobs.pop(str(kind), None):
                earlier.stop.set()
            if "cancel" in request:
                self._publish({f"check:{kind}:work": None})
            elif known := self._memory.setdefault(job.kind, OrderedDict()).get(job.key):
                self._send(job, known)
            else:
                self._jobs[job.kind] = job
                self._report(job, "Waiting for earlier work", None)
                self._ensure_worker(job.kind in COSTLY)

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
        for job in self._jobs.values():
            job.stop.set()
        self._jobs.clear()
        self._memory.clear()

    def _ensure_worker(self, costly: bool) -> None:
        if costly in self._workers:
            return
        if not self._workers:
            # Python aborts if it exits while a thread is inside torch.
            atexit.register(self._wind_down)
        self._workers[costly] = threading.Thread(
            target=self._work, args=(costly,), name="xaiwidgets checks", daemon=True
        )
        self._workers[costly].start()

    def _wind_down(self) -> None:
        self.close()
        for worker in list(self._workers.values()):
            worker.join(10)

    def _work(self, costly: bool) -> None:
        while job := self._next(costly):
            try:
                outcome = self._outcome(job)
            except Cancelled:
                # The study's own run can be the one that was cancelled.
                outcome = {"error": "The check was cancelled."}
            with self._lock:
                if self._jobs.get(job.kind) is job:
                    del self._jobs[job.kind]
                    self._remember(job, outcome)
                    self._send(job, outcome)

    def _next(self, costly: bool) -> _Job | None:
        with self._lock:
            for kind, job in self._jobs.items():
                if (kind in COSTLY) == costly:
                    return job
            del self._workers[costly]
            if not self._workers and threading.main_thread().is_alive():
                atexit.unregister(self._wind_down)
            return None

    def _outcome(self, job: _Job) -> Payload:
        @contextmanager
        def reporter(label: str) -> Iterator[Watch]:
            def watch(done: float, total: float) -> None:
                check_cancelled()
                if time.monotonic() - job.reported >= _REPORT_SECONDS:
                    self._report(job, label, done / total)

            watch(0, 1)
            yield watch

        stop_signal.set(job.stop)
        redirected.set(reporter)
        options = {name: value for name, value in job.request.items() if name != "kind"}
        try:
            study = self._finished_study()
            check_cancelled()
            self._report(job, "Working", None)
            return {"result": CHECKS[job.kind](study, **options)}
        except ValueError as refusal:
            return {"note": str(refusal)}
        except (Exception, SystemExit) as error:  # a user's model may raise anything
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
        self._publish({name: {"request": job.request, **outcome}, f"{name}:work": None})
