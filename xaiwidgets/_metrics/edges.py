"""The pass over a list of pairs, which leaves the same tables as the pass over all of them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .sums import Request, Sums
from .tables import Floats, Integers, RatioTable, quotient, widened
from .vectors import Vectors


class Links(NamedTuple):
    """Pairs of rows, each once and with its earlier row first, in the order of scipy's `pdist`."""

    first: Integers
    second: Integers
    distances: Floats

    @classmethod
    def of(cls, one: Integers, other: Integers, points: Vectors) -> Links:
        rows = len(points.values)
        first, second = np.divmod(
            np.unique(np.minimum(one, other) * rows + np.maximum(one, other)), rows
        )
        return cls(first, second, points.between(first, second))


class Edges(NamedTuple):
    first: Integers
    second: Integers  # the same as `first` where the other end is a point, and no row
    distances: Floats
    changes: Floats  # the distances between the explanations


def scan_edges(edges: Edges, request: Request, overall: RatioTable) -> RatioTable:
    """Reduce one explainer's edges. What needs all pairs, as locality does, is `overall`'s."""
    first, second, distances, changes = edges
    ends = [first] if np.array_equal(first, second) else [first, second]
    sums, stops = Sums(len(overall.row_max), 1, request), len(request.radii)
    counted = distances > 0
    if (labels := request.labels) is not None:
        counted &= (labels[first] >= 0) & ((labels[first] == labels[second]) == request.same_label)
    rings = np.where(counted, np.searchsorted(widened(request.radii), distances), stops + 1)
    ratios = np.where(counted, quotient(changes, distances), 0)
    places = np.searchsorted(widened(request.lams), ratios)
    tallies, inner = np.column_stack([np.ones(len(ratios)), ratios]), rings == 0
    np.add.at(sums.histograms[0], (rings, places), tallies)
    for rows in ends:
        largest, ratio_sums, change_sums = np.moveaxis(sums.by_row[0], -1, 0)
        np.add.at(sums.neighbours, (rows, rings), 1)
        np.maximum.at(largest, (rows, rings), ratios)
        np.add.at(ratio_sums, (rows, rings), ratios)
        np.add.at(change_sums, (rows, rings), changes)
        if request.by_row:
            np.add.at(sums.row_histograms[0], (rows[inner], places[inner]), tallies[inner])
    order = np.argsort(-ratios, kind="stable")
    for ring in range(stops):
        top = order[rings[order] == ring][: request.top]
        sums.worst[0, ring, : len(top)].T[:] = ratios[top], distances[top], first[top], second[top]
    (table,) = sums.tables()
    near = table.distances.row_pairs
    return replace(
        table,
        distances=replace(overall.distances, radii=request.radii, row_pairs=near, ends=len(ends)),
        row_change_all=overall.row_change_all,
        differing_duplicates=overall.differing_duplicates,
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
