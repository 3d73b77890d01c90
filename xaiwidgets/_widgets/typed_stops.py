"""Values of r and λ that were typed in or set from Python, and so need a pass of their own."""

from __future__ import annotations

import threading
from collections.abc import Callable

import numpy as np

from .feed import Feed

# The latest few stay on the sliders. A linked widget can send hundreds.
_KEPT = 4


class _ClosedError(Exception):
    """Stops a pass whose results nobody will see."""


class TypedStops:
    """Works on one thread at a time, which skips to the latest request and ends when idle."""

    def __init__(self, feed: Feed, on_error: Callable[[Exception], None]) -> None:
        self._feed = feed
        self._on_error = on_error
        self._lock = threading.Lock()
        self._wanted: tuple[float, float] | None = None
        self._worker: threading.Thread | None = None
        self._closed = False
        self._radii: list[float] = []
        self._lams: list[float] = []
        self._up_to_date: set[str] = set()

    def want(self, r: float, lam: float) -> None:
        """See to it that the browser gets these values for every series that it has."""
        with self._lock:
            self._wanted = r, lam
            if self._worker is None and self._feed.sent and not self._closed:
                self._worker = threading.Thread(
                    target=self._work, name="xaiwidgets-stops", daemon=True
                )
                self._worker.start()

    def close(self) -> None:
        self._closed = True

    def _work(self) -> None:
        while True:
            with self._lock:
                wanted, self._wanted = self._wanted, None
                if wanted is None or self._closed:
                    self._worker = None
                    return
            try:
                self._serve(*wanted)
            except _ClosedError:
                pass
            except Exception as error:
                self._on_error(error)

    def _serve(self, r: float, lam: float) -> None:
        feed = self._feed
        for value, ordinary, typed in ((r, feed.radii, self._radii), (lam, feed.lams, self._lams)):
            if value not in ordinary and value not in typed:
                typed[:] = [*typed, value][-_KEPT:]
                self._up_to_date.clear()
        stale = [name for name in feed.sent if name not in self._up_to_date]
        if stale and (self._radii or self._lams):
            feed.send_typed(stale, np.sort(self._radii), np.sort(self._lams), self._watch)
            self._up_to_date.update(stale)

    def _watch(self, _done: float, _total: float) -> None:
        if self._closed:
            raise _ClosedError
