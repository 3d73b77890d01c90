"""The saved study: a zip archive of NumPy arrays, one of which holds a JSON manifest."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._data.data import Data
from .._data.picture import Picture
from .._runtime.files import DamagedFileError, read_arrays, require_destination, write_arrays
from .record import Method, Record, Surface

FORMAT = "xaiwidgets-study"
VERSION = 1

_ROW_ARRAYS = ("outputs", "y", "predicted", "targets")
_PLAIN_FIELDS = (
    "class_names",
    "explained",
    "skipped",
    "notes",
    "provenance",
    "neighbours",
    "radius",
)

ArrayDict = dict[str, NDArray[Any]]


def write(record: Record, path: str | os.PathLike[str]) -> None:
    destination = require_destination(path)
    data, extras = record.data, dict(record.extras)
    # Labels are the user's text, so they stay out of the archive's member names.
    arrays: dict[str, Any] = {
        "values": data.values,
        **{f"extra_{k}": array for k, array in enumerate(extras.values())},
        **{f"attributions_{k}": array for k, array in enumerate(record.attributions.values())},
        **{name: getattr(record, name) for name in _ROW_ARRAYS},
        **{f"surface_{k}": v for k, v in (vars(record.surface) if record.surface else {}).items()},
    }
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "p": repr(record.p),  # JSON has no infinity
        "row_shape": data.row_shape,
        "column_names": data.column_names,
        "index": None if data.index is None else _pack_index(data.index, arrays),
        "levels": list(data.levels.items()),
        "groups": data.groups,
        "picture": data.picture and dataclasses.asdict(data.picture),
        "scale": data.scale,
        "extras": list(extras),
        "explainers": {name: vars(record.methods[name]) for name in record.attributions},
        **{name: getattr(record, name) for name in _PLAIN_FIELDS},
    }
    arrays = {name: array for name, array in arrays.items() if array is not None}
    manifest["arrays"] = sorted(arrays)
    text = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    write_arrays(destination, {"manifest": text, **arrays}, durable=True)


def read(path: str | os.PathLike[str]) -> Record:
    damaged = (
        f"{path} is truncated or damaged, or is not a study saved by xaiwidgets. "
        "Copy it again, or save the study anew."
    )
    try:
        arrays = read_arrays(Path(path).expanduser())
    except DamagedFileError as error:
        raise ValueError(damaged) from error
    try:
        manifest = json.loads(arrays.pop("manifest").tobytes())
        version = int(manifest["version"]) if manifest["format"] == FORMAT else 0
    except (KeyError, TypeError, ValueError):
        version = 0
    if version < 1:
        raise ValueError(f"{path} is not a study saved by xaiwidgets. Open one from Study.save.")
    if version > VERSION:
        raise ValueError(
            f"{path} was saved by a newer xaiwidgets, in format version {version}; this one reads "
            f"up to version {VERSION}. Upgrade xaiwidgets to open it."
        )
    try:
        return _unpack(manifest, arrays)
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(damaged) from error


def _unpack(manifest: dict[str, Any], arrays: ArrayDict) -> Record:
    if sorted(arrays) != manifest["arrays"]:
        raise ValueError("some arrays are missing")
    data = Data(
        values=arrays["values"],
        row_shape=tuple(manifest["row_shape"]),
        column_names=manifest["column_names"],
        index=_unpack_index(manifest["index"], arrays) if manifest["index"] else None,
        levels=dict(manifest["levels"]),
        groups=manifest["groups"],
        picture=manifest["picture"] and Picture(**manifest["picture"]),
        scale=manifest["scale"],
    )
    methods = {name: Method(**fields) for name, fields in manifest["explainers"].items()}
    surface = None
    if "surface_x" in arrays:
        grids: list[Any] = [arrays.get(f"surface_{f.name}") for f in dataclasses.fields(Surface)]
        surface = Surface(*grids)
    rest: dict[str, Any] = {name: arrays.get(name) for name in _ROW_ARRAYS}
    rest |= {name: manifest[name] for name in _PLAIN_FIELDS}
    record = Record(
        data,
        float(manifest["p"]),
        attributions={name: arrays[f"attributions_{k}"] for k, name in enumerate(methods)},
        methods=methods,
        surface=surface,
        extras={name: arrays[f"extra_{k}"] for k, name in enumerate(manifest["extras"])},
        **rest,
    )
    # The compiled loops check no bounds.
    for array in (data.values, *record.channels.values()):
        if array.dtype != np.float64 or array.ndim != 2 or len(array) != len(data):
            raise ValueError("the arrays do not fit together")
    return record


def _pack_index(index: pd.Index[Any], arrays: ArrayDict) -> list[dict[str, Any]]:
    """Keep numbers and times as they are, and any other label as text."""
    levels = []
    for k in range(index.nlevels):
        level = index.get_level_values(k)
        zone = getattr(level, "tz", None)
        values = np.asarray(pd.DatetimeIndex(level).tz_convert(None) if zone else level)
        plain = values.dtype.kind in "fiubmM"
        arrays[f"index_{k}"] = values if plain else np.array([str(label) for label in level])
        name = None if level.name is None else str(level.name)
        levels.append({"name": name, "zone": zone and str(zone)})
    return levels


def _unpack_index(levels: list[dict[str, Any]], arrays: ArrayDict) -> pd.Index[Any]:
    parts: list[pd.Index[Any]] = []
    for k, level in enumerate(levels):
        part: Any = pd.Index(arrays[f"index_{k}"], name=level["name"])
        if level["zone"]:
            part = pd.DatetimeIndex(part).tz_localize("UTC")
            # A zone that is unknown here leaves the same instants in UTC.
            with contextlib.suppress(KeyError, ValueError):
                part = part.tz_convert(level["zone"])
        parts.append(part)
    return parts[0] if len(parts) == 1 else pd.MultiIndex.from_arrays(parts)
