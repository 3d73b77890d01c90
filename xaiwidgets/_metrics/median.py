"""The exact median of all pairwise distances, in memory that does not grow with the pairs.

A sample brackets the median. One pass counts the distances below the bracket and keeps those
inside it, from which the median is read. If the sample misled, or too many lie inside, the
bracket is moved or narrowed and the pass repeated: the sample decides the cost, never the result.
"""

from __future__ import annotations

from functools import partial

import numpy as np
from numpy.typing import NDArray

from .compiled import compiled
from .tables import Floats
from .tiles import Block, KeptTiles, Mapper, TiledArrays, sample_pairs
from .vectors import Vectors

Counts = NDArray[np.int32]

_MOST_KEPT = 16_000_000
_BINS = 4096
# Standard errors on each side of the sample's median: about one bracket in 16,000 misses.
_MARGIN = 4.0


def median_distance(points: Vectors, mapper: Mapper, kept: KeptTiles) -> float:
    rows = len(points.values)
    pairs = rows * (rows - 1) // 2
    count = int(np.clip(pairs // 1000, 2000, 4_000_000))
    sample = points.between(*sample_pairs(rows, count))
    if len(sample) == pairs:
        return float(np.median(sample))
    reach = _MARGIN * 0.5 / np.sqrt(count)
    low, high = np.quantile(sample, [0.5 - reach, 0.5 + reach])
    ranks = sorted({(pairs - 1) // 2, pairs // 2})
    tiled = TiledArrays.of([points], kept)
    # The sample is computed another way, so its copy of a tie may differ in the last digits.
    return float(np.mean(_select(tiled, ranks, low * (1 - 1e-9), high * (1 + 1e-9), mapper)))


def _select(
    tiled: TiledArrays, ranks: list[int], low: float, high: float, mapper: Mapper
) -> list[float]:
    """Return the distances at these places in the sorted order, expected in [low, high]."""
    edges = np.linspace(low, high, _BINS + 1)
    histogram = np.zeros(_BINS, np.int64)
    kept: list[tuple[Floats, Counts]] = []
    below, distinct, largest = 0, 0, 0.0
    sift = partial(_sift_block, low=low, high=high)
    for fewer, values, counts, farthest in mapper(sift, tiled, tiled.blocks()):
        below, distinct, largest = below + fewer, distinct + len(values), max(largest, farthest)
        bins = np.searchsorted(edges[1:-1], values, side="right")
        histogram += np.bincount(bins, counts, _BINS).astype(np.int64)
        if distinct <= _MOST_KEPT:
            kept.append((values, counts))
        else:
            kept.clear()

    reached = below + np.cumsum(histogram)
    found = []
    for rank in ranks:
        k = int(np.searchsorted(reached, rank, side="right"))
        if rank < below:
            found += _select(tiled, [rank], 0.0, low, mapper)
        elif k == _BINS:
            found += _select(tiled, [rank], high, largest, mapper)
        elif kept:
            found.append(_within_bin(kept, edges, k, rank - (reached[k] - histogram[k])))
        elif high - low <= 1e-12 * high:
            found.append(high)
        else:
            found += _select(tiled, [rank], edges[k], edges[k + 1], mapper)
    return found


def _within_bin(kept: list[tuple[Floats, Counts]], edges: Floats, k: int, rank: int) -> float:
    limits = edges[k], edges[k + 1] if k + 1 < _BINS else np.inf
    cuts = [slice(*np.searchsorted(values, limits)) for values, _ in kept]
    values = np.concatenate([part[0][cut] for part, cut in zip(kept, cuts, strict=True)])
    counts = np.concatenate([part[1][cut] for part, cut in zip(kept, cuts, strict=True)])
    order = np.argsort(values)
    return float(values[order][np.searchsorted(np.cumsum(counts[order]), rank, side="right")])


def _sift_block(
    tiled: TiledArrays, block: Block, *, low: float, high: float
) -> tuple[int, Floats, Counts, float]:
    below, largest, inside = 0, 0.0, []
    buffer = np.empty(min(tiled.tile_rows, len(tiled)) ** 2 + 1)
    for top, side, in_turn in tiled.tiles(block):
        tile = next(in_turn)
        fewer, count = _sift(tile, top == side, low, high, buffer)
        below, largest = below + fewer, max(largest, float(tile.max()))
        inside.append(buffer[:count].copy())
    # Data on a grid has huge ties, which this keeps small.
    values, counts = np.unique(np.concatenate(inside), return_counts=True)
    return below, values, counts.astype(np.int32), largest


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
