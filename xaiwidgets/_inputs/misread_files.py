"""Tables whose file was read in the wrong layout, so that no column is what it seems."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from .frames import columns_of

_UNNAMED = re.compile(r"Unnamed: \d+|_duplicated_\d+|")  # by pandas, and by polars


def require_layout(what: str, table: Any) -> None:
    columns = columns_of(what, table)
    names, kinds = list(columns), {one.dtype.kind for one in columns.values() if one.notna().any()}
    # A header among the rows, or fields left unsplit, leave no column of numbers.
    if kinds != {"O"}:
        return
    unsplit = len(names) == 1 and re.search(r"[;\t|]|,(?=\S)", names[0])
    # pandas takes the fields for which the first line has no name as an index.
    levels = getattr(getattr(table, "index", None), "names", ())
    overflows = len(names) == 1 and len(levels) > 1 and not any(levels)
    if unsplit:
        cause = f"holds whole lines. Read the file with its own separator, sep={unsplit[0]!r}"
    elif overflows or sum(bool(_UNNAMED.fullmatch(name)) for name in names) >= len(names) / 2:
        cause = "seems to be a title above the header. Read the file with skiprows= or header="
    elif len(names) > 1 and np.all([one.isin([k]) for k, one in columns.items()], axis=0).any():
        cause = "repeats the header among its rows. Read each file alone, and use pd.concat"
    else:
        return
    raise ValueError(f"Column {names[0]!r} of {what} {cause}.")
