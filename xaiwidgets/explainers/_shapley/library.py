"""The `backend="shap"` of SHAP."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..._inputs.data import Floats
from ..._inputs.missing import differs
from ..._models.classes import Integers
from ..._runtime.randomness import generators_seeded
from .._sampling import Budget
from .._task import Explain, Task
from .base import USUAL_ROWS, Settings
from .kernel import KernelSHAP


@dataclass(frozen=True, eq=False)
class LibraryKernelSHAP(KernelSHAP):
    name = "KernelExplainer"

    @classmethod
    def for_task(cls, task: Task, settings: Settings) -> Self | None:
        if settings.backend != "shap":
            return None
        whole = cls.against(task, settings.background(task, USUAL_ROWS), settings.samples)
        return replace(whole, samples=int(settings.samples or whole.budget(task).least))

    def budget(self, task: Task) -> Budget:
        return Budget(self.samples, self.samples)  # it gives no errors to go by

    def prepare(self, task: Task, seed: int) -> Explain:
        return _kernel_explain(task, self.background, self.samples, seed)


def _kernel_explain(task: Task, background: Floats, samples: int, seed: int) -> Explain:
    """Run KernelExplainer on the numbers of rows, not their values.

    Each feature holds the number of the row that it is taken from. That keeps one-hot groups
    together, and keeps shap from treating values within 1e-5 of each other as equal.
    """
    import shap

    data = task.data
    columns = np.arange(len(data.feature_of))

    def explain_row(row: Floats, target: int) -> Floats:
        pool = np.vstack([background, row])
        sources = np.tile(np.arange(len(pool), dtype=float)[:, None], data.feature_count)
        same = data.fold(differs(background, row).astype(float)) == 0
        sources[:-1][same] = len(background)

        def predict(numbers: Floats) -> Floats:
            points = pool[numbers.astype(np.intp)[:, data.feature_of], columns]
            return task.model.outputs(points)[:, target]

        # It draws from NumPy's global generator, and keeps ten features unless told otherwise.
        with generators_seeded(seed):
            explainer = shap.KernelExplainer(predict, sources[:-1])
            found = explainer.shap_values(sources[-1], nsamples=samples, l1_reg=False, silent=True)
        return np.asarray(found)

    def explain(rows: Floats, targets: Integers) -> Floats:
        return np.array(list(map(explain_row, rows, targets)))

    return explain
