"""scikit-learn estimators and Pipelines, and the libraries that follow their conventions."""

from __future__ import annotations

import types
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from .._basics import checks
from .._data.frames import is_frame
from . import boosters

PREDICTING = ("predict", "predict_proba", "decision_function", "inplace_predict")
_NAME_LISTS = ("feature_names_in_", "feature_names", "feature_names_", "feature_name")
_ENCODERS = {"OneHotEncoder", "OrdinalEncoder", "TargetEncoder"}


@dataclass(frozen=True, eq=False)
class EstimatorCall:
    """Calls one method, with the columns named and ordered as they were in fitting."""

    estimator: Any
    method: str
    columns: list[Any] | None  # what to select from a table, or to name an array's columns
    bare: bool = False  # whether a table goes as an array
    options: Mapping[str, Any] = field(default_factory=dict)
    signed: bool = False  # whether a single score becomes a column a class, like predict_proba

    def __call__(self, rows: Any) -> Any:
        if self.columns is not None:
            table = is_frame(rows)
            rows = rows[self.columns] if table else pd.DataFrame(rows, columns=self.columns)
        elif self.bare and is_frame(rows):
            rows = rows.to_numpy()
        rows = boosters.as_input(self.estimator, self.method, rows)
        result = getattr(self.estimator, self.method)(rows, **self.options)
        return (
            np.column_stack([-result, result]) if self.signed and np.ndim(result) == 1 else result
        )

    def scoring(self, columns: int) -> EstimatorCall | None:
        """Return the call that gives the scores behind so many probabilities, if there is one."""
        owner = getattr(self.estimator, "best_estimator_", self.estimator)
        if boosters.library_of(last := last_step(owner)):
            method, options = boosters.margin_call(last, self.method)
            if owner is last or hasattr(owner, "steps"):  # a Pipeline passes options on
                return replace(
                    self, estimator=owner, method=method, options=options, signed=columns == 2
                )
        if hasattr(self.estimator, "decision_function"):
            return replace(self, method="decision_function", signed=True)
        return None


def default_call(estimator: Any, columns: list[Any] | None) -> EstimatorCall:
    methods = ["predict_proba", "predict"]
    if hasattr(estimator, "classes_"):
        methods.insert(1, "decision_function")
    method = boosters.predicting_method(estimator) or next(
        (method for method in methods if hasattr(estimator, method)), None
    )
    if method is None:
        raise TypeError(
            f"model, a {type(estimator).__name__}, cannot predict. Pass a fitted model."
        )
    on_array = hasattr(estimator, "n_features_in_") and not hasattr(estimator, "feature_names_in_")
    return EstimatorCall(estimator, method, columns, on_array, signed=method == "decision_function")


def last_step(model: Any) -> Any:
    """Return the estimator whose answers a Pipeline, a search or a bound method passes on."""
    if isinstance(model, types.MethodType):
        return last_step(model.__self__) if model.__name__ in PREDICTING else model
    if type(model).__name__ == "FrozenEstimator":
        return last_step(model.estimator)
    if hasattr(model, "named_steps"):
        return last_step(model.steps[-1][1])
    return last_step(model.best_estimator_) if hasattr(model, "best_estimator_") else model


def is_regressor(model: Any) -> bool:
    last = last_step(model)
    if boosters.library_of(last):
        if hasattr(last, "predict_proba"):
            return False
        return "Regressor" in type(last).__name__ or boosters.classifies(last) is False
    fits = hasattr(last, "fit") and hasattr(last, "predict")
    return fits and not any(hasattr(last, name) for name in ("classes_", "predict_proba"))


def fitted_names(model: Any) -> list[str] | None:
    """Return the column names that a model saw in fitting, if it kept them."""
    kept = (getattr(model, name, None) for name in _NAME_LISTS)
    names = next((names for names in kept if names is not None), None)
    names = names() if callable(names) else names
    if not isinstance(names, list | tuple | np.ndarray):
        return None
    # LightGBM and CatBoost make up names for an array.
    prefix = "" if boosters.library_of(model) == "catboost" else "Column_"
    made_up = list(names) == [f"{prefix}{k}" for k in range(len(names))]
    return None if made_up else [str(name) for name in names]


def matching_columns(fitted: list[str], columns: list[Any]) -> list[Any]:
    """Return X's columns in the order of fitting."""
    # LightGBM replaces the spaces in names.
    own = {str(name).replace(" ", "_"): name for name in columns}
    own |= {str(name): name for name in columns}
    if missing := [name for name in fitted if name not in own]:
        raise ValueError(
            f"X lacks {checks.listed(missing)}, which the model was fitted on. "
            f"Give X these columns: {checks.listed(fitted)}."
        )
    ordered = [own[name] for name in fitted]
    if extra := [name for name in columns if name not in ordered]:
        raise ValueError(
            f"X has {checks.listed(extra)}, which the model was not fitted on and which would "
            "count in the distances. Drop those columns from X."
        )
    return ordered


def encoded_columns(estimator: Any) -> set[str]:
    """Return the columns that a pipeline hands to an encoder, and so takes as categories."""
    if boosters.library_of(estimator) and (fitted := fitted_names(estimator)):
        return {fitted[k] for k in boosters.category_positions(estimator)}
    if hasattr(estimator, "best_estimator_"):
        return encoded_columns(estimator.best_estimator_)
    if hasattr(estimator, "transformers_"):
        names = fitted_names(estimator) or []
        found: set[str] = set()
        for _, step, columns in estimator.transformers_:
            steps = [inner for _, inner in getattr(step, "steps", [(None, step)])]
            if names and _starts_encoding(steps):
                found.update(_selected(columns, names))
        return found
    steps = list(getattr(estimator, "named_steps", {}).values())
    if not steps:
        return set()
    return (
        set(fitted_names(estimator) or []) if _starts_encoding(steps) else encoded_columns(steps[0])
    )


def _starts_encoding(steps: list[Any]) -> bool:
    kinds = [type(step).__name__ for step in steps if "Imputer" not in type(step).__name__]
    return bool(kinds) and kinds[0] in _ENCODERS


def _selected(columns: Any, names: list[str]) -> list[str]:
    """Resolve any of a ColumnTransformer's ways to pick columns."""
    everything = pd.Series(names, index=names)
    parts = (columns.start, columns.stop) if isinstance(columns, slice) else np.ravel(columns)
    by_name = any(isinstance(part, str) for part in parts)
    picker = columns if isinstance(columns, slice) else list(parts)
    return list((everything.loc if by_name else everything.iloc)[picker])
