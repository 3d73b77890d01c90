"""pandas and polars tables: their columns as numbers, and back."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from .._basics import checks
from .data import Floats

_NUMBER = re.compile(r"[$€£]?\s*[-+−]?(\d[\d.,' \xa0]*|[.,]\d+)([eE][-+]?\d+)?\s*[%$€£]?")
_DATE = re.compile(r"(\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4})([ T].*)?")
_ID_NAME = re.compile(r"(^|[\W_])(?i:id|uuid|index|unnamed: 0)$|[a-z](Id|ID)$")

# Below this many rows, a real category may well differ in every row.
_ROWS_TO_SPOT_IDS = 10


@dataclass(frozen=True)
class FrameForm:
    """Rebuilds the user's kind of table. Numeric columns come back as floats."""

    columns: list[Any]
    levels: dict[int, Any]  # by column: one real value for each code, in the user's own dtype
    single: frozenset[int]  # float32 columns
    polars: bool

    def restore(self, values: Floats, index: Any = None) -> Any:
        if not (self.levels or self.single or self.polars):
            return pd.DataFrame(values, index, self.columns, dtype=np.float64, copy=True)
        built = {name: self._column(k, values[:, k]) for k, name in enumerate(self.columns)}
        if self.polars:
            return nw.from_dict(built, backend="polars").to_native()
        table = pd.DataFrame(built, copy=False)
        return table if index is None else table.set_axis(index)

    def _column(self, position: int, values: Floats) -> Any:
        if position not in self.levels:
            return values.astype(np.float32 if position in self.single else np.float64)
        levels, codes = self.levels[position], np.rint(values).astype(np.intp)
        return levels.gather(codes) if self.polars else levels.take(codes).reset_index(drop=True)


def is_frame(X: object) -> bool:
    return isinstance(X, pd.DataFrame) or nw.dependencies.is_polars_dataframe(X)


def read_frame(X: Any, encoded: Collection[Any]) -> tuple[dict[str, Any], FrameForm]:
    """Return the fields of a `Data`, and the way back."""
    checks.require_rows(len(X))
    polars = not isinstance(X, pd.DataFrame)
    columns = list(X.columns)
    names = [str(name) for name in columns]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"X has several columns named {checks.listed(repeated)}. Rename them.")

    values = np.empty((len(X), len(columns)))
    own_levels, level_names, single = {}, {}, set()
    for k, name in enumerate(columns):
        own = X[name] if polars else X.iloc[:, k]
        column = _from_polars(own) if polars else own.infer_objects()
        if _is_categorical(names[k], column, name in encoded):
            codes, uniques = pd.factorize(column)
            # A missing category is reported with the other missing values.
            values[:, k] = np.where(codes < 0, np.nan, codes)
            first = np.unique(codes, return_index=True)[1]
            own_levels[k] = own.gather(first) if polars else own.iloc[first].copy()
            level_names[k] = [str(level) for level in uniques]
        else:
            values[:, k] = pd.to_numeric(column).to_numpy(dtype=np.float64, na_value=np.nan)
            if column.dtype == np.float32:
                single.add(k)

    plain_index = polars or (X.index.equals(pd.RangeIndex(len(X))) and X.index.name is None)
    index = None if plain_index else X.index.copy(deep=True)
    fields = {"values": values, "row_shape": (len(columns),), "column_names": names, "index": index}
    fields |= {"levels": level_names, "source": X.clone() if polars else X.copy()}
    return fields, FrameForm(columns, own_levels, frozenset(single), polars)


def as_frame(
    values: Floats, names: list[str], levels: dict[int, list[str]], index: Any
) -> pd.DataFrame:
    """Return a table with each category as its name."""
    columns = {
        name: np.array(levels[k], dtype=object)[column.astype(np.intp)] if k in levels else column
        for k, (name, column) in enumerate(zip(names, values.T, strict=True))
    }
    return pd.DataFrame(columns, index=index)


def _from_polars(own: Any) -> pd.Series[Any]:
    """Convert without pyarrow, which polars' own `to_pandas` needs."""
    series = nw.from_native(own, series_only=True)
    if isinstance(series.dtype, nw.Categorical | nw.Enum):
        return pd.Series(series.to_list(), dtype="category")
    return pd.Series(series.to_numpy()).infer_objects()


def _is_categorical(name: str, column: pd.Series[Any], encoded: bool) -> bool:
    """Tell categories from numbers, and refuse a column that is neither."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    kind = pd.api.types.infer_dtype(column, skipna=True)
    drop = f"or drop it from X and from the model (X.drop(columns={name!r}))"
    if kind.startswith(("date", "time", "period")):
        raise _dates(name, drop)
    if kind in ("floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty"):
        if kind == "integer" and _ID_NAME.search(name) and _all_different(column):
            raise _identifiers(name, f"If it is a real quantity, make it float; {drop}")
        return encoded
    if kind != "string":
        raise TypeError(
            f"Column {name!r} of X holds {kind} values. Convert it to numbers (pd.to_numeric) "
            f'or to categories (.astype("category")), {drop}.'
        )

    texts = column.dropna().str.strip()
    if texts.str.fullmatch(_DATE.pattern).mean() > 0.5:
        raise _dates(name, drop)
    numeric = texts.str.fullmatch(_NUMBER.pattern)
    if numeric.mean() > 0.5 and not encoded:
        raise TypeError(
            f"Column {name!r} of X holds numbers as text, such as {texts[numeric].iloc[0]!r}. "
            'Convert it (pd.to_numeric, or decimal="," when reading the file); if they are '
            f'labels, say so with .astype("category"); {drop}.'
        )
    if _all_different(column):
        raise _identifiers(name, f"Move it to the index (X.set_index({name!r})), {drop}")
    return True


def _all_different(column: pd.Series[Any]) -> bool:
    return len(column) >= _ROWS_TO_SPOT_IDS and column.nunique() > 0.95 * len(column)


def _dates(name: str, drop: str) -> TypeError:
    return TypeError(
        f"Column {name!r} of X holds dates or times, which have no distance to other features. "
        f"Convert it to a number, such as days since a start date, {drop}."
    )


def _identifiers(name: str, way_out: str) -> ValueError:
    return ValueError(
        f"Column {name!r} of X looks like a unique ID: it differs from row to row. {way_out}."
    )
