"""A user's subclass of `Explainer`. Only its public members are read, so no name can clash."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from ..._basics import checks
from ..._inputs.data import Floats
from ..._models.classes import Integers
from ..._models.snapshot import snapshot
from ..._runtime.fingerprint import whole_digest
from .._base import Explainer
from .._row_model import RowModel
from .._task import Explain, NotApplicableError, Task


class ByRow(Explainer):
    def __init__(self, given: Explainer) -> None:
        name = type(given).__name__
        if type(given).explain_row is Explainer.explain_row:
            raise TypeError(f"{name} must define explain_row(model, row, rng).")
        checks.one_of(f"{name}.unit", given.unit, [None, "slope", "contribution"])
        self.given = snapshot(given)  # it may hold a model, or be changed while it runs
        self.unit, self.random = given.unit, bool(given.random)

    def settled(self, task: Task) -> Self:
        if task.data.joint_groups:
            raise NotApplicableError(
                "it gets one number for each feature, and groups= joins several columns in one"
            )
        return self

    def prepare(self, task: Task, seed: int) -> Explain:
        tried = False

        def explain_one(row: Floats, target: int) -> Floats:
            model, rng = RowModel(task, target), np.random.default_rng(seed if self.random else 0)
            shape = model.spread.shape
            result = self.given.explain_row(model, row.reshape(shape).copy(), rng)
            found = checks.as_floats("Its result", result)
            if found.shape not in (shape, row.shape):
                raise ValueError(
                    f"explain_row must return the shape of a row, {shape}; got {found.shape}."
                )
            return found.ravel()

        def explain(rows: Floats, targets: Integers) -> Floats:
            nonlocal tried
            features, first = task.data.with_values(rows).features, int(targets[0])
            # Draws from elsewhere would make results depend on the chunk, and the cache keep one.
            strays = not tried and not _repeats(lambda: explain_one(features[0], first))
            if strays and _repeats(lambda: task.model.outputs(rows[:1])):
                raise ValueError(
                    "explain_row gave two results for one row. Make every draw from rng."
                )
            tried = True
            return np.array(list(map(explain_one, features, targets.tolist())))

        return explain

    def identity(self) -> str | None:
        return whole_digest(self)

    def settings(self) -> dict[str, Any]:
        return Explainer.settings(self.given) | {"method": type(self.given).__name__}


def _repeats(run: Callable[[], Floats]) -> bool:
    first, second = np.nan_to_num(run()), np.nan_to_num(run())
    return bool(np.abs(first - second).max() <= 1e-5 * np.abs(first).max())
