"""The `backend="lime"` of LIME."""

from __future__ import annotations

from functools import partial

import numpy as np
from lime.lime_tabular import LimeTabularExplainer
from sklearn.linear_model import LinearRegression

from ..._inputs.data import Floats
from ..._models.classes import Integers
from .._task import Explain, Task
from .design import LimeDesign


def lime_explain(task: Task, around: LimeDesign, samples: int, k: int | None, seed: int) -> Explain:
    """Let lime sample and fit the design, which spares it constant columns and units."""
    width, donors = len(around.varied), around.donors(samples, seed)
    # Two rows that give each numeric column mean 0 and deviation 1, and each switch even odds.
    unit_data = np.array([np.where(around.switches, 0.0, -1.0), np.ones(width)])

    def predict(row: Floats, target: int, design: Floats) -> Floats:
        offsets, kept = around.moves(design, donors)
        own = row if kept is None else np.where(kept, row, 0.0)
        return task.model.outputs(own + offsets)[:, target]

    def explain_row(row: Floats, target: int) -> Floats:
        # lime's generator advances between calls, so each row starts a new one.
        explainer = LimeTabularExplainer(
            unit_data,
            mode="regression",
            categorical_features=np.flatnonzero(around.switches).tolist(),
            discretize_continuous=False,
            sample_around_instance=True,
            feature_selection="lasso_path" if k and k < width else "none",
            random_state=np.random.RandomState(seed % 2**32),
        )
        explanation = explainer.explain_instance(
            around.switches.astype(float),
            partial(predict, row, target),
            num_features=k or width,
            num_samples=samples,
            model_regressor=LinearRegression(),  # its default, ridge, shrinks the slopes
        )
        slopes = np.zeros(width)
        for feature, slope in explanation.local_exp[1]:  # sorted by size; entry 0 is negated
            slopes[feature] = slope
        return np.append(around.per_unit(slopes[None]), explanation.local_pred)

    def explain(rows: Floats, targets: Integers) -> Floats:
        return np.array(list(map(explain_row, rows, targets)))

    return explain
