"""The values that the λ slider stops at. Samples choose them; every score at them is exact."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from ..._metrics.tables import Floats, RatioTable

# Forty round numbers to each power of ten.
_MANTISSAS = (*range(10, 30), *range(30, 50, 2), *range(50, 100, 5))
# Explainers that come later must fit stops that were fixed before their ratios were known.
_DECADES_EACH_WAY = 8
# How far below the high ratios the axis still reaches. Flat regions would stretch it without end.
_AXIS_DEPTH = 100


def first_lam(samples: Iterable[Floats]) -> float:
    """Return a round λ that about nine ratios in ten keep to, in the first sample not all zero."""
    positive = next((ratios[ratios > 0] for ratios in samples if ratios.any()), np.ones(1))
    typical = float(np.quantile(positive, 0.9))
    stops = lam_stops(typical)
    return float(stops[np.searchsorted(stops, typical)])


def lam_stops(centre: float) -> Floats:
    """Return zero, and round numbers that reach far to both sides of `centre`."""
    middle = math.floor(math.log10(centre))
    powers = range(middle - _DECADES_EACH_WAY, middle + _DECADES_EACH_WAY)
    return np.array(
        [0.0, *(float(f"{digits}e{power}") for power in powers for digits in _MANTISSAS)]
    )


def lam_range(table: RatioTable) -> list[float] | None:
    """Return the λ values between which the curve rises, or None if every ratio is zero."""
    largest = float(table.row_max.max())
    if largest == 0:
        return None
    # The largest radius holds every pair, unless each radius has sampled points of its own.
    within = table.within[-1] if table.distances.nested else table.within.sum(axis=0)
    positive = within - within[0]
    early, late = table.lams[np.searchsorted(positive, positive[-1] * np.array([0.01, 0.9]))]
    low = max(early, late / _AXIS_DEPTH) or largest
    return [float(min(low, largest / 2)), largest]
