"""Running the explorer's checks in the background, and sending what they find.

A request is ``{"kind": ..., **options}``, or ``{"cancel": kind}``. Each kind has two parts:
``check:KIND`` holds its latest outcome, and ``check:KIND:work`` its progress, or None at rest.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Collection, Hashable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..._analysis.analysis import Analysis
from ..._basics import checks
from ..._basics.cancel import check_cancelled
from ..._checks.check import Cost
from ..._runtime.jobs import Job, JobRunner
from ..._views.checks import cost, shown
from ..._views.panels import PANELS
from ..shared.base import described
from ..shared.codec import Payload

_REMEMBERED = 16  # outcomes of each kind
# js/src/explorer/checks/results.ts has the types of their results.
CHECKS: dict[str, Callable[..., Any]] = {
    kind: partial(shown, kind) for panel in PANELS.values() for kind in panel.checks
}


class CheckRunner:
    def __init__(self, publish: Callable[[Payload], None], wait: Callable[[], Analysis]) -> None:
        """`wait` returns what to check, once all its explainers have finished."""
        self._publish, self._wait = publish, wait
        # Parts are sent under the lock too, so that an old outcome cannot overtake a new one.
        self._lock = threading.RLock()
        self._wanted: dict[str, Payload] = {}  # the one request of each kind that is at work
        self._jobs: dict[str, Job] = {}
        self._memory: dict[str, deque[Payload]] = {}
        self._on_show: dict[str, Payload] = {}
        self._put_away: dict[Hashable, tuple[dict[str, deque[Payload]], dict[str, Payload]]] = {}
        quick = JobRunner("checks")
        self._workers = {
            kind: JobRunner(kind) if cost(kind) > Cost.QUICK else quick for kind in CHECKS
        }
        self._resets = 0
        self._closed = False

    @property
    def finished(self) -> dict[str, Payload]:
        """The options of the result on show, for each kind that has one."""
        with self._lock:
            outcomes = self._on_show.items()
            return {kind: _options(one["request"]) for kind, one in outcomes if "result" in one}

    def handle(self, request: Payload, *, draws_globally: bool = False) -> None:
        """Start or cancel a check.

        It returns at once, unless the check reruns an explainer that `draws_globally`. That must
        not overlap with a cell, so it runs on this thread.
        """
        kind = str(request.get("cancel", request.get("kind")))
        checks.one_of("The kind of check", kind, list(CHECKS))
        with self._lock:
            if self._closed or self._wanted.get(kind) == request:
                return
            self._drop(kind)
            if "cancel" in request:
                self._publish({f"check:{kind}:work": None})
                return
            for known in self._memory.setdefault(kind, deque(maxlen=_REMEMBERED)):
                if known["request"] == request:
                    self._send(kind, known)
                    return
            self._wanted[kind] = request
            self._jobs[kind] = job = Job(
                lambda: self._run(request),
                on_progress=lambda label, done, total: self._report(request, label, done / total),
            )
            self._report(request, "Waiting for earlier work")
        if draws_globally and cost(kind) is Cost.RERUNS:
            job.run(in_background=False)
        else:
            self._workers[kind].submit(job)

    def turn(self, left: Hashable, entered: Hashable, kept: Collection[Hashable]) -> None:
        """Put away the results of one study, and bring back any of another. Open tabs ask again."""
        with self._lock:
            parts = [f"check:{kind}{end}" for kind in self._memory for end in ("", ":work")]
            self._put_away[left] = dict(self._memory), dict(self._on_show)
            self._forget()
            self._put_away = {key: one for key, one in self._put_away.items() if key in kept}
            self._memory, self._on_show = self._put_away.pop(entered, ({}, {}))
            self._resets += 1
            back = {f"check:{kind}": outcome for kind, outcome in self._on_show.items()}
            if not self._closed:
                self._publish({**dict.fromkeys(parts), **back, "check:resets": self._resets})

    def close(self) -> None:
        with self._lock:
            self._closed, self._put_away = True, {}
            self._forget()

    def _forget(self) -> None:
        for kind in list(self._wanted):
            self._drop(kind)
        self._memory.clear()
        self._on_show.clear()

    def _drop(self, kind: str) -> None:
        if self._wanted.pop(kind, None):
            self._jobs.pop(kind).stop()

    def _run(self, request: Payload) -> None:
        kind, outcome = request["kind"], {"request": request, **self._outcome(request)}
        with self._lock:
            if self._wanted.get(kind) is request:
                self._drop(kind)
                if "result" in outcome:  # a failure may pass, so it is tried again
                    self._memory[kind].append(outcome)
                self._send(kind, outcome)

    def _outcome(self, request: Payload) -> Payload:
        try:
            analysis = self._wait()
            check_cancelled()
            self._report(request, "Working")
            return {"result": _by_column(CHECKS[request["kind"]](analysis, **_options(request)))}
        except ValueError as refusal:
            return {"note": str(refusal)}
        except (Exception, SystemExit, KeyboardInterrupt) as error:  # noqa: BLE001  # the tab shows it
            return {"error": described(error)}

    def _report(self, request: Payload, label: str, fraction: float | None = None) -> None:
        with self._lock:
            if self._wanted.get(kind := request["kind"]) is request:
                self._publish({f"check:{kind}:work": {"label": label, "fraction": fraction}})

    def _send(self, kind: str, outcome: Payload) -> None:
        self._on_show[kind] = outcome
        self._publish({f"check:{kind}": outcome, f"check:{kind}:work": None})


def _options(request: Payload) -> Payload:
    return {name: value for name, value in request.items() if name != "kind"}


def _by_column(found: Any) -> Any:
    """Give each table by column, its index included. Numbers go in arrays, which can hold NaN."""
    if isinstance(found, pd.DataFrame):
        return {str(name): _values(column) for name, column in found.reset_index().items()}
    if isinstance(found, dict):
        return {name: _by_column(part) for name, part in found.items()}
    return found


def _values(column: pd.Series[Any]) -> Any:
    if column.dtype.kind in "iufb":
        return column.to_numpy(np.float64)
    return [value if isinstance(value, np.ndarray) else str(value) for value in column]
