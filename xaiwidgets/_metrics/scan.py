"""One exact pass over all pairs of rows, for several explainers, radii and lambdas at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from . import kernels
from .tables import WORST_PAIR, DistanceTable, Floats, Integers, RatioTable, widened
from .tiles import Block, KeptTiles, Mapper, TiledArrays
from .vectors import Vectors


def scan_pairs(
    points: Vectors, channels: Sequence[Vectors], request: Request, mapper: Mapper, kept: KeptTiles
) -> list[RatioTable]:
    """Compare each channel (an explainer's attributions, or outputs) with `points`."""
    tiled = TiledArrays.of([points, *channels], kept)
    blocks, sums = tiled.blocks(), Sums(len(tiled), len(channels), request)
    parts = mapper(partial(_scan_block, request=request), tiled, blocks)
    for part, block in zip(parts, blocks, strict=True):
        sums.merge(part, block)
    return sums.tables()


def _scan_block(tiled: TiledArrays, block: Block, *, request: Request) -> Sums:
    radii, lams = kernels.Stops.of(request.radii), kernels.Stops.of(request.lams)
    side_offset = 0 if block[0] == block[1] else len(block[0])
    sums = Sums(side_offset + len(block[1]), len(tiled.arrays) - 1, request)
    for top, side, in_turn in tiled.tiles(block):
        a = slice(top.start - block[0].start, None)
        b = slice(side.start - block[1].start + side_offset, None)
        tile = next(in_turn)
        if request.labels is not None:
            same = (
                request.labels[top.start : top.stop, None] == request.labels[side.start : side.stop]
            )
            tile[same != request.same_label] = 0  # left out, as identical rows are
        rings = np.zeros(tile.shape, np.uint32)
        smallest, largest, identical = kernels.count_neighbours(
            tile, top == side, radii, rings, sums.neighbours[a], sums.neighbours[b]
        )
        sums.smallest, sums.largest = min(sums.smallest, smallest), max(sums.largest, largest)
        for k, changes in enumerate(in_turn):
            kernels.add_ratios(
                tile,
                changes,
                rings,
                (top.start, side.start),
                lams,
                sums.by_row[k][a],
                sums.by_row[k][b],
                sums.histograms[k],
                sums.worst[k],
            )
            if request.by_row:
                own = sums.row_histograms[k]
                kernels.add_row_histograms(tile, changes, rings, top == side, lams, own[a], own[b])
            if identical:
                sums.differing[k] += np.count_nonzero(changes[rings == len(radii.limits)])
    return sums


@dataclass(frozen=True)
class Request:
    radii: Floats  # ascending
    lams: Floats  # ascending
    top: int = 0  # worst pairs to keep for every radius
    by_row: bool = False  # also count each row's pairs for each lambda, at the first radius
    # With a label for each row, count only the pairs whose labels are the same, or differ.
    # With the same labels asked for, a single row labelled -1 is left out.
    labels: Integers | None = None
    same_label: bool = True


class Sums:
    """Running sums by ring (see `kernels`), for one block's rows or for all of them."""

    def __init__(self, rows: int, channels: int, request: Request) -> None:
        self.request, rings = request, len(request.radii) + 2
        self.neighbours = np.zeros((rows, rings), np.int64)
        self.by_row = [np.zeros((rows, rings, 3)) for _ in range(channels)]
        self.histograms = np.zeros((channels, rings, len(request.lams) + 1, 2))
        shape = (rows, len(request.lams) + 1, 2)
        self.row_histograms = [np.zeros(shape) for _ in range(channels if request.by_row else 0)]
        self.worst = np.full((channels, len(request.radii), request.top, 4), -1.0)
        self.differing = np.zeros(channels, np.int64)
        self.smallest, self.largest = np.inf, 0.0

    def merge(self, part: Sums, block: Block) -> None:
        offset = 0
        for span in dict.fromkeys(block):
            here, there = slice(span.start, span.stop), slice(offset, offset + len(span))
            self.neighbours[here] += part.neighbours[there]
            for mine, theirs in zip(self.by_row, part.by_row, strict=True):
                largest = np.maximum(mine[here, :, 0], theirs[there, :, 0])
                mine[here] += theirs[there]
                mine[here, :, 0] = largest
            for mine, theirs in zip(self.row_histograms, part.row_histograms, strict=True):
                mine[here] += theirs[there]
            offset += len(span)
        for mine, theirs in zip(self.worst, part.worst, strict=True):
            kernels.merge_worst(mine, theirs)
        self.histograms += part.histograms
        self.differing += part.differing
        self.smallest = min(self.smallest, part.smallest)
        self.largest = max(self.largest, part.largest)

    def tables(self) -> list[RatioTable]:
        distances = DistanceTable(
            radii=self.request.radii,
            row_pairs=np.cumsum(self.neighbours[:, :-2], axis=1),
            row_distinct=self.neighbours[:, :-1].sum(axis=1),
            smallest=float(self.smallest),
            largest=float(self.largest),
        )
        return [self._table(channel, distances) for channel in range(len(self.by_row))]

    def _table(self, channel: int, distances: DistanceTable) -> RatioTable:
        """Turn sums by ring into sums within each radius, in place: they can be large."""
        by_row = self.by_row[channel][:, :-1]
        np.maximum.accumulate(by_row[..., 0], axis=1, out=by_row[..., 0])
        np.cumsum(by_row[..., 1:], axis=1, out=by_row[..., 1:])
        within = self.histograms[channel, :-2, :-1].cumsum(axis=0).cumsum(axis=1)
        return RatioTable(
            distances=distances,
            lams=self.request.lams,
            within=within[..., 0].astype(np.int64),
            within_sum=within[..., 1],
            row_max=by_row[:, :-1, 0],
            row_sum=by_row[:, :-1, 1],
            row_change=by_row[:, :-1, 2],
            row_change_all=by_row[:, -1, 2].copy(),
            differing_duplicates=int(self.differing[channel]),
            worst=_worst_pairs(self.worst[channel], distances.radii),
            top=self.worst.shape[2],
            row_within=self.row_histograms[channel][:, :-1].cumsum(axis=1)
            if self.row_histograms
            else None,
        )


def _worst_pairs(heaps: Floats, radii: Floats) -> NDArray[np.void]:
    """Keep the pairs that are among the worst within some radius."""
    top = heaps.shape[1]
    leaders = np.empty((0, 4))
    kept = []
    for heap in heaps:
        pool = np.concatenate([leaders, heap[heap[:, 0] >= 0]])
        order = np.argsort(-pool[:, 0], kind="stable")[:top]
        kept.append(pool[order[order >= len(leaders)]])
        leaders = pool[order]
    ratio, distance, i, j = np.concatenate(kept).T
    pairs = np.empty(len(ratio), WORST_PAIR)
    pairs["ratio"], pairs["distance"], pairs["i"], pairs["j"] = ratio, distance, i, j
    pairs["stop"] = np.searchsorted(widened(radii), distance)
    return pairs[np.lexsort((j, i, -ratio))]
