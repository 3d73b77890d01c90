"""Values of r and λ that were typed in or set from Python, and so need a pass of their own."""

from __future__ import annotations

import numpy as np

from .feed import Feed

# The latest few stay on the sliders. A linked widget can send hundreds.
_KEPT = 4


class TypedStops:
    """Remembers what the browser has been sent. Use it from one thread at a time."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._radii: list[float] = []
        self._lams: list[float] = []
        self._up_to_date: set[str] = set()
        self._concluded = False

    def serve(self, r: float, lam: float) -> None:
        """See to it that the browser has these values for every series that it has."""
        feed = self._feed
        if not feed.sent:
            return
        radii, lams = (
            _with(self._radii, r, r in feed.radii),
            _with(self._lams, lam, lam in feed.lams),
        )
        concluded = feed.concluded
        unchanged = (radii, lams, concluded) == (self._radii, self._lams, self._concluded)
        known = self._up_to_date if unchanged else set()
        stale = [name for name in feed.sent if name not in known]
        if stale and (radii or lams):
            feed.send_typed(stale, np.sort(radii), np.sort(lams), concluded=concluded)
            # Only now: a radius that failed must not spoil the passes that come after it.
            self._radii, self._lams, self._concluded = radii, lams, concluded
            self._up_to_date = known | set(stale)


def _with(typed: list[float], value: float, is_ordinary: bool) -> list[float]:
    return typed if is_ordinary or value in typed else [*typed, value][-_KEPT:]
