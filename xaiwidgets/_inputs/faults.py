"""Faults of a table that the model may well run on, and that would silently distort its scores."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._basics import checks
from .._basics.wording import counted
from .data import Data
from .frames import ID_NAME, ROWS_TO_SPOT_IDS, least_like_a_number, share_of_numbers
from .levels import RESPELL, plain_spelling
from .times import mostly_dates

_DROP = "Drop it from X and from the model, or move it to the index."
_MOST_OF_A_KIND = 3


def table_faults(data: Data, y: NDArray[Any] | None, known: Collection[str] = ()) -> list[str]:
    """`known` are categories that the model was fitted on."""
    if not data.has_columns:
        return []
    kinds = [_of_levels(data, known), _counters(data), _targets(data, y), _empty_parts(data)]
    return [note for found in kinds for note in list(found)[:_MOST_OF_A_KIND]]


def _of_levels(data: Data, known: Collection[str]) -> Iterator[str]:
    for k, levels in data.levels.items():
        subject = f"Column {data.column_name(k)!r}"
        names = pd.Series(levels, dtype=object).drop(data.missing_codes.get(k, []))
        texts, plain = names.str.strip(), names.map(plain_spelling)
        twins = names[plain.duplicated(keep=False)]
        padded = names[(names != texts) & ~names.isin(known)]
        # Codes such as "1", "2" and "3+" are few, and whole.
        measured = len(names) >= ROWS_TO_SPOT_IDS or texts.str.contains(r"\d[.,]\d").any()
        if len(names) >= ROWS_TO_SPOT_IDS and mostly_dates(texts):
            yield (
                f"{subject} holds dates, such as {texts.iloc[0]!r}, that count as categories, all "
                "equally far apart. For distances in days, convert it with pd.to_datetime."
            )
        elif k in data.free_text:
            continue
        elif len(twins):
            yield (
                f"{subject} has {checks.listed(twins)}, which differ only in spaces or letter case "
                f"but count as different categories. {RESPELL}"
            )
        elif data.reference is None and 0 < len(padded) < len(names):
            yield f"{subject} has stray spaces in {checks.listed(padded, 3)}. {RESPELL}"
        elif measured and share_of_numbers(texts) > 0.5 and pd.to_numeric(texts, "coerce").hasnans:
            yield (
                f"{subject} holds numbers as text, such as {least_like_a_number(texts)!r}, so it "
                f"counts as {len(names):,} categories, for the model too. If they are quantities, "
                'read the file with decimal="," or na_values=, and fit the model again.'
            )


def _counters(data: Data) -> Iterator[str]:
    values = data.population.values
    if len(values) < ROWS_TO_SPOT_IDS or len(data.row_shape) != 1 or values.shape[1] == 1:
        return
    for k in {*np.flatnonzero(values[0] % 1 == 0).tolist()} - {*data.levels, *data.times}:
        column, name = values[:, k], data.column_name(k)
        # So many whole numbers in so short a range would repeat, if they were measured.
        counts = np.ptp(column) < max(len(column), len(column) ** 2 / 24) or ID_NAME.search(name)
        if counts and not (column % 1).any() and pd.Index(column).is_unique:
            yield (
                f"Column {name!r} looks like a row number or an ID: no two rows share a value. It "
                f"counts in every distance, and tells nothing of a row. {_DROP}"
            )


def _targets(data: Data, y: NDArray[Any] | None) -> Iterator[str]:
    if len(data.row_shape) != 1 or data.feature_count == 1:
        return
    codes = np.zeros(1, int) if y is None else pd.factorize(y, use_na_sentinel=False)[0]
    # Fewer rows outside the commonest class could match by chance.
    varies = len(codes) - np.bincount(codes).max() >= ROWS_TO_SPOT_IDS
    has_classes = codes.max() < len(codes) / 5
    for k, column in enumerate(data.values.T):
        own, due = (pd.factorize(column)[0], codes) if varies and has_classes else (column, y)
        if varies and np.array_equal(own, due):  # type: ignore[arg-type]
            yield target_note(data.column_name(k), "it repeats y")
        elif data.column_name(k).lower() in ("target", "label"):
            yield target_note(data.column_name(k), "so its name says")


def target_note(column: str, why: str) -> str:
    return (
        f"Column {column!r} looks like the target: {why}. It counts in every distance, so rows "
        f"with other outcomes seem far apart. {_DROP}"
    )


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
