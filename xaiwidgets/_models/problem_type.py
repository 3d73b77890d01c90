"""Whether a model's several outputs are classes (the largest wins), labels or quantities."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.data import Data, Floats
from .classes import is_probability
from .estimators import EstimatorCall, scores_pairs
from .meta_estimators import last_step
from .model import Model
from .object_graph import ObjectGraph, is_module, outermost_estimators

MULTICLASS, MULTILABEL, REGRESSION, UNKNOWN = "multiclass", "multilabel", "regression", "unknown"

# Logits share one unit, so over this many rows their spreads differ by less than this factor.
_ROWS_TO_COMPARE, _UNLIKE_SPREADS = 10, 20


def problem_type(model: Model, data: Data, outputs: Floats, y: NDArray[Any] | None) -> str:
    """Return MULTICLASS, MULTILABEL, REGRESSION or UNKNOWN, for a model that is no regressor.

    What the model declares comes first, then its values, then `y`, and last how it is built.
    """
    if declared := _declared(model, outputs):
        return declared
    if y is not None and (is_continuous(y) or (y.ndim == 2 and not np.isin(y, (0, 1)).all())):
        return REGRESSION
    ending = model.last_operation(data.values[:3])
    if is_probability(outputs) or is_probability(np.exp(outputs.clip(max=1))):
        return MULTICLASS
    if outputs.shape[1] == 2 and not outputs.sum(axis=1).any():  # each against the other
        return MULTICLASS
    if y is not None and y.ndim == 2:
        return MULTICLASS if (y.sum(axis=1) == 1).all() else MULTILABEL
    if data.reconstructible and outputs.shape[1] == data.values.shape[1]:
        return REGRESSION
    if y is not None and len(np.unique(y)) <= outputs.shape[1]:
        return MULTICLASS
    if ending == "sigmoid":
        return MULTILABEL
    return MULTICLASS if _looks_like_logits(model, data, outputs, ending) else UNKNOWN


def is_continuous(y: NDArray[Any]) -> bool:
    return y.dtype.kind == "f" and bool((y % 1 > 0).any())


def _declared(model: Model, outputs: Floats) -> str | None:
    last = last_step(model.user)
    if isinstance(model.call, EstimatorCall) and hasattr(last, "classes_"):
        classes = last.classes_
        is_multilabel = (
            np.ndim(classes[0])
            or getattr(last, "multilabel_", False)
            or getattr(getattr(last, "_label_binarizer", None), "y_type_", "").startswith("multil")
        )
        if is_multilabel:
            return MULTILABEL
        if model.call.method == "decision_function":
            return UNKNOWN if scores_pairs(model.call.estimator) else MULTICLASS
        # Boosters keep no record of having several labels, so their values must tell.
        if model.call.method == "predict_proba" and not is_probability(outputs):
            return MULTILABEL
    networks = [model.user] if is_module(model.user) else ObjectGraph(model.user).modules()
    config = getattr(networks[0], "config", None) if networks else None
    problems = {"regression": REGRESSION, "multi_label_classification": MULTILABEL}
    return problems.get(getattr(config, "problem_type", None) or "")


def _looks_like_logits(model: Model, data: Data, outputs: Floats, ending: str | None) -> bool:
    """A network's raw outputs are logits by custom, unless something speaks against it."""
    within = [last_step(one) for one in outermost_estimators(model.user)]
    if within and not any(hasattr(one, "classes_") for one in within):
        return False
    if any(map(scores_pairs, within)):
        return False
    if not (within or ObjectGraph(model.user).modules()) or ending in ("positive", "heads"):
        return False
    if data.preview == "traces":  # a forecast is as likely
        return False
    spreads = outputs.std(axis=0)
    spreads = spreads[spreads > 0]
    comparable = data.has_columns and len(outputs) >= _ROWS_TO_COMPARE and len(spreads)
    return not (comparable and spreads.max() > _UNLIKE_SPREADS * spreads.min())
