"""Checking a record that came from a file. The compiled loops check no bounds, and hide NaN."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..._analysis.record import Record
from ..._basics import checks
from ..._inputs.more_rows import require_usable
from ..from_arrays import require_labels
from .reference import STATISTICS


def validate(record: Record) -> None:
    data, rows = record.data, len(record.data)
    columns = math.prod(data.row_shape)
    checks.norm_order(record.p)
    checks.one_of("scale", data.scale, [None, "standard"])
    for what, part in {"X": data, "the reference": data.population}.items():
        _require_shape(what, part.values, (len(part), columns))
        require_usable(what, part)
        for column, names in data.levels.items():
            _require_codes(f"column {column}", part.values[:, column], len(part), len(names))
    for name, array in data.withheld.statistics.items() if data.withheld else ():
        due = columns if name == "mean_row" else data.ungrouped.feature_count
        if name not in STATISTICS or array.shape != (due,):
            raise ValueError(f"the reference's {name} is unknown, or has the shape {array.shape}")
    for column, code in data.missing_codes.items():
        if code not in range(len(data.levels[column])):
            raise ValueError(f"column {column} has no level {code} to stand for missing values")
    sizes = {"y": record.y, "the index": data.index, "the column names": data.column_names}
    for (what, held), size in zip(sizes.items(), (rows, rows, columns), strict=True):
        if held is not None and np.shape(held) != (size,):
            raise ValueError(f"{what} has shape {np.shape(held)}, where X needs {size:,}")
    _require_numbers("the embedding", data.embedding, (rows, data.widths(1)[0]))
    require_labels(record.attributions)
    for name, array in record.attributions.items():
        method = record.methods[name]
        _require_numbers(f"attributions[{name!r}]", array, (rows, data.feature_count))
        _require_numbers(f"the baseline of {name!r}", method.baseline, (1, columns))
        _require_numbers(f"the surrogate of {name!r}", method.surrogate, (rows,))
        checks.one_of(f"the unit of {name!r}", method.unit, [None, "slope", "contribution"])
    width = 0 if record.outputs is None else record.outputs.shape[-1]
    _require_numbers("outputs", record.outputs, (rows, width))
    _require_codes("targets", record.targets, rows, width)
    _require_codes("predicted", record.predicted, rows, len(record.class_names or ()))
    for name, (some, kept) in record.findings["reruns"].items():
        _require_codes(f"the rerun rows of {name!r}", some, len(kept), rows)
    record.distance.require_width(data.feature_count)
    record.neighbourhood.require_usable(data, {})


def _require_numbers(what: str, array: Any, shape: tuple[int, ...]) -> None:
    if array is not None:
        _require_shape(what, array, shape)
        checks.require_finite(f"{what} holds", array.reshape(len(array), -1), "")


def _require_shape(what: str, array: Any, shape: tuple[int, ...]) -> None:
    if array.dtype != np.float64 or array.shape != shape or not array.size:
        raise ValueError(f"{what} holds {array.dtype} of shape {array.shape}, where {shape} is due")


def _require_codes(what: str, codes: Any, rows: int, count: int) -> None:
    if codes is not None and (codes.shape != (rows,) or not np.isin(codes, range(count)).all()):
        raise ValueError(f"{what} must hold one of {count:,} codes for each of {rows:,} rows")
