"""The index of X in a saved study, with labels that come back equal."""

from __future__ import annotations

import contextlib
import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd


def _instant(text: str, zone: str | None) -> pd.Timestamp:
    with contextlib.suppress(KeyError, TypeError, ValueError):  # no zone, or none known here
        return pd.Timestamp(text).tz_convert(zone or "")
    return pd.Timestamp(text)


# The name in a file, the type, its parts, and the way back. A datetime is also a date.
_LABELS: list[tuple[str, type, Callable[[Any], Any], Callable[..., Any]]] = [
    ("tuple", tuple, list, lambda *parts: parts),
    ("missing", type(pd.NA), lambda _: [], lambda: pd.NA),
    ("instant", dt.datetime, lambda t: [t.isoformat(), t.tzinfo and str(t.tzinfo)], _instant),
    ("date", dt.date, lambda day: [day.isoformat()], dt.date.fromisoformat),
    ("time", dt.time, lambda time: [time.isoformat()], dt.time.fromisoformat),
    ("duration", dt.timedelta, lambda span: [str(pd.Timedelta(span))], pd.Timedelta),
    ("period", pd.Period, lambda p: [p.ordinal, p.freqstr], lambda k, f: pd.Period(None, f, k)),
    ("interval", pd.Interval, lambda one: [one.left, one.right, one.closed], pd.Interval),
    ("decimal", Decimal, lambda number: [str(number)], Decimal),
    ("uuid", UUID, lambda one: [one.hex], UUID),
    ("bytes", bytes, lambda raw: [raw.hex()], bytes.fromhex),
]


def pack_index(index: pd.Index[Any]) -> list[dict[str, Any]]:
    levels = []
    for level in map(index.get_level_values, range(index.nlevels)):
        zone = getattr(level, "tz", None)
        values = np.asarray(pd.DatetimeIndex(level).tz_convert(None) if zone else level)
        plain = (zone or isinstance(level.dtype, np.dtype)) and values.dtype.kind in "fiubmM"
        labels = values if plain else [_packed(label) for label in level]
        own = {"name": _packed(level.name), "dtype": str(level.dtype), "zone": zone and str(zone)}
        levels.append(own | {"labels": labels})
    return levels


def unpack_index(levels: list[dict[str, Any]]) -> pd.Index[Any]:
    parts = []
    for level in levels:
        labels, name = level["labels"], _unpacked(level["name"])
        if isinstance(labels, np.ndarray):
            part: Any = pd.Index(labels, name=name)
        else:
            part = pd.Index(
                pd.Series(map(_unpacked, labels), dtype=object), dtype=object, name=name
            )
            if level["dtype"] != "object":
                with contextlib.suppress(ImportError, TypeError):  # a dtype that this pandas lacks
                    part = part.infer_objects().astype(level["dtype"])
        if level["zone"]:
            part = pd.DatetimeIndex(part).tz_localize("UTC")
            # A zone that is unknown here leaves the same instants in UTC.
            with contextlib.suppress(KeyError, ValueError):
                part = part.tz_convert(level["zone"])
        parts.append(part)
    return parts[0] if len(parts) == 1 else pd.MultiIndex.from_arrays(parts)


def _packed(label: Any) -> Any:
    """A label of a type that is not listed is kept as its text."""
    if isinstance(label, np.generic):
        label = pd.Index([label]).tolist()[0]
    if label is None or type(label) in (bool, int, float, str):
        return label
    for name, kind, parts, _ in _LABELS:
        if isinstance(label, kind):
            return [name, *map(_packed, parts(label))]
    return str(label)


def _unpacked(label: Any) -> Any:
    if not isinstance(label, list):
        return label
    return {name: back for name, *_, back in _LABELS}[label[0]](*map(_unpacked, label[1:]))
