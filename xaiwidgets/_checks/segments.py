"""Segments of the rows: by a column or a Series, with numbers in bins and the missing apart."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._basics import checks
from .._basics.wording import YEARS, counted
from .._inputs.data import Data
from .._inputs.levels import MISSING
from .._inputs.times import TimeType
from .._metrics.tables import Floats

# What fewer rows share can point to one of them.
FEWEST_ROWS = 10
MOST_SEGMENTS = 1000
_BINS = 4
# A number with no more values than this is split by value.
_MOST_VALUES = 6
# An edge may move by this share of the rows to reach a rounder number.
_SLACK = 0.04


class Segments(NamedTuple):
    names: list[Any]
    codes: NDArray[np.intp]  # for each row, a position in `names`

    def members(self) -> Iterator[tuple[Any, NDArray[np.bool_]]]:
        for code in np.unique(self.codes).tolist():
            yield self.names[code], self.codes == code


def index_of(data: Data) -> pd.Index[Any]:
    return pd.RangeIndex(len(data)) if data.index is None else data.index


def feature_column(data: Data, feature: int) -> pd.Series[Any]:
    values: Any = data.features[:, feature]
    if (names := data.categories.get(feature)) is not None:
        levels = np.array(names, dtype=object)
        if (missing := data.missing_codes.get(int(data.first_columns[feature]))) is not None:
            levels[missing] = None
        values = levels[values.astype(np.intp)]
    column = pd.Series(values, index_of(data), values.dtype, data.feature_names[feature])
    if time := data.times.get(int(data.first_columns[feature])):
        column.attrs["time"] = time  # its values are numbers, so `split` needs this to name them
    return column


def named_column(data: Data, name: str, words: list[str]) -> pd.Series[Any]:
    """`words` are the other strings that the caller takes."""
    if name in data.feature_names:
        return feature_column(data, data.feature_names.index(name))
    if data.column_names and name in data.column_names:  # one of a group of one-hot columns
        return pd.Series(data.values[:, data.column_names.index(name)], index_of(data), name=name)
    if name == "change":
        raise ValueError('by="change" needs a study made with neighbours=Perturbed(...).')
    raise ValueError(
        f"by, if it is not rows or a Series, must be one of {checks.listed(words)}, or a column: "
        f"{checks.listed(data.feature_names)}; got {name!r}."
    )


def values_by_row(data: Data, by: Any) -> pd.Series[Any] | None:
    """Return a Series in the order of the rows, or None if `by` lists rows instead."""
    if nw.dependencies.is_polars_series(by) and len(by) == len(data):
        return pd.Series(by.to_list(), name=by.name)
    if _holds_labels(data, by):
        return pd.Series(by)
    if not isinstance(by, pd.Series) or _lists_positions(data, by):
        return None
    index = index_of(data)
    if by.index.equals(index):
        return by
    places = by.index.get_indexer(index) if by.index.is_unique else None
    covers = places is not None and bool((places >= 0).all())
    from_array = by.name is None and by.index.equals(pd.RangeIndex(len(data)))
    if by.dtype == bool and len(by) == len(data) and (from_array or not covers):
        return by  # a mask with no labels of the rows counts by position
    if places is None:
        raise ValueError(
            "by repeats labels in its index, so it cannot be aligned with the rows. Give it X's "
            "own index, in X's order."
        )
    if not covers:
        raise ValueError(
            f"by is aligned by index, and lacks {counted(int((places < 0).sum()), 'row')} of X: "
            f"{checks.listed(index[places < 0], 5)}. Give it X's index (.set_axis(X.index)), or "
            "count those rows as missing (.reindex(X.index))."
        )
    return by.iloc[places]


def _holds_labels(data: Data, by: Any) -> bool:
    """A list with an entry for each row is no list of positions if most of them repeat."""
    if not isinstance(by, list | np.ndarray) or np.shape(by) != (len(data),):
        return False
    column = pd.Series(by)
    return column.dtype.kind != "b" and (
        column.dtype.kind not in "iu" or 2 * column.nunique() <= len(data)
    )


def _lists_positions(data: Data, by: pd.Series[Any]) -> bool:
    """Whole numbers are positions if too few to be a column, or if from `worst_pairs`."""
    if by.dtype.kind not in "iu" or by.name in data.feature_names:
        return False
    return len(by) < len(data) or by.name in ("i", "j")


def split(column: pd.Series[Any]) -> Segments:
    """Give each category or bin a segment, and the missing values a last one."""
    time, column = column.attrs.get("time"), column.infer_objects()
    if column.dtype.kind in "iuf":
        names, codes = _numbers(column.to_numpy(np.float64, na_value=np.nan), time)
    else:
        codes, levels = pd.factorize(column, sort=True)
        names = levels.tolist()
    if len(names) > MOST_SEGMENTS:
        raise ValueError(
            f"by has {len(names):,} different values, and {MOST_SEGMENTS:,} is the most. Group "
            'them first, such as dates with .dt.to_period("Q").'
        )
    absent = f"{MISSING} (no value)" if MISSING in names else MISSING
    return Segments([*names, absent], np.where(codes < 0, len(names), codes))


def _numbers(values: Floats, time: TimeType | None) -> tuple[list[Any], NDArray[np.intp]]:
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if len(distinct) <= _MOST_VALUES:
        codes, levels = pd.factorize(values, sort=True)
        plain = [int(one) if one.is_integer() else one for one in levels.tolist()]
        return list(map(time.text, plain)) if time else plain, codes
    edges = _edges(distinct, counts)
    texts = [edge_text(edge, distinct, time) for edge in edges]
    under, over = ("before", "later") if time and time.kind != "timedelta" else ("under", "over")
    between = (f"{low} to {under} {high}" for low, high in itertools.pairwise(texts))
    names = [f"{under} {texts[0]}", *between, f"{texts[-1]} and {over}"]
    return names, np.where(np.isnan(values), -1, np.searchsorted(edges, values, side="right"))


def _edges(distinct: Floats, counts: NDArray[np.intp]) -> list[float]:
    """Return round numbers near the quartiles."""
    below = np.cumsum(counts)[:-1] / counts.sum()  # the share under each gap between values
    rare, edges = distinct[counts < FEWEST_ROWS], {}
    for target in np.arange(1, _BINS) / _BINS:
        miss = np.abs(below - target)
        gaps, best = np.flatnonzero(miss <= max(miss.min(), _SLACK)), int(miss.argmin())
        edge = _roundest(distinct[gaps[0]], distinct[gaps[-1] + 1], distinct[best + 1], rare)
        edges[int(np.searchsorted(distinct, edge))] = edge
    return sorted(edges.values())


def discreet_edge(values: Floats, edge: float) -> float:
    """Return an edge that parts the values alike, and is no value that only a few rows have."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    rare, above = distinct[counts < FEWEST_ROWS], int(np.searchsorted(distinct, edge))
    if not (above and np.isclose(rare, edge, 1e-7, 0).any()):
        return edge
    return _roundest(distinct[above - 1], distinct[above], edge, rare)


def edge_text(edge: float, values: Floats, time: TimeType | None) -> str:
    """Write a threshold between a column's `values`, as a date, a year or a number."""
    if time:
        # Whole days and periods have no fraction to write, and the next one parts them alike.
        return time.text(math.ceil(edge) if time.unit == "D" else edge)
    are_years = np.isin(values[~np.isnan(values)], YEARS).all()
    return f"{edge + 0:{'' if are_years else ','}.15g}".replace("-", "−")


def _roundest(low: float, high: float, near: float, rare: Floats) -> float:
    """Return a number above `low` and up to `high`. None of `rare`, which would give a row away."""
    top = math.ceil(math.log10(max(abs(low), abs(high))))
    for power in range(top, top - 15, -1):
        for step in (10.0**power, 10.0**power / 2):
            either = math.floor(near / step), math.ceil(near / step)
            for multiple in sorted({*either, either[0] - 1}, key=lambda m: abs(m * step - near)):
                edge = float(f"{multiple * step:.15g}")
                # A column in single precision holds 0.3 only nearly.
                if low < edge <= high and not np.isclose(rare, edge, 1e-7, 0).any():
                    return edge
    return (low + high) / 2
