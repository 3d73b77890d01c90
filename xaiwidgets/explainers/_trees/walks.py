"""Shapley values of a booster's probability, or of another curved function of its sums.

Most of a walk's step in the output is its step in the margin times a slope, and the mean of that
part is known exactly, from the margin's Shapley values. So only the small rest is sampled.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._basics.cancel import check_cancelled
from ..._inputs.data import Floats
from ..._metrics.compiled import compiled
from ..._runtime.executors import on_all_cores
from .bits import lowest_one
from .blocks import Blocks, Masks
from .ensemble import Indices
from .link import SIGMOID, SOFTMAX, Link

# This many walks share each order, and with it the work that depends on the row.
LANES = 16
_TILE_ROWS, _MOST_KEPT_MASKS, _ROUND_MASKS = 16, 2**25, 2**22


class _Round(NamedTuple):
    """Some walks, with all that does not depend on the row."""

    orders: Indices  # (orders, players)
    sets: Indices  # (orders,): the replicate of each
    later: Masks  # (orders, entries, lanes): what the background row's later players allow
    reach: Masks  # (orders, entries): the leaves at which the entry can matter
    starts: Floats  # (orders, blocks, lanes): each block's value at the background row
    sums: Floats  # (orders, sums, lanes)


class Walker:
    def __init__(
        self, blocks: Blocks, link: Link, others: Floats, orders: Indices, sets: int
    ) -> None:
        """`others` is (orders, lanes, columns): the inputs that each walk starts from.

        The orders fall into `sets` equal runs, each of which gives an estimate.
        """
        self._sets = np.arange(len(orders)) * sets // len(orders)
        self._blocks, self._link, self._others, self._orders = blocks, link, others, orders
        size = LANES * max(1, len(blocks.block_of))
        step = max(1, _ROUND_MASKS // size)
        self._spans = [slice(start, start + step) for start in range(0, len(orders), step)]
        self._kept = list(map(self._round, self._spans[: _MOST_KEPT_MASKS // (step * size)]))

    def _round(self, span: slice) -> _Round:
        blocks, orders, others = self._blocks, self._orders[span], self._others[span]
        masks = blocks.masks(np.vstack(list(others)))
        starts = np.empty((len(masks), len(blocks.values)))
        walks = orders.repeat(LANES, axis=0)
        _look_ahead(blocks.bounds, blocks.block_of, blocks.values, walks, masks, starts)  # type: ignore[arg-type]
        sums = [starts[:, blocks.sum_of == k].sum(axis=1) for k in range(blocks.sum_of[-1] + 1)]
        later, starts, totals = (
            np.ascontiguousarray(one.reshape(len(orders), LANES, one.shape[1]).swapaxes(1, 2))
            for one in (masks, starts, np.column_stack(sums))
        )
        reach = np.bitwise_or.reduce(later, axis=2) & blocks.reach
        return _Round(orders, self._sets[span], later, reach, starts, totals)

    def estimate(self, inputs: Floats, target: int, exact: Floats) -> Floats:
        """Return (sets, rows, players): the values of an output.

        `exact` is (rows, players, sums): the Shapley values of the sums.
        """
        blocks, link = self._blocks, self._link
        is_joint = link.kind == SOFTMAX
        chosen = np.arange(len(link.sources)) if is_joint else np.array([target])
        sources, scales = np.array(link.sources)[chosen], link.scales[chosen]
        curve = link.kind, target if is_joint else 0, sources, scales, link.offsets[chosen]
        steps = np.zeros((len(exact), 1 + self._sets[-1], exact.shape[1]))
        moments = np.zeros((*steps.shape, len(chosen), 3))
        group = max(_TILE_ROWS, _ROUND_MASKS // max(1, len(blocks.block_of)))

        def walk(shared: tuple[_Round, Masks, int], first: int) -> None:
            walks, masks, start = shared
            own = masks[first : first + _TILE_ROWS]
            tile = slice(start + first, start + first + len(own))
            trees = blocks.bounds, blocks.block_of, blocks.values, own
            _walk(*trees, *walks, *curve, steps[tile], moments[tile])  # type: ignore[arg-type]

        for start in range(0, len(inputs), group):
            masks = blocks.masks(inputs[start : start + group])
            for number, span in enumerate(self._spans):
                walks = self._kept[number] if number < len(self._kept) else self._round(span)
                tiles = range(0, len(masks), _TILE_ROWS)
                for _ in on_all_cores(walk, (walks, masks, start), tiles):
                    check_cancelled()
        count = LANES * len(self._orders) / steps.shape[1]
        moves, squares, weighted = moments.transpose(4, 1, 0, 2, 3) / count
        squares, weighted = squares.sum(axis=0), weighted.sum(axis=0)
        # A player that no walk moved takes the slope of the row's others.
        usual = weighted.sum(axis=1, keepdims=True) / (squares.sum(axis=1, keepdims=True) + 1e-300)
        slopes = np.where(squares > 0, weighted / (squares + 1e-300), usual)
        corrections = (slopes * (exact[:, :, sources] * scales - moves)).sum(axis=3)
        return np.asarray(steps.swapaxes(0, 1) / count + corrections)


@compiled
def _look_ahead(
    bounds: Indices,
    block_of: Indices,
    values: Floats,
    orders: Indices,
    masks: Masks,
    starts: Floats,
) -> None:
    """Replace each entry's mask by what the later players' masks have in common."""
    sums, common = (len(bounds) - 1) // orders.shape[1], np.empty(len(values), np.int64)
    for walk in range(len(orders)):
        for block in range(len(values)):
            common[block] = -1
        for step in range(orders.shape[1] - 1, -1, -1):
            player = orders[walk, step]
            for entry in range(bounds[player * sums], bounds[(player + 1) * sums]):
                block, own = block_of[entry], masks[walk, entry]
                masks[walk, entry] = common[block]
                common[block] &= own
        for block in range(len(values)):
            starts[walk, block] = values[block, lowest_one(common[block])]


@compiled
def _curve(kind: int, target: int, margins: Floats, outputs: Floats, slopes: Floats) -> None:
    """Write each lane's output, and its slope along each margin."""
    for lane in range(LANES):
        if kind == SOFTMAX:
            total = 0.0
            for k in range(len(margins)):
                slopes[k, lane] = np.exp(min(margins[k, lane] - margins[target, lane], 300.0))
                total += slopes[k, lane]
            outputs[lane] = 1 / total
            for k in range(len(margins)):
                slopes[k, lane] = ((k == target) - slopes[k, lane] / total) / total
        elif kind == SIGMOID:
            outputs[lane] = 1 / (1 + np.exp(-margins[0, lane]))
            slopes[0, lane] = outputs[lane] * (1 - outputs[lane])
        else:
            outputs[lane] = slopes[0, lane] = np.exp(margins[0, lane])


@compiled
def _walk(  # noqa: C901  # one loop nest, as calls that take arrays would slow it
    bounds: Indices,
    block_of: Indices,
    values: Floats,
    masks: Masks,
    orders: Indices,
    sets: Indices,
    later: Masks,
    reach: Masks,
    starts: Floats,
    start_sums: Floats,
    kind: int,
    target: int,
    sources: Indices,
    scales: Floats,
    offsets: Floats,
    steps: Floats,
    moments: Floats,
) -> None:
    """Add up each player's steps in the output, and by margin its move m, m² and m² × the slope."""
    count, sums = len(sources), start_sums.shape[1]
    earlier, current = np.empty(len(values), np.int64), np.empty((len(values), LANES))
    margins, moves = np.empty((count, LANES)), np.empty((count, LANES))
    slopes, old_slopes = np.empty((count, LANES)), np.empty((count, LANES))
    outputs, old_outputs = np.empty(LANES), np.empty(LANES)
    for order in range(len(orders)):
        for row in range(len(masks)):
            for block in range(len(values)):
                earlier[block] = -1
                for lane in range(LANES):
                    current[block, lane] = starts[order, block, lane]
            for k in range(count):
                for lane in range(LANES):
                    margins[k, lane] = start_sums[order, sources[k], lane] * scales[k] + offsets[k]
            _curve(kind, target, margins, outputs, slopes)
            for player in orders[order]:
                for k in range(count):
                    stretch = player * sums + sources[k]
                    for lane in range(LANES):
                        moves[k, lane], old_slopes[k, lane] = 0, slopes[k, lane]
                        old_outputs[lane] = outputs[lane]
                    for entry in range(bounds[stretch], bounds[stretch + 1]):
                        own = block_of[entry]
                        matters = earlier[own] & reach[order, entry]
                        earlier[own] = allowed = earlier[own] & masks[row, entry]
                        if matters:
                            for lane in range(LANES):
                                value = values[own, lowest_one(allowed & later[order, entry, lane])]
                                moves[k, lane] += value - current[own, lane]
                                current[own, lane] = value
                    for lane in range(LANES):
                        moves[k, lane] *= scales[k]
                        margins[k, lane] += moves[k, lane]
                _curve(kind, target, margins, outputs, slopes)
                for lane in range(LANES):
                    steps[row, sets[order], player] += outputs[lane] - old_outputs[lane]
                for k in range(count):
                    total = squares = weighted = 0.0
                    for lane in range(LANES):
                        square = moves[k, lane] * moves[k, lane]
                        total, squares = total + moves[k, lane], squares + square
                        weighted += square * (slopes[k, lane] + old_slopes[k, lane]) / 2
                    moments[row, sets[order], player, k, 0] += total
                    moments[row, sets[order], player, k, 1] += squares
                    moments[row, sets[order], player, k, 2] += weighted
