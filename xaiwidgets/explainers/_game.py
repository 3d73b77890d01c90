"""A game: the explained output of some rows, as a function of which players are present."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._inputs.data import Data, Floats, Positions
from .._inputs.masker import Masker, Masks
from .._models.classes import Integers
from .._models.model import Model, Native
from ._task import Explain, Task, batches

# One masker for all rows, or a function that makes each row's own.
Maskers = Masker | Callable[[Data, Floats], Masker]

# A model that is entered after its first layer takes far more points than fit as whole rows.
_BATCH_VALUES = 2**22
# The background's part of every point is kept between rows, up to this many numbers.
_MOST_KEPT_VALUES = 2**25


def own_masker(segments: Any, data: Data, row: Floats) -> Masker:
    return data.masker(row, segments)


@dataclass(frozen=True, eq=False)
class Game:
    """It runs the whole model on whole rows, so probes may use it too."""

    model: Model
    masker: Masker
    rows: Floats
    targets: Integers
    # For one row with few players, whose masks repeat: run each mask once.
    deduplicate: bool = False

    def __call__(self, masks: Masks) -> Floats:
        """Return (rows, masks): the value function, which is a mean over the background."""
        if not self.deduplicate:
            return self._values(masks)
        packed = np.ascontiguousarray(np.packbits(masks, axis=1))
        _, first, places = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
        return self._values(masks[first])[:, places]

    def paired(self, masks: Masks) -> Floats:
        """Return (rows, 2, masks): the value of each mask, and of its complement."""
        return self(np.vstack([masks, ~masks])).reshape(len(self.rows), 2, -1)

    def at(self, rows: Positions, masks: Masks, absent: Positions) -> Floats:
        """Return the output for each triple of a row, a mask and a row of the background."""
        if self.deduplicate:
            return np.asarray(self(masks)[0])
        kept = self.masker.columns(masks)
        points = np.where(kept, self.rows[rows], self.masker.background[absent])
        return self.model.chosen(points, self.targets[rows])

    @property
    def _capacity(self) -> int:
        return self.model.batch_rows

    def _outputs(self, points: Floats, targets: Integers) -> Floats:
        each = targets.repeat(points.shape[1])
        return self.model.chosen(points.reshape(len(each), -1), each)

    def _values(self, masks: Masks) -> Floats:
        background, means = self.masker.background, np.empty((len(self.rows), len(masks)))
        capacity = max(1, self._capacity // len(background))
        for some, draws in batches(len(self.rows), len(masks), capacity):
            kept = self.masker.columns(masks[draws])[:, None]
            points = np.where(kept, self.rows[some, None, None], background)
            flat = points.reshape(len(points), -1, points.shape[-1])
            outputs = self._outputs(flat, self.targets[some])
            means[some, draws] = outputs.reshape(points.shape[:3]).mean(axis=2)
        return means


@dataclass(frozen=True, eq=False)
class FastGame(Game):
    """The same values through the model's evaluator, which may skip a network's first layer."""

    # Games with the same masker and the same masks may share this.
    absent_parts: dict[int, list[Native]] = field(default_factory=dict)

    @property
    def _capacity(self) -> int:
        return min(self.model.evaluator.capacity, _BATCH_VALUES // self.rows.shape[1])

    def _outputs(self, points: Floats, targets: Integers) -> Floats:
        evaluator = self.model.evaluator
        entered = evaluator.embed(evaluator.native(points.reshape(-1, points.shape[-1])))
        return np.asarray(evaluator.values(entered.reshape(*points.shape[:2], -1), targets))

    def paired(self, masks: Masks) -> Floats:
        """Build each point as a sum of two parts, which pass the first layer apart."""
        if np.isnan(self.rows).any() or np.isnan(self.masker.background).any():
            # A product cannot mask a missing value.
            return Game(self.model, self.masker, self.rows, self.targets).paired(masks)
        evaluator = self.model.evaluator
        present = evaluator.native(self.masker.columns(masks))
        others, own = evaluator.native(self.masker.background), evaluator.native(self.rows)[:, None]
        means, whole = np.empty((len(own), 2, len(masks))), evaluator.project(own)
        current, absent = None, []
        for some, draws in batches(len(own), len(masks), max(1, evaluator.capacity // len(others))):
            if draws != current:
                current, absent = draws, self._absent(present, others, draws)
            part = evaluator.project(own[some] * present[draws])
            for side, own_part in enumerate((part, whole[some] - part)):
                points = evaluator.add(own_part[:, :, None], absent[side])
                flat = points.reshape(len(points), -1, points.shape[-1])
                values = evaluator.values(flat, self.targets[some])
                means[some, side, draws] = values.reshape(points.shape[:3]).mean(2, np.float64)
        return means

    def _absent(self, present: Native, others: Native, draws: slice) -> list[Native]:
        if draws.start in self.absent_parts:
            return self.absent_parts[draws.start]
        embed = self.model.evaluator.embed
        parts = [embed(mask[:, None] * others) for mask in (1 - present[draws], present[draws])]
        if 2 * draws.stop * len(others) * parts[0].shape[-1] <= _MOST_KEPT_VALUES:
            self.absent_parts[draws.start] = parts
        return parts


def row_games(
    task: Task, maskers: Maskers, rows: Floats, targets: Integers
) -> Iterator[tuple[int, Game]]:
    """Yield the position and the game of each row that has a player."""
    for k, row in enumerate(rows):
        masker = maskers if isinstance(maskers, Masker) else maskers(task.data, row)
        if masker.size:
            yield k, Game(task.model, masker, row[None], targets[[k]], masker is not maskers)


def explain_each(task: Task, maskers: Maskers, estimator: Callable[[Game], Floats]) -> Explain:
    """Explain each row by its own players, whose values are shared among their features."""

    def explain(rows: Floats, targets: Integers) -> Floats:
        found = np.zeros((len(rows), task.data.feature_count))
        for k, game in row_games(task, maskers, rows, targets):
            found[k] = game.masker.shared_out(estimator(game))[0]
        return found

    return explain
