"""The mean size over rows of each pair's Shapley interaction index (Grabisch and Roubens, 1999).

The index is what two players add together beyond what each adds alone, averaged over coalitions.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._basics.cancel import check_cancelled
from ..._inputs.data import Floats
from ..._metrics.importance import reach
from .._task import Task
from .._trees.ensemble import Indices, UnreadableError
from .._trees.interactions import interaction_indices
from .._trees.link import IDENTITY
from .._trees.reading import TreeModel, is_made_of_trees, read_trees

# Pairs are sought among this many of the leading features.
MOST_EXACT, MOST_SAMPLED = 100, 40
_TILE_ROWS, _ROWS_TIMES_NODES = 500, 2**22
_SCREENING_DRAWS, _SAMPLED_ROWS, _CALLS, _BATCH_VALUES = 96, 200, 2**18, 2**22


class Strengths(NamedTuple):
    pairs: Indices  # (pairs, 2)
    strength: Floats
    low: Floats
    high: Floats
    rows: int
    features: int  # among which the pairs were sought
    is_exact: bool


def strengths(task: Task, background: Floats, leading: Indices, most: int) -> Strengths:
    """Return the pairs that interact, strongest first. If sampled, there are at most `most`."""
    generator = np.random.default_rng([task.seed, 24])
    rows = generator.permutation(len(task.data))
    try:
        found = _from_trees(task, background, np.sort(leading[:MOST_EXACT]), rows)
    except UnreadableError:
        found = _sampled(task, background, np.sort(leading[:MOST_SAMPLED]), rows, most, generator)
    order = np.argsort(-found.strength, kind="stable")
    order = order[found.strength[order] > 16 * task.rounding + 1e-6 * task.explained.std()]
    pairs, strength, low, high = (one[order] for one in found[:4])
    return found._replace(pairs=pairs, strength=strength, low=low.clip(0), high=high)


def _from_trees(task: Task, background: Floats, features: Indices, rows: Indices) -> Strengths:
    trees = read_trees(task) if is_made_of_trees(task.model) else None
    if not (isinstance(trees, TreeModel) and trees.link.kind == IDENTITY):
        raise UnreadableError("its output is no sum of trees")
    if (counts := trees.counts(background)) is None:
        raise UnreadableError("its trees are too deep")
    rows = rows[: _TILE_ROWS * int(np.clip(_ROWS_TIMES_NODES / len(counts.spans) / 500, 1, 4))]
    place_of, (first, second) = np.full(trees.players, -1), np.triu_indices(len(features), 1)
    place_of[features] = np.arange(len(features))
    parts = []
    for target in np.unique(task.targets[rows]).tolist():
        own = rows[task.targets[rows] == target]
        for tile in np.array_split(own, -(-len(own) // _TILE_ROWS)):
            check_cancelled()
            inputs, source = trees.inputs(task.data.values[tile]), trees.link.sources[target]
            indices = interaction_indices(counts, inputs, source, place_of)[:, first, second]
            parts.append(np.abs(indices * trees.link.scales[target]))
    sizes, pairs = np.vstack(parts), np.column_stack([features[first], features[second]])
    mean, width = sizes.mean(axis=0), reach(sizes)
    return Strengths(pairs, mean, mean - width, mean + width, len(rows), len(features), True)


def _sampled(
    task: Task,
    background: Floats,
    features: Indices,
    rows: Indices,
    most: int,
    generator: np.random.Generator,
) -> Strengths:
    pairs = features[np.column_stack(np.triu_indices(len(features), 1))]
    if len(pairs) > most:
        rough = _draws(task, background, pairs, np.resize(rows, _SCREENING_DRAWS), generator)
        pairs = pairs[np.argsort(-np.abs(rough).mean(axis=0), kind="stable")[:most]]
    rows, calls = rows[:_SAMPLED_ROWS], 1 + len(np.unique(pairs)) + len(pairs)
    count = int(np.clip(_CALLS // (calls * len(rows)), 16, 256))
    draws = _draws(task, background, pairs, rows.repeat(count), generator)
    draws = draws.reshape(len(rows), count, len(pairs))
    # Noise makes the size of a mean too large. A draw with the sign of the others is too small.
    above = np.abs(draws.mean(axis=1))
    below = (draws * np.sign(draws.sum(axis=1, keepdims=True) - draws)).mean(axis=1)
    low, high = below.mean(axis=0), above.mean(axis=0)
    middle = (low.clip(0) + high) / 2
    ends = low - reach(below), high + reach(above)
    return Strengths(pairs, middle, *ends, len(rows), len(features), False)


def _draws(
    task: Task, background: Floats, pairs: Indices, rows: Indices, generator: np.random.Generator
) -> Floats:
    """Return (rows, pairs): second differences, each row at a random mix with the background."""
    data, (singles, places) = task.data, np.unique(pairs, return_inverse=True)
    first, second = 1 + places.reshape(pairs.shape).T
    flips = np.zeros((1 + len(singles) + len(pairs), data.feature_count), bool)
    flips[1 + np.arange(len(singles)), singles] = True
    flips[1 + len(singles) :] = flips[first] | flips[second]
    found = []
    size = len(rows) * len(flips) * data.values.shape[1]
    for some in np.array_split(rows, min(len(rows), 1 + size // _BATCH_VALUES)):
        check_cancelled()
        kept = generator.random((len(some), data.feature_count)) < generator.random((len(some), 1))
        others = background[generator.integers(len(background), size=len(some))]
        points = data.mixed(data.values[some, None], others[:, None], kept[:, None] ^ flips)
        targets = task.targets[some].repeat(len(flips))
        at = task.model.chosen(points.reshape(len(targets), -1), targets).reshape(len(some), -1)
        steps = at[:, 1 + len(singles) :] - at[:, first] - at[:, second] + at[:, :1]
        found.append(np.where(kept[:, pairs[:, 0]] == kept[:, pairs[:, 1]], steps, -steps))
    return np.vstack(found)
