"""What colours explainers and rows, in the widgets and the plots alike."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._analysis.analysis import Analysis
from .._analysis.record import Record, Surface
from .._metrics.tables import Floats

LLE = "LLE"
# Whole numbers with more distinct values than this are a quantity, not classes.
MOST_CLASSES = 12
# These explainers keep their colour from one study to the next.
_FIXED_SLOTS = {"ig": 0, "smoothgrad": 1, "lime": 2, "shap": 3}


def colour_slots(labels: list[str]) -> dict[str, int]:
    """Give each explainer its own position in the palette."""
    fixed = {label: _FIXED_SLOTS[label] for label in labels if label in _FIXED_SLOTS}
    free = (slot for slot in range(len(labels) + len(fixed)) if slot not in fixed.values())
    return {label: fixed[label] if label in fixed else next(free) for label in labels}


class Outcome(NamedTuple):
    title: str
    values: NDArray[Any]
    levels: list[str] | None = None  # with these, the values are positions among them


def outcomes(record: Record) -> dict[str, Outcome]:
    """Return the columns that can colour the rows, by title."""
    found = []
    classes = _class_names(record)
    if record.predicted is not None:
        found.append(Outcome("Predicted", record.predicted, classes))
    elif record.outputs is not None:
        found.append(Outcome("Output", explained_output(record, record.outputs)))
    if record.y is not None:
        found.append(_truth(record.y, classes, regression=bool(found) and not classes))
    return {outcome.title: outcome for outcome in found}


def explained_output(record: Record, outputs: Floats) -> Floats:
    if record.targets is None or outputs.shape[1] == 1:
        return outputs[:, 0]
    return outputs[np.arange(len(outputs)), record.targets]


def surface_strength(grid: Surface, record: Record) -> Floats:
    """Return, from 0 to 1, the lead of the predicted class on the grid, or else the output."""
    outputs = grid.outputs
    if grid.predicted is None:
        found = outputs[..., 0 if record.targets is None else record.targets[0]]
        found = found - np.nanmin(found)
    elif outputs.shape[-1] > 1:
        ranked = np.sort(outputs, axis=-1)
        found = ranked[..., -1] - ranked[..., -2]
    else:
        is_probability = np.nanmin(outputs) >= 0 and np.nanmax(outputs) <= 1
        found = np.abs(outputs[..., 0] - (0.5 if is_probability else 0.0))
    found = np.nan_to_num(found, posinf=0.0)
    return np.asarray(found / (found.max() or 1.0))


def _class_names(record: Record) -> list[str]:
    if record.predicted is None or record.outputs is None:
        return []
    return record.class_names or [str(k) for k in range(max(2, record.outputs.shape[1]))]


def _truth(y: NDArray[Any], classes: list[str], *, regression: bool) -> Outcome:
    codes, distinct = pd.factorize(y, use_na_sentinel=False)
    numeric = y.dtype.kind in "fiub"
    whole = numeric and bool(np.all(distinct == np.round(distinct.astype(float))))
    if numeric and (regression or not whole or len(distinct) > max(MOST_CLASSES, len(classes))):
        return Outcome("Actual", y.astype(np.float64))
    labels = [str(int(label) if whole and y.dtype.kind == "f" else label) for label in distinct]
    if whole and not set(labels) <= set(classes) and 0 <= y.min() <= y.max() < len(classes):
        return Outcome("Actual", y.astype(np.int64), classes)
    # A class keeps the colour that it has as a prediction.
    others = [labels[k] for k in (np.argsort(distinct) if numeric else np.argsort(labels))]
    levels = list(dict.fromkeys([*classes, *others]))
    position = {level: k for k, level in enumerate(levels)}
    return Outcome("Actual", np.array([position[label] for label in labels])[codes], levels)


def chosen_outcome(
    analysis: Analysis, name: str, r: float | None, colour: str | None
) -> Outcome | None:
    """Return the outcome with the title `colour`, or the LLE; by default the first outcome."""
    known = outcomes(analysis.record)
    if colour is None:
        return next(iter(known.values()), None)
    if colour in known:
        return known[colour]
    table = analysis.pairs.at_radius([name], analysis.radius(r))[name]
    return Outcome(LLE, table.local_lipschitz[:, 0])
