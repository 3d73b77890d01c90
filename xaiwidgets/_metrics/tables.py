"""What a pass over the pairs leaves behind, and the scores that follow from it.

Along an axis of radii, entry ``k`` covers all pairs that are near at ``radii[k]``.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Both "d <= r" and "ratio <= lambda" allow this much, so that rounding never splits a tie.
TIE_TOLERANCE = 1e-9

# "stop" is the first radius at which the pair is near.
WORST_PAIR = np.dtype(
    [("i", "i8"), ("j", "i8"), ("distance", "f8"), ("ratio", "f8"), ("stop", "i8")]
)

# Each pass of `ratio_quantiles` narrows a bracket this many times, so three reach that tolerance.
_STOPS, _PASSES = 2048, 3


def widened(limit: ArrayLike) -> Floats:
    """Return the largest value that still counts as at most `limit`."""
    return np.asarray(limit, dtype=np.float64) * (1 + TIE_TOLERANCE)


def quotient(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """Divide, giving NaN and no warning where the divisor is zero."""
    top, bottom = np.broadcast_arrays(np.asarray(top, float), np.asarray(bottom, float))
    result: Floats = np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom != 0)
    return result


def area_sums(counts: ArrayLike, sums: Floats, lams: Floats) -> Floats:
    """Sum 1 - ratio / λ over the pairs within each λ, given their count and sum of ratios."""
    return np.asarray(np.maximum(np.asarray(counts) - sums / np.where(lams > 0, lams, 1), 0))


@dataclass(frozen=True)
class DistanceTable:
    """Counts of near pairs, which depend on the rows alone."""

    radii: Floats  # (R,), ascending
    row_pairs: Integers  # (n, R): each row's neighbours
    row_distinct: Integers  # (n,): rows at any distance above zero
    smallest: float  # the smallest distance above zero
    largest: float

    ends: int = 2  # how many rows a pair is counted for: one, if its other end is no row
    nested: bool = True  # whether a pair that is near stays so at larger radii
    listed_duplicates: int | None = None  # pairs of identical rows, if only those of a list count

    @property
    def pairs(self) -> Integers:
        """Near pairs at each radius."""
        total: Integers = self.row_pairs.sum(axis=0) // self.ends
        return total

    @property
    def distinct_pairs(self) -> int:
        return int(self.row_distinct.sum()) // 2

    @property
    def duplicate_pairs(self) -> int:
        if self.listed_duplicates is not None:
            return self.listed_duplicates
        rows = len(self.row_distinct)
        return rows * (rows - 1) // 2 - self.distinct_pairs

    @property
    def rows_with_neighbours(self) -> Integers:
        counts: Integers = np.count_nonzero(self.row_pairs, axis=0)
        return counts

    def at(self, stop: int) -> DistanceTable:
        return replace(self, radii=self.radii[[stop]], row_pairs=self.row_pairs[:, [stop]])


@dataclass(frozen=True)
class RatioTable:
    """Sums and maxima of one explainer's ratios. A score is NaN where there is no near pair."""

    distances: DistanceTable
    lams: Floats  # (L,), ascending
    within: Integers  # (R, L): near pairs whose ratio is at most lambda
    within_sum: Floats  # (R, L): the sum of those ratios
    row_max: Floats  # (n, R)
    row_sum: Floats  # (n, R)
    row_change: Floats  # (n, R): the sum of explanation distances over a row's near pairs
    row_change_all: Floats  # (n,): the same over all its pairs of distinct rows
    differing_duplicates: int  # pairs of identical rows that were explained differently
    worst: NDArray[np.void]  # WORST_PAIR, largest ratio first: the worst few for every radius
    top: int  # how many that is: within a radius, the pairs after these may have gaps
    row_within: Floats | None = None  # (n, L, [count, sum]) at the first radius, on request
    row_mean: Floats | None = None  # (n, R): a row's mean ratio, if not that of its near pairs

    @property
    def radius_axes(self) -> dict[str, int]:
        """For each array of numbers by radius, which of its axes that is."""
        by_row = ["row_max", "row_sum", "row_change", *["row_mean"] * (self.row_mean is not None)]
        return {"within": 0, "within_sum": 0, **dict.fromkeys(by_row, 1)}

    @property
    def astuteness(self) -> Floats:
        """(R, L)."""
        return quotient(self.within, self.distances.pairs[:, None])

    @property
    def area(self) -> Floats:
        """(R, L)."""
        sums = area_sums(self.within, self.within_sum, self.lams)
        return quotient(sums, self.distances.pairs[:, None])

    @property
    def mean_ratio(self) -> Floats:
        return quotient(self.row_sum.sum(axis=0), self.distances.row_pairs.sum(axis=0))

    @property
    def max_ratio(self) -> Floats:
        return np.where(self.distances.pairs > 0, self.row_max.max(axis=0), np.nan)

    @property
    def normalised_astuteness(self) -> Floats:
        largest = self.max_ratio
        return np.where(largest == 0, 1.0, np.clip(1 - quotient(self.mean_ratio, largest), 0, 1))

    @property
    def mean_change(self) -> Floats:
        """The mean distance between the explanations of near pairs."""
        return quotient(self.row_change.sum(axis=0), self.distances.row_pairs.sum(axis=0))

    @property
    def locality(self) -> Floats:
        return quotient(self.mean_change, self.overall_change)

    @property
    def overall_change(self) -> float:
        """The mean distance between the explanations of any two distinct rows."""
        return float(quotient(self.row_change_all.sum(), self.distances.row_distinct.sum()))

    @property
    def local_lipschitz(self) -> Floats:
        """(n, R)."""
        return np.where(self.distances.row_pairs > 0, self.row_max, np.nan)

    @property
    def average_sensitivity(self) -> Floats:
        """(n, R). Rounding in the sum must not lift a mean above its own maximum."""
        means = quotient(self.row_sum, self.distances.row_pairs)
        return np.minimum(means if self.row_mean is None else self.row_mean, self.row_max)

    @property
    def mean_lle(self) -> Floats:
        return quotient(self.row_max.sum(axis=0), self.distances.rows_with_neighbours)

    @property
    def mean_as(self) -> Floats:
        total = np.nansum(self.average_sensitivity, axis=0)
        return quotient(total, self.distances.rows_with_neighbours)

    def worst_within(self, stop: int) -> NDArray[np.void]:
        """Return the kept pairs that are near at `radii[stop]`, largest ratio first."""
        first = self.worst["stop"]
        return np.compress(first <= stop if self.distances.nested else first == stop, self.worst)

    def at(self, stop: int) -> RatioTable:
        """Copy out the table of a single radius."""
        worst = self.worst_within(stop)
        worst["stop"] = 0
        cut = {
            name: getattr(self, name).take([stop], axis) for name, axis in self.radius_axes.items()
        }
        return replace(self, distances=self.distances.at(stop), worst=worst, row_within=None, **cut)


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
