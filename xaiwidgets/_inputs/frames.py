"""pandas and polars tables: their columns as numbers, and back."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from .._basics import checks
from .data import Data, Floats
from .levels import as_numbers, joined
from .times import TimeType, mostly_dates

NUMBER = re.compile(r"[$€£]?\s*[-+−]?(\d[\d.,' \xa0]*|[.,]\d+)([eE][-+]?\d+)?\s*[%$€£]?")
ID_NAME = re.compile(r"(^|[\W_])(?i:id|uuid|index|unnamed: 0)$|[a-z](Id|ID)$")

# Below this many rows, a real category may well differ in every row.
ROWS_TO_SPOT_IDS = 10


@dataclass(frozen=True, eq=False)
class FrameForm:
    """Rebuilds the user's kind of table. Numeric columns come back as floats."""

    columns: list[Any]
    levels: dict[int, pd.Series[Any]]  # by column: one real value for each code, in its own dtype
    single: frozenset[int]  # float32 columns
    nullable: frozenset[int]  # numeric columns whose missing value is pd.NA or null, and not NaN
    polars: dict[int, Any] | None  # for a polars table, the dtype of each column of levels
    times: dict[int, TimeType] = field(default_factory=dict)

    def restore(self, values: Floats, index: Any = None) -> Any:
        if self.polars is not None:
            return self._as_polars(values)
        if not (self.levels or self.single or self.nullable or self.times):
            return pd.DataFrame(values, index, self.columns, dtype=np.float64, copy=True)
        built = {name: self._column(k, values[:, k]) for k, name in enumerate(self.columns)}
        table = pd.DataFrame(built, copy=False)
        return table if index is None else table.set_axis(index)

    @property
    def for_explainers(self) -> FrameForm:
        return self

    def numbers(self, values: Floats) -> Floats:
        """Return rows with the levels' own numbers in the place of their codes."""
        return as_numbers(values, self.levels)

    def with_levels(self, unseen: dict[int, pd.Series[Any]]) -> FrameForm:
        more = {k: joined(self.levels[k], added) for k, added in unseen.items()}
        return replace(self, levels=self.levels | more)

    def _column(self, k: int, values: Floats) -> Any:
        if k in self.levels:
            return self.levels[k].take(np.rint(values).astype(np.intp)).reset_index(drop=True)
        if k in self.times:
            return self.times[k].restore(values)
        floats: Any = values.astype(np.float32 if k in self.single else np.float64)
        return pd.arrays.FloatingArray(floats, np.isnan(floats)) if k in self.nullable else floats

    def _as_polars(self, values: Floats) -> Any:
        import polars as pl

        built = {}
        for k, name in enumerate(self.columns):
            if k in self.levels:
                built[name] = self._polars_levels[k].gather(np.rint(values[:, k]).astype(np.intp))
            elif k in self.times:
                built[name] = self.times[k].in_polars(values[:, k])
            else:
                floats = values[:, k].astype(np.float32 if k in self.single else np.float64)
                built[name] = pl.Series(floats, nan_to_null=k in self.nullable)
        return pl.DataFrame(built)

    @cached_property
    def _polars_levels(self) -> dict[int, Any]:
        import polars as pl

        found = {}
        for k, dtype in (self.polars or {}).items():
            own = self.levels[k]
            plain = pl.Series([None if pd.isna(level) else level for level in own.tolist()])
            found[k] = plain.cast(pl.Enum(list(own.cat.categories)) if dtype == pl.Enum else dtype)
        return found


def is_frame(X: object) -> bool:
    return isinstance(X, pd.DataFrame) or nw.dependencies.is_polars_dataframe(X)


def columns_of(what: str, table: Any) -> dict[str, pd.Series[Any]]:
    """Return either library's columns as pandas', by name."""
    names = [str(name) for name in table.columns]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(
            f"{what} has several columns named {checks.listed(repeated)}. Rename them."
        )
    if isinstance(table, pd.DataFrame):
        return {str(name): column for name, column in table.items()}
    return {name: _from_polars(table[name]) for name in names}


def labels_of(table: Any) -> pd.Index[Any] | None:
    if not isinstance(table, pd.DataFrame):
        return None
    plain = table.index.equals(pd.RangeIndex(len(table))) and table.index.name is None
    return None if plain else table.index.copy(deep=True)


def as_floats(what: str, name: str, column: pd.Series[Any]) -> Floats:
    """Read a column that must hold numbers."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiub":
        return column.to_numpy(np.float64)
    plain = column if column.dtype.kind in "fiub" else column.astype(object)
    numbers = pd.to_numeric(plain, errors="coerce")
    if len(bad := plain[numbers.isna() & plain.notna()]):
        raise TypeError(
            f"Column {name!r} of {what} must hold numbers, but it has {bad.iloc[0]!r}. Convert it "
            '(pd.to_numeric; errors="coerce" makes such a value missing).'
        )
    return numbers.to_numpy(dtype=np.float64, na_value=np.nan)


def frame_form(
    table: Data, pairs: list[tuple[pd.Series[Any], ...]], levels: dict[int, pd.Series[Any]]
) -> FrameForm:
    """`pairs` holds each column of X with that of the reference, or with itself."""
    X, single, nullable = table.source, set(), set()
    for k, (own, lead) in enumerate(pairs):
        if k in levels:
            continue
        if own.dtype in (np.float32, pd.Float32Dtype()):
            single.add(k)
        if any(getattr(one.dtype, "na_value", 0) is pd.NA and one.hasnans for one in (own, lead)):
            nullable.add(k)
    polars = None if isinstance(X, pd.DataFrame) else {k: X.dtypes[k] for k in levels}
    return FrameForm(
        list(X.columns), levels, frozenset(single), frozenset(nullable), polars, table.times
    )


def as_frame(data: Data) -> pd.DataFrame:
    """Return the rows with each category as its name, and each date as a date."""
    columns: list[Any] = list(data.values.T)
    for k, names in data.levels.items():
        own = np.array(names, dtype=object)
        own[data.missing_codes.get(k, [])] = None
        columns[k] = own[columns[k].astype(np.intp)]
    for k, kind in data.times.items():
        columns[k] = kind.restore(columns[k]).array
    return pd.DataFrame({data.column_name(k): one for k, one in enumerate(columns)}, data.index)


def _from_polars(own: Any) -> pd.Series[Any]:
    """Convert without pyarrow, which polars' own `to_pandas` needs."""
    series = nw.from_native(own, series_only=True)
    if isinstance(series.dtype, nw.Enum):
        return pd.Series(pd.Categorical(series.to_list(), list(series.dtype.categories)))
    if isinstance(series.dtype, nw.Categorical):
        return pd.Series(series.to_list(), dtype="category")
    if isinstance(series.dtype, nw.Date | nw.Time):
        return pd.Series(series.to_list(), dtype=object)
    column = pd.Series(series.to_numpy()).infer_objects()
    if zone := getattr(series.dtype, "time_zone", None):
        return column.dt.tz_localize("UTC").dt.tz_convert(zone)
    if series.null_count() and column.dtype.kind == "f":
        return column.astype(pd.Float32Dtype() if column.dtype == np.float32 else pd.Float64Dtype())
    return column


def is_categorical(what: str, name: str, column: pd.Series[Any], encoded: bool) -> bool:
    """Tell categories from numbers, and refuse a column that is neither."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind in ("floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty"):
        if kind == "integer" and ID_NAME.search(name) and is_unique(column):
            raise id_error(what, name, "If it is a real quantity, make it float")
        return encoded
    if encoded and kind.startswith(("date", "time", "period")):
        return True
    texts = column.dropna().astype(str).str.strip()
    is_dates = mostly_dates(texts)
    if kind != "string" or not (encoded or is_dates or share_of_numbers(texts) <= 0.5):
        held = "numbers as text" if kind == "string" else f"{kind} values"
        raise TypeError(
            f"Column {name!r} of {what} holds {held}, such as {least_like_a_number(texts)!r}. "
            'Convert it (pd.to_numeric, or decimal="," or na_values= when reading the file); if '
            'they are labels, say so with .astype("category"); or drop it from X and the model.'
        )
    if encoded and is_unique(column) and not is_dates and share_of_numbers(texts) <= 0.5:
        raise id_error(what, name)
    return True


def share_of_numbers(texts: pd.Series[Any]) -> float:
    return float(texts.str.fullmatch(NUMBER.pattern).mean())


def least_like_a_number(texts: pd.Series[Any]) -> str:
    """Return the value that most likely kept a column from being read as numbers."""
    unread = pd.to_numeric(texts, errors="coerce").isna().to_numpy()
    unlike = unread & ~texts.str.fullmatch(NUMBER.pattern).to_numpy(dtype=bool)
    return str(texts.iloc[int(np.argmax(unread.astype(int) + unlike))])


def is_unique(column: pd.Series[Any]) -> bool:
    return len(column) >= ROWS_TO_SPOT_IDS and column.nunique() > 0.95 * len(column)


def id_error(what: str, name: str, if_real: str = "If it is a feature, make it a category") -> Any:
    return ValueError(
        f"Column {name!r} of {what} looks like a unique ID: it differs from row to row. Move it to "
        f"the index ({what}.set_index({name!r})), or drop it from {what} and from the model "
        f"({what}.drop(columns={name!r})). {if_real}."
    )
