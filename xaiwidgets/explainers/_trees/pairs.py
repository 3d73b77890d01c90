"""Shapley values of deep trees, from one row and one background row at a time.

The two rows descend together, and part only where a player first sets them apart (Lundberg and
others, 2020). That takes no memory, and visits few of a deep tree's nodes.
"""

from __future__ import annotations

import numpy as np

from ..._basics.cancel import check_cancelled
from ..._inputs.data import Floats
from ..._metrics.compiled import compiled
from .ensemble import Ensemble, Flags, Indices, Nodes, goes_left
from .patterns import shapley_weights

_FREE, _OWN, _OTHER = 0, 1, 2  # which row a player's value comes from
_TILE_ROWS = 64


def shapley_by_pairs(
    ensemble: Ensemble,
    player_of: Indices,
    background: Floats,
    picks: Indices,
    inputs: Floats,
    output: int,
    players: int,
) -> Floats:
    """`picks` is (trees, count): the rows of the background that each tree is compared with."""
    trees, found = ensemble.trees_of(output), np.zeros((len(inputs), players))
    most = min(players, len(ensemble.splits_by_depth))
    forest = ensemble.nodes, ensemble.members, player_of, ensemble.roots[trees]
    given = ensemble.values_of(output), shapley_weights(most), background, picks[trees]
    state = np.zeros(players, np.intp), np.empty((most + 1, 2), np.intp), np.empty((most + 1, 2))
    for start in range(0, len(inputs), _TILE_ROWS):
        check_cancelled()
        tile = slice(start, start + _TILE_ROWS)
        _explain(*forest, *given, *state, inputs[tile], found[tile])
    return found / int(picks.shape[1])


@compiled
def _explain(
    nodes: Nodes,
    members: Flags,
    player_of: Indices,
    roots: Indices,
    values: Floats,
    weights: Floats,
    background: Floats,
    picks: Indices,
    source: Indices,
    forks: Indices,
    below: Floats,
    inputs: Floats,
    found: Floats,
) -> None:
    """`forks` stacks (player, the other row's child); `below`, the gain and loss under each."""
    for tree in range(len(roots)):
        for row in range(len(inputs)):
            for other in picks[tree]:
                at, depth, own_count = roots[tree], 0, 0
                while at >= 0:
                    node = nodes[at]
                    if node.left >= 0:
                        player = player_of[node.column]
                        own_left = goes_left(node, members, inputs[row, node.column])
                        other_left = goes_left(node, members, background[other, node.column])
                        if own_left != other_left and source[player] == _FREE:
                            forks[depth, 0] = player
                            forks[depth, 1] = node.left if other_left else node.right
                            source[player], depth, own_count = _OWN, depth + 1, own_count + 1
                        left = other_left if source[player] == _OTHER else own_left
                        at = node.left if left else node.right
                        continue
                    gain = values[at] * weights[own_count, depth - own_count]
                    loss = values[at] * weights[depth - own_count, own_count]
                    at = -1
                    while depth and at < 0:
                        player = forks[depth - 1, 0]
                        if source[player] == _OWN:
                            found[row, player] += gain
                            below[depth - 1, 0], below[depth - 1, 1] = gain, loss
                            source[player], own_count = _OTHER, own_count - 1
                            at = forks[depth - 1, 1]
                        else:
                            found[row, player] -= loss
                            source[player], depth = _FREE, depth - 1
                            gain, loss = gain + below[depth, 0], loss + below[depth, 1]
