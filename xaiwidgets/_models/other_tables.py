"""Models that get their rows as a DMatrix, or as a table of neither pandas nor polars."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._inputs.containers import as_table, is_dmatrix, is_other_table
from .object_graph import is_estimator, is_module
from .wrappers import owner


@dataclass(frozen=True, eq=False)
class OnDMatrix:
    """A function of a DMatrix, as a function of the table that it holds."""

    call: Callable[[Any], Any]
    names: list[str] | None
    types: list[str] | None

    def __call__(self, rows: Any) -> Any:
        return self.call(
            sys.modules["xgboost"].DMatrix(
                np.asarray(rows, dtype=np.float32),
                feature_names=self.names,
                feature_types=self.types,
            )
        )


@dataclass(frozen=True, eq=False)
class OnOtherTable:
    """A function of an Arrow table or of NumPy's records, as a function of a DataFrame."""

    call: Callable[[Any], Any]
    library: str

    def __call__(self, rows: Any) -> Any:
        if self.library == "numpy":
            return self.call(rows.to_records(index=False))
        return self.call(sys.modules["pyarrow"].Table.from_pandas(rows, preserve_index=False))


def taking_tables(model: Any, X: Any) -> Any:
    """Return a model for the DataFrame that X is read as. Estimators take one as it is."""
    if is_module(model):
        return model
    library = type(X).__module__.partition(".")[0]
    if library in ("numpy", "pyarrow") and is_other_table(X) and not is_estimator(owner(model)):
        return OnOtherTable(model, library)
    if not is_dmatrix(X):
        return model
    coded = "c" in (X.feature_types or ())
    if is_estimator(model):
        if not coded:
            return model
        # A booster refuses a table of codes, and a DMatrix does not give back their names.
        model = (model.get_booster() if hasattr(model, "get_booster") else model).predict
    wrapped = OnDMatrix(model, X.feature_names, X.feature_types)
    if coded and not np.allclose(wrapped(as_table("X", X)), model(X), 1e-5, 1e-7):
        raise ValueError(
            "X is a DMatrix whose categories have other codes than in training, and it does not "
            "give back their names. Pass the DataFrame that it was made from."
        )
    return wrapped
