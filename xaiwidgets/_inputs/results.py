"""Reading arrays that belong to the rows of X: attributions, outputs and labels."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._basics import checks
from .containers import as_table, is_other_table
from .data import Data, Floats
from .frames import is_frame
from .more_rows import only_columns, read_more_rows


def is_shap_explanation(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("shap"), "Explanation", ()))


def read_attributions(
    what: str, value: Any, data: Data, targets: NDArray[np.int64] | None = None
) -> Floats:
    """Return (n, features), in the order of X. `what` names the source in errors.

    Attributions with a last axis of outputs give the one in `targets`.
    """
    names = None
    if data.form is not None:
        value = data.read_attributions(what, value.values if is_shap_explanation(value) else value)
    elif is_shap_explanation(value):
        names, value = value.feature_names, value.values
    elif is_frame(value) or is_other_table(value):
        value = as_table(what, value)
        names, value = list(value.columns), _in_row_order(what, value, data).to_numpy()
    elif isinstance(value, tuple) and len(value) == 1:
        value = value[0]
    array = checks.as_floats(what, value)

    rows, shape = len(data), data.row_shape
    if array.shape[:-1] in ((rows, *shape), (rows, data.values.shape[1])) and array.ndim > 2:
        array = _one_output(what, array, targets)
    if array.shape[:1] != (rows,) or not _fits(array.shape[1:], data):
        raise ValueError(
            f"{what} must have the shape of X, {(rows, *shape)}, with one number for each row "
            f"and feature; got {array.shape}."
        )
    array = array.reshape(rows, -1)
    folded = array.shape[1] != data.values.shape[1]
    if names is not None and data.column_names is not None:
        array = _in_order(what, array, names, data.feature_names if folded else data.column_names)
    return array if folded else data.fold(array)


def _fits(shape: tuple[int, ...], data: Data) -> bool:
    """Flattening and axes of length one are harmless; any other shape may hide another order."""
    lengths = [length for length in shape if length != 1]
    allowed = (data.row_shape, data.feature_shape, data.values.shape[1:])
    return any(lengths == [length for length in one if length != 1] for one in allowed)


def _one_output(what: str, array: Floats, targets: NDArray[np.int64] | None) -> Floats:
    outputs = array.shape[-1]
    if outputs == 1:
        return array[..., 0]
    if targets is None and outputs == 2:
        return array[..., 1]
    if targets is None or targets.max() >= outputs:
        raise ValueError(
            f"{what} has shape {array.shape}, with {outputs} outputs on its last axis. "
            "Pick one, as in values[..., 0]."
        )
    chosen: Floats = array[np.arange(len(array)), ..., targets]
    return chosen


def _in_row_order(what: str, table: Any, data: Data) -> Any:
    """Match rows by label where both sides have the same labels in another order."""
    index = data.index if data.index is not None else pd.RangeIndex(len(data))
    if not isinstance(table, pd.DataFrame | pd.Series) or table.index.equals(index):
        return table
    unlabelled = table.index.equals(pd.RangeIndex(len(table))) or data.column_names is None
    if unlabelled or len(table) != len(index):
        return table
    if index.is_unique and table.index.is_unique and table.index.isin(index).all():
        return table.loc[index]
    raise ValueError(
        f"{what} has another index than X. Give both the same index, or pass .to_numpy() to "
        "match rows by position."
    )


def _in_order(what: str, array: Floats, names: Any, wanted: list[str]) -> Floats:
    given = [str(name) for name in names]
    count = range(len(wanted))
    if given in (wanted, [str(k) for k in count], [f"Feature {k}" for k in count]):
        return array
    if missing := [name for name in wanted if name not in given]:
        raise ValueError(
            f"{what} has no column {checks.listed(missing)}. Name its columns as in X, or pass a "
            "plain array in the order of X."
        )
    return np.ascontiguousarray(array[:, [given.index(name) for name in wanted]])


def read_reference_rows(what: str, value: Any, data: Data) -> Floats:
    """Read a baseline or a background, as (rows, columns) in the order and codes of X."""
    if isinstance(value, Data):  # read already: its codes must not be taken for levels
        return value.values
    found, unseen = read_more_rows(what, only_columns(value, data), data)
    for k, levels in unseen.items():
        raise ValueError(
            f"{what} has {checks.listed(levels)} in column {data.column_name(k)!r}, and no row of "
            "X does. Leave those rows out of it, or pass rows that have them as reference=."
        )
    return found.values


def read_outputs(outputs: Any, data: Data) -> Floats:
    array = checks.as_floats("outputs", outputs)
    if array.shape[:1] != (len(data),) or array.size == 0:
        raise ValueError(
            f"outputs must have one row for each of the {len(data):,} rows of X; "
            f"got shape {array.shape}."
        )
    array = array.reshape(len(data), -1)
    checks.require_finite("outputs holds", array, "Fix or drop those rows.")
    return array


class Labels(NamedTuple):
    """`y`, with one label a row, or a column for each of the model's outputs."""

    values: NDArray[Any]  # numbers or text, never objects, so that they can be saved
    columns: list[Any] | None = None  # their names, if it is a table


def read_labels(y: Any, data: Data) -> Labels | None:
    if y is None or isinstance(y, Labels):
        return y
    labels = checks.as_numpy(_in_row_order("y", y, data))
    if labels.ndim not in (1, 2) or len(labels) != len(data):
        raise ValueError(
            f"y must hold one label for each of the {len(data):,} rows of X, or a column for each "
            f"of the model's outputs; got shape {labels.shape}."
        )
    if labels.size > len(data):
        return Labels(checks.as_floats("y", labels), list(y.columns) if is_frame(y) else None)
    labels = labels.reshape(-1)
    if labels.dtype.kind == "O":
        labels = pd.Series(labels).infer_objects().to_numpy()
    is_numeric = labels.dtype.kind in "fiub"
    return Labels(labels.copy() if is_numeric else np.array([str(v) for v in labels]))
