"""Methods that need no settings, and so have a name but no public class."""

from __future__ import annotations

from typing import Self

import numpy as np

from .._inputs.data import Floats
from .._inputs.missing import line_between, where_present
from .._models.classes import Integers
from ._base import Explainer
from ._estimands.base import Estimand
from ._estimands.path import Path
from ._estimands.slope import Slope
from ._shapley.base import drawn_background
from ._slopes import fold_slopes
from ._task import Explain, Task


class _OnGradients(Explainer):
    random = False

    def settled(self, task: Task) -> Self:
        task.differentiable_model()
        return self

    def calls_per_row(self, task: Task) -> int:
        return 2


class Saliency(_OnGradients):
    """The gradient, with its sign."""

    built_in = "saliency", "Saliency"
    theorem = "4.6"
    unit = "slope"

    def prepare(self, task: Task, seed: int) -> Explain:
        return lambda rows, targets: fold_slopes(task.gradients(rows, targets), rows, task.data)

    def estimands(self, task: Task) -> list[Estimand]:
        return [Slope(0)]

    def detail(self, task: Task) -> str:
        return "signed gradient"


class InputTimesGradient(_OnGradients):
    """Zero is in its definition, so it has no other baseline, however far the data lie."""

    built_in = "input_x_gradient", "Input × gradient"
    unit = "contribution"

    def prepare(self, task: Task, seed: int) -> Explain:
        return lambda rows, targets: task.data.fold(
            where_present(rows, rows) * task.gradients(rows, targets)
        )

    def estimands(self, task: Task) -> list[Estimand]:
        return [Path(np.zeros((1, task.data.values.shape[1])), "zero", at_row=True)]

    def detail(self, task: Task) -> str:
        return "from zero by definition, though the data lie far from it" * task.data.zero_is_far


class GradientShap(_OnGradients):
    """Expected gradients (Erion and others, 2021).

    captum's picks baselines at random for each row. Using each equally often, at evenly spread
    points, shares the draws between rows and is exact for a linear model.
    """

    built_in = "gradientshap", "GradientSHAP"
    unit = "contribution"
    random = True
    _BACKGROUND_ROWS = 20
    _POINTS_EACH = 8

    def calls_per_row(self, task: Task) -> int:
        return 2 * self._BACKGROUND_ROWS * self._POINTS_EACH

    def prepare(self, task: Task, seed: int) -> Explain:
        background, count = drawn_background(task, self._BACKGROUND_ROWS), self._POINTS_EACH
        shares = (
            np.arange(count) + np.random.default_rng(seed).random((len(background), count))
        ) / count

        def explain(rows: Floats, targets: Integers) -> Floats:
            total = np.zeros(rows.shape)
            for start, along in zip(background, shares, strict=True):
                first, move = line_between(start, rows)
                total += count * task.jumps(start, rows, targets)
                for share in along:
                    total += move * task.gradients(first + share * move, targets)
            return task.data.fold(total / shares.size)

        return explain

    def estimands(self, task: Task) -> list[Estimand]:
        return [Path(None, "all the rows")]

    def detail(self, task: Task) -> str:
        rows = min(self._BACKGROUND_ROWS, len(task.data.population))
        return f"{rows} background rows, {self._POINTS_EACH} points each"
