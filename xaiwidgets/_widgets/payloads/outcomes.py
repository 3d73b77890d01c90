"""What the model says about the rows and the plane around them, and what is true."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._metrics.tables import Floats
from ..._study.record import Record, Surface
from ..codec import Payload

# Whole numbers with more distinct values than this are a quantity, not classes.
_MOST_CLASSES = 12


def column(title: str, values: NDArray[Any], levels: list[str] | None = None) -> Payload:
    dtype = np.float64 if levels is None else np.uint32
    return {"title": title, "values": values.astype(dtype), "levels": levels}


def outcomes(record: Record) -> list[Payload]:
    """Return the columns that can colour the rows."""
    found = []
    classes = _class_names(record)
    if record.predicted is not None:
        found.append(column("Predicted", record.predicted, classes))
    elif record.outputs is not None:
        found.append(column("Output", explained_output(record, record.outputs)))
    if record.y is not None:
        found.append(_truth(record.y, classes, regression=bool(found) and not classes))
    return found


def explained_output(record: Record, outputs: Floats) -> Floats:
    if record.targets is None or outputs.shape[1] == 1:
        return outputs[:, 0]
    return outputs[np.arange(len(outputs)), record.targets]


def _class_names(record: Record) -> list[str]:
    if record.predicted is None or record.outputs is None:
        return []
    return record.class_names or [str(k) for k in range(max(2, record.outputs.shape[1]))]


def _truth(y: NDArray[Any], classes: list[str], *, regression: bool) -> Payload:
    codes, distinct = pd.factorize(y, use_na_sentinel=False)
    numeric = y.dtype.kind in "fiub"
    whole = numeric and bool(np.all(distinct == np.round(distinct.astype(float))))
    if numeric and (regression or not whole or len(distinct) > max(_MOST_CLASSES, len(classes))):
        return column("True", y)
    labels = [str(int(label) if whole and y.dtype.kind == "f" else label) for label in distinct]
    if whole and not set(labels) <= set(classes) and 0 <= y.min() <= y.max() < len(classes):
        return column("True", y, classes)
    # A class keeps the colour that it has as a prediction.
    others = [labels[k] for k in (np.argsort(distinct) if numeric else np.argsort(labels))]
    levels = list(dict.fromkeys([*classes, *others]))
    position = {level: k for k, level in enumerate(levels)}
    return column("True", np.array([position[label] for label in labels])[codes], levels)


def surface(grid: Surface, record: Record) -> Payload:
    outputs = grid.outputs
    if grid.predicted is None:
        strength = outputs[..., 0 if record.targets is None else record.targets[0]]
        strength = strength - np.nanmin(strength)
    elif outputs.shape[-1] > 1:
        ranked = np.sort(outputs, axis=-1)
        strength = ranked[..., -1] - ranked[..., -2]
    else:
        is_probability = np.nanmin(outputs) >= 0 and np.nanmax(outputs) <= 1
        strength = np.abs(outputs[..., 0] - (0.5 if is_probability else 0.0))
    strength = np.nan_to_num(strength, posinf=0.0)
    return {
        "x": grid.x[[0, -1]].tolist(),
        "y": grid.y[[0, -1]].tolist(),
        "strength": (strength / (strength.max() or 1.0)).astype(np.float32),
        "classes": None if grid.predicted is None else grid.predicted.astype(np.uint16),
    }
