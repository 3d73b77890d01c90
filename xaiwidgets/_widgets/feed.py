"""Turns a growing study into the parts that the browser needs. It knows nothing of Jupyter."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from .._engine.progress import Watch
from .._metrics.tables import Floats, RatioTable
from .._study.record import MODEL
from .._study.study import Study
from . import stops
from .codec import Payload
from .payloads import detail, scores
from .payloads.scene import Scene, colour_slots

Publish = Callable[[dict[str, Any]], None]

# Up to these sizes the browser is told every row's neighbours, at one byte a pair.
_NEIGHBOURS_AHEAD_ROWS = 1500
_NEIGHBOURS_AHEAD_WORK = 10**9  # rows × rows × features


class Feed:
    def __init__(self, study: Study, labels: list[str], publish: Publish) -> None:
        """`study` may lack explainers that `labels` lists."""
        pairs = study._pairs
        self.study = study
        self.median = pairs.median_distance
        model_first = sorted(pairs.names, key=lambda name: name != MODEL)
        self.first_lam = stops.first_lam(map(pairs.sample_ratios, model_first))
        self.lams = stops.lam_ladder(self.first_lam)
        # By the triangle inequality, no two rows are farther apart than this.
        beyond_all = stops.just_above(2 * float(pairs.distances_from(0).max()))
        rows = len(study._record.data)
        self.radii = stops.radius_stops(pairs.sample_distances(), self.median, beyond_all, rows)
        self.sent: list[str] = []
        self._slots = colour_slots(labels)
        self._publish = publish
        self._scene: Scene | None = None
        self._distances: Floats | None = None

    def add(self, study: Study, watch: Watch) -> None:
        """Send the series of `study` that the browser lacks."""
        self.study = study
        record, pairs = study._record, study._pairs
        if self._scene is None:
            self._scene = Scene(record)
            self._publish({"overview": self._scene.overview(record)})
        names = [name for name in pairs.names if name not in self.sent]
        if not names:
            return
        tables = pairs.tables(names, self.radii, self.lams, top=scores.WORST_KEPT, watch=watch)
        parts = {} if self.sent else self._settle_stops(tables[names[0]])
        for name, table in tables.items():
            relabelled = _with_radii(table, self.radii)
            parts[f"series:{name}"] = self._scene.series(
                record, name, relabelled, self._slots.get(name)
            )
        self._publish(parts)
        self.sent = [name for name in pairs.names if name in names or name in self.sent]

    def send_typed(self, names: list[str], radii: Floats, lams: Floats, watch: Watch) -> None:
        """Send results at `radii` and `lams`, which are not among the ordinary stops."""
        pairs, all_lams = self.study._pairs, np.union1d(self.lams, lams)
        grids: dict[str, RatioTable] = {}
        counts: dict[str, RatioTable] = {}
        if len(radii):
            grids = pairs.tables(names, radii, all_lams, top=scores.WORST_KEPT, watch=watch)
        if len(lams):
            counts = pairs.tables(names, self.radii, lams, top=0, watch=watch)
        parts: dict[str, Any] = {
            f"typed:{name}": {
                "grid": scores.grid(grids[name]) if grids else None,
                "counts": scores.counts(counts[name]) if counts else None,
            }
            for name in names
        }
        parts["typed stops"] = {"radii": radii, "lams": lams}
        if len(radii):
            parts["typed neighbours"] = self._neighbours(radii)
        self._publish(parts)

    def answer(self, question: dict[str, Any]) -> Payload:
        return detail.answer(self.study, self._scene.album if self._scene else None, question)

    def _settle_stops(self, table: RatioTable) -> dict[str, Any]:
        """Pull the last radius in to the largest distance, which the first pass has just found."""
        distances, data = table.distances, self.study._record.data
        self.radii = np.append(self.radii[:-1], stops.just_above(distances.largest))
        rows = len(data)
        if rows <= _NEIGHBOURS_AHEAD_ROWS and rows * data.features.size <= _NEIGHBOURS_AHEAD_WORK:
            from_row = self.study._pairs.distances_from
            self._distances = np.concatenate([from_row(row)[row + 1 :] for row in range(rows)])
        return {
            "stops": {
                "radii": self.radii,
                "lams": self.lams,
                "median": self.median,
                "smallest": distances.smallest,
                "distinctPairs": distances.distinct_pairs,
                "duplicatePairs": distances.duplicate_pairs,
            },
            "neighbours": self._neighbours(self.radii),
        }

    def _neighbours(self, radii: Floats) -> Payload | None:
        if self._distances is None:
            return None
        return {"radii": radii, "firstStop": scores.first_stops(self._distances, radii)}


def _with_radii(table: RatioTable, radii: Floats) -> RatioTable:
    return dataclasses.replace(table, distances=dataclasses.replace(table.distances, radii=radii))
