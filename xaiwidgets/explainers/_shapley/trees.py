"""Shapley values of a model that is made of trees, from the trees themselves."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Self

import numpy as np

from ..._inputs.data import Floats
from ..._models.classes import Integers
from .._base import MOST_MULTIPLE
from .._sampling import REPLICATES, Budget, exactly, pooled
from .._task import Explain, Task
from .._trees.ensemble import UnreadableError
from .._trees.link import IDENTITY
from .._trees.pairs import shapley_by_pairs
from .._trees.reading import TreeModel, is_made_of_trees, read_trees
from .._trees.walks import LANES, Walker
from .base import Estimator, Settings
from .permutation import balanced_orders, by_model_calls, spread_picks, summing_to
from .rare_values import RareValues

# Deep trees meet this many background rows between them, or up to the second.
_LEAST_PAIRS, _MOST_PAIRS = 2**12, 2**15
# A background that the user chose is taken whole, up to this size.
_MOST_CHOSEN = 512
# One pair of orders in each replicate.
_LEAST_WALKS = 2 * LANES * REPLICATES
_MOST_WALKS = 2**13


@dataclass(frozen=True, eq=False)
class TreeSHAP(Estimator):
    """Exact for a sum of trees, against the whole background."""

    name = "trees"
    random = False

    @classmethod
    def for_task(cls, task: Task, settings: Settings) -> Self | None:
        trees, background = _trees_of(task, summed=True), settings.whole_background(task)
        return cls(background, None) if trees and trees.counts(background) else None

    def phrase(self, task: Task) -> str:
        return "exact, from the trees"

    def calls_per_row(self, task: Task) -> int:
        return 16

    def prepare(self, task: Task, seed: int) -> Explain:
        trees = _trees_of(task, summed=True)
        assert trees is not None
        counts, link = trees.counts(self.background), trees.link
        assert counts is not None

        def explain(inputs: Floats, target: int) -> Floats:
            values = counts.shapley(inputs, link.sources[target], task.data.feature_count)
            return exactly(values * float(link.scales[target]) + 0.0)

        return _on_rows(explain, trees, task, self.background, seed)


@dataclass(frozen=True, eq=False)
class SampledTreeSHAP(Estimator):
    """Each deep tree meets `samples` rows of its own, so that their errors cancel in the sum."""

    name = "deep trees"

    samples: int
    least: int

    @classmethod
    def for_task(cls, task: Task, settings: Settings) -> Self | None:
        if (trees := _trees_of(task, summed=True)) is None:
            return None
        background, count = settings.whole_background(task), len(trees.ensemble.trees_of(0))
        is_small = settings.is_chosen and len(background) <= _MOST_CHOSEN
        asked = settings.samples or len(background) * is_small
        most = min(int(asked or max(REPLICATES, _MOST_PAIRS // count)), len(background))
        least = most if asked >= len(background) else max(REPLICATES, _LEAST_PAIRS // count)
        return cls(background, most, min(least, most))

    @property
    def random(self) -> bool:  # type: ignore[override]
        return self.samples < len(self.background)

    def budget(self, task: Task) -> Budget:
        return Budget(self.least, self.samples)

    def phrase(self, task: Task) -> str:
        sampled = f"of which each tree is compared with {self.samples:,}, as they are deep"
        return sampled if self.random else "exact, from the trees"

    def calls_per_row(self, task: Task) -> int:
        return 16 * self.samples

    def sample_range(self, task: Task) -> tuple[int, int] | None:
        return (REPLICATES, len(self.background)) if self.random else None

    def prepare(self, task: Task, seed: int) -> Explain:
        trees = _trees_of(task, summed=True)
        assert trees is not None
        ensemble, link, others = trees.ensemble, trees.link, trees.inputs(self.background)
        outputs, generator = link(ensemble.sums(others)), np.random.default_rng(seed)
        sets = REPLICATES if self.random else 1
        count = max(1, self.samples // sets) if self.random else len(others)
        picks = [spread_picks(outputs, count, generator, len(ensemble.roots)) for _ in range(sets)]
        by_pairs = partial(shapley_by_pairs, ensemble, trees.inputs.player_of, others)

        def explain(inputs: Floats, target: int) -> Floats:
            asked = inputs, link.sources[target], task.data.feature_count
            found = np.array([by_pairs(own, *asked) for own in picks]) * link.scales[target]
            gains = link(ensemble.sums(inputs))[:, target] - outputs[:, target].mean()
            return pooled(summing_to(gains, found)) if self.random else exactly(found[0])

        return _on_rows(explain, trees, task, self.background, seed)


@dataclass(frozen=True, eq=False)
class TreePermutationSHAP(Estimator):
    """For a booster's probability: walks through the trees, around the exact values of the sums."""

    name = "tree walks"

    samples: int

    @classmethod
    def for_task(cls, task: Task, settings: Settings) -> Self | None:
        trees, background = _trees_of(task, summed=False), settings.whole_background(task)
        if settings.backend != "batched" or not (trees and trees.counts(background)):
            return None
        return cls(background, int(settings.samples or _MOST_WALKS))

    def budget(self, task: Task) -> Budget:
        return Budget(min(_LEAST_WALKS, self.samples), self.samples)

    @property
    def _walks(self) -> int:
        return max(1, self.samples // _LEAST_WALKS) * _LEAST_WALKS

    def phrase(self, task: Task) -> str:
        return f"sampled on {self._walks:,} walks around the trees' exact values"

    def calls_per_row(self, task: Task) -> int:
        return self._walks

    def sample_range(self, task: Task) -> tuple[int, int]:
        return _LEAST_WALKS, MOST_MULTIPLE * 1024

    def prepare(self, task: Task, seed: int) -> Explain:
        trees, features = _trees_of(task, summed=False), task.data.feature_count
        assert trees is not None
        ensemble, link, counts = trees.ensemble, trees.link, trees.counts(self.background)
        assert counts is not None
        others, generator = trees.inputs(self.background), np.random.default_rng(seed)
        outputs, orders = link(ensemble.sums(others)), self._walks // (LANES * REPLICATES)
        picks = [
            spread_picks(outputs, orders * LANES, generator, 1).reshape(LANES, -1).T
            for _ in range(REPLICATES)
        ]
        drawn = [balanced_orders(orders, features, generator) for _ in picks]
        starts = others[np.vstack(picks)]
        walker = Walker(trees.blocks, link, starts, np.vstack(drawn), REPLICATES)

        def explain(inputs: Floats, target: int) -> Floats:
            exact = [counts.shapley(inputs, k, features) for k in range(ensemble.output_count)]
            found = walker.estimate(inputs, target, np.stack(exact, axis=2))
            gains = link(ensemble.sums(inputs))[:, target] - outputs[:, target].mean()
            return pooled(summing_to(gains, found))

        by_walks = _on_rows(explain, trees, task, self.background, seed)
        rare = RareValues(task.data, self.background, self._walks)
        return lambda rows, targets: rare.allowed_for(by_walks(rows, targets), rows)


def _trees_of(task: Task, *, summed: bool) -> TreeModel | None:
    """Return the trees, if they can be read, and the output is or is not their plain sum."""
    trees = read_trees(task) if is_made_of_trees(task.model) else None
    fits = isinstance(trees, TreeModel) and (trees.link.kind == IDENTITY) == summed
    return trees if fits and isinstance(trees, TreeModel) else None


def _on_rows(
    explain: Callable[[Floats, int], Floats],
    trees: TreeModel,
    task: Task,
    background: Floats,
    seed: int,
) -> Explain:
    """Make an explainer from one that takes the trees' inputs and a single target.

    It calls the model for a row unlike any that the trees were read with.
    """
    slowly = cache(lambda: by_model_calls(task, background, seed))

    def either(rows: Floats, targets: Integers) -> Floats:
        try:
            inputs = trees.inputs(rows)
        except UnreadableError:
            if len(rows) == 1:
                return slowly()(rows, targets)
            return np.vstack([either(rows[[k]], targets[[k]]) for k in range(len(rows))])
        found = np.empty((len(rows), 2 * task.data.feature_count))
        for target in np.unique(targets).tolist():
            found[targets == target] = explain(inputs[targets == target], target)
        return found

    return either
