"""The model, as a user's own method gets it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._basics import checks
from .._inputs.data import Floats
from ._slopes import fold_slopes
from ._task import Task


class RowModel:
    """The output that is explained for one row, as a function of points.

    Points have the shape of X's rows, along a first axis. They hold float64 numbers, and for a
    category its code, which only a real row can supply. A one-hot group is one such category.
    A missing number is NaN.

    Attributes
    ----------
    reference : ndarray
        The rows of ``reference=``, or else of X, read-only: for baselines, backgrounds and
        categories.
    spread : ndarray
        Each feature's standard deviation, in the shape of a row. It is 0 for a category, and
        pixels share one.
    original : object
        A private copy of the model as it was given.
    target : int
        Which column of the model's output is explained.
    """

    def __init__(self, task: Task, target: int) -> None:
        data = task.data
        self._task, self._shape = task, data.feature_shape or (1,)
        self.reference: Floats = data.population.features.reshape(-1, *self._shape)
        self.reference.flags.writeable = False
        self.spread: Floats = data.spread.reshape(self._shape).copy()
        self.original: Any = task.model.user
        self.target = target

    def __call__(self, points: ArrayLike) -> NDArray[np.float64]:
        """Return the explained output at each point."""
        flat = self._flat(points)
        return self._task.model.chosen(flat, np.full(len(flat), self.target))

    def gradients(self, points: ArrayLike) -> NDArray[np.float64]:
        """Return the explained output's gradient at each point. It needs a model in torch."""
        flat = self._flat(points)
        by_column = self._task.gradients(flat, np.full(len(flat), self.target))
        return fold_slopes(by_column, flat, self._task.data).reshape(-1, *self._shape)

    def as_given(self, points: ArrayLike) -> Any:
        """Return points in the form of X, such as a DataFrame with its text, for `original`."""
        return self._task.model.form.restore(self._flat(points))

    def _flat(self, points: ArrayLike) -> Floats:
        array, data = checks.as_floats("points", points), self._task.data
        if array.shape[1:] != self._shape or not array.size:
            raise ValueError(
                f"The model takes one or more points of shape {self._shape} along a first axis; "
                f"got shape {array.shape}. For one point, pass point[None]."
            )
        for feature, names in data.categories.items():
            if not np.isin(array[:, feature], range(len(names))).all():
                raise ValueError(
                    f"Column {data.feature_names[feature]!r} holds categories, so a point must "
                    "take its code from a real row, such as one of model.reference."
                )
        return data.unfold(array.reshape(len(array), -1))
