"""The rows of a study, in the one form that everything else reads.

*Columns* are what the model takes. *Features* are what distances and attributions count: the same,
except that a group of one-hot columns is a single categorical feature.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xxhash
from numpy.typing import NDArray

from .picture import Picture

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Data:
    values: Floats  # (n, columns); a column of text holds codes
    row_shape: tuple[int, ...]
    column_names: list[str] | None = None
    index: pd.Index[Any] | None = None
    levels: dict[int, list[str]] = field(default_factory=dict)  # by column: what its codes mean
    groups: dict[str, list[int]] = field(default_factory=dict)  # one-hot columns, by feature name
    picture: Picture | None = None
    scale: str | None = None
    source: Any = None  # a copy of the user's table, or the form of their array; never saved

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    def __len__(self) -> int:
        return len(self.values)

    def with_values(self, values: Floats) -> Data:
        """Return other rows with the same columns."""
        return replace(self, values=values, index=None, source=None)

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

    @property
    def feature_shape(self) -> tuple[int, ...]:
        return (self.feature_count,) if self.groups else self.row_shape

    @cached_property
    def first_twin(self) -> NDArray[np.intp]:
        """For each row, the first row identical to it."""
        first: dict[bytes, int] = {}
        parts = np.array_split(self.values, 1 + self.values.size // 2**16)
        # Adding zero turns -0.0 into 0.0.
        digests = (xxhash.xxh3_128_digest(row) for part in parts for row in part + 0.0)
        return np.array([first.setdefault(digest, k) for k, digest in enumerate(digests)])

    def column_name(self, column: int) -> str:
        if self.column_names is not None:
            return self.column_names[column]
        if len(self.row_shape) == 1 and self.picture is None:
            return f"x{column}"
        place = ", ".join(str(k) for k in np.unravel_index(column, self.row_shape))
        return f"pixel {place}" if self.picture else f"x[{place}]"

    @cached_property
    def feature_names(self) -> list[str]:
        named = {min(columns): name for name, columns in self.groups.items()}
        leaders = np.unique(self.feature_of, return_index=True)[1].tolist()
        return [named.get(column) or self.column_name(column) for column in leaders]

    @cached_property
    def row_labels(self) -> list[str] | None:
        return None if self.index is None else [str(label) for label in self.index]

    @cached_property
    def categories(self) -> dict[int, list[str]]:
        """What the codes of each categorical feature mean."""
        found = {int(self.feature_of[column]): names for column, names in self.levels.items()}
        for columns in self.groups.values():
            names = [self.column_name(column) for column in columns]
            found[int(self.feature_of[columns[0]])] = [*names, "none of these"]
        return dict(sorted(found.items()))

    @cached_property
    def categorical(self) -> NDArray[np.bool_]:
        """For each feature, whether it is categorical."""
        return np.isin(np.arange(self.feature_count), list(self.categories))

    @cached_property
    def features(self) -> Floats:
        if not self.groups:
            return self.values
        features = self.fold(self.values)
        for columns in self.groups.values():
            hot = self.values[:, columns]
            codes = np.where(hot.any(axis=1), hot.argmax(axis=1), len(columns))
            features[:, self.feature_of[columns[0]]] = codes
        return features

    def fold(self, by_column: Floats) -> Floats:
        """Sum the columns of each group."""
        if not self.groups:
            return by_column
        folded = np.zeros((len(by_column), self.feature_count))
        np.add.at(folded.T, self.feature_of, by_column.T)
        return folded

    @cached_property
    def spread(self) -> Floats:
        """Each numeric feature's standard deviation; pixels share one. Zero where constant."""
        features = self.features
        step = max(1, 2**20 // features.shape[1])  # bounds the temporary copies
        mean = features.mean(axis=0)
        variance = sum(
            ((features[start : start + step] - mean) ** 2).sum(axis=0)
            for start in range(0, len(features), step)
        ) / len(features)
        if self.picture:
            return np.full(len(mean), np.sqrt(np.mean(variance) + mean.var()) or 1.0)
        varies = features.max(axis=0) > features.min(axis=0)
        if not varies.any():  # a single row has only its own units to go by
            return np.where(self.categorical, 0.0, 1.0)
        return np.where(varies & ~self.categorical, np.sqrt(variance), 0.0)

    @cached_property
    def divisors(self) -> Floats:
        """The size of one unit of distance along each feature."""
        if self.scale is None:
            return np.ones(self.feature_count)
        return np.where(self.spread > 0, self.spread, 1.0)

    @cached_property
    def scaled_features(self) -> Floats:
        return self.features if self.scale is None else self.features / self.divisors

    def points(self, p: float) -> Floats:
        """Return coordinates in which a different category counts as a difference of one."""
        features = self.scaled_features
        if not self.categories:
            return features
        # Two different one-hot rows differ in two places.
        height = 0.5 ** (1 / p)
        hot = [height * (features[:, [k]] == np.unique(features[:, k])) for k in self.categories]
        return np.hstack([features[:, ~self.categorical], *hot])
