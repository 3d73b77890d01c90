"""95% intervals by the jackknife over rows. They treat the radius as fixed.

Pairs share rows, so they are not independent and a binomial interval would be far too narrow.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from .tables import Floats, quotient


class Estimate(NamedTuple):
    value: Floats
    without: Floats  # the value with each row left out, rows first


def pair_mean(sums: NDArray[np.number], counts: NDArray[np.number]) -> Estimate:
    """Estimate a mean over pairs, given each row's sum and count over the pairs that it is in."""
    total, count = sums.sum(axis=0), counts.sum(axis=0)
    rest = np.maximum(total - 2 * sums, 0)  # rounding can leave a hair below zero
    return Estimate(quotient(total, count), quotient(rest, count - 2 * counts))


def margin(without: Floats) -> Floats:
    """Return half the width of the interval; NaN if one row carries every pair."""
    rows = len(without)
    squares = ((without - without.mean(axis=0)) ** 2).sum(axis=0)
    return np.asarray(stdtrit(rows - 1, 0.975) * np.sqrt((rows - 1) / rows * squares))


def positive_interval(estimate: Estimate) -> tuple[Floats, Floats]:
    """Return the interval of a positive quantity, symmetric on the log scale."""
    factor = np.exp(
        np.where(estimate.value == 0, 0, quotient(margin(estimate.without), estimate.value))
    )
    return estimate.value / factor, estimate.value * factor
