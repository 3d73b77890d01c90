"""Exact Shapley values of a sum of trees, at a cost that hardly grows with the background.

A row's *pattern* at a leaf says which of the players on the leaf's path would turn it away. A mix
of a row and a background row reaches the leaf if it takes from each what the other fails, so the
leaf's Shapley values follow from the two patterns alone. The background is therefore reduced, once,
to a count of each pattern at each leaf (Nadel and Wettenstein's Woodelf does the same).
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import beta

from ..._basics.cancel import check_cancelled
from ..._inputs.data import Floats
from ..._metrics.compiled import compiled
from ..._runtime.executors import on_all_cores
from .bits import count_ones, lowest_one
from .ensemble import Ensemble, Flags, Indices, Nodes, goes_left

Patterns = NDArray[np.int32]

_MOST_PLAYERS = 31  # on one path: the bits of a pattern
# These bound the memory, and the time for a row.
_MOST_PATTERNS, _MOST_NODES = 2**24, 2**20
_TILE_ROWS, _MEMO_BITS = 2048, 12
_GROUP_TREES, _MOST_GROUPS, _THREAD_ROWS = 16, 8, 128


@dataclass(frozen=True, eq=False)
class PatternCounts:
    ensemble: Ensemble
    player_of: Indices  # by column
    spans: Indices  # (nodes, 2): where a leaf's patterns start and stop
    counts: Patterns  # (patterns, 2): a pattern, and how many background rows have it
    rows: int

    @classmethod
    def of(cls, ensemble: Ensemble, player_of: Indices, background: Floats) -> Self | None:
        """Return None if the trees are too deep for this many rows."""
        nodes, rows = ensemble.nodes, len(background)
        if len(nodes) > _MOST_NODES:
            return None
        columns, spans = np.ascontiguousarray(background.T), np.zeros((len(nodes), 2), np.intp)
        ends = np.append(ensemble.roots, len(nodes))

        def count(_: None, trees: Indices) -> Patterns | None:
            first, size = ends[trees[0]], ends[trees[-1] + 1] - ends[trees[0]]
            room, state = _MOST_PATTERNS * size // len(nodes), descent(ensemble, rows)
            counts = np.empty((min(room, size * rows) + rows, 2), np.int32)
            places, filled = np.full(4 << rows.bit_length(), -1, np.intp), 0
            for root in ensemble.roots[trees]:
                check_cancelled()
                # Give up early if the first trees take far more than their share.
                share = 1 if len(trees) < _GROUP_TREES else 1 / 8 + 1.5 * (root - first) / size
                tree, most = (nodes, ensemble.members, player_of, root), int(room * min(1, share))
                filled = _count(*tree, columns, *state, spans, counts, places, filled, most)
                if filled < 0:
                    return None
            return counts[:filled].copy()

        groups, parts = _groups(np.arange(len(ensemble.roots)), rows), list[Patterns]()
        for trees, part in zip(groups, list(on_all_cores(count, None, groups)), strict=True):
            if part is None:
                return None
            spans[ends[trees[0]] : ends[trees[-1] + 1]] += sum(map(len, parts))
            parts.append(part)
        return cls(ensemble, player_of, spans, np.vstack(parts), rows)

    def shapley(self, inputs: Floats, output: int, players: int) -> Floats:
        ensemble, found = self.ensemble, np.zeros((len(inputs), players))
        roots, values = ensemble.roots[ensemble.trees_of(output)], ensemble.values_of(output)

        def explain(columns: Floats, some: Indices) -> Floats:
            rows = columns.shape[1]
            size, own = min(1 << _MEMO_BITS, 4 << rows.bit_length()), np.zeros((rows, players))
            memo = np.full(size, -1, np.intp), np.empty((size, _MOST_PLAYERS))
            trees = ensemble.nodes, ensemble.members, self.player_of, some
            counted = self.spans, self.counts, shapley_weights(_MOST_PLAYERS)
            _explain(*trees, columns, *descent(ensemble, rows), *counted, *memo, values, own)
            return own

        for start in range(0, len(inputs), _TILE_ROWS):
            check_cancelled()
            columns = np.ascontiguousarray(inputs[start : start + _TILE_ROWS].T)
            groups = _groups(roots, columns.shape[1])
            found[start : start + _TILE_ROWS] = sum(on_all_cores(explain, columns, groups))
        return found / self.rows


def _groups(trees: Indices, rows: int) -> list[Indices]:
    """Split the trees among threads, where there is enough work to pay for those."""
    count = np.clip(len(trees) // _GROUP_TREES, 1, _MOST_GROUPS) if rows >= _THREAD_ROWS else 1
    return np.array_split(trees, count)


@cache
def shapley_weights(most: int) -> Floats:
    """Return at [a, b] the value of each of a players who must all join, while b others must not.

    Each of those b has the value −[b, a].
    """
    joining, staying = np.ogrid[: most + 1, : most + 1]
    return np.where(joining > 0, beta(np.maximum(joining, 1), staying + 1), 0.0)


def descent(ensemble: Ensemble, rows: int) -> tuple[Indices, Patterns, Indices]:
    """Return a stack of (node, players so far), the rows' patterns there, and those players."""
    height = len(ensemble.splits_by_depth) + 1
    stack, path = np.empty((height, 2), np.intp), np.empty(height, np.intp)
    return stack, np.empty((height, rows), np.int32), path


@compiled
def to_next_leaf(
    nodes: Nodes,
    members: Flags,
    player_of: Indices,
    columns: Floats,
    stack: Indices,
    fails: Patterns,
    path: Indices,
    top: np.intp,
) -> np.intp:
    """Go left from the top of the stack to a leaf, stacking right children. Return its place."""
    while nodes[stack[top, 0]].left >= 0:
        node, used = nodes[stack[top, 0]], stack[top, 1]
        path[used], slot = player_of[node.column], 0
        while path[slot] != path[used]:
            slot += 1
        used += slot == used
        bit, column = 1 << min(slot, _MOST_PLAYERS), node.column
        for row in range(columns.shape[1]):
            turned = bit if goes_left(node, members, columns[column, row]) else 0
            fails[top + 1, row] = fails[top, row] | (bit - turned)
            fails[top, row] |= turned
        stack[top, 0], stack[top + 1, 0] = node.right, node.left
        stack[top, 1] = stack[top + 1, 1] = used
        top += 1
    return top


@compiled
def hashed(pattern: Any, size: int) -> Any:
    """Hash into a table whose size is a power of two. Small patterns keep apart."""
    return (pattern + (pattern >> 8) * 40503) & (size - 1)


@compiled
def _count(
    nodes: Nodes,
    members: Flags,
    player_of: Indices,
    root: int,
    columns: Floats,
    stack: Indices,
    fails: Patterns,
    path: Indices,
    spans: Indices,
    counts: Patterns,
    places: Indices,
    filled: int,
    most: int,
) -> int:
    """Count one tree's patterns. Return how many there are in all, or −1 if too many."""
    stack[0, 0], stack[0, 1], top = root, 0, np.intp(0)
    for row in range(fails.shape[1]):
        fails[0, row] = 0
    while top >= 0:
        top = to_next_leaf(nodes, members, player_of, columns, stack, fails, path, top)
        if filled > most or stack[top, 1] > _MOST_PLAYERS:
            return -1
        first = filled  # places that point before this are free again
        for row in range(fails.shape[1]):
            pattern = fails[top, row]
            at = hashed(pattern, len(places))
            while places[at] >= first and counts[places[at], 0] != pattern:
                at = (at + 1) & (len(places) - 1)
            if places[at] < first:
                places[at], counts[filled, 0], counts[filled, 1] = filled, pattern, 0
                filled += 1
            counts[places[at], 1] += 1
        spans[stack[top, 0], 0], spans[stack[top, 0], 1] = first, filled
        top -= 1
    return filled


@compiled
def _explain(
    nodes: Nodes,
    members: Flags,
    player_of: Indices,
    roots: Indices,
    columns: Floats,
    stack: Indices,
    fails: Patterns,
    path: Indices,
    spans: Indices,
    counts: Patterns,
    weights: Floats,
    keys: Indices,
    memo: Floats,
    values: Floats,
    found: Floats,
) -> None:
    """Add each leaf's values. Rows with one pattern share the work, through the memo."""
    for root in roots:
        stack[0, 0], stack[0, 1], top = root, 0, np.intp(0)
        for row in range(len(found)):
            fails[0, row] = 0
        while top >= 0:
            top = to_next_leaf(nodes, members, player_of, columns, stack, fails, path, top)
            leaf, used = stack[top, 0], stack[top, 1]
            for row in range(len(found) if values[leaf] else 0):
                own = fails[top, row]
                at, key = hashed(own, len(keys)), leaf << 32 | own
                if keys[at] != key:
                    keys[at], failed, loss = key, count_ones(own), 0.0
                    for slot in range(used):
                        memo[at, slot] = 0
                    for entry in range(spans[leaf, 0], spans[leaf, 1]):
                        other = np.intp(counts[entry, 0])
                        if other & own == 0:
                            needed, worth = count_ones(other), counts[entry, 1] * values[leaf]
                            loss += worth * weights[failed, needed]
                            gain = worth * weights[needed, failed]
                            while other:
                                memo[at, lowest_one(other)] += gain
                                other &= other - 1
                    for slot in range(used):
                        memo[at, slot] -= loss * (own >> slot & 1)
                for slot in range(used):
                    found[row, np.uintp(path[slot])] += memo[at, slot]
            top -= 1
