"""The values that the sliders stop at. Samples choose them; every score at them is exact."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from ..._metrics.tables import Floats

# Forty round numbers to each power of ten.
_MANTISSAS = (*range(10, 30), *range(30, 50, 2), *range(50, 100, 5))
# Explainers that come later must fit a ladder that was fixed before their ratios were known.
_DECADES_EACH_WAY = 8

# A pass holds 32 bytes for each row, radius and explainer, and the browser is sent two.
_ROWS_TIMES_RADII = 480_000
_FEWEST_RADII, _MOST_RADII = 12, 48

# Under the sampled protocol each radius runs every explainer again.
_SAMPLED_RADII = 6
# How many times smaller than the largest the smallest is. Past that, rounding errors take over.
_SAMPLED_SPAN = (100, 10_000)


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


def sampled_radii(first: float, median: float, closest: float) -> Floats:
    """Return `first`, and round radii from the median down to below the closest real pair."""
    high = max(first, median)
    below_real = closest / 2 if math.isfinite(closest) else high
    low = min(first, float(np.clip(below_real, high / _SAMPLED_SPAN[1], high / _SAMPLED_SPAN[0])))
    radii = np.array([rounded(radius, 1) for radius in np.geomspace(low, high, _SAMPLED_RADII)])
    radii[-1] = high
    radii[np.abs(np.log(radii / first)).argmin()] = first
    return np.unique(radii)


def first_lam(samples: Iterable[Floats]) -> float:
    """Return a round λ that about nine ratios in ten keep to, in the first sample not all zero."""
    positive = next((ratios[ratios > 0] for ratios in samples if ratios.any()), np.ones(1))
    typical = float(np.quantile(positive, 0.9))
    ladder = lam_ladder(typical)
    return float(ladder[np.searchsorted(ladder, typical)])


def lam_ladder(centre: float) -> Floats:
    """Return zero, and round numbers that reach far to both sides of `centre`."""
    middle = math.floor(math.log10(centre))
    powers = range(middle - _DECADES_EACH_WAY, middle + _DECADES_EACH_WAY)
    return np.array(
        [0.0, *(float(f"{digits}e{power}") for power in powers for digits in _MANTISSAS)]
    )
