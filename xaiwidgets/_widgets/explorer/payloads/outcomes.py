"""What the model says about the rows and the plane around them, and what is true."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...._study import colouring
from ...._study.record import Record, Surface
from ...shared.codec import Payload


def column(title: str, values: NDArray[Any], levels: list[str] | None = None) -> Payload:
    dtype = np.float64 if levels is None else np.uint32
    return {"title": title, "values": values.astype(dtype), "levels": levels}


def outcomes(record: Record) -> list[Payload]:
    return [column(*outcome) for outcome in colouring.outcomes(record).values()]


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
