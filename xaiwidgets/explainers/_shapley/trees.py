"""Shapley values of an output that is a sum of trees."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from ..._inputs.data import Floats
from .._base import MOST_MULTIPLE
from .._task import Explain, Task
from .._trees.link import IDENTITY
from .._trees.pairs import shapley_by_pairs
from .._trees.reading import TreeModel, is_made_of_trees, read_trees
from .base import Estimator, Settings
from .permutation import by_target, or_by_model, spread_picks, summing_to

# Deep trees meet this many background rows between them.
_PAIRS, _LEAST_EACH, _MOST_EACH = 2**13, 8, 1024
# A background that the user chose is taken whole, up to this size.
_MOST_CHOSEN = 512


@dataclass(frozen=True, eq=False)
class TreeSHAP(Estimator):
    """Exact, against the whole background."""

    name = "trees"
    random = False

    @classmethod
    def for_task(cls, task: Task, settings: Settings) -> Self | None:
        if (trees := _summed(task)) is None:
            return None
        background = settings.background(task, len(task.data.population))
        return cls(background, None) if trees.counts(background) else None

    def phrase(self, task: Task) -> str:
        return "exact, from the trees"

    def calls_per_row(self, task: Task) -> int:
        return 32

    def background_range(self, task: Task, settings: Settings) -> tuple[int, int] | None:
        return settings.whole_range(task)

    def prepare(self, task: Task, seed: int) -> Explain:
        trees = _summed(task)
        assert trees is not None
        counts = trees.counts(self.background)
        assert counts is not None

        def explain(inputs: Floats, target: int) -> Floats:
            values = counts.shapley(inputs, trees.link.sources[target], task.data.feature_count)
            return values * float(trees.link.scales[target]) + 0.0

        return or_by_model(by_target(trees, explain), task, self.background, seed)


@dataclass(frozen=True, eq=False)
class SampledTreeSHAP(Estimator):
    """Each tree meets `samples` rows of its own, so that their errors cancel in the sum."""

    name = "deep trees"

    samples: int

    @classmethod
    def for_task(cls, task: Task, settings: Settings) -> Self | None:
        if (trees := _summed(task)) is None:
            return None
        background = settings.background(task, len(task.data.population))
        usual = int(np.clip(_PAIRS // len(trees.ensemble.trees_of(0)), _LEAST_EACH, _MOST_EACH))
        if settings.is_chosen and len(background) <= _MOST_CHOSEN:
            usual = len(background)
        return cls(background, min(int(settings.samples or usual), len(background)))

    @property
    def random(self) -> bool:  # type: ignore[override]
        return self.samples < len(self.background)

    def phrase(self, task: Task) -> str:
        sampled = f"of which each tree is compared with {self.samples:,}, as they are deep"
        return sampled if self.random else "exact, from the trees"

    def calls_per_row(self, task: Task) -> int:
        return 16 * self.samples

    def sample_range(self, task: Task) -> tuple[int, int] | None:
        return (2, min(len(self.background), MOST_MULTIPLE * _MOST_EACH)) if self.random else None

    def background_range(self, task: Task, settings: Settings) -> tuple[int, int] | None:
        return settings.whole_range(task)

    def prepare(self, task: Task, seed: int) -> Explain:
        trees = _summed(task)
        assert trees is not None
        ensemble, link, others = trees.ensemble, trees.link, trees.inputs(self.background)
        outputs, generator = link(ensemble.sums(others)), np.random.default_rng(seed)
        picks = spread_picks(outputs, self.samples, generator, len(ensemble.roots))
        by_pairs = partial(shapley_by_pairs, ensemble, trees.inputs.player_of, others, picks)
        expected = outputs.mean(axis=0)

        def explain(inputs: Floats, target: int) -> Floats:
            values = by_pairs(inputs, link.sources[target], task.data.feature_count)
            values *= link.scales[target]
            gains = link(ensemble.sums(inputs))[:, target] - expected[target]
            return summing_to(gains, values, np.abs(values))

        return or_by_model(by_target(trees, explain), task, self.background, seed)


def _summed(task: Task) -> TreeModel | None:
    trees = read_trees(task) if is_made_of_trees(task.model) else None
    return trees if isinstance(trees, TreeModel) and trees.link.kind == IDENTITY else None
