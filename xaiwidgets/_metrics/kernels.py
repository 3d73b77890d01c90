"""The inner loops of the pass over the pairs.

A pair falls in one *ring*: ring k holds the distances above radius k - 1 and up to radius k, and
one last ring holds the rest. Identical rows go to a further ring that nothing reads, which keeps
the loops free of branches that the processor cannot predict.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .compiled import compiled
from .tables import Floats, Integers, widened

Places = NDArray[np.uint32]

# Dropping this many bits of a float leaves cells about 0.3% wide.
_CELL_SHIFT = 44


class Stops(NamedTuple):
    """Ascending limits, with a table from a float's leading bits to the first limit to try."""

    limits: Floats
    table: Places
    first_cell: int

    @classmethod
    def of(cls, values: Floats) -> Stops:
        limits = widened(values)
        cells = limits[(limits > 0) & np.isfinite(limits)].view(np.int64) >> _CELL_SHIFT
        first, last = (int(cells[0]), int(cells[-1])) if len(cells) else (0, 0)
        lower_edges = (np.arange(first, last + 2) << _CELL_SHIFT).view(np.float64)
        first_tries = np.searchsorted(limits, lower_edges)
        # The first cell also takes everything below it, and the last everything above.
        table = np.concatenate([[0], first_tries[1:], [len(limits)]]).astype(np.uint32)
        return cls(np.append(limits, np.inf), table, first)


@compiled
def digitize(values: Floats, stops: Stops, places: Places) -> None:
    """Write how many stops each value exceeds."""
    limits, table, first_cell = stops
    if len(limits) == 2:
        for j in range(len(values)):
            places[j] = values[j] > limits[0]
        return
    bits = values.view(np.int64)
    for j in range(len(values)):
        cell = np.uint64(min(max((bits[j] >> _CELL_SHIFT) - first_cell, 0), len(table) - 2))
        low, high = np.int64(table[cell]), np.int64(table[cell + np.uint64(1)])
        while low < high:  # most cells hold no limit
            middle = (low + high) >> 1
            if values[j] > limits[middle]:
                low = middle + 1
            else:
                high = middle
        places[j] = low


@compiled
def count_neighbours(
    tile: Floats, diagonal: bool, radii: Stops, rings: Places, top: Integers, side: Integers
) -> tuple[float, float, int]:
    """Put each pair in its ring; return the extreme distances and the count of identical pairs."""
    identical_ring = len(radii.limits)
    smallest, largest, identical = np.inf, 0.0, 0
    for i in range(tile.shape[0]):
        start = i + 1 if diagonal else 0
        row, ring, mine, theirs = tile[i, start:], rings[i, start:], top[i], side[start:]
        digitize(row, radii, ring)
        for j in range(len(row)):
            if row[j] < smallest:
                if row[j] == 0:
                    ring[j] = identical_ring
                    identical += 1
                else:
                    smallest = row[j]
            largest = max(largest, row[j])
            mine[ring[j]] += 1
            theirs[j, ring[j]] += 1
    return smallest, largest, identical


@compiled
def add_ratios(
    tile: Floats,
    changes: Floats,
    rings: Places,
    origin: tuple[int, int],
    lams: Stops,
    top: Floats,
    side: Floats,
    histogram: Floats,
    worst: Floats,
) -> None:
    """Add one tile of one explainer to the running sums.

    `top` and `side` are (row, ring, [largest ratio, sum of ratios, sum of changes]), `histogram`
    is (ring, place among the lambdas, [count, sum of ratios]), and `worst` is as in `push_worst`.
    """
    all_ratios = np.empty(tile.shape[1])
    places = np.empty(tile.shape[1], np.uint32)
    floors = np.full(top.shape[1], np.inf)
    if worst.shape[1]:
        for k in range(len(worst)):
            floors[k] = worst[k, 0, 0]
    for i in range(tile.shape[0]):
        start = i + 1 if origin[0] == origin[1] else 0
        row, change, ring = tile[i, start:], changes[i, start:], rings[i, start:]
        ratios, mine, theirs = all_ratios[start:], top[i], side[start:]
        for j in range(len(row)):
            ratios[j] = change[j] / row[j] if row[j] > 0 else 0.0
        for j in range(len(row)):
            r, ratio, moved = ring[j], ratios[j], change[j]
            if ratio > mine[r, 0]:
                mine[r, 0] = ratio
            mine[r, 1] += ratio
            mine[r, 2] += moved
            theirs[j, r, 0] = max(theirs[j, r, 0], ratio)
            theirs[j, r, 1] += ratio
            theirs[j, r, 2] += moved
            if ratio > floors[r]:
                push_worst(
                    worst[r], ratio, row[j], float(origin[0] + i), float(origin[1] + start + j)
                )
                floors[r] = worst[r, 0, 0]
        if len(lams.limits) > 1:
            digitize(ratios, lams, places)
            for j in range(len(row)):
                histogram[ring[j], places[j], 0] += 1
                histogram[ring[j], places[j], 1] += ratios[j]


@compiled
def add_row_histograms(
    tile: Floats,
    changes: Floats,
    rings: Places,
    diagonal: bool,
    lams: Stops,
    top: Floats,
    side: Floats,
) -> None:
    """Like the `histogram` of `add_ratios`, but for each row, and for the first ring alone."""
    ratios, places = np.empty(tile.shape[1]), np.empty(tile.shape[1], np.uint32)
    for i in range(tile.shape[0]):
        for j in range(len(ratios)):
            ratios[j] = changes[i, j] / tile[i, j] if tile[i, j] > 0 else 0.0
        digitize(ratios, lams, places)
        for j in range(i + 1 if diagonal else 0, len(ratios)):
            if rings[i, j] == 0:
                top[i, places[j], 0] += 1
                top[i, places[j], 1] += ratios[j]
                side[j, places[j], 0] += 1
                side[j, places[j], 1] += ratios[j]


@compiled
def push_worst(heap: Floats, ratio: float, distance: float, i: float, j: float) -> None:
    """Replace the smallest entry of a heap of (ratio, distance, i, j); empty ones have ratio -1."""
    at = 0
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        if child + 1 < len(heap) and heap[child + 1, 0] < heap[child, 0]:
            child += 1
        if heap[child, 0] >= ratio:
            break
        for field in range(4):
            heap[at, field] = heap[child, field]
        at = child
    heap[at, 0], heap[at, 1], heap[at, 2], heap[at, 3] = ratio, distance, i, j


@compiled
def merge_worst(into: Floats, other: Floats) -> None:
    for ring in range(len(into)):
        for k in range(other.shape[1]):
            entry = other[ring, k]
            if entry[0] > into[ring, 0, 0]:
                push_worst(into[ring], entry[0], entry[1], entry[2], entry[3])
