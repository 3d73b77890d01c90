"""Each row's explained output, and a classifier's predicted and explained classes."""

from __future__ import annotations

import numpy as np

from .._analysis.record import Record
from .._metrics.tables import Floats, Integers

_THRESHOLDS = {"probability": 0.5, "logit": 0.0}


def explained_output(record: Record) -> Floats | None:
    if record.outputs is None or (record.targets is None and record.outputs.shape[1] > 1):
        return None
    columns = 0 if record.targets is None else record.targets
    return np.asarray(record.outputs[np.arange(len(record.outputs)), columns])


def decisions(record: Record) -> tuple[Integers, Integers] | None:
    """Return each row's predicted class, and the class that is explained. None for a regression.

    One of several labels is a yes or no of its own, whatever the others are.
    """
    if record.outputs is None:
        return None
    second = np.ones(len(record.outputs), np.int64)
    if record.predicted is not None:
        single = record.targets is None or record.outputs.shape[1] == 1
        return record.predicted, second if single or record.targets is None else record.targets
    threshold = _THRESHOLDS.get(record.provenance.get("output", ""))
    if threshold is None or (own := explained_output(record)) is None:
        return None
    return (own > threshold).astype(np.int64), second
