"""A scatter plot of rows: its axes, arrows, colours, background and red lines."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._analysis.record import Record, Surface
from ..._inputs.data import Data
from ..._inputs.own_levels import own_categories
from ..._metrics.tables import RatioTable
from ..._views import colouring
from ..._views.plane import feature_axis, projections, spread_rows
from .codec import Payload

# More arrows than this turn a small plot into fur.
_MOST_ARROWS = 250


def column(title: str, values: NDArray[Any], levels: list[str] | None = None) -> Payload:
    dtype = np.float64 if levels is None else np.uint32
    return {"title": title, "values": values.astype(dtype), "levels": levels}


def outcomes(record: Record) -> list[Payload]:
    return [column(*outcome) for outcome in colouring.outcomes(record).values()]


def surface(grid: Surface, record: Record) -> Payload:
    return {
        "x": grid.x[[0, -1]].tolist(),
        "y": grid.y[[0, -1]].tolist(),
        "strength": colouring.surface_strength(grid, record).astype(np.float32),
        "classes": None if grid.predicted is None else grid.predicted.astype(np.uint16),
    }


class Plane:
    """The axes on which one set of rows is drawn, and the rows that get arrows."""

    def __init__(self, data: Data, *, with_features: bool) -> None:
        projected = projections(data)
        # A single row has no principal components, so its first two features stand in.
        few = 0 if len(projected) == 2 else min(2, data.feature_count)
        features = range(data.feature_count if with_features else few)
        self._sides = [*projected, *(feature_axis(data, k) for k in features)]
        self._arrow_rows = spread_rows(len(data), _MOST_ARROWS)
        categories = own_categories(data)
        levels = [None] * len(projected) + [categories.get(k) for k in features]
        self.payload = {
            "rows": len(data),
            "axes": [
                column(one.title, one.positions, own)
                for one, own in zip(self._sides, levels, strict=True)
            ],
            "arrowRows": self._arrow_rows.astype(np.uint32),
        }

    def arrows(self, record: Record, name: str) -> NDArray[np.float32] | None:
        """Return (axes, rows with arrows), or None for what is not an explainer of this study."""
        if name not in record.attributions:
            return None
        rows = self._arrow_rows
        chosen = record.data.as_vectors(record.attributions[name][rows], rows)
        return np.array([chosen @ side.direction for side in self._sides], np.float32)


def worst_ends(table: RatioTable, kept: int) -> NDArray[np.int64]:
    """Return (2, radii, kept): the two rows of the worst pairs at each radius, padded with 0."""
    ends = np.zeros((2, len(table.distances.radii), kept), np.int64)
    for stop in range(ends.shape[1]):
        pairs = table.worst_within(stop)[:kept]
        ends[:, stop, : len(pairs)] = pairs["i"], pairs["j"]
    return ends
