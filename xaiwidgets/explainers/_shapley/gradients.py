"""Shapley values of a wide network, from its gradients at masked points.

A Shapley value is the mean effect of a feature when each other one is kept with a probability q,
itself uniform (Owen, 1972). Where one feature moves the output little, its effect is its step
times the gradient, and one backward pass gives that for every feature.
"""

from __future__ import annotations

import weakref
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..._basics import checks
from ..._inputs.data import Floats
from ..._models.classes import Integers
from ..._models.model import Model, Native
from .._base import MOST_MULTIPLE
from .._task import Explain, Task
from .base import Estimator, Settings

_LEAST_FEATURES, _MOST_FEATURES = 48, 4096
_ROWS, _SAMPLES = 256, 2048
# Background rows share masks, so that a row passes the first layer once for each mask only.
_MASK_SETS = 32
_MOST_KEPT_VALUES = 2**25
# The trial walks through this many points, and lets gradients miss this share of the effects.
_TRIAL_POINTS, _MOST_MISSED = 2**14, 0.15
_MOST_STRONG = 24

_trials: weakref.WeakKeyDictionary[Model, tuple[int, ...]] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class MultilinearSHAP(Estimator):
    name = "gradients"

    samples: int
    strong: tuple[int, ...]  # features whose effect is measured, since gradients miss it

    @classmethod
    def for_task(cls, task: Task, settings: Settings) -> Self | None:
        data = task.data
        is_wide = _LEAST_FEATURES <= data.feature_count <= _MOST_FEATURES
        if task.model.no_gradients or settings.backend != "batched" or not is_wide:
            return None
        background = settings.background(task, min(_ROWS, (settings.samples or _SAMPLES) // 2))
        if any(np.isnan(rows).any() for rows in (data.values, data.population.values, background)):
            return None
        if task.model not in _trials:
            _trials[task.model] = _strong_features(task)
        strong = _trials[task.model]
        samples = int(settings.samples or _SAMPLES)
        return cls(background, samples, strong) if len(strong) <= _MOST_STRONG else None

    @property
    def _masks_each(self) -> int:
        return 2 * max(1, self.samples // (2 * len(self.background)))

    def phrase(self, task: Task) -> str:
        return f"gradients at {self._masks_each * len(self.background):,} masked points"

    def calls_per_row(self, task: Task) -> int:
        return self._masks_each * len(self.background) * (2 + len(self.strong))

    def sample_range(self, task: Task) -> tuple[int, int]:
        return 2 * len(self.background), MOST_MULTIPLE * _SAMPLES

    def prepare(self, task: Task, seed: int) -> Explain:
        effects = _MaskedPoints(self, task, self._draw_masks(task, seed)).mean_effects
        expected = task.model.outputs(self.background).mean(axis=0)

        def explain(rows: Floats, targets: Integers) -> Floats:
            found = np.array([effects(row, targets[[k]]) for k, row in enumerate(rows)])
            missed = task.model.chosen(rows, targets) - expected[targets] - found.sum(axis=1)
            sizes = np.abs(found)
            found += missed[:, None] * sizes / (sizes.sum(axis=1, keepdims=True) + 1e-300)
            return found

        return explain

    def _draw_masks(self, task: Task, seed: int) -> NDArray[np.bool_]:
        """Return (sets, masks, features). Each set spans all q, and holds its own complements."""
        generator, half = np.random.default_rng(seed), self._masks_each // 2
        sets = min(_MASK_SETS, len(self.background))
        places = generator.permuted(np.tile(np.arange(sets)[:, None], half), axis=0)
        shares = (np.arange(half) + (places + generator.random(places.shape)) / sets) / (2 * half)
        kept = generator.random((sets, half, task.data.feature_count), np.float32)
        return np.hstack([kept < shares[..., None], kept >= shares[..., None]])


class _MaskedPoints:
    """The points that mix any row with the background. Point k uses background row k // each."""

    def __init__(self, estimator: MultilinearSHAP, task: Task, masks: NDArray[np.bool_]) -> None:
        self._estimator, self._data = estimator, task.data
        self._evaluator = evaluator = task.differentiable_model().evaluator
        sets, self._each, _ = masks.shape
        self._masks = evaluator.native(
            masks.reshape(sets * self._each, -1)[:, task.data.feature_of]
        )
        self._others = evaluator.native(estimator.background)
        points = np.arange(len(estimator.background) * self._each)
        width = evaluator.embed(self._others[:1]).shape[1]
        self._pieces = [
            (piece // self._each, piece % len(self._masks))
            for piece in np.array_split(points, -(-len(points) // evaluator.gradient_capacity))
        ]
        self._absent = [
            self._absent_part(*piece)
            for piece in (self._pieces if len(points) * width <= _MOST_KEPT_VALUES else [])
        ]

    def _absent_part(self, other: Integers, mask: Integers) -> Native:
        return self._evaluator.embed((1 - self._masks[mask]) * self._others[other])

    def mean_effects(self, row: Floats, target: Integers) -> Floats:
        import torch

        evaluator, data, strong = self._evaluator, self._data, self._estimator.strong
        own = evaluator.native(row)
        present = evaluator.project(own * self._masks)
        columns = [evaluator.native(data.feature_of == feature) for feature in strong]
        moves = [evaluator.project((own - self._others) * some) for some in columns]
        slopes, measured = present.new_zeros((len(self._others), present.shape[1])), 0.0
        for k, (other, mask) in enumerate(self._pieces):
            absent = self._absent[k] if self._absent else self._absent_part(other, mask)
            points = (present[mask] + absent)[None]
            if strong:
                signs = 1 - 2 * self._masks[mask][:, data.first_columns[list(strong)]]
                flipped = (points + signs[:, [j]] * move[other] for j, move in enumerate(moves))
                changes = np.vstack([evaluator.values(one, target) for one in flipped])
                changes -= evaluator.values(points.clone(), target)
                measured += (changes * checks.as_numpy(signs).T).sum(axis=1, dtype=np.float64)
            owners = torch.as_tensor(other, device=slopes.device)
            slopes.index_add_(0, owners, evaluator.gradients(points, target)[0])
        by_other = evaluator.pull_back(slopes)
        by_column = np.einsum("ij,ij->j", by_other, row - self._estimator.background)
        effects = data.fold(by_column[None])[0]
        effects[list(strong)] = measured
        return np.asarray(effects / (len(self._others) * self._each))


def _strong_features(task: Task) -> tuple[int, ...]:
    """Walk between rows one feature at a time, and return those that gradients account for badly.

    This depends on no seed and no target, so a row's values do not depend on the other rows.
    """
    data, generator = task.data, np.random.default_rng(0)
    population, count = data.population.values, data.feature_count
    missed, total = np.zeros(count), 0.0
    for _ in range(int(np.clip(_TRIAL_POINTS // count, 8, 64))):
        row, other = population[generator.integers(len(population), size=2)]
        order = generator.permutation(np.unique(data.feature_of[row != other]))
        turns = np.full(count, count)
        turns[order] = np.arange(len(order))
        points = data.mixed(row, other, turns < np.arange(len(order) + 1)[:, None])
        targets = task.model.outputs(row[None]).argmax(axis=1).repeat(len(points))
        effects = np.diff(task.model.chosen(points, targets))
        slopes = task.model.within_memory(partial(task.gradients, points, targets))
        steps = (slopes[1:] + slopes[:-1]) / 2 * np.diff(points, axis=0)
        missed[order] += (effects - steps.sum(axis=1)) ** 2
        total += float(effects @ effects)
    if not np.isfinite(missed).all():
        return tuple(range(count))
    order = np.argsort(missed, kind="stable")
    return tuple(np.sort(order[np.cumsum(missed[order]) > _MOST_MISSED**2 * total]).tolist())
