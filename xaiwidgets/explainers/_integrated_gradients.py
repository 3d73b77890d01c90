"""Integrated Gradients (Sundararajan, Taly and Yan, 2017)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Self

import numpy as np
from scipy.special import roots_legendre

from .._basics import checks
from .._basics.wording import counted
from .._inputs.data import Floats
from .._inputs.missing import where_present
from .._models.classes import Integers
from ._base import MOST_MULTIPLE
from ._baseline import FromBaseline
from ._estimands.base import Estimand
from ._estimands.path import Path
from ._task import Explain, Task, batches

# The completeness error, as a share of the largest change in output, that earns a warning.
_LARGE_ERROR = 0.1
_USUAL_STEPS, _FINER = 128, (8, MOST_MULTIPLE)


@dataclass(frozen=True, kw_only=True, eq=False)
class IntegratedGradients(FromBaseline):
    """The gradient, integrated along the line from a baseline to the row.

    Attributions are contributions: they sum to the output at the row less that at the baseline.
    A number that the row misses stays missing along the line, and gets the change in output from
    making it missing at the baseline. Among several inputs, ids and lengths stay as they are,
    and get 0.

    Parameters
    ----------
    steps : int, optional
        Gauss-Legendre points on the line. Too few inflate the largest ratio of a ReLU network.
        By default 128, and up to 64 times as many for a row whose attributions do not add up.
    baseline : float, row or "mean", optional
        Where the line starts. By default zero, or the reference's mean where zero lies far outside
        the data. Pictures keep zero.
    backend : {"batched", "captum"}
        Both give the same numbers, to rounding.
    """

    steps: int | None = None
    baseline: Any = None
    backend: str = "batched"

    built_in = "ig", "Integrated Gradients"
    theorem = "4.2"
    unit = "contribution"
    random = False

    def __post_init__(self) -> None:
        checks.whole_number("steps", self._steps, 1)
        checks.one_of("backend", self.backend, ["batched", "captum"])
        super().__post_init__()

    @property
    def _steps(self) -> int:
        return _USUAL_STEPS if self.steps is None else self.steps

    def settled(self, task: Task) -> Self:
        _with_ids_held(task).differentiable_model()
        return super().settled(task)

    def calls_per_row(self, task: Task) -> int:
        return 2 * self._steps

    def prepare(self, task: Task, seed: int) -> Explain:
        if not task.data.levels:
            return self._from(task, self.start(task))

        def by_ids(rows: Floats, targets: Integers) -> Floats:
            starts, places = np.unique(self._starts(task, rows), axis=0, return_inverse=True)
            found = np.empty((len(rows), task.data.feature_count))
            for k, start in enumerate(starts):
                explain = self._from(_with_ids_held(task), start[None])
                found[places == k] = explain(rows[places == k], targets[places == k])
            return found

        return by_ids

    def _starts(self, task: Task, rows: Floats) -> Floats:
        """Return the baseline, or if there are ids, one for each row that has that row's."""
        is_id = np.isin(np.arange(rows.shape[1]), [*task.data.levels])
        return np.where(is_id, rows, self.start(task)) if is_id.any() else self.start(task)

    def _from(self, task: Task, baseline: Floats) -> Explain:
        integral = cache(partial(self._integral, task, baseline))

        def in_steps(count: int, rows: Floats, targets: Integers) -> Floats:
            along_line = where_present(integral(count)(rows, targets), rows)
            return task.data.fold(along_line + task.jumps(baseline, rows, targets))

        def refined(rows: Floats, targets: Integers) -> Floats:
            found, ends = in_steps(_USUAL_STEPS, rows, targets), task.model.chosen(rows, targets)
            changes = ends - task.model.outputs(baseline)[0, targets]
            for factor in _FINER:
                sizes = np.maximum(np.abs(changes), np.abs(found).sum(axis=1))
                slack = _LARGE_ERROR / 2 * sizes + 1e-5 * np.abs(ends)
                if (short := np.abs(found.sum(axis=1) - changes) > slack).any():
                    found[short] = in_steps(factor * _USUAL_STEPS, rows[short], targets[short])
            return found

        return refined if self.steps is None else partial(in_steps, self.steps)

    def _integral(self, task: Task, baseline: Floats, count: int) -> Explain:
        """By column. A move to a missing number is NaN, and so is that number at every step."""
        if self.backend == "captum":
            from ._captum_backend import integrated_gradients

            return integrated_gradients(task, baseline, count)
        evaluator = task.differentiable_model().evaluator
        nodes, widths = roots_legendre(count)
        shares, weights = evaluator.native((nodes[:, None] + 1) / 2), evaluator.native(widths / 2)
        start = evaluator.embed(evaluator.native(baseline))

        def explain(rows: Floats, targets: Integers) -> Floats:
            moves = rows - baseline
            lines = evaluator.project(evaluator.native(moves))
            total = lines.new_zeros(lines.shape)
            for some, steps in batches(len(rows), count, evaluator.gradient_capacity):
                points = evaluator.along(start, shares[steps], lines[some, None])
                total[some] += weights[steps] @ evaluator.gradients(points, targets[some])
            return moves * evaluator.pull_back(total)

        return explain

    def estimands(self, task: Task) -> list[Estimand]:
        return [Path.from_row(self._with_baseline_read(task.data).start(task), task.data)]

    def tunable(self, task: Task) -> dict[str, tuple[int, int]]:
        return {"steps": (1, MOST_MULTIPLE * _USUAL_STEPS)}

    def detail(self, task: Task) -> str:
        more = " or more" if self.steps is None else ""
        held = ", with ids held as they are" * bool(task.data.levels)
        return f"{self.baseline_phrase(task)}, {counted(self._steps, 'step')}{more}{held}"

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"steps": int(self._steps)}

    def review(self, task: Task, attributions: Floats) -> tuple[dict[str, Any], str | None]:
        changes = (task.outputs - task.model.outputs(self._starts(task, task.rows.values)))[
            np.arange(len(attributions)), task.targets
        ]
        errors = np.abs(attributions.sum(axis=1) - changes)
        worst, largest = float(errors.max()), float(np.abs(changes).max())
        warning = None
        if not worst <= _LARGE_ERROR * largest + 1e-5 * np.abs(task.outputs).max():
            way_out = (
                "The output may jump, which no gradient shows. Use SHAP or occlusion."
                if self.steps is None
                else f"Use more steps, as in IntegratedGradients(steps={8 * self.steps})."
            )
            warning = (
                f"its completeness error is {worst:.2g} at row {errors.argmax()}, where outputs "
                f"change by at most {largest:.2g}, which inflates its ratios. {way_out}"
            )
        return {"completeness_error": worst}, warning


def _with_ids_held(task: Task) -> Task:
    return replace(task, model=task.model.with_ids_held())
