"""Tables whose file was read in the wrong layout, so that no column is what it seems."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from .frames import columns_of

_UNNAMED = re.compile(r"Unnamed: \d+|_duplicated_\d+|")  # by pandas, and by polars
_SEPARATORS = ";\t|, "
_ROWS_READ = 20


def require_layout(what: str, table: Any) -> None:
    columns = columns_of(what, table)
    filled = [column for column in columns.values() if column.notna().any()]
    # A header among the rows, or fields left unsplit, leave no column of numbers.
    if not filled or any(column.dtype.kind != "O" for column in filled):
        return
    names = list(columns)
    # pandas takes the fields for which the first line has no name as an index.
    index = getattr(table, "index", None)
    overflows = len(names) == 1 and isinstance(index, pd.MultiIndex) and not any(index.names)
    if len(names) == 1 and (separator := _separator(names[0], filled[0], overflows)):
        raise ValueError(
            f"{what} has a single column, {names[0]!r}, which holds whole lines. Read the file "
            f"with its own separator, sep={separator!r}."
        )
    if overflows or sum(bool(_UNNAMED.fullmatch(name)) for name in names) >= len(names) / 2:
        raise ValueError(
            f"{what} has {names[0]!r} for a header, and its column names among its rows, as when "
            "a title stands above them. Read the file with skiprows= or header=."
        )
    repeats = np.all([column.isin([name]) for name, column in columns.items()], axis=0)
    if len(names) > 1 and repeats.any():
        raise ValueError(
            f"Row {repeats.argmax()} of {what} repeats the header, as when files are joined, "
            "so every column is text. Read each file alone, and join them with pd.concat."
        )


def _separator(name: str, column: pd.Series[Any], overflows: bool) -> str | None:
    lines = column.dropna().head(_ROWS_READ).astype(str).tolist()
    for separator in _SEPARATORS:
        count = name.count(separator)
        if separator in ", ":  # these stand in ordinary names and titles too
            if count > 1 and all(line.count(separator) >= count for line in lines):
                return separator
        elif count and (overflows or any(separator in line for line in lines)):
            return separator
    return None
