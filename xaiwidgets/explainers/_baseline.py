"""The one row that a method measures its contributions from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._basics import checks
from .._inputs.data import Data, Floats
from .._inputs.results import read_reference_rows
from ._base import Explainer
from ._task import Task

ZERO_IS_FAR = "as zero lies far outside the data"


@dataclass(frozen=True, eq=False)
class Fixed:
    """A baseline with the row that it came to, which then needs no reference."""

    setting: str | float
    row: Floats  # (1, columns)


class FromBaseline(Explainer):
    """A dataclass whose `baseline` is a number, a row, "mean", or None for the default."""

    baseline: Any

    def __post_init__(self) -> None:
        if isinstance(self.baseline, str) and self.baseline != "mean":
            raise ValueError(f'baseline must be a number, a row or "mean"; got {self.baseline!r}.')

    def uses_population(self, data: Data) -> bool:
        return isinstance(self.baseline, str)

    @property
    def _setting(self) -> Any:
        return self.baseline.setting if isinstance(self.baseline, Fixed) else self.baseline

    def _wants_mean(self, data: Data) -> bool:
        return data.zero_is_far

    def _row(self, setting: str | float, data: Data) -> Floats:
        return data.mean_row if setting == "mean" else np.full(data.values.shape[1], setting)

    def _with(self, baseline: Any) -> Self:
        return replace(self, baseline=baseline)  # type: ignore[type-var]

    def for_data(self, data: Data) -> Self:
        if self.baseline is not None:
            return self
        return self._with("mean" if self._wants_mean(data) else 0.0)

    def settled(self, task: Task) -> Self:
        data = task.data
        alone = data.reference is None and not data.first_twin.any()
        if self.uses_population(data) and alone and not self._wants_mean(data):
            raise ValueError(
                'baseline="mean" is the mean of X, which is its only row, so every attribution '
                "would be 0. Pass the training rows as reference=, or give a baseline."
            )
        return self._with_baseline_read(data)

    def _with_baseline_read(self, data: Data) -> Self:
        given = self.for_data(data).baseline
        if isinstance(given, Fixed):
            return self
        if np.ndim(given) == 0:
            if not isinstance(given, str):
                number = float(checks.as_floats("baseline", given))
                given = checks.real_number("baseline", number, -np.inf)
            row = self._row(given, data)
            return self._with(given if np.all(row == given) else Fixed(given, row[None]))
        rows = read_reference_rows("baseline", given, data)
        if len(rows) != 1:
            raise ValueError(f"baseline must be one row, which all rows share; got {len(rows)}.")
        if np.isnan(rows).any():
            raise ValueError(
                'baseline has a missing number, where no line can start. Fill it in, or use "mean".'
            )
        return self._with(rows[0])

    def start(self, task: Task) -> Floats:
        given = self.baseline
        if np.ndim(given) == 0:
            given = self._with_baseline_read(task.data).baseline
        start = given.row if isinstance(given, Fixed) else given
        return np.full((1, task.data.values.shape[1]), start, dtype=np.float64)

    def settings(self) -> dict[str, Any]:
        fixed = {"baseline": self._setting} if isinstance(self.baseline, Fixed) else {}
        return super().settings() | fixed

    def baseline_phrase(self, task: Task) -> str:
        setting = self._setting
        if isinstance(setting, float):
            return f"baseline {setting:g}" if setting else "zero baseline"
        return (
            f"mean baseline{because(task.data)}" if isinstance(setting, str) else "given baseline"
        )


def because(data: Data) -> str:
    """Return the reason for a mean baseline, if the data give one."""
    return f", {ZERO_IS_FAR}" if data.zero_is_far else ""
