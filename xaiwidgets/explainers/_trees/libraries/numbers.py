"""What the libraries share in turning their input into numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...._inputs.data import Floats
from ...._inputs.frames import columns_of, is_frame
from ...._inputs.sparse import Sparsity


def columns_in(rows: Any) -> list[pd.Series[Any]]:
    table = rows if is_frame(rows) else pd.DataFrame(_dense(rows, 0.0))
    return list(columns_of("The model's input", table).values())


def category_columns(rows: Any) -> dict[int, list[Any]]:
    """Return the declared categories of each column that has them."""
    columns = enumerate(columns_in(rows) if is_frame(rows) else [])
    return {k: list(one.cat.categories) for k, one in columns if one.dtype == "category"}


def encoded(rows: Any, known: Mapping[int, Sequence[Any]], absent: float = 0.0) -> Floats:
    """Return numbers. A category is its place among the `known`, or else missing."""
    if not known and not is_frame(rows):
        return np.asarray(_dense(rows, absent), np.float64)
    found = []
    for k, column in enumerate(columns_in(rows)):
        if k in known:
            codes = pd.Index(known[k], dtype=object).get_indexer(pd.Index(column.astype(object)))
            found.append(np.where(codes < 0, np.nan, codes))
        else:
            found.append(column.to_numpy(dtype=np.float64, na_value=np.nan))
    return np.column_stack(found)


def in_single(numbers: Any) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(numbers, np.float32).astype(np.float64)


def set_numbers(nodes: int, categorical: Any) -> Any:
    """Number the categorical nodes in the order given, with −1 for the others."""
    set_of = np.full(nodes, -1)
    set_of[np.asarray(categorical, np.intp)] = np.arange(len(categorical))
    return set_of


def set_bits(words: Any) -> Any:
    """Return the members of a bitset of 32-bit words."""
    return np.flatnonzero(np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little"))


def _dense(rows: Any, absent: float) -> Any:
    return Sparsity(None, absent).expanded(rows) if hasattr(rows, "toarray") else np.asarray(rows)
