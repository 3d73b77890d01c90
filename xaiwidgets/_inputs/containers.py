"""Turning the other things that hold rows into a DataFrame or an array of rows."""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from .._basics import checks
from .frames import is_frame
from .inputs import Several
from .levels import retyped
from .sparse import Sparsity

_MOST_REPEATS = 10**6


def as_rows(X: Any, reference: Any, names: list[str] | None) -> tuple[Any, Any]:
    """Return X with an axis of rows, and the reference. The model was fitted on `names`."""
    if isinstance(X, Several):
        return X, reference
    reference = as_table("reference", reference)
    return _like(X, reference, names), reference


def _like(X: Any, reference: Any, names: list[str] | None) -> Any:
    names = [str(name) for name in reference.columns] if is_frame(reference) else names
    if isinstance(X, pd.Series) and _is_row(X, names):
        return _typed_like(reference, row_as_table(X))
    if is_frame(table := as_table("X", X)):
        return table if table is X else _typed_like(reference, table)
    if reference is not None and _has_shape(table, _shape(reference)[1:]):
        table = [table] if isinstance(table, list | tuple) else _with_row_axis(table)
    return table


def row_as_table(row: pd.Series[Any]) -> pd.DataFrame:
    return row.to_frame().T.infer_objects()


def is_dmatrix(rows: Any) -> bool:
    return isinstance(rows, getattr(sys.modules.get("xgboost"), "DMatrix", ()))


def is_other_table(rows: Any) -> bool:
    """Whether it has named columns, which reading it as an array would lose."""
    if is_frame(rows) or isinstance(rows, pd.Series | type):
        return False
    if isinstance(rows, np.ndarray):
        return rows.dtype.names is not None
    return any(hasattr(type(rows), name) for name in ("columns", "column_names")) or (
        "columns" in getattr(rows, "__dict__", ())
    )


def _from_other_table(rows: Any) -> Any:
    if isinstance(rows, np.ndarray):
        return pd.DataFrame(rows)
    native = nw.from_native(rows, pass_through=True)
    if isinstance(native, nw.LazyFrame):
        rows = native.collect().to_native()
    if is_frame(rows):
        return rows
    if hasattr(rows, "to_pandas"):
        return rows.to_pandas()
    return pd.DataFrame(np.asarray(rows), columns=list(rows.columns)).infer_objects()


def as_table(what: str, rows: Any) -> Any:
    """Turn a dict, a list of dicts or another library's table into a DataFrame. Leave the rest."""
    if is_other_table(rows):
        return _from_other_table(rows)
    if is_dmatrix(rows):
        return _from_dmatrix(what, rows)
    if type(rows).__name__ == "DenseData":  # as shap.kmeans returns
        return _repeated_by_weight(what, rows)
    if isinstance(rows, list) and len({_layout(row) for row in rows}) == 1 and _layout(rows[0]):
        return sys.modules["torch"].stack(rows) if checks.is_tensor(rows[0]) else np.stack(rows)
    if isinstance(rows, Mapping):
        rows = dict(rows) if any(np.ndim(cell) for cell in rows.values()) else [rows]
    elif not (isinstance(rows, list) and rows and isinstance(rows[0], Mapping)):
        return rows
    try:
        return pd.DataFrame(rows)
    except ValueError as error:
        raise ValueError(f"{what} must give each column as many values: {error}.") from error


def _layout(row: Any) -> Any:
    is_array = isinstance(row, np.ndarray) or checks.is_tensor(row)
    return is_array and row.ndim > 0 and (type(row), row.shape)


def _repeated_by_weight(what: str, summary: Any) -> Any:
    """The weights of clusters are shares of whole rows, so repeats give them exactly."""
    shares = [Fraction(weight).limit_denominator(_MOST_REPEATS) for weight in summary.weights]
    total = math.lcm(*(share.denominator for share in shares))
    if total > _MOST_REPEATS or not np.allclose([*map(float, shares)], summary.weights, 0, 1e-13):
        raise ValueError(
            f"The weights of {what} are no shares of up to {_MOST_REPEATS:,} rows. Summarise "
            "fewer rows, or pass the rows themselves."
        )
    rows = summary.data.repeat([int(share * total) for share in shares], axis=0)
    names = list(summary.group_names)
    is_numbered = names == [str(k) for k in range(len(names))]
    return rows if is_numbered else pd.DataFrame(rows, columns=names)


def _is_row(series: pd.Series[Any], names: list[str] | None) -> bool:
    """Tell `X.iloc[0]`, whose labels are the names of columns, from a single column."""
    labels = series.index.tolist()
    if names is not None and len(names) > 1:
        return not set(names).isdisjoint(label for label in labels if isinstance(label, str))
    # A column has a name of text, and values of one kind.
    like_a_row = not isinstance(series.name, str | None) or series.dtype == object
    if any(isinstance(value, str) and value.count(" ") > 1 for value in series):
        return False  # texts, with labels of their own
    return like_a_row and all(isinstance(label, str) for label in labels)


def _has_shape(rows: Any, shape: tuple[int, ...]) -> bool:
    return _shape(rows) == shape and math.prod(shape) > 1


def _shape(rows: Any) -> tuple[int, ...]:
    """Lists may be ragged, which is for their reader to refuse."""
    return tuple(np.shape(np.array(rows, dtype=object) if isinstance(rows, list | tuple) else rows))


def _with_row_axis(row: Any) -> Any:
    return (row.to_numpy() if isinstance(row, pd.Series) else row).reshape(1, *row.shape)


def _typed_like(reference: Any, table: pd.DataFrame) -> pd.DataFrame:
    """Give back the dtypes that a Series or a dict has lost."""
    dtypes = dict(reference.dtypes) if isinstance(reference, pd.DataFrame) else {}
    for name in table.columns:
        if name in dtypes and not isinstance(dtypes[name], pd.CategoricalDtype):
            table[name] = retyped(table[name], dtypes[name])
    return table


def _from_dmatrix(what: str, matrix: Any) -> Any:
    way_out = "Pass the DataFrame or array that it was made from"
    if "Quantile" in type(matrix).__name__:
        raise TypeError(f"{what} is a QuantileDMatrix, which keeps only bins of values. {way_out}.")
    if len(matrix.get_base_margin()):
        raise TypeError(
            f"{what} is a DMatrix with a base margin, which perturbed rows would lack. {way_out}, "
            "and a function of those rows that sets the margin."
        )
    values = Sparsity(absent=np.nan).expanded(matrix.get_data())
    if not (matrix.feature_names or "c" in (matrix.feature_types or ())):
        return values
    table = pd.DataFrame(values, columns=matrix.feature_names)
    kinds = zip(table.columns, matrix.feature_types or (), strict=False)
    return table.astype({name: "category" for name, kind in kinds if kind == "c"})
