"""The user's own shap explainer."""

from __future__ import annotations

import inspect
from typing import Any, Self

import numpy as np

from ..._basics import checks
from ..._basics.cancel import check_cancelled
from ..._inputs.data import Floats
from ..._inputs.frames import is_frame
from ..._inputs.results import read_reference_rows
from ..._models.classes import Integers
from ..._models.estimators import fitted_names
from ..._models.snapshot import deep_snapshot
from .._estimands.base import Estimand
from .._estimands.path import Path
from .._estimands.shapley import Shapley
from .._task import Explain, Task
from .base import (
    ANOTHER_OUTPUT,
    ANOTHER_QUANTITY,
    Foreign,
    own_order,
    row_by_row,
    sums_to_output,
)

_DETERMINISTIC = {"TreeExplainer", "LinearExplainer"}
_ON_TENSORS = {"DeepExplainer", "GradientExplainer"}
# Their values sum to the output only on average.
_ROUGH_SUMS = ("GradientExplainer", "SamplingExplainer")


class ShapObject(Foreign):
    unit = "contribution"

    def __init__(self, explainer: Any, options: dict[str, Any]) -> None:
        super().__init__(explainer, options)
        background = getattr(self.explainer, "data", None)
        rows = getattr(background, "data", None)
        if hasattr(background, "groups") and getattr(rows, "dtype", np.dtype(float)).kind in "iub":
            # KernelExplainer writes each row into an array of its background's type.
            background.data = rows.astype(float)  # type: ignore[union-attr]

    def settled(self, task: Task) -> Self:
        task.require_own_columns()
        return self

    def prepare(self, task: Task, seed: int) -> Explain:
        explainer, data = deep_snapshot(self.explainer), task.data
        kinds = {kind.__name__ for kind in type(explainer).__mro__}
        order = own_order(_names(explainer, task.model.user), data)
        if "KernelExplainer" in kinds and "SamplingExplainer" not in kinds:
            method, options = explainer.shap_values, {"l1_reg": False, "silent": True}
        elif kinds & _ON_TENSORS:
            method, options = explainer.shap_values, {}
        else:
            quiet = "silent" in inspect.signature(explainer.__call__).parameters
            method, options = explainer, {"silent": True} if quiet else {}

        def explain(rows: Floats, targets: Integers) -> Floats:
            check_cancelled()
            given = task.model.form.for_explainers.restore(rows)
            if kinds & _ON_TENSORS:
                given = task.differentiable_model().tensor(rows).reshape(-1, *data.row_shape)
            elif is_frame(given):
                given = given[[given.columns[k] for k in order]]
                given = given if hasattr(given, "iloc") else given.to_numpy()
            elif checks.is_tensor(given):
                given = checks.as_numpy(given)
            with task.model.gradients_allowed():
                result = method(given, **(options | self.options))
            values = checks.as_floats("Its result", getattr(result, "values", result))
            values = values.reshape(len(rows), rows.shape[1], -1)
            if values.shape[2] > 1:
                values = values[np.arange(len(rows)), :, targets]
            else:  # for two classes, one set of values stands for class 1
                against = (targets == 0) & (task.outputs.shape[1] == 2)
                values = values[..., 0] * np.where(against, -1, 1)[:, None]
            return data.fold(values[:, np.argsort(order)])

        return explain if kinds & _DETERMINISTIC else row_by_row(explain, seed)

    def estimands(self, task: Task) -> list[Estimand]:
        kinds, data = {kind.__name__ for kind in type(self.explainer).__mro__}, task.data
        if "DeepExplainer" in kinds:  # DeepLIFT's rules define its values
            return []
        own = self._background(task)
        background = data.population.values if own is None else own
        if "GradientExplainer" in kinds:
            return [Path(background, "a given background")]
        return [Shapley.against(_by_weight(background, self.explainer), data)]

    def caveat(self, task: Task, attributions: Floats) -> str | None:
        explainer = self.explainer
        rough = type(explainer).__name__ in _ROUGH_SUMS
        if task.model.conversion if rough else self.review(task, attributions)[1]:
            return ANOTHER_QUANTITY
        conditional = getattr(explainer, "feature_perturbation", "") == "correlation_dependent"
        if conditional or self._background(task) is None:
            return "it does not take absent features from a background of rows"
        clustering = getattr(getattr(explainer, "masker", None), "clustering", None)
        if task.data.groups or clustering is not None:
            return "it groups the columns in another way than the study does"
        return None

    def _background(self, task: Task) -> Floats | None:
        """Return the rows that it was built with, from wherever its class keeps them."""
        inner, data = getattr(self.explainer, "explainer", self.explainer), task.data
        rows: Any = getattr(getattr(inner, "masker", None), "data", getattr(inner, "data", None))
        rows = rows.data if hasattr(rows, "groups") and not is_frame(rows) else rows
        rows = rows[0] if isinstance(rows, list) else rows
        try:
            if not is_frame(rows):  # its columns are in the explainer's own order
                order = own_order(_names(self.explainer, task.model.user), data)
                rows = checks.as_floats("rows", rows).reshape(len(rows), -1)[:, np.argsort(order)]
            return read_reference_rows("background", rows, data)
        except (TypeError, ValueError, IndexError):  # it has none, or keeps it in a form of its own
            return None

    def review(self, task: Task, attributions: Floats) -> tuple[dict[str, Any], str | None]:
        if type(self.explainer).__name__ in _ROUGH_SUMS:
            return {}, None
        return {}, None if sums_to_output(task, attributions) else ANOTHER_OUTPUT


def _by_weight(background: Floats, explainer: Any) -> Floats:
    """Repeat the centres of `shap.kmeans`, which stand for unequal numbers of rows."""
    weights = getattr(getattr(explainer, "data", None), "weights", None)
    if weights is None or len(weights) != len(background) or np.ptp(weights) == 0:
        return background
    return background.repeat(np.rint(1000 * weights).astype(np.intp), axis=0)


def _names(explainer: Any, model: Any) -> Any:
    """Return the columns in the order that the explainer's own model takes them."""
    inner = getattr(getattr(explainer, "model", None), "original_model", None)
    candidates = [
        fitted_names(inner),
        getattr(explainer, "data_feature_names", None),
        getattr(getattr(explainer, "masker", None), "feature_names", None),
        fitted_names(model),
    ]
    return next((names for names in candidates if names is not None), None)
