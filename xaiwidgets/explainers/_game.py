"""A game: the explained output of some rows, as a function of which players are present."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.data import Data, Floats, Positions
from .._inputs.masker import Masker, Masks
from .._metrics.compiled import compiled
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
    weights: Floats | None = None  # of the background's rows, if they are unequal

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
        points = np.empty((len(masks), self.rows.shape[1]))
        _mix(self.masker.columns(masks), self.rows, rows, self.masker.background, absent, points)
        return self.model.chosen(points, self.targets[rows])

    def walk(self, starts: Positions, orders: Positions, outputs: Floats) -> Floats:
        """Return (sets, rows, players): each player's mean step, as players join one by one.

        `starts` is (sets, walks), the background row of each walk, whose `outputs` are known, and
        `orders` is (sets, walks, players). A player that equals the start's costs no call.
        """
        masker, rows, (sets, count) = self.masker, np.ascontiguousarray(self.rows), starts.shape
        columns = np.argsort(masker.of_column, kind="stable")
        bounds = np.searchsorted(masker.of_column[columns], np.arange(masker.size + 1))
        given = rows, masker.background, starts.ravel(), orders.reshape(sets * count, -1)
        walks = min(len(rows) * sets * count, max(1, self._capacity // masker.size))
        points = np.empty((walks * masker.size, rows.shape[1]))
        labels = np.empty((3, len(points)), np.intp)
        found = np.zeros((len(rows) * sets, masker.size))
        for first in range(0, len(rows) * sets * count, walks):
            if not (size := _walk_points(*given, columns, bounds, first, points, labels)):
                continue
            walk, player, start = labels[:, :size]
            targets = self.targets[walk // (sets * count)]
            along = self._outputs(points[:size, None], targets).ravel().astype(np.float64)
            steps = along - np.where(start < 0, np.roll(along, 1), outputs[start, targets])
            np.add.at(found.reshape(-1), walk // count * masker.size + player, steps)
        return np.asarray(found.reshape(len(rows), sets, -1).swapaxes(0, 1) / count)

    @property
    def _capacity(self) -> int:
        return self.model.batch_rows

    def _outputs(self, points: Floats, targets: Integers) -> Floats:
        each = targets.repeat(points.shape[1])
        return self.model.chosen(points.reshape(len(each), -1), each)

    def _mean(self, outputs: NDArray[np.floating]) -> Floats:
        weights = self.weights
        return np.asarray(outputs.mean(-1, np.float64) if weights is None else outputs @ weights)

    def _values(self, masks: Masks) -> Floats:
        background, means = self.masker.background, np.empty((len(self.rows), len(masks)))
        capacity = max(1, self._capacity // len(background))
        for some, draws in batches(len(self.rows), len(masks), capacity):
            kept = self.masker.columns(masks[draws])[:, None]
            points = np.where(kept, self.rows[some, None, None], background)
            flat = points.reshape(len(points), -1, points.shape[-1])
            outputs = self._outputs(flat, self.targets[some])
            means[some, draws] = self._mean(outputs.reshape(points.shape[:3]))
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
            return Game(
                self.model, self.masker, self.rows, self.targets, weights=self.weights
            ).paired(masks)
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
                means[some, side, draws] = self._mean(values.reshape(points.shape[:3]))
        return means

    def _absent(self, present: Native, others: Native, draws: slice) -> list[Native]:
        if draws.start in self.absent_parts:
            return self.absent_parts[draws.start]
        embed = self.model.evaluator.embed
        parts = [embed(mask[:, None] * others) for mask in (1 - present[draws], present[draws])]
        if 2 * draws.stop * len(others) * parts[0].shape[-1] <= _MOST_KEPT_VALUES:
            self.absent_parts[draws.start] = parts
        return parts


@compiled
def _mix(
    kept: Masks, rows: Floats, own: Positions, others: Floats, theirs: Positions, points: Floats
) -> None:
    """Write ``np.where(kept, rows[own], others[theirs])``, in one pass where numpy takes three."""
    for k in range(len(points)):
        row, other = rows[own[k]], others[theirs[k]]
        for column in range(len(row)):
            first, second = row[column], other[column]
            points[k, column] = first if kept[k, column] else second


@compiled
def _walk_points(
    rows: Floats,
    background: Floats,
    starts: Positions,
    orders: Positions,
    columns: Positions,
    bounds: Positions,
    first: int,
    points: Floats,
    labels: Positions,
) -> int:
    """Write the points of as many walks as fit, from `first` on, and return how many points.

    Each is labelled with its walk, its player, and its background row if it is the walk's first.
    """
    size, point = 0, np.empty(rows.shape[1])
    for walk in range(first, min(first + len(points) // orders.shape[1], len(rows) * len(starts))):
        row, start = rows[walk // len(starts)], starts[walk % len(starts)]
        for column in range(len(point)):
            point[column] = background[start, column]
        for player in orders[walk % len(starts)]:
            moves = False
            for at in range(bounds[player], bounds[player + 1]):
                old, new = point[columns[at]], row[columns[at]]
                moves |= old != new and not (np.isnan(old) and np.isnan(new))
                point[columns[at]] = new
            if moves:
                for column in range(len(point)):
                    points[size, column] = point[column]
                labels[0, size], labels[1, size], labels[2, size] = walk, player, start
                size, start = size + 1, -1
    return size


def row_games(
    task: Task, maskers: Maskers, rows: Floats, targets: Integers
) -> Iterator[tuple[int, Game]]:
    """Yield the position and the game of each row that has a player."""
    for k, row in enumerate(rows):
        masker = maskers if isinstance(maskers, Masker) else maskers(task.data, row)
        if masker.size:
            yield k, Game(task.model, masker, row[None], targets[[k]], masker is not maskers)


def explain_each(task: Task, maskers: Maskers, estimator: Callable[[Game], Floats]) -> Explain:
    """Explain each row by its own players, whose values are shared among their features.

    The estimator returns a line of values, and a line of their errors.
    """

    def explain(rows: Floats, targets: Integers) -> Floats:
        found = np.zeros((len(rows), 2 * task.data.feature_count))
        for k, game in row_games(task, maskers, rows, targets):
            found[k] = game.masker.shared_out(estimator(game)).ravel()
        return found

    return explain
