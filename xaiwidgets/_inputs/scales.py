"""The units of a matrix of rows: spreads, distances and steps."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from .._metrics.vectors import Vectors
from .matrix import Floats, Matrix


class Scaled(Matrix, ABC):
    has_units: ClassVar[bool] = False  # whether each feature may be in a unit of its own

    @property
    @abstractmethod
    def spread(self) -> Floats:
        """Each feature's scale for noise. Zero where it must not be moved."""

    def with_scale(self, scale: str | None) -> Self:
        """Settle `scale=`. For "auto", the rows stay raw unless their kind says otherwise."""
        return replace(self, scale=None if scale == "auto" else scale)

    @cached_property
    def zero_is_far(self) -> bool:
        """Whether zero lies far outside the population in some column, and so is no baseline."""
        if self.joint_groups:
            return self.ungrouped.zero_is_far
        numbers = self.population.values[:, ~self.categorical[self.feature_of]]
        varied = bool(self.population.first_twin.any())  # one row would be its own mean
        return varied and far_from_zero(numbers)

    def with_commonest(self, row: Floats) -> Floats:
        """Return a copy of the row, with the commonest level of each category."""
        known, row = self.ungrouped.population, row.copy()
        for feature in known.categories:
            codes, columns = known.features[:, feature], known.feature_of == feature
            row[columns] = known.values[
                np.argmax(codes == np.bincount(codes.astype(np.intp)).argmax()), columns
            ]
        return row

    @cached_property
    def slope_units(self) -> Floats:
        """The step that each feature's slope counts for: one spread, or a change of state."""
        return np.where(self.categorical | (self.incomplete & (self.spread == 0)), 1, self.spread)

    @cached_property
    def divisors(self) -> Floats:
        """The size of one unit of distance along each feature."""
        if self.scale is None:
            return np.ones(self.feature_count)
        own = np.where(self.spread > 0, self.spread, 1.0)
        return own if self.units is None or self.joint_groups else self.units[: len(own)]

    def weights_for(self, unit: str | None) -> Floats:
        """Return what makes attributions compare across features: a slope counts for one spread."""
        if unit != "slope":
            return np.ones(self.feature_count)
        return self.slope_units / self.divisors

    @cached_property
    def scaled_features(self) -> Floats:
        return self.features if self.scale is None else self.features / self.divisors

    def widths(self, explainers: int) -> list[int]:
        """Return how many numbers stand for a row, and then for each explanation of it."""
        own = self.feature_count if self.embedding is None else self.embedding.shape[1]
        return [own, *[self.feature_count] * max(1, explainers)]

    def points(self, p: float) -> Vectors:
        """Return the rows in the space in which the study measures distances between them."""
        return self.coordinates(p) if self.embedding is None else Vectors(self.embedding, p)

    def coordinates(self, p: float) -> Vectors:
        """Return the rows in their own space, whatever `embed=` is.

        A number that may be missing has a code too, so missing against present is one mismatch.
        """
        if self.joint_groups:
            return self.ungrouped.coordinates(p)
        features, gaps, codes = self.scaled_features, self.incomplete, self.categorical
        if not (gaps | codes).any():
            return Vectors(features, p)
        numbers = features[:, ~(gaps | codes)], features[:, gaps]
        values = np.hstack([*numbers, features[:, codes], np.isnan(features[:, gaps])])
        return Vectors(values, p, int(codes.sum() + gaps.sum()), int(gaps.sum()))

    def moved(self, rows: Floats, steps: Floats) -> Floats:
        """Return rows after `steps`, by feature in units of distance.

        Categories stay, and so do missing numbers.
        """
        return rows + (steps * np.where(self.categorical, 0, self.divisors))[..., self.feature_of]


def far_from_zero(columns: Floats) -> bool:
    """Whether zero is outside the middle 90% of any column by over half the width of that."""
    some = columns[:: 1 + len(columns) // 10_000]
    ordered, counts = np.sort(some, axis=0), (~np.isnan(some)).sum(axis=0)  # NaN sorts last
    left_out, each = counts // 20, np.arange(some.shape[1])
    low, high = ordered[left_out, each], ordered[counts - 1 - left_out, each]
    # A few values can lie close together by chance, so they must lie further out.
    widths = 0.5 + (8 / np.maximum(counts, 1)) ** 2
    is_flag = ((some == 0) | (some == 1) | np.isnan(some)).all(axis=0) & (some == 0).any(axis=0)
    return bool(((np.maximum(low, -high) > widths * (high - low)) & ~is_flag).any())


def are_unlike(spreads: Floats) -> bool:
    """Whether some of those that vary spread over ten times as widely as others."""
    varying = spreads[spreads > 0]
    return bool(len(varying) and varying.max() > 10 * varying.min())


def without_wild(columns: Floats) -> Floats:
    """Bring each wild value in to the middle 98% of its column.

    It is wild if it lies beyond that by over five times its width. A column that is nearly all one
    value has no width, and stays as it is.
    """
    ordered, counts = np.sort(columns, axis=0), (~np.isnan(columns)).sum(axis=0)  # NaN sorts last
    left_out, each = np.where(counts < 10, 0, 1 + counts // 100), np.arange(columns.shape[1])
    low, high = ordered[left_out, each], ordered[counts - 1 - left_out, each]
    reach = np.where(high > low, 5 * (high - low), np.inf)
    is_wild = (columns < low - reach) | (columns > high + reach)
    return np.where(is_wild, np.clip(columns, low, high), columns) if is_wild.any() else columns
