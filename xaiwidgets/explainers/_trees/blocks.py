"""Trees as bit masks, which find the leaves of a mix of two rows without descending.

Trees are cut into *blocks* of 64 leaves. A row's *mask*, for a block and a player, has a bit for
each leaf that the player's value allows. A mixed row's leaf is the bit that all its masks share, as
in QuickScorer.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..._inputs.data import Floats
from ..._metrics.compiled import compiled
from .ensemble import Ensemble, Flags, Indices, Nodes, goes_left

Masks = NDArray[np.int64]


class Blocks:
    """An *entry* is a block and one of its players. Entries are sorted by player, then by sum."""

    def __init__(self, ensemble: Ensemble, player_of: Indices, players: int) -> None:
        self._ensemble, nodes, sums = ensemble, ensemble.nodes, ensemble.output_count
        tree_of, first, count = _leaf_spans(ensemble)
        splits = np.concatenate([np.empty(0, np.intp), *ensemble.splits_by_depth])
        leaves = np.flatnonzero((nodes["left"] < 0) & (tree_of >= 0))
        values, cuts, start = [], [], 0
        for output in range(sums):
            sizes = np.zeros(len(ensemble.roots), np.intp)
            trees = ensemble.trees_of(output)
            sizes[trees] = -(-count[ensemble.roots[trees]] // 64)
            places = 64 * (start + sizes.cumsum() - sizes)[tree_of] + first
            own = leaves[sizes[tree_of[leaves]] > 0]
            values.append(np.zeros((sizes.sum(), 65)))  # the last is for a leaf in another block
            values[-1][places[own] // 64 - start, places[own] % 64] = ensemble.values_of(output)[
                own
            ]
            cuts.append(_cuts(nodes, splits[sizes[tree_of[splits]] > 0], places, count))
            start += sizes.sum()
        self.values, self._cuts = np.vstack(values), np.vstack(cuts)
        self.sum_of = np.repeat(np.arange(sums), [len(one) for one in values])

        keys = player_of[nodes["column"][self._cuts[:, 0]]] * start + self._cuts[:, 1]
        entries, self._cuts[:, 1] = np.unique(keys, return_inverse=True)
        self.block_of = (entries % start).astype(np.uint32)
        self.reach = np.zeros(len(entries), np.int64)  # the leaves under the player's splits
        np.bitwise_or.at(self.reach, self._cuts[:, 1], self._cuts[:, 2] ^ self._cuts[:, 3])
        stretch = entries // start * sums + self.sum_of[self.block_of]
        self.bounds = np.searchsorted(stretch, np.arange(players * sums + 1)).astype(np.uintp)

    def masks(self, inputs: Floats) -> Masks:
        masks = np.full((len(inputs), len(self.block_of)), -1, np.int64)
        _cut(self._ensemble.nodes, self._ensemble.members, self._cuts, inputs, masks)
        return masks


def _leaf_spans(ensemble: Ensemble) -> tuple[Indices, Indices, Indices]:
    """Number each tree's leaves from the left. Return each node's tree, first leaf and leaves."""
    left, right = ensemble.nodes["left"], ensemble.nodes["right"]
    tree_of, first, count = (np.full(len(left), value) for value in (-1, 0, 1))
    tree_of[ensemble.roots] = np.arange(len(ensemble.roots))
    for splits in reversed(ensemble.splits_by_depth):
        count[splits] = count[left[splits]] + count[right[splits]]
    for splits in ensemble.splits_by_depth:
        tree_of[left[splits]] = tree_of[right[splits]] = tree_of[splits]
        first[left[splits]] = first[splits]
        first[right[splits]] = first[splits] + count[left[splits]]
    return tree_of, first, count


def _cuts(nodes: Nodes, splits: Indices, places: Indices, count: Indices) -> Masks:
    """Return (node, block, the leaves left after going left, and right) for each block under it."""
    start, stop = places[splits], places[splits] + count[splits]
    reach = (stop - 1) // 64 - start // 64 + 1
    node = splits.repeat(reach)
    block = np.arange(len(node)) + (start // 64 - reach.cumsum() + reach).repeat(reach)
    below = np.array([(1 << k) - 1 for k in range(65)], np.uint64).view(np.int64)
    edges = places[node], places[nodes["right"][node]], places[node] + count[node]
    low, middle, high = (below[np.clip(edge - 64 * block, 0, 64)] for edge in edges)
    return np.column_stack([node, block, ~(high ^ middle), ~(middle ^ low)])


@compiled
def _cut(nodes: Nodes, members: Flags, cuts: Masks, inputs: Floats, masks: Masks) -> None:
    for cut in range(len(cuts)):
        node = nodes[cuts[cut, 0]]
        for row in range(len(inputs)):
            left = goes_left(node, members, inputs[row, node.column])
            masks[row, cuts[cut, 1]] &= cuts[cut, 3 - left]
