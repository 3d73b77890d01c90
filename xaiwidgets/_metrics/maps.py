"""Sparseness, localisation and rank correlation of attributions, each (rows, features)."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from .distances.rank import centred_ranks
from .tables import Floats, quotient


def sparseness(attributions: Floats, present: NDArray[np.bool_]) -> Floats:
    """The Gini index of the sizes (Chalasani and others, 2020)."""
    sizes, counts = np.sort(np.abs(attributions) * present, axis=1), present.sum(axis=1)
    ranks = np.arange(1, sizes.shape[1] + 1) - (sizes.shape[1] - counts[:, None])
    return quotient(
        ((2 * ranks - counts[:, None] - 1) * sizes).sum(axis=1), counts * sizes.sum(axis=1)
    )


def localisation(attributions: Floats, masks: NDArray[np.bool_]) -> Floats:
    """The share of the sizes that lies within the mask (Kohlbrenner and others, 2020)."""
    sizes = np.abs(attributions)
    return quotient((sizes * masks).sum(axis=1), sizes.sum(axis=1))


def rank_correlation(first: Floats, second: Floats, present: NDArray[np.bool_]) -> Floats:
    """Spearman's within each row, and 0 where either has no order."""
    return np.nan_to_num(spearman(np.where(present, first, np.nan), second))


def spearman(first: Floats, second: Floats) -> Floats:
    """Correlate ranks along the last axis, over the places where neither is NaN.

    The result is NaN where either side has no two different values.
    """
    missing = np.isnan(first) | np.isnan(second)
    # Missing values rank last, which moves the centre of the others by their count.
    both = np.array([np.where(missing, np.inf, values) for values in (first, second)])
    ranks = centred_ranks(both.reshape(-1, both.shape[-1])).reshape(both.shape)
    x, y = np.where(missing, 0, ranks + missing.sum(axis=-1, keepdims=True))
    return quotient((x * y).sum(axis=-1), np.sqrt((x * x).sum(axis=-1) * (y * y).sum(axis=-1)))
