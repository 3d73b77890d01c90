"""PermutationSHAP: Shapley values of any model against the whole background, by sampling.

A *walk* turns a background row into the row, one player at a time, and credits each with its step
in the output. Walks come in pairs, in reverse orders, and each pair has its own background row.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from ..._inputs.data import Floats
from ..._models.classes import Integers
from .._base import MOST_MULTIPLE
from .._game import FastGame
from .._sampling import REPLICATES, Budget, pooled
from .._task import Explain, Task
from .._trees.ensemble import Indices
from .._trees.reading import is_made_of_trees, read_trees
from .additive import AdditiveModel, additive_model
from .base import USUAL_ROWS, WIDE, Estimator, Settings, masker_of, require_few_features
from .kernel import KernelSHAP
from .rare_values import RareValues

_LEAST_WALKS, _FEWEST_WALKS = 128, 2 * REPLICATES
# Calls of the model for one row: those that are cheap enough to make anyway, and the default cap.
_LEAST_CALLS, _MOST_CALLS, _MOST_WIDE_CALLS = 2**11, 2**18, 2**16
# The additive model takes this many walks for each of the model's; past the second, only four.
_CHEAP_MULTIPLE, _MOST_CHEAP_WALKS = 32, 2**14
# It is left out for a player that it moves this many times as far as the model does.
_OVERSTATED = 4


@dataclass(frozen=True, eq=False)
class PermutationSHAP(Estimator):
    """One of its `samples` is 20 calls of the model, as a coalition is for KernelSHAP."""

    name = "walks"

    samples: int

    @classmethod
    def for_task(cls, task: Task, settings: Settings) -> Self:
        features = require_few_features(task.data.feature_count, settings.samples)
        calls = _MOST_CALLS if features <= WIDE and task.data.has_columns else _MOST_WIDE_CALLS
        usual = max(calls, _FEWEST_WALKS * features) // USUAL_ROWS
        return cls(settings.whole_background(task), int(settings.samples or usual))

    def budget(self, task: Task) -> Budget:
        features = task.data.feature_count
        walks = _LEAST_WALKS if features <= WIDE else _FEWEST_WALKS
        least = -(-max(_LEAST_CALLS, walks * features) // USUAL_ROWS)
        return Budget(min(least, self.samples), self.samples)

    def _walks(self, task: Task) -> int:
        walks = self.samples * USUAL_ROWS // task.data.feature_count
        return max(1, walks // _FEWEST_WALKS) * _FEWEST_WALKS

    def phrase(self, task: Task) -> str:
        trees = read_trees(task) if is_made_of_trees(task.model) else ""
        why = trees and f", since {trees if isinstance(trees, str) else 'its trees are deep'}"
        return f"sampled on {self._walks(task):,} walks through the model{why}"

    def calls_per_row(self, task: Task) -> int:
        return self._walks(task) * task.data.feature_count

    def sample_range(self, task: Task) -> tuple[int, int]:
        return 2 * task.data.feature_count, MOST_MULTIPLE * 2048

    def prepare(self, task: Task, seed: int) -> Explain:
        masker = masker_of(task, self.background, np.arange(task.data.feature_count))
        outputs, generator = task.model.outputs(self.background), np.random.default_rng(seed)
        count = self._walks(task) // REPLICATES
        walks = [paired_walks(outputs, count, masker.size, generator) for _ in range(REPLICATES)]
        additive = additive_model(task.model, task.data, masker)
        starts, orders = map(np.array, zip(*walks, strict=True))
        control = (
            _control(additive, self.background, outputs, walks, generator) if additive else None
        )
        rare = RareValues(task.data, self.background, starts.size // 2)

        def explain(rows: Floats, targets: Integers) -> Floats:
            game = FastGame(task.model, masker, rows, targets)
            found = game.walk(starts, orders, outputs)
            for target in np.unique(targets).tolist() if control else ():
                assert control is not None
                some = targets == target
                same, expected = control(rows[some], target)
                sizes = [np.linalg.norm(one, axis=0) for one in (same, found[:, some])]
                found[:, some] += (expected - same) * (sizes[0] <= _OVERSTATED * sizes[1])
            gains = task.model.chosen(rows, targets) - outputs.mean(axis=0)[targets]
            return rare.allowed_for(pooled(summing_to(gains, found)), rows)

        return explain


def by_model_calls(task: Task, background: Floats, seed: int) -> Explain:
    """Explain an odd row, which a shortcut cannot take. Any of its features may be the odd one."""
    task, coalitions = replace(task, perturbed=True), 2**task.data.feature_count
    if coalitions * len(background) <= _MOST_CALLS:
        return KernelSHAP.against(task, background, coalitions).prepare(task, seed)
    settings = Settings(background, None, None, "batched")
    return PermutationSHAP.for_task(task, settings).prepare(task, seed)


def _control(
    additive: AdditiveModel,
    background: Floats,
    outputs: Floats,
    walks: list[tuple[Indices, Indices]],
    generator: np.random.Generator,
) -> Callable[[Floats, int], tuple[Floats, Floats]]:
    """Return what gives the additive model's steps by replicate: on those walks, and on average."""
    count, players = walks[0][1].shape
    many = [(np.arange(len(background)), walks[0][1])]  # a plain sum has exact values
    if additive.is_sigmoid:
        count = min(_CHEAP_MULTIPLE * count, max(4 * count, _MOST_CHEAP_WALKS // REPLICATES))
        many = [paired_walks(outputs, count, players, generator) for _ in walks]
    parts_of_background = cache(lambda target: additive.parts(background, target))

    def steps(rows: Floats, target: int) -> tuple[Floats, Floats]:
        own, others = additive.parts(rows, target), parts_of_background(target)
        same, expected = (
            np.array([additive.walk(own, others, picks, orders) for picks, orders in some])
            for some in (walks, many)
        )
        return same, expected

    return steps


def paired_walks(
    outputs: Floats, count: int, players: int, generator: np.random.Generator
) -> tuple[Indices, Indices]:
    """Return each walk's background row, and its order of the players."""
    picks = generator.permutation(spread_picks(outputs, count // 2, generator, 1)[0])
    return picks.repeat(2), balanced_orders(count, players, generator)


def balanced_orders(count: int, players: int, generator: np.random.Generator) -> Indices:
    """Return orders, each followed by its reverse.

    Each drawn one is also turned by every number of places, so that all players come early as
    often as late.
    """
    cycle, turn = np.divmod(np.arange(count) // 2, players)
    shuffled, turns = generator.permuted(np.tile(np.arange(players), (2, cycle[-1] + 1, 1)), axis=2)
    orders = shuffled[cycle[:, None], (turns[cycle, turn, None] + np.arange(players)) % players]
    orders[1::2] = orders[1::2, ::-1]
    return np.asarray(orders)


def spread_picks(outputs: Floats, count: int, generator: np.random.Generator, sets: int) -> Indices:
    """Return (sets, count) rows. Each set is spread evenly over the rows in order of output."""
    order = np.lexsort([outputs.max(axis=1), outputs.argmax(axis=1)])
    shifts = (generator.permutation(sets)[:, None] + generator.random(count)) / sets
    places = ((np.arange(count) + shifts) * (len(order) / count)).astype(np.intp)
    return order[np.minimum(places, len(order) - 1)]


def summing_to(gains: Floats, replicates: Floats) -> Floats:
    """Share out what each replicate misses of the known sum, by how noisy each value is."""
    noise = replicates.var(axis=0)
    shares = noise / (noise.sum(axis=1, keepdims=True) + 1e-300)
    return np.asarray(replicates + (gains - replicates.sum(axis=2))[..., None] * shares)
