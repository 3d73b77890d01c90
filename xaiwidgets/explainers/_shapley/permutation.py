"""PermutationSHAP, for a tree model whose output is no plain sum, such as a probability.

A walk turns a background row into the row, one feature at a time, and credits each feature with its
step in the output. Each walk has a background row of its own, so the whole background counts.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Self

import numpy as np

from ..._inputs.data import Floats
from ..._models.classes import Integers
from .._base import MOST_MULTIPLE
from .._task import Explain, Task, batches
from .._trees.ensemble import Indices, UnreadableError
from .._trees.reading import TreeModel, is_made_of_trees, read_trees
from .._trees.walks import LANES, Walker
from .base import USUAL_ROWS, Estimator, Settings, players
from .kernel import KernelSHAP

_LEAST_WALKS = 2 * LANES
# Walks through the trees take this many look-ups for a row, within these numbers of walks.
_LOOK_UPS, _TREE_WALKS = 2**20, (512, 2048)
# Walks through the model itself take this many calls for a row, or `_MOST_MODEL_WALKS`.
_MODEL_CALLS, _MOST_MODEL_WALKS = 2**15, 1024
# All coalitions are tried where that takes this many calls for a row. A small background, or one
# that the user chose, is allowed more.
_FEW_CALLS, _MORE_CALLS = 2**12, 2**17


@dataclass(frozen=True, eq=False)
class PermutationSHAP(Estimator):
    """Walks through the model's own calls."""

    name = "walks"

    samples: int

    @classmethod
    def for_task(cls, task: Task, settings: Settings) -> Estimator | None:
        if not is_made_of_trees(task.model) or settings.backend != "batched":
            return None
        background = settings.background(task, len(task.data.population))
        coalitions = 2 ** len(players(task, background))
        small = settings.is_chosen or len(background) <= USUAL_ROWS
        affordable = coalitions * len(background) <= (_MORE_CALLS if small else _FEW_CALLS)
        if affordable and (settings.samples or coalitions) >= coalitions - 2:
            return ExactSHAP(background, max(coalitions - 2, 2))
        trees = read_trees(task)
        if isinstance(trees, TreeModel) and trees.counts(background):
            usual = np.clip(_LOOK_UPS // (1 + len(trees.blocks.block_of)), *_TREE_WALKS)
            walks = int(settings.samples or usual)
            return TreePermutationSHAP(background, walks + -walks % _LEAST_WALKS)
        return cls.usual(task, background, settings.samples)

    @classmethod
    def usual(cls, task: Task, background: Floats, samples: int | None = None) -> Self:
        walks = np.clip(
            _MODEL_CALLS // task.data.feature_count, 2 * _LEAST_WALKS, _MOST_MODEL_WALKS
        )
        return cls(background, int(samples or walks))

    def phrase(self, task: Task) -> str:
        trees = read_trees(task)
        why = trees if isinstance(trees, str) else "its trees are deep"
        return f"sampled on {self.samples:,} walks through the model, since {why}"

    def calls_per_row(self, task: Task) -> int:
        return self.samples * task.data.feature_count

    def sample_range(self, task: Task) -> tuple[int, int]:
        return _LEAST_WALKS, MOST_MULTIPLE * _MOST_MODEL_WALKS

    def background_range(self, task: Task, settings: Settings) -> tuple[int, int] | None:
        return settings.whole_range(task)

    def prepare(self, task: Task, seed: int) -> Explain:
        data, model, outputs = task.data, task.model, task.model.outputs(self.background)
        features, expected = data.feature_count, outputs.mean(axis=0)
        generator = np.random.default_rng(seed)
        picks = spread_picks(outputs, self.samples, generator, 1)[0]
        places = np.argsort(_orders(self.samples, features, generator), axis=1)

        def explain(rows: Floats, targets: Integers) -> Floats:
            moments = np.zeros((2, len(rows), features))
            for some, walks in batches(len(rows), len(picks), max(1, model.batch_rows // features)):
                kept = places[walks, None] <= np.arange(features)[:, None]
                points = data.mixed(
                    rows[some, None, None], self.background[picks[walks], None], kept
                )
                each = targets[some].repeat(len(kept) * features)
                along = model.chosen(points.reshape(len(each), -1), each).reshape(points.shape[:3])
                starts = outputs[picks[walks]].T[targets[some], :, None]
                steps = np.take_along_axis(np.diff(along, prepend=starts), places[None, walks], 2)
                moments[:, some] += steps.sum(axis=1), (steps**2).sum(axis=1)
            gains = model.chosen(rows, targets) - expected[targets]
            return summing_to(gains, moments[0] / len(picks), moments[1])

        return explain


@dataclass(frozen=True, eq=False)
class TreePermutationSHAP(PermutationSHAP):
    """Walks through the trees, corrected by the exact values of their sums."""

    name = "tree walks"

    def phrase(self, task: Task) -> str:
        return f"sampled on {self.samples:,} walks around the trees' exact values"

    def calls_per_row(self, task: Task) -> int:
        return self.samples

    def prepare(self, task: Task, seed: int) -> Explain:
        trees, features = read_trees(task), task.data.feature_count
        assert isinstance(trees, TreeModel)
        ensemble, link, counts = trees.ensemble, trees.link, trees.counts(self.background)
        assert counts is not None
        others = trees.inputs(self.background)
        outputs = link(ensemble.sums(others))
        generator, expected = np.random.default_rng(seed), outputs.mean(axis=0)
        picks = spread_picks(outputs, self.samples, generator, 1).reshape(LANES, -1).T
        orders = _orders(len(picks), features, generator)
        walker = Walker(trees.blocks, link, others[picks], orders)

        def explain(inputs: Floats, target: int) -> Floats:
            exact = [counts.shapley(inputs, k, features) for k in range(ensemble.output_count)]
            values, errors = walker.estimate(inputs, target, np.stack(exact, axis=2))
            gains = link(ensemble.sums(inputs))[:, target] - expected[target]
            return summing_to(gains, values, errors)

        return or_by_model(by_target(trees, explain), task, self.background, seed)


@dataclass(frozen=True, eq=False)
class ExactSHAP(KernelSHAP):
    random = False

    def sample_range(self, task: Task) -> None:
        return None

    def background_range(self, task: Task, settings: Settings) -> tuple[int, int] | None:
        return settings.whole_range(task)


def _orders(count: int, features: int, generator: np.random.Generator) -> Indices:
    """Return orders, each followed by its reverse.

    Each drawn one is also turned by every number of places, so that all features come early as
    often as late.
    """
    cycle, turn = np.divmod(np.arange(count) // 2, features)
    shuffled, turns = generator.permuted(
        np.tile(np.arange(features), (2, cycle[-1] + 1, 1)), axis=2
    )
    orders = shuffled[cycle[:, None], (turns[cycle, turn, None] + np.arange(features)) % features]
    orders[1::2] = orders[1::2, ::-1]
    return np.asarray(orders)


def spread_picks(outputs: Floats, count: int, generator: np.random.Generator, sets: int) -> Indices:
    """Return (sets, count) rows. Each set is spread evenly over the rows in order of output."""
    order = np.lexsort([outputs.max(axis=1), outputs.argmax(axis=1)])
    shifts = (generator.permutation(sets)[:, None] + generator.random()) / sets
    places = ((np.arange(count) + shifts) * (len(order) / count)).astype(np.intp)
    return order[np.minimum(places, len(order) - 1)]


def summing_to(gains: Floats, values: Floats, shares: Floats) -> Floats:
    """Share out what sampled values miss of their known sum."""
    missed = (gains - values.sum(axis=1))[:, None]
    return np.asarray(values + missed * (shares / (shares.sum(axis=1, keepdims=True) + 1e-300)))


def by_target(trees: TreeModel, explain: Callable[[Floats, int], Floats]) -> Explain:
    """Make an explainer from one that takes the trees' inputs and a single target."""

    def explain_all(rows: Floats, targets: Integers) -> Floats:
        inputs, order = trees.inputs(rows), np.argsort(targets, kind="stable")
        parts = [
            explain(inputs[targets == target], target) for target in np.unique(targets).tolist()
        ]
        return np.vstack(parts)[np.argsort(order)]

    return explain_all


def or_by_model(explain: Explain, task: Task, background: Floats, seed: int) -> Explain:
    """Call the model for a row unlike any that the trees were read with."""
    slowly = cache(partial(PermutationSHAP.usual(task, background).prepare, task, seed))

    def either(rows: Floats, targets: Integers) -> Floats:
        try:
            return explain(rows, targets)
        except UnreadableError:
            if len(rows) == 1:
                return slowly()(rows, targets)
        return np.vstack([either(rows[[k]], targets[[k]]) for k in range(len(rows))])

    return either
