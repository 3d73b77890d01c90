"""Scores of an explanation that claims no quantity. Each takes (rows, features)."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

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
    ranks = [
        rankdata(np.where(present, one, np.nan), axis=1, nan_policy="omit")
        for one in (first, second)
    ]
    a, b = (np.nan_to_num(one - (present.sum(axis=1, keepdims=True) + 1) / 2) for one in ranks)
    sizes = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    return np.nan_to_num(quotient((a * b).sum(axis=1), sizes))
