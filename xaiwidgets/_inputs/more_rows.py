"""Reading more rows in the columns and codes of those already read."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from .._basics import checks
from .containers import as_table, row_as_table
from .data import Data, Floats
from .frames import as_floats, columns_of, is_frame, labels_of
from .levels import RESPELL, Codebook, misspellings
from .sparse import Sparsity


class MoreRows(NamedTuple):
    data: Data  # the new rows, whose reference is the population of the old
    unseen: dict[int, pd.Series[Any]]  # by column, for `form.with_levels`


def read_more_rows(
    what: str, rows: Any, data: Data, *, like: str = "X", any_spelling: bool = False
) -> MoreRows:
    """Read a table, an array or one row. Levels that `data` lacks get the next codes.

    `what` names the rows in errors, and `like` those that they must resemble. A level that
    is a known one in another spelling is refused, unless `any_spelling`.
    """
    if isinstance(rows := data.read_more(what, rows), Data):
        return MoreRows(rows, {})
    sparsity = getattr(data.source, "sparsity", Sparsity())
    rows = plain_rows(what, rows, data.column_names, sparsity)
    if data.times and not is_frame(rows):
        cells = shaped(what, rows, data.row_shape, like)
        rows = rows if cells.dtype.kind == "f" else pd.DataFrame(cells).infer_objects()
    if is_frame(rows):
        columns = matched(what, rows, data.column_names, data.values.shape[1], like)
        values, index = np.empty((len(rows), len(columns))), labels_of(rows)
        for k, column in enumerate(columns):
            if k in data.times:
                subject = f"Column {data.column_name(k)!r} of {what}"
                values[:, k] = data.times[k].numbers(subject, column)
            elif k not in data.levels:
                values[:, k] = as_floats(what, data.column_name(k), column)
        coded = {k: columns[k] for k in data.levels}
    else:
        cells, index = shaped(what, rows, data.row_shape, like), None
        coded = {k: pd.Series(cells[:, k]).infer_objects() for k in data.levels}
        if coded and cells.dtype.kind not in "fiub":
            cells = cells.astype(object)
            cells[:, list(coded)] = 0
        values = checks.as_floats(what, cells)
    if not len(values):
        raise ValueError(f"{what} has no rows.")

    books, unseen = {}, {}
    for k, column in coded.items():
        book = Codebook(data.levels[k], data.missing_codes.get(k))
        values[:, k], books[k], added = book.read(column)
        if len(added):
            unseen[k] = added
            known = [name for code, name in enumerate(book.names) if code != book.missing]
            is_free = any_spelling or k in data.free_text
            for name, spelt in misspellings(added, [] if is_free else known).items():
                raise ValueError(
                    f"Column {data.column_name(k)!r} of {what} has {name!r}, where {like} has "
                    f"{spelt!r}. {RESPELL} If they are two categories, pass rows that have both "
                    "as reference=."
                )
    found = replace(
        data.with_values(values),
        index=index,
        reference=data.population.values,
        source=rows if is_frame(rows) else None,
        **level_fields(books),
    )
    require_usable(what, found)
    return MoreRows(found, unseen)


def level_fields(books: dict[int, Codebook]) -> dict[str, Any]:
    return {
        "levels": {k: book.names for k, book in books.items()},
        "missing_codes": {k: book.missing for k, book in books.items() if book.missing is not None},
    }


def plain_rows(what: str, rows: Any, names: list[str] | None, sparsity: Sparsity) -> Any:
    if isinstance(rows, pd.Series):
        by_position = names is None or _by_position(rows.index, names)
        return rows.to_numpy() if by_position else row_as_table(rows)
    return sparsity.expanded(rows) if issparse(rows) else as_table(what, rows)


def only_columns(rows: Any, data: Data) -> Any:
    """Leave out a table's other columns, such as the target."""
    wanted = set(data.column_names or ())
    if isinstance(rows, pd.Series) and not wanted.isdisjoint(map(str, rows.index)):
        rows = row_as_table(rows)
    rows = as_table("The table", rows) if wanted else rows
    kept = [name for name in rows.columns if str(name) in wanted] if is_frame(rows) else []
    return rows[kept] if kept and len(kept) < len(rows.columns) else rows


def _by_position(labels: Any, names: list[str]) -> bool:
    """Whether these are the numbers that pandas gives to columns with no names."""
    given = list(labels)
    return given == list(range(len(given))) and sorted(map(str, given)) != sorted(names)


def matched(
    what: str, table: Any, names: list[str] | None, width: int, like: str
) -> list[pd.Series[Any]]:
    """Return a table's columns in the order of `names`, or by position if either has none."""
    columns = columns_of(what, table)
    if names is None or _by_position(table.columns, names):
        if len(columns) != width:
            raise ValueError(f"{what} has {len(columns):,} columns, where {like} has {width:,}.")
        return list(columns.values())
    if missing := [name for name in names if name not in columns]:
        raise ValueError(
            f"{what} has no column {checks.listed(missing)}, which {like} has. Add it, or drop it "
            f"from {like} if the model does not take it."
        )
    if extra := sorted(columns.keys() - set(names)):
        raise ValueError(
            f"{what} has {checks.listed(extra)}, which {like} does not. Give both the same columns."
        )
    return [columns[name] for name in names]


def shaped(what: str, rows: Any, row_shape: tuple[int, ...], like: str) -> Any:
    """Return (rows, columns). Flattening and axes of length one are harmless."""
    width = int(np.prod(row_shape))
    array = checks.as_numpy(np.array(rows, dtype=object) if isinstance(rows, list) else rows)

    def fits(shape: tuple[int, ...]) -> bool:
        lengths = [[length for length in one if length != 1] for one in (shape, row_shape, [width])]
        return lengths[0] in lengths[1:]

    if not (fits(array.shape) or (array.ndim and fits(array.shape[1:]))):
        raise ValueError(
            f"{what} must hold rows of shape {row_shape}, like those of {like}; "
            f"got shape {array.shape}."
        )
    return array.reshape(-1, width)


def unusable_cells(values: Floats, *, missing: bool) -> Any:
    """Return the row and column of each infinite or huge value, and of NaN unless `missing`."""
    rows = checks.unusable_rows(values)
    sizes = np.abs(values[rows])
    at, columns = np.nonzero((sizes > checks.LARGEST_VALUE) | (np.isnan(sizes) & (not missing)))
    return rows[at], columns


def require_usable(what: str, data: Data) -> None:
    rows, columns = unusable_cells(data.values, missing=data.may_be_missing)
    if not len(rows):
        return
    row, column, count = int(rows[0]), int(columns[0]), len(np.unique(rows))
    value = data.values[row, column]
    found = "NaN (a missing value)" if np.isnan(value) else "infinity"
    if np.isfinite(value):
        found = f"{value:g}, which is too large for distances,"
    name = repr(data.column_name(column)) if data.column_names else column
    label = f" (index {data.row_labels[row]})" if data.row_labels else ""
    others = f", and {count - 1:,} more rows have such values" if count > 1 else ""
    raise ValueError(
        f"{what} holds {found} in column {name}, first at row {row}{label}{others}. "
        "Fill in or drop those rows first."
    )
