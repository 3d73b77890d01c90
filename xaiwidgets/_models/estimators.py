"""scikit-learn estimators and Pipelines, and the libraries that follow their conventions."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from .._basics import checks
from .._inputs.frames import FrameForm, is_frame
from .._inputs.rows import Form
from . import boosters, stats_results
from .meta_estimators import last_step, members, owner, steps
from .readout import TargetError

_NAME_LISTS = ("feature_names_in_", "feature_names", "feature_names_", "feature_name")


@dataclass(frozen=True, eq=False)
class EstimatorCall:
    """Calls one method, with the columns named and ordered as they were in fitting."""

    estimator: Any
    method: str
    columns: list[Any] | None  # what to select from a table, or to name an array's columns
    bare: bool = False  # whether a table goes as an array
    options: Mapping[str, Any] = field(default_factory=dict)
    signed: bool = False  # whether a single score becomes a column a class, like predict_proba
    raw: bool = False  # whether the result stays just as the method returns it
    integers: tuple[int, ...] = ()  # an array's columns of codes, where floats are refused
    numbers: tuple[Any, ...] = ()  # a table's category columns that were numbers in fitting

    def arranged(self, rows: Any) -> Any:
        """Return rows as the estimator gets them."""
        if self.numbers and isinstance(rows, pd.DataFrame):
            rows = rows.astype(dict.fromkeys(self.numbers, float))
        if self.integers and isinstance(rows, np.ndarray):
            codes = rows[:, self.integers].astype(np.int64)
            rows = rows.astype(object)
            rows[:, self.integers] = codes
        if self.columns is not None:
            table = is_frame(rows)
            rows = rows[self.columns] if table else pd.DataFrame(rows, columns=self.columns)
        elif self.bare and is_frame(rows):
            rows = rows.to_numpy()
        return rows

    def __call__(self, rows: Any) -> Any:
        rows = boosters.as_input(self.estimator, self.method, self.arranged(rows))
        result = getattr(self.estimator, self.method)(rows, **self.options)
        if self.raw:
            return result
        if self.method == "predict_proba" and isinstance(result, list) and np.ndim(result[0]) == 2:
            return _by_label(result, self.estimator.classes_)
        return (
            np.column_stack([-result, result]) if self.signed and np.ndim(result) == 1 else result
        )

    def scoring(self, columns: int) -> EstimatorCall | None:
        """Return the call that gives the scores behind so many probabilities, if there is one."""
        best = getattr(self.estimator, "best_estimator_", self.estimator)
        if boosters.library_of(last := last_step(best)):
            method, options = boosters.margin_call(last, self.method)
            if best is last or hasattr(best, "steps"):  # a Pipeline passes options on
                return replace(
                    self, estimator=best, method=method, options=options, signed=columns == 2
                )
        if hasattr(self.estimator, "decision_function"):
            return replace(self, method="decision_function", signed=True)
        return None


def default_call(model: Any, columns: list[Any] | None, *, raw: bool = False) -> EstimatorCall:
    """Return the call of a bound method, or else of predict_proba or the next best method."""
    if (estimator := owner(model)) is not model:
        return EstimatorCall(estimator, model.__name__, columns, raw=raw)
    # Without classes, a decision function is an outlier detector's score.
    methods = ["predict_proba", "decision_function", "predict"]
    method = boosters.predicting_method(estimator) or next(
        (method for method in methods if hasattr(estimator, method)), None
    )
    if method is None:
        raise TypeError(
            f"model, a {type(estimator).__name__}, cannot predict. Pass a fitted model."
        )
    on_array = hasattr(estimator, "n_features_in_") and not hasattr(estimator, "feature_names_in_")
    signed = method == "decision_function" and hasattr(estimator, "classes_")
    if signed and scores_pairs(estimator) and not raw:
        estimator = copy.deepcopy(estimator)
        last_step(estimator).decision_function_shape = "ovr"
    return EstimatorCall(estimator, method, columns, on_array, signed=signed, raw=raw)


def scores_pairs(model: Any) -> bool:
    """Whether its decision function has a column for each pair of classes, and not each class."""
    return getattr(last_step(model), "decision_function_shape", None) == "ovo"


def _by_label(matrices: list[Any], classes: list[Any]) -> Any:
    """Return the probability of each of a multi-label classifier's labels."""
    if any(len(own) > 2 for own in classes):
        raise TargetError(
            f"The model gives classes for each of {len(matrices)} outputs. Choose a class of one, "
            "as in target=lambda out: out[0][:, 1]."
        )
    # A label that never varied in fitting has one column, which may be that of its absence.
    return np.column_stack(
        [
            one[:, -1] * (len(own) > 1 or bool(own[0]))
            for one, own in zip(matrices, classes, strict=True)
        ]
    )


def is_regressor(model: Any) -> bool:
    last = last_step(model)
    if boosters.library_of(last):
        if hasattr(last, "predict_proba"):
            return False
        return "Regressor" in type(last).__name__ or boosters.classifies(last) is False
    if stats_results.is_results(last):
        return not stats_results.classifies(last)
    fits = hasattr(last, "fit") and hasattr(last, "predict")
    return fits and not any(hasattr(last, name) for name in ("classes_", "predict_proba"))


def fitted_names(model: Any) -> list[str] | None:
    """Return the column names that a model saw in fitting, if it kept them."""
    model = owner(model)
    kept = (getattr(model, name, None) for name in _NAME_LISTS)
    names = next((names for names in kept if names is not None), None)
    names = names() if callable(names) else names
    if stats_results.is_results(model):
        names = stats_results.fitted_names(model)
    if not isinstance(names, list | tuple | np.ndarray):
        inner = steps(model) or members(model)
        return fitted_names(inner[0]) if inner else None
    # LightGBM and CatBoost make up names for an array.
    prefix = "" if boosters.library_of(model) == "catboost" else "Column_"
    made_up = list(names) == [f"{prefix}{k}" for k in range(len(names))]
    return None if made_up else [str(name) for name in names]


def column_labels(form: Form) -> list[Any] | None:
    return form.columns if isinstance(form, FrameForm) else None


def own_columns(columns: list[Any]) -> dict[str, Any]:
    """Return X's columns by the names that a model may know them by."""
    # LightGBM replaces the spaces in names.
    own = {str(name).replace(" ", "_"): name for name in columns}
    return own | {str(name): name for name in columns}


def matching_columns(fitted: list[str], columns: list[Any]) -> list[Any]:
    """Return X's columns in the order of fitting."""
    own = own_columns(columns)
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
