"""Rows of named or numbered columns, each with a unit of its own."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._basics.wording import counted
from . import changes
from .data import Arguments, Change, Data, Floats
from .recognition import flattened_side, in_pixel_range
from .scales import are_unlike, without_wild

# How many steps of its own precision a column may span and still be one number, rounded.
_ROUNDING_STEPS = 8


class Table(Data):
    kind = "table"
    has_columns = True
    has_units = True

    @classmethod
    def read(cls, arguments: Arguments) -> Data | None:
        return arguments.as_table()

    def sizes(self, rows: str) -> list[str]:
        return [rows, counted(self.feature_count, "feature")]

    @property
    def row_phrase(self) -> str:
        some = f", {len(self.categories):,} of them categorical" if self.categories else ""
        return counted(self.feature_count, "feature") + some

    @cached_property
    def spread(self) -> Floats:
        if self.joint_groups:
            apart = self.ungrouped
            return np.where(self.categorical, 0, apart.spread[apart.feature_of[self.first_columns]])
        varies = _varies(self.population.features)
        if not varies.any():  # a single row has only its own units to go by
            return np.where(self.categorical, 0.0, 1.0)
        known = self.population
        known = known.with_values(without_wild(known.values)) if self.tamed else known
        return np.where(varies & ~self.categorical, np.sqrt(known.moments()[1]), 0.0)

    def with_scale(self, scale: str | None) -> Self:
        """Standardise columns of unlike spreads, or with categories or gaps among them."""
        if scale != "auto":
            return replace(self, scale=scale)
        values = self.population.values
        codes = self.ungrouped.categorical[self.ungrouped.feature_of]
        numbers = values[:, ~codes] if codes.any() else values
        if not (codes.any() or self.incomplete.any()) and _share_a_range(values):
            return replace(self, scale=None)
        found = replace(self, tamed=without_wild(numbers) is not numbers)
        is_mixed = codes.any() or self.incomplete.any() or are_unlike(found.ungrouped.spread)
        return replace(found, scale="standard") if is_mixed else replace(self, scale=None)

    @cached_property
    def zero_is_far(self) -> bool:
        """Pixels keep zero, also where they are read one by one: in volumes, or flattened."""
        values = self.population.values
        shaped = len(self.row_shape) > 2 or any(flattened_side(values, k) for k in (1, 3))
        return not (shaped and in_pixel_range(values)) and super().zero_is_far

    @cached_property
    def changes(self) -> dict[str, Change]:
        return changes.of_table(self.ungrouped)

    def for_shap(self, attributions: Floats) -> dict[str, Any]:
        named = self.features.astype(object) if self.categories or self.times else None
        for k in {*self.categories, *self.feature_of[[*self.times]].tolist()}:
            values, places = np.unique(self.features[:, k], return_inverse=True)
            named[:, k] = np.array([self.value_text(k, one) for one in values])[places]  # type: ignore[index]
        return super().for_shap(attributions) | {"display_data": named}

    @property
    def distance_warning(self) -> str | None:
        """Say so if one column's unit drowns the others in every distance."""
        if self.embedding is not None:
            return super().distance_warning
        if self.joint_groups:
            return self.ungrouped.distance_warning
        variance = np.where(self.categorical, 0.5, self.spread**2)
        if self.scale or np.count_nonzero(variance) < 2:
            return None
        widest = int(variance.argmax())
        share = variance[widest] / variance.sum()
        # Two wide columns can share the distances and still drown the rest.
        typical = np.quantile(variance[variance > 0], 0.5, method="lower")
        if share < 0.95 and variance[widest] < 1e4 * typical:
            return None
        return (
            f"Column {self.feature_names[widest]!r} decides the distances: it holds {share:.0%} of "
            'the variance. If the columns have different units, pass scale="standard".'
        )


def _share_a_range(rows: Floats) -> bool:
    """As pixels do: nearly all columns start at one value, and half of them end at another."""
    low, high = rows.min(axis=0), rows.max(axis=0)
    return bool(
        np.mean(low == low.min()) > 0.9
        and np.mean(high >= high.max() - 0.01 * (high.max() - low.min())) > 0.5
    )


def _varies(rows: Floats) -> NDArray[np.bool_]:
    """Return whether each column's numbers differ by more than rounding, as a total's do not."""
    low, high = np.fmin.reduce(rows, axis=0), np.fmax.reduce(rows, axis=0)
    width, size = high - low, _ROUNDING_STEPS * np.maximum(np.abs(low), np.abs(high))
    varies: NDArray[np.bool_] = width > size * np.finfo(np.float64).eps
    for column in np.flatnonzero(varies & (width <= size * np.finfo(np.float32).eps)):
        numbers = rows[~np.isnan(rows[:, column]), column]
        with np.errstate(over="ignore"):
            single = (numbers == numbers.astype(np.float32)).all()
        varies[column] = not single or (numbers == numbers.round()).all()  # counts are exact
    return varies
