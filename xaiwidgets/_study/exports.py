"""Rows and attributions in the forms that the user's other tools take."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._analysis.record import Record


def shap_explanation(record: Record, name: str) -> Any:
    import shap

    data, values = record.data, record.attributions[name].copy()
    bases = np.zeros(len(data))
    outputs, targets = record.outputs, record.targets
    if outputs is not None and targets is not None and record.methods[name].unit == "contribution":
        bases = outputs[np.arange(len(data)), targets] - values.sum(axis=1)
    return shap.Explanation(base_values=bases, **data.for_shap(values))
