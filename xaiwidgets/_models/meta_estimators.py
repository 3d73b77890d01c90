"""Looking through scikit-learn's wrappers, and those that follow their conventions."""

from __future__ import annotations

import types
from typing import Any

_PREDICTING = ("predict", "predict_proba", "decision_function", "inplace_predict")
# Where a wrapper keeps the fitted models that it hands its rows to. The first that it has counts.
_MEMBERS = ("best_estimator_", "calibrated_classifiers_", "estimators_", "regressor_", "estimator_")
_HOLDERS = ("FrozenEstimator", "_CalibratedClassifier")


def owner(model: Any) -> Any:
    """Return the estimator behind a method such as `model.predict`, or else the model."""
    bound = isinstance(model, types.MethodType) and model.__name__.startswith(_PREDICTING)
    return model.__self__ if bound else model


def members(model: Any) -> list[Any]:
    if type(model).__name__ in _HOLDERS:
        return [model.estimator]
    for name in _MEMBERS:
        if (found := getattr(model, name, None)) is not None:
            return list(found) if isinstance(found, list) else [found]
    return []


def steps(model: Any) -> list[Any]:
    """Return the steps of a Pipeline, and none for anything else."""
    return [step for _, step in model.steps] if hasattr(type(model), "named_steps") else []


def last_step(model: Any) -> Any:
    """Return the estimator whose answers a Pipeline, a search or a bound method passes on."""
    model = owner(model)
    if type(model).__name__ in _HOLDERS or hasattr(model, "best_estimator_"):
        return last_step(members(model)[0])
    return last_step(inner[-1]) if (inner := steps(model)) else model
