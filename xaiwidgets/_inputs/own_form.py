"""Handing rows to the user in the form that they gave, and reading what comes back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._basics import checks
from .data import Data, Floats
from .frames import as_frame, is_frame
from .more_rows import matched, read_more_rows


def own_rows(data: Data, positions: NDArray[np.intp]) -> Any:
    """Return rows as the user gave them, or as near to that as a saved study knows."""
    source = data.source
    if data.form is not None:
        index = positions if data.index is None else data.index[positions]
        return data.form.restore(data.values[positions], index)
    if is_frame(source):
        return source.iloc[positions].copy() if hasattr(source, "iloc") else source[positions]
    if source is not None:
        return source.restore(data.values[positions])
    if data.column_names is None:
        return data.values[positions].reshape(len(positions), *data.row_shape)
    return as_frame(data).iloc[positions]


def own_cells(data: Data, rows: NDArray[np.intp], topics: NDArray[np.intp]) -> list[Any]:
    """Return the value of a feature in each of some rows, as the user wrote it."""
    if not data.has_columns:
        return list(map(data.topic_value, topics.tolist(), rows.tolist()))
    if data.joint_groups:
        return _group_cells(data, rows, topics)
    if data.form is not None:
        cells = zip(data.values[rows, topics].tolist(), topics.tolist(), strict=True)
        return [int(data.levels[k][int(cell)]) if k in data.levels else cell for cell, k in cells]
    some, places = np.unique(rows, return_inverse=True)
    given, width = own_rows(data, some), data.values.shape[1]
    if is_frame(given):
        columns = [
            one.to_numpy(object) for one in matched("X", given, data.column_names, width, "X")
        ]
    else:
        columns = list(checks.as_numpy(given).reshape(len(some), width).T.astype(object))
    grouped = {int(data.feature_of[members[0]]) for members in data.groups.values()}
    return [
        data.categories[feature][int(data.features[row, feature])]
        if feature in grouped
        else columns[data.first_columns[feature]][place]
        for row, place, feature in zip(rows, places, topics.tolist(), strict=True)
    ]


def _group_cells(data: Data, rows: NDArray[np.intp], features: NDArray[np.intp]) -> list[Any]:
    """A joint group's value is a dict of its columns' values."""
    apart, joint = data.ungrouped, data.joint_features
    places, columns = np.nonzero(features[:, None] == data.feature_of[apart.first_columns])
    found: list[Any] = [{} for _ in rows]
    for k, own, cell in zip(places, columns, own_cells(apart, rows[places], columns), strict=True):
        found[k] = found[k] | {apart.feature_names[own]: cell} if features[k] in joint else cell
    return found


def changed_by(function: Callable[[Any], Any], what: str, data: Data) -> Floats:
    """Return the values of the rows after the user's function. `what` names it in errors."""
    given = own_rows(data, np.arange(len(data)))
    made = f"The result of {what[0].lower()}{what[1:]}"
    shape = (len(data),) if data.form else _shape(given)
    index = given.index if isinstance(given, pd.DataFrame) else None
    try:
        result = function(given)
    except Exception as error:
        raise ValueError(
            f"{what} failed on X, which it gets whole, as a {type(given).__name__} of shape "
            f"{shape}. {type(error).__name__}: {error}"
        ) from error
    if data.form is not None:
        own = data.form.encode(made, result, data.values.shape[1])
        result = _as_columns(made, result, data) if own is None else own
    if (found := (len(result),) if data.form else _shape(result)) != shape:
        got = f"the shape {found}" if found else f"{result!r:.60}"
        raise ValueError(
            f"{what} returned {got}, where X has the shape {shape}. Return one changed copy of "
            "each row, in X's own form."
        )
    if index is not None and isinstance(result, pd.DataFrame) and _reorders(index, result.index):
        raise ValueError(
            f"{what} put the rows in another order. Keep each copy in its row's place."
        )
    return result if data.form else _as_columns(made, result, data)


def _shape(rows: Any) -> tuple[int, ...]:
    return tuple(rows.shape if hasattr(rows, "shape") else np.array(rows, dtype=object).shape)


def _reorders(before: pd.Index[Any], after: pd.Index[Any]) -> bool:
    renumbered = after.equals(pd.RangeIndex(len(after)))
    return not (renumbered or after.equals(before)) and set(after) == set(before)


def _as_columns(what: str, rows: Any, data: Data) -> Floats:
    copies, unseen = read_more_rows(what, rows, data)
    for column, levels in unseen.items():
        raise ValueError(
            f"{what} has {checks.listed(levels)} in column {data.column_name(column)!r}, which no "
            "row of X has. Keep to X's categories, or pass rows that have it as reference=."
        )
    return copies.values
