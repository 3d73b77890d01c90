"""Exact quantiles of the ratios, from counts alone."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .tables import Floats, Integers

# Each pass narrows a bracket this many times, so three reach the tolerance for ties.
_STOPS = 2048
_PASSES = 3


def ratio_quantiles(
    count_within: Callable[[Floats], Integers], pairs: int, largest: float, levels: Floats
) -> Floats:
    """Return the smallest λ whose astuteness reaches each level. `count_within` makes a pass."""
    if not pairs or not largest:
        return np.full(len(levels), largest)
    needed = np.maximum(np.ceil(levels * pairs - 1e-6), 1)
    grids = [np.append(0, np.geomspace(1e-20, 1, 8 * _STOPS) * largest)] * len(levels)
    for _ in range(_PASSES):
        stops = np.unique(np.concatenate(grids))
        reached = np.minimum(np.searchsorted(count_within(stops), needed), len(stops) - 1)
        found: Floats = stops[reached]
        grids = list(np.linspace(stops[np.maximum(reached - 1, 0)], found, _STOPS).T)
    return found
