"""The radii that a slider stops at. Samples choose them; every score at them is exact."""

from __future__ import annotations

import math

import numpy as np

from .._metrics.tables import Floats

# A pass holds 32 bytes for each row, radius and explainer, and the browser is sent two.
_ROWS_TIMES_RADII = 480_000
_FEWEST_RADII, _MOST_RADII = 12, 48


def rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits - 1}e}")


def just_above(value: float) -> float:
    """Return a number of three digits that is larger than `value`."""
    return rounded(value * 1.011, 3)


def radius_stops(sampled: Floats, median: float, beyond_all: float, rows: int) -> Floats:
    """Return round radii, the median and `beyond_all`, which must exceed every distance."""
    count = min(_MOST_RADII, max(_FEWEST_RADII, _ROWS_TIMES_RADII // rows))
    positive = sampled[sampled > 0]
    if len(positive) == 0:
        return np.unique([median, beyond_all])
    # Halfway between even steps in distance and even steps in the share of near pairs, so that
    # neither a long tail nor a narrow peak takes all the stops.
    steps = np.linspace(0, 1, count - 1)[:-1]
    low, high = positive.min(), positive.max()
    wanted = (np.quantile(positive, steps**2) + low + (high - low) * steps**1.5) / 2
    gaps = np.diff(wanted, append=high)
    stops = [
        round(float(radius), -math.floor(math.log10(max(gap, radius * 1e-6))))
        for radius, gap in zip(wanted, gaps, strict=True)
    ]
    return np.unique([*(stop for stop in stops if 0 < stop < high), median, beyond_all])
