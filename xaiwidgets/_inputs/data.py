"""The rows of a study, in the one form that everything else reads, whatever kind they are.

*Columns* are what the model takes. *Features* are what distances and attributions count: the same,
except that a group of one-hot columns is a single categorical feature.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
import xxhash
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .._basics import checks
from .._metrics.vectors import Vectors, means_of_present
from .withheld import Withheld

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]

# Beyond this many features, a row that has a shape is explained in pieces.
MOST_SINGLY = 4096


class Parts(NamedTuple):
    of_column: NDArray[np.intp]
    window: tuple[int, ...]  # the shape of one part, within a row
    phrase: str  # what they are, such as "2 × 2 patches"


class Change(NamedTuple):
    """A built-in way to make changed copies of rows."""

    phrase: str  # what it does, for a methods paragraph
    make: Callable[[Floats, np.random.Generator], Floats]
    # If it moves the features about: puts the copies' attributions where the rows have them.
    back: Callable[[Floats], Floats] | None = None


class Topics(NamedTuple):
    """Groups of features, each of which can be given as one reason."""

    of_feature: Positions
    names: list[str]

    def sums(self, by_feature: Floats) -> Floats:
        members = csr_array(
            (np.ones(len(self.of_feature)), self.of_feature, np.arange(1 + len(self.of_feature)))
        )
        return np.asarray(by_feature @ members)


class Offer(NamedTuple):
    """What the user passed, for each kind in turn to read."""

    X: Any
    reference: Any
    axes: Any
    groups: Any
    # Reads X as plain columns; or other rows, their reference and their columns of codes.
    as_table: Callable[..., Data]

    @property
    def axis_names(self) -> tuple[str, ...]:
        given = self.axes if isinstance(self.axes, list | tuple) else [self.axes]
        return tuple(str(name).lower() for name in given)

    def refuse_all_but(self, kind: str, *taken: str) -> None:
        for name in ("reference", "axes", "groups"):
            if name not in taken and getattr(self, name) is not None:
                raise ValueError(f"X was read as {kind}, where {name}= has no use. Leave it out.")


class OwnForm(ABC):
    """How a kind that is neither a table nor one array hands its rows to the user's code."""

    @abstractmethod
    def restore(self, values: Floats, index: Any = None) -> Any: ...

    @property
    def for_explainers(self) -> Self:
        return self


@dataclass(frozen=True, eq=False)
class Data(ABC):
    """A kind of input subclasses this. A saved study holds its fields."""

    kind: ClassVar[str]
    noun: ClassVar[str] = "row"
    # Whether an output as wide as a row is a copy of it, and not a score for each class.
    reconstructible: ClassVar[bool] = False
    may_be_missing: ClassVar[bool] = True  # whether a value may be NaN
    # Whether each feature is a quantity of its own, by which rows can be split into segments.
    has_columns: ClassVar[bool] = False
    # Whether its values are measurements, so that a row can lie far from the others.
    has_range: ClassVar[bool] = True
    # Whether a column means something else in each row, so that two rows need `matches`.
    lines_up: ClassVar[bool] = False
    # The word for the pieces that a row is explained in, if it is not explained by its features.
    piece: ClassVar[str | None] = None

    values: Floats  # (n, columns); a column of text holds codes, and a missing number is NaN
    row_shape: tuple[int, ...]
    column_names: list[str] | None = None
    index: pd.Index[Any] | None = None
    levels: dict[int, list[str]] = field(default_factory=dict)  # by column: what its codes mean
    groups: dict[str, list[int]] = field(default_factory=dict)  # one-hot columns, by feature name
    scale: str | None = None
    reference: Floats | None = None  # (m, columns): the training rows, if the user gave them
    missing_codes: dict[int, int] = field(default_factory=dict)  # by column: the level "missing"
    embedding: Floats | None = None  # (n, any width): the rows in the space of `embed=`
    withheld: Withheld | None = None  # in the place of the reference, in a saved study
    # A copy of the user's table, or the form of their array.
    source: Any = field(default=None, metadata={"saved": False})

    def __post_init__(self) -> None:
        self.values.flags.writeable = False
        if self.withheld:  # as if those cached properties had been computed from the reference
            vars(self).update(self.withheld.statistics)

    def __len__(self) -> int:
        return len(self.values)

    @classmethod
    @abstractmethod
    def read(cls, offer: Offer) -> Data | None:
        """Return X as this kind, or None if it is not."""

    @abstractmethod
    def column_name(self, column: int) -> str: ...

    @abstractmethod
    def sizes(self, rows: str) -> list[str]:
        """Return the short facts that follow from `rows`, such as "150 rows"."""

    @property
    @abstractmethod
    def row_phrase(self) -> str:
        """What one row holds, such as "4 features"."""

    @property
    @abstractmethod
    def spread(self) -> Floats:
        """Each feature's scale for noise. Zero where it must not be moved."""

    @abstractmethod
    def parts_by(self, window: tuple[int, ...] | None) -> Parts:
        """Return the parts of a row that are hidden one at a time, of this size or the usual."""

    @abstractmethod
    def for_shap(self, attributions: Floats) -> dict[str, Any]:
        """Return the arguments of a `shap.Explanation`, less its base values."""

    # Rows and attributions in the user's own form. The defaults leave them to the plain readers.

    @property
    def form(self) -> OwnForm | None:
        return None

    def as_columns(self, what: str, rows: Any) -> Any:
        """Return more rows as a table or an array."""
        return rows

    def read_more(self, what: str, rows: Any) -> Self | None:
        return None

    def read_copies(self, what: str, copies: Any) -> Floats | None:
        """Return the values of changed copies, in these very columns."""
        return None

    def read_attributions(self, what: str, value: Any) -> Any:
        return value

    def in_own_form(self, attributions: Floats) -> Any:
        return attributions.reshape(len(attributions), *self.feature_shape)

    def as_frame(self, attributions: Floats, by: str | None = None) -> pd.DataFrame:
        self.require_split(by, [])
        return pd.DataFrame(attributions, self.index, self.feature_names, copy=True)

    def require_split(self, by: str | None, offered: list[str]) -> None:
        checks.one_of(f"For X, which was read as {self.kind!r}, by", by, [None, *offered])

    @property
    def topics(self) -> Topics | None:
        """What can be given as a reason, if a single feature cannot."""
        return None

    def by_topic(self, attributions: Floats) -> Floats:
        return self.topics.sums(attributions) if self.topics else attributions

    def topic_name(self, topic: int, row: int) -> str:
        return self.topics.names[topic] if self.topics else self.feature_name(topic, row)

    def feature_name(self, feature: int, row: int) -> str:
        return self.feature_names[feature]

    @property
    def parts(self) -> Parts:
        return self.parts_by(None)

    def window_of(self, window: tuple[int, ...] | None, units: list[str]) -> tuple[int, ...] | None:
        """Return a size along each axis. One number serves for all."""
        if window is not None and len(window) not in (1, len(units)):
            raise ValueError(
                f"For X, which was read as {self.kind!r}, window counts {' and '.join(units)}; "
                f"got {window}."
            )
        return window and window * (len(units) // len(window))

    @cached_property
    def zero_is_far(self) -> bool:
        """Whether zero lies far outside the population in some column, and so is no baseline."""
        numbers = self.population.values[:, ~self.categorical[self.feature_of]]
        varied = bool(self.population.first_twin.any())  # one row would be its own mean
        return self.has_range and varied and far_from_zero(numbers)

    @property
    def hides_with_mean(self) -> bool:
        """Whether occlusion puts `neutral_row` in a part's place by default, and not zero."""
        return self.zero_is_far

    @property
    def neutral_row(self) -> Floats:
        """What stands for a feature that is taken away."""
        return self.with_commonest(self.mean_row)

    def with_commonest(self, row: Floats) -> Floats:
        """Return a copy of the row, with the commonest level of each category."""
        known, row = self.population, row.copy()
        for feature in self.categories:
            codes, columns = known.features[:, feature], self.feature_of == feature
            row[columns] = known.values[
                np.argmax(codes == np.bincount(codes.astype(np.intp)).argmax()), columns
            ]
        return row

    def present(self, rows: Floats) -> NDArray[np.bool_]:
        """Return which features each row has."""
        return np.ones((len(rows), self.feature_count), bool)

    def scrambled(
        self, attributions: Floats, rows: Floats, generator: np.random.Generator
    ) -> Floats:
        """Return the rows' attributions in random places, as a control."""
        return generator.permuted(attributions, axis=1)

    @property
    def space_phrase(self) -> str:
        """What distances between rows are measured on."""
        return "standardised features" if self.scale else "raw values"

    @property
    def distance_warning(self) -> str | None:
        """Why distances between these rows may mislead."""
        if self.embedding is None:
            return None
        distinct = self.first_twin == np.arange(len(self))
        counts = Counter(row_digests(self.embedding[distinct]))
        if not (merged := sum(count for count in counts.values() if count > 1)):
            return None
        return (
            f"embed gives {merged:,} {self.noun}s the same vector as a different {self.noun}. "
            "Such a pair is at distance 0, so it has no ratio and is left out."
        )

    def mixed(self, rows: Floats, others: Floats, kept: NDArray[np.bool_]) -> Floats:
        """Take the features that are `kept` from `rows`, and the rest from `others`."""
        return np.where(kept[..., self.feature_of] if self.groups else kept, rows, others)

    def moved(self, rows: Floats, steps: Floats) -> Floats:
        """Return rows after `steps`, by feature in units of distance.

        Categories stay, and so do missing numbers.
        """
        return rows + (steps * np.where(self.categorical, 0, self.divisors))[..., self.feature_of]

    def matches(self, row: Floats, other: Floats) -> tuple[Positions, Positions]:
        """Return the features on which two rows' explanations are compared, in either."""
        return np.arange(self.feature_count), np.arange(self.feature_count)

    def as_vectors(self, by_feature: Floats, rows: Positions | None = None) -> Floats:
        """Return numbers of some or all of the rows, in columns that mean the same in each."""
        return by_feature

    @cached_property
    def changes(self) -> dict[str, Change]:
        """The changes that `Perturbed` knows by name."""
        return {}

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
        first: dict[int, int] = {}
        digests = row_digests(self.values)
        return np.array([first.setdefault(digest, k) for k, digest in enumerate(digests)])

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
    def incomplete(self) -> NDArray[np.bool_]:
        """For each feature, whether its number is missing in any row, or any of the reference."""
        own: NDArray[np.bool_] = np.isnan(self.values.max(axis=0))[self.first_columns]
        return own if self.reference is None else own | self.population.incomplete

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

    @cached_property
    def mean_row(self) -> Floats:
        """Each column's mean in the population, where it is present."""
        values, gaps = self.population.values, self.population.incomplete[self.feature_of]
        mean: Floats = values.mean(axis=0)
        mean[gaps] = means_of_present(values[:, gaps])
        return mean

    def filled(self, rows: Floats) -> Floats:
        """Return rows of columns with the mean for each missing number. Not for the model."""
        return np.where(np.isnan(rows), self.mean_row, rows)

    @cached_property
    def slope_units(self) -> Floats:
        """The step that each feature's slope counts for: one spread, or a change of state."""
        return np.where(self.categorical | (self.incomplete & (self.spread == 0)), 1, self.spread)

    @cached_property
    def divisors(self) -> Floats:
        """The size of one unit of distance along each feature."""
        if self.scale is None:
            return np.ones(self.feature_count)
        return np.where(self.spread > 0, self.spread, 1.0)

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
        features, gaps, codes = self.scaled_features, self.incomplete, self.categorical
        if not (gaps | codes).any():
            return Vectors(features, p)
        numbers = features[:, ~(gaps | codes)], features[:, gaps]
        values = np.hstack([*numbers, features[:, codes], np.isnan(features[:, gaps])])
        return Vectors(values, p, int(codes.sum() + gaps.sum()), int(gaps.sum()))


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


def row_digests(rows: Floats) -> Iterator[int]:
    """Yield a number for each row, which only equal rows share."""
    for part in np.array_split(rows, 1 + rows.size // 2**16):
        # Zero and NaN each have more than one pattern of bits.
        yield from map(xxhash.xxh3_128_intdigest, np.where(np.isnan(part), np.nan, part + 0.0))
