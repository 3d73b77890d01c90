"""Models that get their rows as a DMatrix, or as a table of neither pandas nor polars."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._inputs.containers import as_table, is_dmatrix, is_other_table
from .meta_estimators import owner
from .object_graph import is_estimator, is_module


def _on_dmatrix(call: Callable[[Any], Any], names: Any, types: Any, rows: Any) -> Any:
    values = np.asarray(rows, dtype=np.float32)
    return call(sys.modules["xgboost"].DMatrix(values, feature_names=names, feature_types=types))


def _on_other_table(call: Callable[[Any], Any], library: str, rows: Any) -> Any:
    if library == "numpy":
        return call(rows.to_records(index=False))
    return call(sys.modules["pyarrow"].Table.from_pandas(rows, preserve_index=False))


def taking_tables(model: Any, X: Any) -> Any:
    """Return a model for the DataFrame that X is read as. Estimators take one as it is.

    It is a partial, since the private copy and the cache key look inside those.
    """
    if is_module(model):
        return model
    library = type(X).__module__.partition(".")[0]
    if library in ("numpy", "pyarrow") and is_other_table(X) and not is_estimator(owner(model)):
        return partial(_on_other_table, model, library)
    if not is_dmatrix(X):
        return model
    coded = "c" in (X.feature_types or ())
    if is_estimator(model):
        if not coded:
            return model
        # A booster refuses a table of codes, and a DMatrix does not give back their names.
        model = (model.get_booster() if hasattr(model, "get_booster") else model).predict
    wrapped = partial(_on_dmatrix, model, X.feature_names, X.feature_types)
    if coded and not np.allclose(wrapped(as_table("X", X)), model(X), 1e-5, 1e-7):
        raise ValueError(
            "X is a DMatrix whose categories have other codes than in training, and it does not "
            "give back their names. Pass the DataFrame that it was made from."
        )
    return wrapped
