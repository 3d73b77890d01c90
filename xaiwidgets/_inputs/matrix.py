"""Rows as a matrix of numbers, and how its columns make up features. No kind of input shows here.

*Columns* are what the model takes. *Features* are what attributions count: the same, except that
a group of columns is one feature. A one-hot group is a category. Any other is a *joint* group.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._basics.wording import feature_number
from .._metrics.duplicates import first_duplicates, row_digests
from .._metrics.vectors import means_of_present
from .times import TimeType
from .withheld import Withheld

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Matrix:
    """A saved study holds these fields."""

    values: Floats  # (n, columns); a column of text holds codes, and a missing number is NaN
    row_shape: tuple[int, ...]
    column_names: list[str] | None = None
    index: pd.Index[Any] | None = None
    levels: dict[int, list[str]] = field(default_factory=dict)  # by column: what its codes mean
    groups: dict[str, list[int]] = field(default_factory=dict)  # the columns of each, by its name
    joint_groups: list[str] = field(default_factory=list)  # the groups that are not one-hot
    scale: str | None = None
    tamed: bool = False  # whether spreads leave out the wild values that some column has
    # Another study's standard deviations, while this one is compared with it.
    units: Floats | None = field(default=None, metadata={"saved": False})
    reference: Floats | None = None  # (m, columns): the training rows, if the user gave them
    missing_codes: dict[int, int] = field(default_factory=dict)  # by column: the level "missing"
    times: dict[int, TimeType] = field(default_factory=dict)  # by column: what its numbers mean
    embedding: Floats | None = None  # (n, any width): the rows in the space of `embed=`
    withheld: Withheld | None = None  # in the place of the reference, in a saved study
    # A copy of the user's table, or the form of their array.
    source: Any = field(default=None, metadata={"saved": False})

    def column_name(self, column: int) -> str:
        if self.column_names is not None:
            return self.column_names[column]
        if len(self.row_shape) <= 1:
            return f"x{column}"
        return f"x[{', '.join(str(k) for k in np.unravel_index(column, self.row_shape))}]"

    def __post_init__(self) -> None:
        self.values.flags.writeable = False
        # A file holds them as lists, under keys of text.
        object.__setattr__(self, "times", {int(k): TimeType(*v) for k, v in self.times.items()})
        if self.withheld and not self.joint_groups:  # as if computed from the reference
            vars(self).update(self.withheld.statistics)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def population(self) -> Self:
        """The rows that backgrounds, mean baselines, spreads and scales come from."""
        if self.reference is None:
            return self
        return replace(self.with_values(self.reference), reference=None)

    @property
    def reference_size(self) -> int:
        if self.withheld:
            return self.withheld.rows
        return 0 if self.reference is None else len(self.reference)

    def with_values(self, values: Floats) -> Self:
        """Return other rows with the same columns."""
        return replace(self, values=values, index=None, embedding=None, source=None)

    def with_points(self, values: Floats) -> Self:
        """Return other rows, which are measured in the units of these."""
        return replace(self.with_values(values), reference=self.population.values)

    @cached_property
    def feature_of(self) -> NDArray[np.intp]:
        """The feature that each column belongs to. A group stands where its first column does."""
        leader = np.arange(self.values.shape[1])
        for columns in self.groups.values():
            leader[columns] = min(columns)
        return np.unique(leader, return_inverse=True)[1]

    @cached_property
    def feature_count(self) -> int:
        return int(self.feature_of.max()) + 1

    @cached_property
    def first_columns(self) -> NDArray[np.intp]:
        """The first column of each feature."""
        return np.unique(self.feature_of, return_index=True)[1]

    @property
    def feature_shape(self) -> tuple[int, ...]:
        return (self.feature_count,) if self.groups else self.row_shape

    @cached_property
    def position_of(self) -> dict[int, int]:
        """The first row with each of `row_digests`."""
        return dict(reversed([(one, k) for k, one in enumerate(row_digests(self.values))]))

    @cached_property
    def first_twin(self) -> NDArray[np.intp]:
        """For each row, the first row identical to it."""
        return first_duplicates(self.values).astype(np.intp)

    @cached_property
    def feature_names(self) -> list[str]:
        named = {min(columns): name for name, columns in self.groups.items()}
        return [
            named.get(column) or self.column_name(column) for column in self.first_columns.tolist()
        ]

    @cached_property
    def row_labels(self) -> list[str] | None:
        return None if self.index is None else [str(label) for label in self.index]

    @cached_property
    def categories(self) -> dict[int, list[str]]:
        """What the codes in `features` mean, for each feature that has codes."""
        leading = {k: names for k, names in self.levels.items() if k in self.first_columns}
        found = {int(self.feature_of[column]): names for column, names in leading.items()}
        for columns in self.one_hot.values():
            names = [self.column_name(column) for column in columns]
            found[int(self.feature_of[columns[0]])] = [*names, "none of these"]
        return dict(sorted(found.items()))

    def value_text(self, feature: int, value: float) -> str:
        """Return one of `features` for people: a category's name, a date or a number."""
        if names := self.categories.get(feature):
            return names[int(value)]
        own = self.times.get(int(self.first_columns[feature]))
        return own.text(value) if own and not np.isnan(value) else feature_number(value)

    @cached_property
    def free_text(self) -> list[int]:
        """The columns whose categories are mostly phrases that only one row has."""
        least = max(10, (self.reference_size or len(self)) / 2)
        many = {k: names for k, names in self.levels.items() if len(names) >= least}
        return [k for k, names in many.items() if np.mean([" " in one for one in names]) > 0.5]

    @property
    def one_hot(self) -> dict[str, list[int]]:
        return {name: own for name, own in self.groups.items() if name not in self.joint_groups}

    @cached_property
    def joint_features(self) -> list[int]:
        return [int(self.feature_of[self.groups[name][0]]) for name in self.joint_groups]

    @property
    def ungrouped(self) -> Self:
        """The same rows with the columns of joint groups apart, as distances and noise see them."""
        return self._ungrouped if self.joint_groups else self

    @cached_property
    def _ungrouped(self) -> Self:
        return replace(self, groups=self.one_hot, joint_groups=[])

    @cached_property
    def categorical(self) -> NDArray[np.bool_]:
        """For each feature, whether it can only be swapped whole, and so has no slope."""
        return np.isin(np.arange(self.feature_count), [*self.categories, *self.joint_features])

    @cached_property
    def incomplete(self) -> NDArray[np.bool_]:
        """For each feature, whether its number is missing in any row, or any of the reference."""
        if self.joint_groups:
            apart = self.ungrouped
            gaps = apart.incomplete[None, apart.feature_of].astype(float)
            return np.asarray(self.fold(gaps)[0] > 0)
        own: NDArray[np.bool_] = np.isnan(self.values.max(axis=0))[self.first_columns]
        return own if self.reference is None else own | self.population.incomplete

    @cached_property
    def features(self) -> Floats:
        """(n, features): a one-hot group has a code, and a joint one its leftmost column."""
        if not self.groups:
            return self.values
        features = self.values[:, self.first_columns]
        for columns in self.one_hot.values():
            hot = self.values[:, columns]
            codes = np.where(hot.any(axis=1), hot.argmax(axis=1), len(columns))
            features[:, self.feature_of[columns[0]]] = codes
        return features

    def unfold(self, features: Floats) -> Floats:
        """Turn rows of features back into rows of columns."""
        values = features[:, self.feature_of] if self.groups else features
        for columns in self.groups.values():
            values[:, columns] = values[:, columns] == np.arange(len(columns))
        return values

    def fold(self, by_column: Floats) -> Floats:
        """Sum the columns of each group."""
        if not self.groups:
            return by_column
        folded = np.zeros((len(by_column), self.feature_count))
        np.add.at(folded.T, self.feature_of, by_column.T)
        return folded

    def mixed(self, rows: Floats, others: Floats, kept: NDArray[np.bool_]) -> Floats:
        """Take the features that are `kept` from `rows`, and the rest from `others`."""
        return np.where(kept[..., self.feature_of] if self.groups else kept, rows, others)

    @cached_property
    def mean_row(self) -> Floats:
        """Each column's mean in the population, where it is present."""
        if self.joint_groups:
            return self.ungrouped.mean_row
        values, gaps = self.population.values, self.population.incomplete[self.feature_of]
        mean: Floats = values.mean(axis=0)
        mean[gaps] = means_of_present(values[:, gaps])
        return mean

    def filled(self, rows: Floats) -> Floats:
        """Return rows of columns with the mean for each missing number. Not for the model."""
        return np.where(np.isnan(rows), self.mean_row, rows)

    def moments(self) -> tuple[Floats, Floats]:
        """Return each feature's mean and variance in the population, where it is present."""
        features, gaps = self.population.features, self.population.incomplete
        step = max(1, 2**20 // features.shape[1])  # bounds the temporary copies
        mean = features.mean(axis=0)
        parts = (features[start : start + step] for start in range(0, len(features), step))
        variance = np.asarray(sum(((part - mean) ** 2).sum(axis=0) for part in parts))
        variance /= len(features)
        mean[gaps] = means_of_present(features[:, gaps])
        variance[gaps] = means_of_present((features[:, gaps] - mean[gaps]) ** 2)
        return mean, variance
