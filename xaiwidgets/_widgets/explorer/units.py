"""Where r and λ go when the menus turn to another study, in which they may mean something else."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._analysis.record import Record
from .feed import Feed


def _units(record: Record) -> tuple[Any, str]:
    return (record.p, record.data.scale), record.neighbourhood.phrase


class SliderUnits:
    def __init__(self, record: Record) -> None:
        self._record = record  # whose units r and λ are in
        self._feed: Feed | None = None
        self._left: dict[tuple[Any, str], float] = {}  # the r that each was left at

    def keeps_r(self, record: Record) -> bool:
        return _units(record) == _units(self._record)

    def change(self, record: Record, feed: Feed, r: float, lam: float) -> dict[str, float]:
        """Turn to `record`, and return what must move. A λ that nobody moved follows any change."""
        old, values = self._feed, {}
        if not self.keeps_r(record):
            self._left[_units(self._record)] = r
            values["r"] = self._left.get(_units(record)) or self._matching_r(record, feed, r)
        unmoved = old is not None and lam == old.first_lam != feed.first_lam
        rescaled = record.data.scale != self._record.data.scale
        if unmoved or rescaled or record.distance != self._record.distance:
            values["lam"] = feed.first_lam
        self._record, self._feed = record, feed
        return values

    def _matching_r(self, record: Record, feed: Feed, r: float) -> float:
        """In another norm, the slider keeps its place, and so about the same share of pairs."""
        old = self._feed
        if old is None or r == old.first_r or _units(record)[1] != _units(self._record)[1]:
            return feed.first_r
        place = np.abs(old.radii - r).argmin() / max(1, len(old.radii) - 1)
        return float(feed.radii[round(place * (len(feed.radii) - 1))])
