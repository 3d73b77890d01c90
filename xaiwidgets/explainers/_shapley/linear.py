"""Shapley values of a linear model, behind any steps that leave it a sum over the features.

In such a sum a feature adds the same in every coalition, so one call measures it.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..._inputs.data import Floats
from ..._models.classes import Integers
from ..._models.meta_estimators import last_step
from ..._models.model import Model
from .._sampling import exactly
from .._task import Explain, Task
from .._trees.reading import estimator_call
from .base import Estimator, Settings
from .permutation import by_model_calls

# The work for a row grows with the square of the features.
_MOST_FEATURES = 512
# By default, the background is as large as these allow.
_MOST_CALLS, _MOST_VALUES = 2**20, 2**26
_BATCH_VALUES = 2**21
_CHECKED_ROWS = 64
# Enough for a model in single precision.
_TOLERANCE = 1e-5


@dataclass(frozen=True, eq=False)
class LinearSHAP(Estimator):
    name = "linear"
    random = False

    @classmethod
    def for_task(cls, task: Task, settings: Settings) -> Self | None:
        data = task.data
        if settings.backend == "shap" or data.feature_count > _MOST_FEATURES:
            return None
        if not _ends_in_a_linear_model(task.model):
            return None
        usual = min(_MOST_CALLS, _MOST_VALUES // data.values.shape[1]) // data.feature_count
        background, generator = settings.background(task, usual), np.random.default_rng(0)
        rows, others = (
            one[generator.integers(len(one), size=_CHECKED_ROWS)]
            for one in (data.population.values, background)
        )
        mixed = data.mixed(rows, others, generator.random((len(rows), data.feature_count)) < 0.5)
        adds_up = all(_terms(task, background[0], one)[1].all() for one in (mixed, background))
        return cls(background, None) if adds_up else None

    def phrase(self, task: Task) -> str:
        return "exact, as the model is a sum over the features"

    def calls_per_row(self, task: Task) -> int:
        return task.data.feature_count + 1

    def prepare(self, task: Task, seed: int) -> Explain:
        anchor = self.background[0]
        expected = _terms(task, anchor, self.background)[0].mean(axis=0)

        slowly = cache(lambda: by_model_calls(task, self.background, 0))

        def explain(rows: Floats, targets: Integers) -> Floats:
            own, fits = _terms(task, anchor, rows)
            values = exactly((own - expected)[np.arange(len(rows)), :, targets])
            # Features may interact in a row that is unlike any of the background.
            if (odd := ~fits).any():
                values[odd] = slowly()(rows[odd], targets[odd])
            return values

        return explain


def _ends_in_a_linear_model(model: Model) -> bool:
    last = last_step(estimator_call(model).estimator)
    return hasattr(last, "coef_") and hasattr(last, "intercept_")


def _terms(task: Task, anchor: Floats, rows: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Return what each feature adds at the anchor, as (rows, features, outputs).

    Also tell for each row whether these terms add up to its outputs.
    """
    count = task.data.feature_count
    kept = np.vstack([np.eye(count, dtype=bool), np.ones(count, bool), np.zeros(count, bool)])
    step, parts = max(1, _BATCH_VALUES // (len(kept) * rows.shape[1])), []
    for start in range(0, len(rows), step):
        points = task.data.mixed(rows[start : start + step, None], anchor, kept)
        outputs = task.model.outputs(points.reshape(-1, rows.shape[1]))
        parts.append(outputs.reshape(len(points), len(kept), -1))
    outputs = np.concatenate(parts)
    gains = outputs[:, :-1] - outputs[:, -1:]
    terms, whole = gains[:, :-1], gains[:, -1]
    rounding = count * np.finfo(np.float32).eps * np.abs(outputs[:, -1])
    slack = _TOLERANCE * np.abs(terms).sum(axis=1) + rounding
    return terms, (np.abs(terms.sum(axis=1) - whole) <= slack).all(axis=1)
