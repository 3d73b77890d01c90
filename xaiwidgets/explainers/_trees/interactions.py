"""Exact Shapley interaction indices of a sum of trees, from the patterns in `patterns.py`."""

from __future__ import annotations

import numpy as np

from ..._inputs.data import Floats
from ..._metrics.compiled import compiled
from .bits import count_ones, lowest_one
from .ensemble import Flags, Indices, Nodes
from .patterns import PatternCounts, Patterns, descent, hashed, shapley_weights, to_next_leaf

_MEMO_SIZE = 512


def interaction_indices(
    counts: PatternCounts, inputs: Floats, output: int, place_of: Indices
) -> Floats:
    """Return (rows, places, places). `place_of` is by player, and −1 for one that is not wanted."""
    ensemble, places = counts.ensemble, int(place_of.max()) + 1
    state = descent(ensemble, len(inputs))
    depth = min(len(state[2]), len(place_of))
    memo = np.full(_MEMO_SIZE, -1, np.intp), np.empty((_MEMO_SIZE, depth, depth))
    trees = ensemble.nodes, ensemble.members, counts.player_of
    roots, values = ensemble.roots[ensemble.trees_of(output)], ensemble.values_of(output)
    counted = counts.spans, counts.counts, shapley_weights(depth)
    found, columns = np.zeros((places, places, len(inputs))), np.ascontiguousarray(inputs.T)
    _add_leaves(*trees, roots, columns, *state, *counted, *memo, values, place_of, found)
    return np.moveaxis(found + found.swapaxes(0, 1), 2, 0) / counts.rows


@compiled
def _of_leaf(own: np.intp, counts: Patterns, used: int, weights: Floats, found: Floats) -> None:
    """A mix reaches the leaf if all that `other` fails join, and all that `own` fails stay out."""
    for first in range(used):
        for second in range(first):
            found[first, second] = 0
    failed = count_ones(own)
    for entry in range(len(counts)):
        other, rows = np.intp(counts[entry, 0]), counts[entry, 1]
        if other & own:
            continue
        needed, either = count_ones(other), other | own
        # By how many of the two must join. A weight that would be out of range is never used.
        worth = (
            weights[max(failed - 1, 0), needed],
            -weights[needed, max(failed - 1, 0)],
            weights[max(needed - 1, 0), failed],
        )
        while either:
            second, either = lowest_one(either), either & (either - 1)
            rest, joining = either, other >> np.intp(second) & 1
            while rest:
                first, rest = lowest_one(rest), rest & (rest - 1)
                found[first, second] += rows * worth[joining + (other >> np.intp(first) & 1)]


@compiled
def _add_leaves(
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
    place_of: Indices,
    found: Floats,
) -> None:
    for root in roots:
        stack[0, 0], stack[0, 1], top = root, 0, np.intp(0)
        for row in range(columns.shape[1]):
            fails[0, row] = 0
        while top >= 0:
            top = to_next_leaf(nodes, members, player_of, columns, stack, fails, path, top)
            leaf, used = stack[top, 0], stack[top, 1]
            for row in range(columns.shape[1]):
                own = np.intp(fails[top, row])
                at, key = hashed(own, len(keys)), leaf << 32 | own
                if keys[at] != key:
                    keys[at] = key
                    _of_leaf(own, counts[spans[leaf, 0] : spans[leaf, 1]], used, weights, memo[at])
                for first in range(used):
                    for second in range(first):
                        one, other = place_of[path[first]], place_of[path[second]]
                        if one >= 0 and other >= 0:
                            found[one, other, row] += values[leaf] * memo[at, first, second]
            top -= 1
