"""Faults of a table that the model may well run on, and that would silently distort its scores."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._basics import checks
from .._basics.wording import counted
from .data import Data, Floats
from .frames import ID_NAME, NUMBER, ROWS_TO_SPOT_IDS, least_like_a_number
from .levels import RESPELL, plain_spelling

_COUNTER_NAME = re.compile(r"row[\W_]*(id|names?|n[or]|num|number)?|idx|level_0|#|", re.IGNORECASE)
_TARGET_NAME = re.compile(r"target|label", re.IGNORECASE)
_DROP = "Drop it from X and from the model, or move it to the index."
# Whole numbers drawn at random repeat. A column that avoids this many expected repeats counts.
_REPEATS_AVOIDED = 12
_MOST_OF_A_KIND = 3


def table_faults(data: Data, y: NDArray[Any] | None, known: Collection[str] = ()) -> list[str]:
    """`known` are categories that the model was fitted on."""
    if not data.has_columns:
        return []
    kinds = [
        _misspelt_levels(data, known),
        _numbers_as_levels(data),
        _counters(data),
        _targets(data, y),
    ]
    notes = [note for found in kinds for note in list(found)[:_MOST_OF_A_KIND]]
    return notes + list(_empty_parts(data))


def _real_levels(data: Data) -> Iterator[tuple[str, list[str]]]:
    for column, names in data.levels.items():
        missing = data.missing_codes.get(column)
        yield data.column_name(column), [name for k, name in enumerate(names) if k != missing]


def _misspelt_levels(data: Data, known: Collection[str]) -> Iterator[str]:
    for column, names in _real_levels(data):
        alike = defaultdict(list)
        for name in names:
            alike[plain_spelling(name)].append(name)
        padded = [name for name in names if name != name.strip() and name not in known]
        if twins := next((found for found in alike.values() if len(found) > 1), None):
            yield (
                f"Column {column!r} has {checks.listed(twins)}, which differ only in spaces or "
                f"letter case but count as different categories. {RESPELL}"
            )
        elif data.reference is None and 0 < len(padded) < len(names):
            yield (
                f"Column {column!r} has stray spaces in {checks.listed(padded, 3)}, so the model "
                f"may not know that category. {RESPELL}"
            )


def _numbers_as_levels(data: Data) -> Iterator[str]:
    for column, names in _real_levels(data):
        texts = pd.Series(names, dtype=object).str.strip()
        numeric = texts[texts.str.fullmatch(NUMBER.pattern).astype(bool)]
        # Codes such as "1", "2" and "3+" are few, and whole.
        measured = len(numeric) >= ROWS_TO_SPOT_IDS or numeric.str.contains(r"\d[.,]\d").any()
        unread = pd.to_numeric(texts, errors="coerce").isna().any()
        if len(numeric) > len(texts) / 2 and measured and unread:
            yield (
                f"Column {column!r} holds numbers as text, such as {least_like_a_number(texts)!r}, "
                f"so it counts as {len(names):,} categories, for the model too. If they are "
                'quantities, read the file with decimal="," or na_values=, and fit the model again.'
            )


def _counters(data: Data) -> Iterator[str]:
    values = data.population.values
    if len(values) < ROWS_TO_SPOT_IDS or len(data.row_shape) != 1 or values.shape[1] == 1:
        return
    head = values[: 10 * ROWS_TO_SPOT_IDS]
    whole = (head == np.rint(head)).all(axis=0) & np.diff(np.sort(head, axis=0), axis=0).all(axis=0)
    for k in np.flatnonzero(whole).tolist():
        name = data.column_name(k)
        if _counts(values[:, k], named=bool(_COUNTER_NAME.fullmatch(name) or ID_NAME.search(name))):
            yield (
                f"Column {name!r} looks like a row number or an ID: no two rows share a value. It "
                f"counts in every distance, and tells nothing of a row. {_DROP}"
            )


def _counts(column: Floats, *, named: bool) -> bool:
    if (column != np.rint(column)).any() or len(np.unique(column)) < len(column):
        return False
    repeats_expected = len(column) ** 2 / 2 / (np.ptp(column) + 1)
    return bool(named or repeats_expected >= _REPEATS_AVOIDED or (np.diff(column) == 1).all())


def _targets(data: Data, y: NDArray[Any] | None) -> Iterator[str]:
    if len(data.row_shape) != 1 or data.feature_count == 1:
        return
    named = {k for k, name in enumerate(data.column_names or ()) if _TARGET_NAME.fullmatch(name)}
    repeating = set() if y is None else set(_repeating(data, y))
    for k in sorted(named | repeating):
        why = "it repeats y" if k in repeating else "so its name says"
        yield target_note(data.column_name(k), why)


def target_note(column: str, why: str) -> str:
    return (
        f"Column {column!r} looks like the target: {why}. It counts in every distance, so rows "
        f"with other outcomes seem far apart. {_DROP}"
    )


def _repeating(data: Data, y: NDArray[Any]) -> Iterator[int]:
    """Yield the columns that equal y, or that hold its classes under other names."""
    _, first, codes, counts = np.unique(y, True, True, True)
    # Fewer rows outside the commonest class could match by chance.
    if len(y) - counts.max() < ROWS_TO_SPOT_IDS:
        return
    for k, column in enumerate(data.values.T):
        own = column[first]
        if not np.array_equal(own[codes], column) or len(np.unique(own)) < len(own):
            continue
        # Any column of distinct values maps one to one onto a y of distinct values.
        if len(own) <= len(y) / 5 or (y.dtype.kind in "fiu" and np.allclose(column, y, atol=0)):
            yield k


def _empty_parts(data: Data) -> Iterator[str]:
    tables = {"X": data} | ({} if data.reference is None else {"reference": data.population})
    for what, rows in tables.items() if data.may_be_missing else ():
        gaps = np.isnan(rows.values)
        for column, code in rows.missing_codes.items():
            gaps[:, column] = rows.values[:, column] == code
        if len(empty := np.flatnonzero(gaps.all(axis=1))) and gaps.shape[1] > 2:
            yield (
                f"{what} has {counted(len(empty), 'wholly empty row')}, first at row {empty[0]}, "
                'as blank lines of a spreadsheet give. Drop them with .dropna(how="all").'
            )
        empty = np.flatnonzero(gaps.all(axis=0))
        if len(empty) and rows is data.population and len(rows) > 1:
            names = checks.listed(rows.column_name(k) for k in empty.tolist())
            yield (
                f"{what} has no value at all in column {names}, which can therefore explain "
                "nothing. Check how the table was read, or drop it there and from the model."
            )
