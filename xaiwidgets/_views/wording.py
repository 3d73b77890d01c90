"""Words that the widgets and the plots share."""

from __future__ import annotations

import math

from .._basics.wording import counted
from .._data.data import Data


def norm_name(p: float) -> str:
    return "L∞" if math.isinf(p) else f"L{p:g}"


def facts(data: Data, p: float, most_rows: int | None = None) -> list[str]:
    """Describe the rows and their distances. With `most_rows`, they are the fewest of several."""
    rows = counted(most_rows or len(data), data.noun)
    if most_rows and most_rows > len(data):
        rows = f"{len(data):,} to {rows}"
    units = "standardised features" if data.scale else "raw values"
    return [*data.sizes(rows), f"{norm_name(p)} distances on {units}"]
