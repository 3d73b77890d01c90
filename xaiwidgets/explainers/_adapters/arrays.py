"""Attributions that the user has computed already."""

from __future__ import annotations

from typing import Any, Self

from ..._inputs.data import Floats
from ..._inputs.results import is_shap_explanation, read_attributions
from .._base import Explainer
from .._estimands.base import Estimand
from .._estimands.shapley import Shapley
from .._task import Explain, Task
from .base import ANOTHER_QUANTITY, sums_to_output


class Given(Explainer):
    random = False
    reruns = False

    def __init__(self, label: str, attributions: Any) -> None:
        self.label, self.attributions = label, attributions
        self.unit = "contribution" if is_shap_explanation(attributions) else None

    def settled(self, task: Task) -> Self:
        what = f"explainers[{self.label!r}]"
        targets = None if task.model.readout.computes else task.targets
        read = type(self)(
            self.label, read_attributions(what, self.attributions, task.data, targets)
        )
        read.unit = self.unit
        return read

    def prepare(self, task: Task, seed: int) -> Explain:
        return lambda rows, targets: self.attributions

    def calls_per_row(self, task: Task) -> None:
        return None

    def estimands(self, task: Task) -> list[Estimand]:
        return [Shapley()] if self.unit else super().estimands(task)

    def caveat(self, task: Task, attributions: Floats) -> str | None:
        if self.unit is None:
            return None
        unknown = "an Explanation does not hold its background; declare it in claims="
        return unknown if sums_to_output(task, attributions) else ANOTHER_QUANTITY

    @property
    def follows(self) -> set[str]:
        return set()

    def settings(self) -> dict[str, Any]:
        return {}

    def identity(self) -> None:
        return None

    def detail(self, task: Task) -> str:
        return "computed beforehand"
