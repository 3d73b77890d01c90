"""What the model says about the rows and the plane around them, and what is true."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._analysis.record import Record, Surface
from ..._views import colouring
from .codec import Payload


def column(title: str, values: NDArray[Any], levels: list[str] | None = None) -> Payload:
    dtype = np.float64 if levels is None else np.uint32
    return {"title": title, "values": values.astype(dtype), "levels": levels}


def outcomes(record: Record) -> list[Payload]:
    return [column(*outcome) for outcome in colouring.outcomes(record).values()]


def surface(grid: Surface, record: Record) -> Payload:
    return {
        "x": grid.x[[0, -1]].tolist(),
        "y": grid.y[[0, -1]].tolist(),
        "strength": colouring.surface_strength(grid, record).astype(np.float32),
        "classes": None if grid.predicted is None else grid.predicted.astype(np.uint16),
    }
