"""How large Spearman's rank correlation across models gets by chance."""

from __future__ import annotations

import itertools
from functools import cache

import numpy as np

_LEVEL = 0.05
# Up to this many models every order is tried; beyond, a fixed random choice of orders.
_ALL_ORDERS_UP_TO = 8
_SHUFFLES = 40_000


@cache
def beyond_chance(models: int) -> float:
    """Return the least |correlation| that random orders reach at most 5% of the time.

    It assumes no ties, and is NaN where even a perfect order is more common than that.
    """
    places = np.arange(models)
    if models < 2:
        return np.nan
    if models <= _ALL_ORDERS_UP_TO:
        orders = np.array(list(itertools.permutations(places)))
    else:
        orders = np.random.default_rng(0).permuted(np.tile(places, (_SHUFFLES, 1)), axis=1)
    # Whole numbers, so that equal correlations of either sign stay equal.
    steps = 2 * places - (models - 1)
    sizes, counts = np.unique(np.abs(2 * orders @ steps), return_counts=True)
    rare = sizes[np.cumsum(counts[::-1])[::-1] <= _LEVEL * len(orders)]
    return float(rare[0] / (steps @ steps)) if len(rare) else np.nan
