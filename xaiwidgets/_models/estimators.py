"""scikit-learn estimators and Pipelines, and the libraries that follow their conventions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._basics import checks
from .._data.frames import is_frame

_ENCODERS = {"OneHotEncoder", "OrdinalEncoder", "TargetEncoder"}


@dataclass(frozen=True, eq=False)
class EstimatorCall:
    """Calls one method, with the columns named and ordered as they were in fitting."""

    estimator: Any
    method: str
    columns: list[Any] | None  # what to select from a table, or to name an array's columns

    def __call__(self, rows: Any) -> Any:
        if self.columns is not None:
            table = is_frame(rows)
            rows = rows[self.columns] if table else pd.DataFrame(rows, columns=self.columns)
        elif is_frame(rows) and _fitted_on_array(self.estimator):
            rows = rows.to_numpy()
        result = getattr(self.estimator, self.method)(rows)
        if self.method == "decision_function" and np.ndim(result) == 1:
            return np.column_stack([-result, result])  # a column a class, like predict_proba
        return result


def default_method(estimator: Any) -> str:
    methods = ["predict_proba", "decision_function"] if hasattr(estimator, "classes_") else []
    # XGBoost's own Booster takes arrays through inplace_predict alone.
    for method in (*methods, "predict_proba", "inplace_predict", "predict"):
        if hasattr(estimator, method):
            return method
    raise TypeError(f"model, a {type(estimator).__name__}, cannot predict. Pass a fitted model.")


def is_regressor(estimator: Any) -> bool:
    fits = hasattr(estimator, "fit") and hasattr(estimator, "predict")
    return fits and not any(hasattr(estimator, name) for name in ("classes_", "predict_proba"))


def fitted_names(model: Any) -> list[str] | None:
    """Return the column names that a model saw in fitting, if it kept them."""
    names = getattr(model, "feature_names_in_", getattr(model, "feature_names", None))
    if names is None and callable(getattr(model, "feature_name", None)):
        names = model.feature_name()
    if not isinstance(names, list | tuple | np.ndarray):
        return None
    # LightGBM makes up these names for an array.
    made_up = list(names) == [f"Column_{k}" for k in range(len(names))]
    return None if made_up else [str(name) for name in names]


def _fitted_on_array(estimator: Any) -> bool:
    return hasattr(estimator, "n_features_in_") and not hasattr(estimator, "feature_names_in_")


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
