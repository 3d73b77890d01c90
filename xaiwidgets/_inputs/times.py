"""Columns of dates, times, durations and periods: as numbers, and back in their own dtype."""

from __future__ import annotations

import re
import warnings
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
    r"|\d\d?[ -][A-Z][a-z]{2,8}[ -]\d{4}|[A-Z][a-z]{2,8} \d\d?, \d{4})([ T].*)?"
)
_DAY = 86_400 * 10**6
_MICROSECONDS = {"D": _DAY, "m": 60 * 10**6, "s": 10**6, "ms": 1000, "us": 1, "ns": 1}
# In days: what nanoseconds can hold, and the years 1 to 9999.
_NARROW, _WIDE = (-106_750, 106_750), (-719_162, 2_932_896.999_99)


class TimeType(NamedTuple):
    """A number counts days: since 1970 in UTC, or since midnight. A period counts periods."""

    kind: str  # "datetime", "date", "text", "timedelta", "time" or "period"
    dtype: str
    unit: str = "us"
    zone: str | None = None
    format: str | None = None  # of text

    def numbers(self, subject: str, column: pd.Series[Any]) -> NDArray[np.float64]:
        present, found = column.notna().to_numpy(), np.full(len(column), np.nan)
        try:
            if present.any():
                found[present] = self._read(column[present])
        except (TypeError, ValueError) as error:
            due = self.format or (self.kind if self.dtype == "object" else self.dtype)
            cause = str(error).partition(". ")[0].rstrip(".")
            raise TypeError(f"{subject} must hold dates or times, as {due}: {cause}.") from error
        return found

    def _read(self, column: pd.Series[Any]) -> Any:
        if column.dtype.kind in "fiub":
            raise TypeError("it holds numbers")
        plain: Any = column.astype(object) if isinstance(column.dtype, pd.ArrowDtype) else column
        if self.kind == "period":
            return plain.astype(self.dtype).array.asi8
        if self.kind in ("time", "timedelta"):
            spans = pd.to_timedelta(plain.map(str) if self.kind == "time" else plain)
            return spans.to_numpy().astype("m8[us]").astype(np.int64) / _DAY
        form = self.format or "ISO8601"
        if (pd.to_datetime(plain.iloc[0], format=form).tzinfo is None) != (self.zone is None):
            raise ValueError("either both must have a time zone, or neither")
        instants = pd.to_datetime(plain, format=form, utc=True).dt.tz_localize(None)
        return instants.to_numpy().astype("M8[us]").astype(np.int64) / _DAY

    def restore(self, numbers: NDArray[np.float64]) -> pd.Series[Any]:
        if self.kind == "period":
            dtype: Any = pd.api.types.pandas_dtype(self.dtype)
            return pd.Series(pd.arrays.PeriodArray(np.rint(numbers).astype("m8").view("i8"), dtype))
        spans = self._spans(numbers)
        if self.kind == "timedelta":
            return pd.Series(spans).astype(self.dtype)  # type: ignore[call-overload, no-any-return]
        found: Any = pd.Series(np.datetime64(0, "s") + spans)
        if self.zone:
            found = found.dt.tz_localize("UTC").dt.tz_convert(self.zone)
        if self.kind != "datetime":
            own = found.dt.strftime(self.format) if self.format else getattr(found.dt, self.kind)
            found = own.astype(object).where(found.notna(), None)
        return found.astype(self.dtype)  # type: ignore[no-any-return]

    def _spans(self, numbers: NDArray[np.float64]) -> NDArray[Any]:
        step = _MICROSECONDS[self.unit]
        ends = _NARROW if self.unit == "ns" else _WIDE
        days = np.nan_to_num(numbers).clip(*((0, 1 - step / _DAY) if self.kind == "time" else ends))
        # Centuries from 1970, a float no longer holds each microsecond.
        held = 10 ** np.ceil(np.log10(np.maximum(1, 1.5 * _DAY * np.spacing(np.abs(days)))))
        steps = np.maximum(step, held)
        within = (np.rint(days % 1 * _DAY / steps) * steps).astype(np.int64)
        spans: NDArray[Any] = (np.floor(days).astype(np.int64) * _DAY + within).astype("m8[us]")
        spans[np.isnan(numbers)] = np.timedelta64("NaT", "us")
        return spans if self.unit in ("D", "m") else spans.astype(f"m8[{self.unit}]")

    def in_polars(self, numbers: NDArray[np.float64]) -> Any:
        import polars as pl

        if self.kind == "timedelta":
            return pl.Series(self._spans(numbers))
        if self.kind == "datetime":
            naive = pl.Series(np.datetime64(0, "s") + self._spans(numbers))
            in_utc = naive.dt.replace_time_zone("UTC")
            return in_utc.dt.convert_time_zone(self.zone) if self.zone else naive
        dtype = {"date": pl.Date, "time": pl.Time, "text": pl.String}[self.kind]
        return pl.Series(self._replace(dtype="object").restore(numbers).tolist(), dtype=dtype)

    def text(self, number: float) -> str:
        return str(self.restore(np.array([number])).iloc[0]).removesuffix(" 00:00:00")


def time_type(subject: str, column: pd.Series[Any]) -> TimeType | None:
    """Return None for other columns, and for text that is in no single clear format."""
    if column.dtype.kind in "fiub" or isinstance(column.dtype, pd.CategoricalDtype):
        return None
    present, dtype = column.dropna(), str(column.dtype)
    plain = present.astype(object) if isinstance(column.dtype, pd.ArrowDtype) else present
    kind = pd.api.types.infer_dtype(plain).removesuffix("64")
    if kind == "string":
        return _of_text(present, dtype) if len(present) else None
    if kind in ("date", "period"):
        return TimeType(kind, str(present.infer_objects().dtype), "D")
    if kind not in ("datetime", "timedelta", "time"):
        return None
    unit = re.search(r"\[(s|ms|us|ns)\b", dtype)
    zone = getattr(present.iloc[0], "tzinfo", None) if len(present) else None
    found = TimeType(kind, dtype, unit[1] if unit else "us", zone and str(zone))
    try:
        found.restore(np.zeros(1))
    except (KeyError, TypeError, ValueError) as error:
        raise TypeError(
            f"{subject} has the time zone {zone}, which has no standard name. Give it one, as "
            'with .dt.tz_convert("Europe/Paris").'
        ) from error
    return found


def mostly_dates(texts: pd.Series[Any]) -> bool:
    return bool(texts.dropna().astype(str).str.fullmatch(DATE.pattern).mean() > 0.5)


def _of_text(texts: pd.Series[Any], dtype: str) -> TimeType | None:
    """A format must write every value back as it is, and be the only one that does."""
    if not DATE.fullmatch(first := texts.iloc[0]):
        return None
    with warnings.catch_warnings(action="ignore"):
        orders = (False,) if first[:4].isdigit() else (False, True)
        forms = {guess_datetime_format(first, dayfirst=order) for order in orders}
    offset, fitting = re.search(r"(Z|[+-]\d\d:?\d\d)?$", first), []
    for form in filter(None, forms):
        units = [unit for code, unit in (("%f", "us"), ("%S", "s"), ("%H", "m")) if code in form]
        literal = form.replace("%z", offset[0] if offset else "")
        one = TimeType("text", dtype, [*units, "D"][0], None, literal)
        with suppress(TypeError):
            fitting += [one] * (one.restore(one.numbers("", texts)).tolist() == texts.tolist())
    return fitting[0] if len(fitting) == 1 else None
