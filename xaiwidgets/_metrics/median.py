"""The exact median of all pairwise distances, in memory that does not grow with the pairs.

A sample brackets the median. One pass counts the distances below the bracket and keeps those
inside it, from which the median is read. If the sample misled, or too many lie inside, the
bracket is moved or narrowed and the pass repeated: the sample decides the cost, never the result.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from .compiled import compiled
from .tables import Floats, Integers
from .tiles import Block, Cloud, Mapper, paired_distances, sample_pairs

_MOST_KEPT = 8_000_000
_BINS = 4096
# Standard errors on each side of the sample's median: about one bracket in 16,000 misses.
_MARGIN = 4.0


def median_distance(points: Floats, p: float, mapper: Mapper) -> float:
    pairs = len(points) * (len(points) - 1) // 2
    count = int(np.clip(pairs // 1000, 2000, 4_000_000))
    sample = paired_distances(points, *sample_pairs(len(points), count), p)
    if len(sample) == pairs:
        return float(np.median(sample))
    reach = _MARGIN * 0.5 / np.sqrt(count)
    low, high = np.quantile(sample, [0.5 - reach, 0.5 + reach])
    ranks = sorted({(pairs - 1) // 2, pairs // 2})
    cloud = Cloud.of([points], p)
    # The sample is computed another way, so its copy of a tie may differ in the last digits.
    return float(np.mean(_select(cloud, ranks, low * (1 - 1e-9), high * (1 + 1e-9), mapper)))


def _select(cloud: Cloud, ranks: list[int], low: float, high: float, mapper: Mapper) -> list[float]:
    """Return the distances at these places in the sorted order, expected in [low, high]."""
    edges = np.linspace(low, high, _BINS + 1)
    histogram = np.zeros(_BINS, np.int64)
    kept: list[tuple[Floats, Integers]] = []
    below, distinct, largest = 0, 0, 0.0
    sift = partial(_sift_block, low=low, high=high)
    for fewer, values, counts, farthest in mapper(sift, cloud, cloud.blocks()):
        below, distinct, largest = below + fewer, distinct + len(values), max(largest, farthest)
        np.add.at(histogram, np.searchsorted(edges[1:-1], values, side="right"), counts)
        if distinct <= _MOST_KEPT:
            kept.append((values, counts))
        else:
            kept.clear()

    if kept:
        values, counts = (np.concatenate(parts) for parts in zip(*kept, strict=True))
        order = np.argsort(values)
        values, reached = values[order], below + np.cumsum(counts[order])
    found = []
    for rank in ranks:
        if rank < below:
            found += _select(cloud, [rank], 0.0, low, mapper)
        elif rank >= below + histogram.sum():
            found += _select(cloud, [rank], high, largest, mapper)
        elif kept:
            found.append(float(values[np.searchsorted(reached, rank, side="right")]))
        elif high - low <= 1e-12 * high:
            found.append(high)
        else:
            k = int(np.searchsorted(below + np.cumsum(histogram), rank, side="right"))
            found += _select(cloud, [rank], edges[k], edges[k + 1], mapper)
    return found


def _sift_block(
    cloud: Cloud, block: Block, *, low: float, high: float
) -> tuple[int, Floats, Integers, float]:
    below, largest, inside = 0, 0.0, []
    buffer = np.empty(min(cloud.tile_rows, len(cloud)) ** 2 + 1)
    for top, side, in_turn in cloud.tiles(block):
        tile = next(in_turn)
        fewer, count = _sift(tile, top == side, low, high, buffer)
        below, largest = below + fewer, max(largest, float(tile.max()))
        inside.append(buffer[:count].copy())
    # Data on a grid has huge ties, which this keeps small.
    values, counts = np.unique(np.concatenate(inside), return_counts=True)
    return below, values, counts, largest


@compiled
def _sift(tile: Floats, diagonal: bool, low: float, high: float, inside: Floats) -> tuple[int, int]:
    below = count = 0
    for i in range(tile.shape[0]):
        row = tile[i, i + 1 if diagonal else 0 :]
        for j in range(len(row)):
            below += row[j] < low
            inside[count] = row[j]
            count += (row[j] >= low) & (row[j] <= high)
    return below, count
