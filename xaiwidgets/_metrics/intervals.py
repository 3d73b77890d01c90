"""95% intervals by the jackknife over rows. They treat the radius as fixed.

Pairs share rows, so they are not independent and a binomial interval would be far too narrow.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, stdtrit

from .tables import Floats, RatioTable, area_sums, quotient


class Estimate(NamedTuple):
    value: Floats
    without: Floats  # the value with each row left out, rows first

    def over(self, other: Estimate) -> Estimate:
        return Estimate(quotient(self.value, other.value), quotient(self.without, other.without))

    def less(self, other: Estimate) -> Estimate:
        return Estimate(self.value - other.value, self.without - other.without)


def pair_mean(sums: NDArray[np.number], counts: NDArray[np.number], ends: int = 2) -> Estimate:
    """Estimate a mean over pairs, given each row's sum and count over the pairs that it is in."""
    total, count = sums.sum(axis=0), counts.sum(axis=0)
    rest = np.maximum(total - ends * sums, 0)  # rounding can leave a hair below zero
    return Estimate(quotient(total, count), quotient(rest, count - ends * counts))


def mean_ratio(table: RatioTable) -> Estimate:
    return pair_mean(table.row_sum, table.distances.row_pairs, table.distances.ends)


def locality(table: RatioTable) -> Estimate:
    distances = table.distances
    overall = pair_mean(table.row_change_all[:, None], distances.row_distinct[:, None])
    return pair_mean(table.row_change, distances.row_pairs, distances.ends).over(overall)


def shares(table: RatioTable) -> dict[str, Estimate]:
    """Estimate astuteness and area at each lambda, from a table that was counted by row."""
    assert table.row_within is not None
    counts, sums = table.row_within[..., 0], table.row_within[..., 1]
    neighbours, ends = table.distances.row_pairs[:, :1], table.distances.ends
    return {
        "astuteness": pair_mean(counts, neighbours, ends),
        "area": pair_mean(area_sums(counts, sums, table.lams), neighbours, ends),
    }


def margin(estimate: Estimate, level: float = 0.95) -> Floats:
    """Return half the width of the interval; NaN if one row carries every pair."""
    without, rows = estimate.without, len(estimate.without)
    squares = ((without - without.mean(axis=0)) ** 2).sum(axis=0)
    return np.asarray(stdtrit(rows - 1, (1 + level) / 2) * np.sqrt((rows - 1) / rows * squares))


def plain_interval(estimate: Estimate) -> tuple[Floats, Floats]:
    return estimate.value - margin(estimate), estimate.value + margin(estimate)


def positive_interval(estimate: Estimate, level: float = 0.95) -> tuple[Floats, Floats]:
    """Return the interval of a positive quantity, symmetric on the log scale."""
    value = estimate.value
    with np.errstate(over="ignore"):
        factor = np.exp(np.where(value == 0, 0, quotient(margin(estimate, level), value)))
    return value / factor, value * factor


def share_interval(estimate: Estimate) -> tuple[Floats, Floats]:
    """Return the interval of a share, symmetric on the logit scale. At 0 and 1 there is none."""
    value = estimate.value
    reach = quotient(margin(estimate), value * (1 - value))
    return expit(logit(value) - reach), expit(logit(value) + reach)
