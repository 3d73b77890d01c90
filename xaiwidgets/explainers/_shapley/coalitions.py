"""Shapley values of any model, from its mean output on coalitions of features."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._inputs.data import Floats
from ..._inputs.missing import differs
from ..._models.classes import Integers
from ..._models.model import Native
from .._base import MOST_EFFORT, sweep_counts
from .._task import Explain, NotApplicableError, Task, batches
from .base import USUAL_ROWS, Request, Route, players
from .regression import Masks, ShapleySolver, choose_coalitions

# Coalitions must outnumber the features, so their matrix grows with the square of this.
_MOST_FEATURES = 4096
# The background's part of every point is kept between rows, up to this many numbers.
_MOST_KEPT_VALUES = 2**25
# Beyond this many features a trained network's values lack coalitions more than background rows.
WIDE = 256
# With few features the background is all of the error, and there are calls to spare for it.
_MOST_ROWS, _FEW_CALLS = 256, 2**12

# Gives (rows, 2, coalitions): the mean output with each coalition, and with its complement.
Worth = Callable[[Floats, Integers], Floats]


@dataclass(frozen=True, eq=False)
class Coalitions(Route):
    name = "coalitions"

    samples: int

    @classmethod
    def take(cls, task: Task, request: Request) -> Self | None:
        background = request.background(task, _default_rows(task.data.feature_count))
        features = len(players(task, background))
        if features > _MOST_FEATURES:
            raise NotApplicableError(
                f"it handles up to {_MOST_FEATURES:,} features, and X has {features:,}"
            )
        samples = min(int(request.samples or _default_samples(features)), 2**features - 2)
        # A coalition and its complement make one equation.
        if samples < 2 * (features - 1):
            raise ValueError(
                f"SHAP cannot tell {features:,} features apart with samples={samples:,}. "
                f"Use at least {2 * features:,}."
            )
        return cls(background, max(samples, 2))

    def _is_exact(self, task: Task) -> bool:
        return bool(self.samples >= 2 ** len(players(task, self.background)) - 2)

    def phrase(self, task: Task) -> str:
        return "exact" if self._is_exact(task) else f"{self.samples:,} coalitions"

    def sample_range(self, task: Task) -> tuple[int, int] | None:
        features = len(players(task, self.background))
        least, most = 4 * features, min(2**features - 2, MOST_EFFORT * 2048)
        return (least, most) if least < most else None

    def sample_counts(self, task: Task) -> list[int]:
        if self._is_exact(task):
            return []
        return sweep_counts(self.samples, min(self.samples, 4 * task.data.feature_count))

    def prepare(self, task: Task, seed: int) -> Explain:
        data, background = task.data, self.background
        playing = players(task, background)
        masks, weights = choose_coalitions(len(playing), self.samples, np.random.default_rng(seed))
        solver = ShapleySolver(masks, weights)
        # The first half of the coalitions, and the whole row. The rest are their complements.
        kept = np.ones((len(masks) // 2 + 1, data.feature_count), dtype=bool)
        kept[:-1, playing] = masks[: len(masks) // 2]
        expected = task.model.outputs(background).mean(axis=0)
        by_mixing = _by_mixing(task, background, kept)
        has_gaps = np.isnan(background).any()
        by_adding = by_mixing if has_gaps else _by_adding(task, background, kept)
        varies = differs(background, background[0]).any(axis=0)

        def explain(rows: Floats, targets: Integers) -> Floats:
            worth = by_mixing if np.isnan(rows).any() else by_adding
            gains = worth(rows, targets) - expected[targets, None, None]
            moves = varies | differs(rows, background[0])
            idle = data.fold(moves.astype(float))[:, playing] == 0
            idle &= not task.perturbed  # a row and a point a hair away must be solved alike
            by_coalition = gains[:, :, :-1].reshape(len(rows), len(masks))
            attributions = np.zeros((len(rows), data.feature_count))
            attributions[:, playing] = solver.solve(by_coalition, gains[:, 0, -1], idle)
            return attributions

        return explain


def _default_rows(features: int) -> int:
    return 8 if features > WIDE else int(np.clip(_FEW_CALLS >> features, USUAL_ROWS, _MOST_ROWS))


def _default_samples(features: int) -> int:
    usual = 2048 + 2 * features
    # The cap bounds the memory of the coalitions' matrix.
    return max(usual, min(usual + 2 * features, 8192)) if features > WIDE else usual


def _by_mixing(task: Task, background: Floats, kept: Masks) -> Worth:
    """Build each point whole, which a missing value needs: it cannot be masked by a product."""
    capacity = max(1, task.model.batch_rows // len(background))

    def worth(rows: Floats, targets: Integers) -> Floats:
        means = np.empty((len(rows), 2, len(kept)))
        for some, draws in batches(len(rows), len(kept), capacity):
            for side, mask in enumerate((kept[draws], ~kept[draws])):
                points = task.data.mixed(rows[some, None, None], background, mask[:, None])
                each = targets[some].repeat(len(mask) * len(background))
                values = task.model.chosen(points.reshape(len(each), -1), each)
                means[some, side, draws] = values.reshape(points.shape[:3]).mean(axis=2)
        return means

    return worth


def _by_adding(task: Task, background: Floats, by_feature: Masks) -> Worth:
    """Build each point as a sum of two parts, which can pass a network's first layer apart."""
    evaluator = task.model.evaluator
    present = evaluator.native(by_feature[:, task.data.feature_of])
    others = evaluator.native(background)
    kept: dict[int, list[Native]] = {}
    width = evaluator.embed(others).shape[1]

    def absent_parts(draws: slice) -> list[Native]:
        if draws.start in kept:
            return kept[draws.start]
        parts = [
            evaluator.embed(mask[:, None] * others) for mask in (1 - present[draws], present[draws])
        ]
        if 2 * draws.stop * len(others) * width <= _MOST_KEPT_VALUES:
            kept[draws.start] = parts
        return parts

    def worth(rows: Floats, targets: Integers) -> Floats:
        means, own = np.empty((len(rows), 2, len(present))), evaluator.native(rows)[:, None]
        whole, current, absent = evaluator.project(own), None, []
        for some, draws in batches(
            len(rows), len(present), max(1, evaluator.capacity // len(others))
        ):
            if draws != current:
                current, absent = draws, absent_parts(draws)
            part = evaluator.project(own[some] * present[draws])
            for side, own_part in enumerate((part, whole[some] - part)):
                points = evaluator.add(own_part[:, :, None], absent[side])
                values = evaluator.values(points.reshape(len(points), -1, width), targets[some])
                means[some, side, draws] = values.reshape(points.shape[:3]).mean(2, np.float64)
        return means

    return worth
