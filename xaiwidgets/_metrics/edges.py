"""The pass over a list of pairs, which leaves the same tables as the pass over all of them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from . import kernels
from .compiled import compiled
from .scan import Request, Sums
from .tables import Floats, Integers, RatioTable
from .vectors import Vectors


class Links(NamedTuple):
    """Pairs of rows, each once and with its earlier row first, in the order of scipy's `pdist`."""

    first: Integers
    second: Integers
    distances: Floats

    @classmethod
    def of(cls, one: Integers, other: Integers, points: Vectors) -> Links:
        rows = len(points.values)
        keys = np.sort(np.minimum(one, other) * rows + np.maximum(one, other))
        first, second = np.divmod(keys[np.diff(keys, prepend=-1) > 0], rows)
        return cls(first, second, points.between(first, second))

    def sample(self, most: int) -> Links:
        """Return them all, or a fixed random choice of `most`."""
        if len(self.first) <= most:
            return self
        chosen = np.sort(np.random.default_rng(0).choice(len(self.first), most, replace=False))
        return Links(self.first[chosen], self.second[chosen], self.distances[chosen])


class Edges(NamedTuple):
    first: Integers
    second: Integers  # the same as `first` where the other end is a point, and no row
    distances: Floats
    changes: Floats  # the distances between the explanations


def scan_edges(edges: Edges, request: Request, overall: RatioTable) -> RatioTable:
    """Reduce one explainer's edges. What needs all pairs, as locality does, is `overall`'s."""
    first, second, distances, changes = edges
    ends = 1 if np.array_equal(first, second) else 2
    sums = Sums(len(overall.row_change_all), 1, request)
    counted = distances > 0
    if (labels := request.labels) is not None:
        counted &= (labels[first] >= 0) & ((labels[first] == labels[second]) == request.same_label)
    ratios = np.divide(changes, distances, out=np.zeros(len(counted)), where=counted)
    rings, places = _digitized(distances, request.radii), _digitized(ratios, request.lams)
    rings[~counted] = len(request.radii)
    _add_edges(
        np.array([first, second], np.int64)[:ends],
        np.array([ratios, distances, changes]),
        rings,
        places,
        sums.neighbours,
        sums.by_row[0],
        sums.histograms[0],
        sums.row_histograms[0] if request.by_row else np.empty((0, 0, 2)),
        sums.worst[0],
    )
    (table,) = sums.tables()
    near = table.distances.row_pairs
    return replace(
        table,
        distances=replace(overall.distances, radii=request.radii, row_pairs=near, ends=ends),
        row_change_all=overall.row_change_all,
        differing_duplicates=overall.differing_duplicates,
    )


def _digitized(values: Floats, stops: Floats) -> kernels.Places:
    places = np.empty(len(values), np.uint32)
    kernels.digitize(np.ascontiguousarray(values), kernels.Stops.of(stops), places)
    return places


@compiled
def _add_edges(
    ends: Integers,
    measures: Floats,
    rings: kernels.Places,
    places: kernels.Places,
    neighbours: Integers,
    by_row: Floats,
    histogram: Floats,
    row_histograms: Floats,
    worst: Floats,
) -> None:
    """Add the near edges to the sums that `kernels.add_ratios` describes."""
    for edge in range(len(rings)):
        ring, place = rings[edge], places[edge]
        if ring >= len(worst):
            continue
        ratio, distance, change = measures[0, edge], measures[1, edge], measures[2, edge]
        histogram[ring, place, 0] += 1
        histogram[ring, place, 1] += ratio
        for end in range(len(ends)):
            row = ends[end, edge]
            neighbours[row, ring] += 1
            by_row[row, ring, 0] = max(by_row[row, ring, 0], ratio)
            by_row[row, ring, 1] += ratio
            by_row[row, ring, 2] += change
            if ring == 0 and len(row_histograms):
                row_histograms[row, place, 0] += 1
                row_histograms[row, place, 1] += ratio
        if worst.shape[1] and ratio > worst[ring, 0, 0]:
            kernels.push_worst(
                worst[ring], ratio, distance, float(ends[0, edge]), float(ends[-1, edge])
            )


def side_by_side(tables: list[RatioTable]) -> RatioTable:
    """Join tables of one radius each, where every radius has pairs of its own."""
    worst = np.concatenate([table.worst for table in tables])
    worst["stop"] = np.repeat(np.arange(len(tables)), [len(table.worst) for table in tables])
    distances = replace(
        tables[0].distances,
        radii=np.hstack([table.distances.radii for table in tables]),
        row_pairs=np.hstack([table.distances.row_pairs for table in tables]),
        nested=False,
    )
    joined: dict[str, Any] = {
        name: np.concatenate([getattr(table, name) for table in tables], axis)
        for name, axis in tables[0].radius_axes.items()
    }
    return replace(tables[0], distances=distances, worst=worst, **joined)
