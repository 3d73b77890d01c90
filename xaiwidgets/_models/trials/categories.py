"""Finding the columns of whole numbers that a model takes as categories, by how it behaves.

Such a model fails between a column's values, or gives one "unknown" answer everywhere off them,
or looks them up in a table. A tree is a staircase too, but its steps go on beyond the values.
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from ..._inputs.data import Data, Floats
from ..declared import declared_categories
from ..estimators import column_labels
from ..model import Model
from ..object_graph import ObjectGraph, outermost_estimators
from .attempts import attempt, spread_out
from .gaps import filled

_MOST_ROWS = 48
_LEAST_ROWS = 4
_MOST_VALUES = 2**20  # in one shifted copy of the rows for every column
_NUDGE = 2.0**-10
_BETWEEN = 0.25
_BEYOND_ANY_TABLE = 2.0**20
_LEAST_JUMP = 16  # times the rounding
_NEGLIGIBLE = 1e-3  # as a share of a change that matters


def whole_columns(data: Data) -> list[int]:
    """Return the numeric columns of a table that hold only whole numbers."""
    if len(data.row_shape) > 1:
        return []
    found = np.flatnonzero(~data.ungrouped.categorical[data.ungrouped.feature_of])
    for values in (data.values[:_MOST_ROWS], data.values, data.population.values):
        found = found[~(values[:, found] % 1 > 0).any(axis=0)]
    return [
        k for k in found.tolist() if k not in data.times and not np.isnan(data.values[:, k]).all()
    ]


def undeclared_categories(model: Model, data: Data) -> set[int]:
    columns = whole_columns(data)
    if not columns:
        return set()
    trial = _ColumnTrial(model, data, columns)
    if not np.isfinite(trial.own).all():
        return set()
    if _embeds(model.user):  # a code out of range would cost a GPU its context
        return trial.truncated(columns)
    found = trial.truncated(sorted(_declared_within(model) & {*columns}))
    if not trial.is_smooth():
        found |= {k for some in trial.batches(columns) for k in trial.categories(some)}
    return found


class _ColumnTrial:
    """A few rows that show the columns' values, and the model's answers for changed copies."""

    def __init__(self, model: Model, data: Data, columns: list[int]) -> None:
        self.model, self.columns = model, columns
        count = np.clip(_MOST_VALUES // (len(columns) * model.width), _LEAST_ROWS, _MOST_ROWS)
        self.rows = filled(data.values[np.resize(spread_out(len(data), count), count)], data)
        self.ends = {}
        for k in columns:
            levels = np.union1d(data.values[:, k], data.population.values[:, k])
            levels = levels[~np.isnan(levels)]
            self.ends[k] = levels[0], levels[-1]
            unseen = np.setdiff1d(levels, self.rows[count // 2 :, k])[: count // 2]
            self.rows[: len(unseen), k] = unseen
        self.own = self._answers([self.rows])[0]
        self.rounding = 1e-6 * np.abs(self.own).max()
        cuda = sys.modules.get("torch.cuda")
        # A code out of range would cost a GPU its context, and half precision overflows on any.
        stay = (cuda and cuda.is_initialized()) or str(getattr(model, "dtype", "")).endswith("16")
        self.far = 0.0 if stay else _BEYOND_ANY_TABLE

    def is_smooth(self) -> bool:
        """Whether the model is smooth in all the columns at once, so that none is a category."""
        moved = np.isin(np.arange(self.model.width), self.columns)
        shifted = [self.rows + step * moved for step in (_NUDGE, -_NUDGE, self.far)]
        up, down, far = self._answers(shifted)
        slack = _NEGLIGIBLE * np.ptp(self.own, axis=0).max() + 4 * self.rounding
        return bool(np.isfinite(far).all() and np.abs(up + down - 2 * self.own).max() <= slack)

    def batches(self, columns: list[int]) -> list[list[int]]:
        size = max(1, self.model.batch_rows // (8 * len(self.rows)))
        return [columns[start : start + size] for start in range(0, len(columns), size)]

    def categories(self, columns: list[int]) -> set[int]:
        changes = []
        for k in columns:
            own, (low, high) = self.rows[:, k], self.ends[k]
            inwards = np.where(self._inwards(k) < 0, -_BETWEEN, _BETWEEN)
            off = [own + inwards, own - inwards, low - _BETWEEN, high + _BETWEEN, high + self.far]
            changes += [self._with(k, values) for values in off]
        answers = self._answers(changes).reshape(len(columns), -1, *self.own.shape)
        found, bounded = set(), []
        for k, (*near, far) in zip(columns, answers, strict=True):
            fails = np.isnan(near[0]).any(axis=1).mean() > 0.5
            jump, scatter = np.abs(near[0] - self.own).max(), np.ptp(near, axis=0).max()
            if fails or (jump > self.rounding and scatter <= _NEGLIGIBLE * jump):
                found.add(k)
            elif np.isnan(far).all():
                bounded.append(k)
        return found | self.truncated(bounded)

    def truncated(self, columns: list[int]) -> set[int]:
        """Return the columns where a whole step matters, but a fraction is dropped."""
        found = set()
        for some in self.batches(columns):
            changes = [
                self._with(k, self.rows[:, k] + step)
                for k in some
                for step in (_BETWEEN, self._inwards(k))
            ]
            moves = np.abs(self._answers(changes) - self.own).max(axis=(1, 2)).reshape(-1, 2)
            for k, (between, whole) in zip(some, moves, strict=True):
                constant = self.ends[k][0] == self.ends[k][1]
                # On a gentle slope, such as an income's, both are near the rounding.
                jumps = constant or not whole <= _LEAST_JUMP * self.rounding
                if jumps and not between > self.rounding:
                    found.add(k)
        return found

    def _inwards(self, column: int) -> Floats:
        """Return for each row a step of 1 that stays among the column's values, if there is one."""
        low, high = self.ends[column]
        return np.where(self.rows[:, column] < high, 1.0, -float(low < high))

    def _with(self, column: int, values: Any) -> Floats:
        rows = self.rows.copy()
        rows[:, column] = values
        return rows

    def _answers(self, copies: list[Floats]) -> Floats:
        """Return (copies, rows, outputs), with NaN where the model fails."""
        outputs = attempt(self.model.outputs, np.vstack(copies))
        shape = len(copies), len(self.rows), self.model.output_count
        if not isinstance(outputs, Exception):
            return np.where(np.isfinite(outputs), outputs, np.nan).reshape(shape)
        if len(copies) == 1:
            return np.full(shape, np.nan)
        half = len(copies) // 2
        return np.vstack([self._answers(copies[:half]), self._answers(copies[half:])])


def _embeds(user: Any) -> bool:
    layers = sys.modules.get("torch.nn")
    if layers is None or outermost_estimators(user) == [user]:
        return False
    return any(
        isinstance(one, layers.Embedding | layers.EmbeddingBag)
        for one in ObjectGraph(user).modules()
    )


def _declared_within(model: Model) -> set[int]:
    """Return the categories of the estimators in a function, should they get the same columns."""
    columns = column_labels(model.form)
    found = (
        declared_categories(one, columns, model.width) for one in outermost_estimators(model.user)
    )
    return set().union(*found)
