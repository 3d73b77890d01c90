"""One exact pass over all pairs of rows, for several explainers, radii and lambdas at once."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from . import kernels
from .sums import Request, Sums
from .tables import RatioTable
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
