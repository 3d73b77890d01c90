"""Rows and attributions in the forms that the user's other tools take."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._data.data import Data
from .._data.frames import as_frame, is_frame
from .record import Record


def own_rows(data: Data, positions: NDArray[np.intp]) -> Any:
    """Return rows as the user gave them, or as near to that as a saved study knows."""
    source = data.source
    if is_frame(source):
        return source.iloc[positions].copy() if hasattr(source, "iloc") else source[positions]
    if source is not None:
        return source.restore(data.values[positions])
    if data.column_names is None:
        return data.values[positions].reshape(len(positions), *data.row_shape)
    levels = {
        k: [None if code == data.missing_codes.get(k) else name for code, name in enumerate(names)]
        for k, names in data.levels.items()
    }
    return as_frame(data.values, data.column_names, levels, data.index).iloc[positions]


def attribution_frame(record: Record, name: str) -> pd.DataFrame:
    data = record.data
    return pd.DataFrame(record.attributions[name], data.index, data.feature_names, copy=True)


def shap_explanation(record: Record, name: str) -> Any:
    import shap

    data, values = record.data, record.attributions[name].copy()
    bases = np.zeros(len(data))
    outputs, targets = record.outputs, record.targets
    if outputs is not None and targets is not None and record.methods[name].unit == "contribution":
        bases = outputs[np.arange(len(data)), targets] - values.sum(axis=1)
    return shap.Explanation(base_values=bases, **data.for_shap(values))
