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
from .._sampling import REPLICATES, Budget, pooled
from .._task import Explain, Task
from .base import Estimator, Settings
from .permutation import spread_picks, summing_to
from .rare_values import RareValues

# One column of a table can move the output far, which gradients miss, so it takes more of them.
_LEAST_FEATURES, _LEAST_COLUMNS, _MOST_FEATURES = 48, 129, 4096
# The masked points of each background row, and the default cap on the values in a row's points.
_EACH, _MOST_VALUES = 8, 2**21
_LEAST_SAMPLES, _USUAL_SAMPLES = 512, 2048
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
        least = _LEAST_COLUMNS if data.has_columns else _LEAST_FEATURES
        is_wide = least <= data.feature_count <= _MOST_FEATURES
        if task.model.no_gradients or settings.backend != "batched" or not is_wide:
            return None
        background = settings.whole_background(task)
        if any(np.isnan(rows).any() for rows in (data.values, data.population.values, background)):
            return None
        if task.model not in _trials:
            _trials[task.model] = tuple(
                task.tried("strong features", partial(_strong_features, task)).tolist()
            )
        strong = _trials[task.model]
        samples = int(
            settings.samples
            or np.clip(_MOST_VALUES // data.feature_count, _USUAL_SAMPLES, 2 * _USUAL_SAMPLES)
        )
        return cls(background, samples, strong) if len(strong) <= _MOST_STRONG else None

    def budget(self, task: Task) -> Budget:
        return Budget(min(_LEAST_SAMPLES, self.samples), self.samples)

    @property
    def _rows_each(self) -> int:
        """The background rows of one replicate."""
        return max(1, self.samples // (_EACH * REPLICATES))

    def phrase(self, task: Task) -> str:
        return f"sampled from gradients at {self._rows_each * _EACH * REPLICATES:,} masked points"

    def calls_per_row(self, task: Task) -> int:
        return self.samples * (2 + len(self.strong))

    def sample_range(self, task: Task) -> tuple[int, int]:
        return _EACH * REPLICATES, MOST_MULTIPLE * _USUAL_SAMPLES

    def prepare(self, task: Task, seed: int) -> Explain:
        outputs, generator = task.model.outputs(self.background), np.random.default_rng(seed)
        # Row k of them belongs to replicate k mod 8, and so does its set of masks.
        picks = [spread_picks(outputs, self._rows_each, generator, 1)[0] for _ in range(REPLICATES)]
        others = self.background[generator.permuted(picks, axis=1).T.ravel()]
        masks = _draw_masks(task.data.feature_count, generator)
        points = _MaskedPoints(task, others, self.background.mean(axis=0), masks, self.strong)
        rare = RareValues(task.data, self.background, len(others))

        def explain(rows: Floats, targets: Integers) -> Floats:
            found = [points.mean_effects(row, targets[[k]]) for k, row in enumerate(rows)]
            gains = task.model.chosen(rows, targets) - outputs.mean(axis=0)[targets]
            return rare.allowed_for(pooled(summing_to(gains, np.stack(found, axis=1))), rows)

        return explain


def _draw_masks(features: int, generator: np.random.Generator) -> NDArray[np.bool_]:
    """Return (sets, masks, features). Each set spans all q, and holds its own complements."""
    half, each = _EACH // 2, _MASK_SETS // REPLICATES
    slices = np.broadcast_to(np.arange(each)[:, None, None], (each, REPLICATES, half))
    places = generator.permuted(slices, axis=0).reshape(_MASK_SETS, half)
    shares = (np.arange(half) + (places + generator.random(places.shape)) / each) / _EACH
    kept = generator.random((_MASK_SETS, half, features), np.float32)
    return np.hstack([kept < shares[..., None], kept >= shares[..., None]])


class _MaskedPoints:
    """The points that mix any row with the background. Point k uses background row k // each."""

    def __init__(
        self,
        task: Task,
        others: Floats,
        mean: Floats,
        masks: NDArray[np.bool_],
        strong: tuple[int, ...],
    ) -> None:
        self._data, self._strong = task.data, strong
        self._starts = others.reshape(-1, REPLICATES, others.shape[1])
        self._drifts = self._starts.mean(axis=0) - mean
        self._evaluator = evaluator = task.differentiable_model().evaluator
        sets, self._each, _ = masks.shape
        self._masks = evaluator.native(
            masks.reshape(sets * self._each, -1)[:, task.data.feature_of]
        )
        self._others = evaluator.native(others)
        points = np.arange(len(others) * self._each)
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
        """Return (replicates, features)."""
        import torch

        evaluator, data, strong = self._evaluator, self._data, self._strong
        own = evaluator.native(row)
        present = evaluator.project(own * self._masks)
        columns = [evaluator.native(data.feature_of == feature) for feature in strong]
        moves = [evaluator.project((own - self._others) * some) for some in columns]
        slopes, measured = (
            present.new_zeros((len(self._others), present.shape[1])),
            np.zeros((REPLICATES, len(strong))),
        )
        for k, (other, mask) in enumerate(self._pieces):
            absent = self._absent[k] if self._absent else self._absent_part(other, mask)
            points = (present[mask] + absent)[None]
            if strong:
                signs = 1 - 2 * self._masks[mask][:, data.first_columns[list(strong)]]
                flipped = (points + signs[:, [j]] * move[other] for j, move in enumerate(moves))
                changes = np.vstack([evaluator.values(one, target) for one in flipped])
                changes -= evaluator.values(points.clone(), target)
                np.add.at(measured, other % REPLICATES, changes.T * checks.as_numpy(signs))
            owners = torch.as_tensor(other, device=slopes.device)
            slopes.index_add_(0, owners, evaluator.gradients(points, target)[0])
        by_other = evaluator.pull_back(slopes).reshape(self._starts.shape)
        by_column = np.einsum("irj,irj->rj", by_other, self._starts)
        # What the drawn rows' mean misses of the whole background's is known, and taken back.
        sums = by_other.sum(axis=0)
        effects = data.fold(sums * row - by_column + sums.mean(axis=0) * self._drifts)
        effects[:, list(strong)] = measured
        return np.asarray(effects / (len(self._starts) * self._each))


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
