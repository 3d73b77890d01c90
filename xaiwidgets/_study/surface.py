"""The model on a grid, for drawing behind two features."""

from __future__ import annotations

import numpy as np

from .._analysis.record import Surface
from .._engine.behaviour import answers
from .._inputs.data import Data
from .._models.model import Model
from .._models.quantity import Quantity

_POINTS = 96
# Beyond the data on each side, as a share of its range: arrows reach past the outermost rows.
_MARGIN = 0.35


def decision_surface(model: Model, data: Data, quantity: Quantity) -> Surface | None:
    if data.values.shape[1] != 2 or data.categorical.any():
        return None
    values = data.filled(data.values)
    low, high = values.min(axis=0), values.max(axis=0)
    margin = _MARGIN * np.where(high > low, high - low, (high - low).max())
    x, y = np.linspace(low - margin, high + margin, _POINTS).T
    outputs = answers(model, np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2))
    if outputs is None or not np.isfinite(outputs).all():
        return None
    predicted = quantity.predict(outputs)
    grid = (_POINTS, _POINTS)
    return Surface(
        x, y, outputs.reshape(*grid, -1), None if predicted is None else predicted.reshape(grid)
    )
