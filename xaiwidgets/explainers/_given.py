"""Attributions that the user has computed already."""

from __future__ import annotations

from typing import Any, Self

from .._inputs.results import is_shap_explanation, read_attributions
from ._base import Explain, Explainer, Task


class Given(Explainer):
    _reruns = False

    def __init__(self, label: str, attributions: Any) -> None:
        self.label, self.attributions = label, attributions
        self._unit = "contribution" if is_shap_explanation(attributions) else None

    def _settled(self, task: Task) -> Self:
        what = f"explainers[{self.label!r}]"
        read = type(self)(
            self.label, read_attributions(what, self.attributions, task.data, task.targets)
        )
        read._unit = self._unit
        return read

    def _prepare(self, task: Task, seed: int) -> Explain:
        return lambda rows, targets: self.attributions

    def _identity(self) -> None:
        return None

    def _detail(self, task: Task) -> str:
        return "computed beforehand"
