"""What a kind of input provides.

Every member here but `kind`, `read` and `row_phrase` has a default, and
`Scaled.spread` is due too. For rows that differ in size, subclass `Ragged`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._basics import checks
from .._metrics.duplicates import row_digests as row_digests
from .masker import Masker, Partition
from .matrix import Floats as Floats
from .matrix import Positions as Positions
from .scales import Scaled

# Beyond this many features, a row that has a shape is explained by superpixel or by window.
MOST_SINGLY = 4096


class Change(NamedTuple):
    """A built-in way to make changed copies of rows."""

    phrase: str  # what it does, for a methods paragraph
    make: Callable[[Floats, np.random.Generator], Floats]
    # If it moves the features about: puts the copies' attributions where the rows have them.
    back: Callable[[Floats], Floats] | None = None


class Arguments(NamedTuple):
    """What the user passed, for each kind in turn to read."""

    X: Any
    reference: Any
    axes: Any
    groups: Any
    # Reads X as plain columns; or other rows, their reference and their columns of codes.
    as_table: Callable[..., Data]

    @property
    def axis_names(self) -> tuple[str, ...]:
        given = self.axes if isinstance(self.axes, list | tuple | Mapping) else [self.axes]
        return tuple(str(name).lower() for name in given)

    def refuse_all_but(self, kind: str, *taken: str) -> None:
        for name in ("reference", "axes", "groups"):
            if name not in taken and getattr(self, name) is not None:
                raise ValueError(f"X was read as {kind}, where {name}= has no use. Leave it out.")


class OwnForm(ABC):
    """How a kind that is neither a table nor one array hands its rows to the user's code."""

    @abstractmethod
    def restore(self, values: Floats, index: Any = None) -> Any: ...

    def encode(self, what: str, rows: Any, width: int) -> Floats | None:
        """Undo `restore` for changed copies, or return None to have them read as more rows."""
        return None

    @property
    def for_explainers(self) -> Self:
        return self


class Data(Scaled):
    kind: ClassVar[str]  # its name in a saved study
    noun: ClassVar[str] = "row"
    preview: ClassVar[str] = "bars"  # or "tokens", "graph", "image" or "traces"
    # The module in `_models` whose `adapters(user, form, data)` runs the models of an own form.
    adapter: ClassVar[str | None] = None
    # The default explainers with their settings, if they are not a table's.
    usual_explainers: ClassVar[dict[str, dict[str, Any]]] = {}
    fixed_columns: ClassVar[int] = 0  # at the end of a row: they never play
    # Whether rows differ in size, so that a column means something else in each.
    ragged: ClassVar[bool] = False
    # The word for a player, if SHAP cuts each row into players of its own, with `masker`.
    player_noun: ClassVar[str | None] = None
    coalitions: ClassVar[int] = 400  # that SHAP then samples by default
    # Whether an output as wide as a row is a copy of it, and not a score for each class.
    reconstructible: ClassVar[bool] = False
    may_be_missing: ClassVar[bool] = True  # whether a value may be NaN
    # Whether each feature is a quantity of its own, by which rows can be split into segments.
    has_columns: ClassVar[bool] = False
    # Whether occlusion hides with `neutral_row` even where zero is near the data.
    hides_with_mean: ClassVar[bool] = False

    # Reading rows, and giving them back.

    @classmethod
    def recognises(cls, X: Any) -> bool:
        """Whether X is plainly this kind, and so must not be turned into a table."""
        return False

    @classmethod
    @abstractmethod
    def read(cls, arguments: Arguments) -> Data | None:
        """Return X as this kind, or None if it is not."""

    def read_more(self, what: str, rows: Any) -> Any:
        """Return more rows as this kind, or else as a table or an array for the plain readers."""
        return rows

    def read_attributions(self, what: str, value: Any) -> Any:
        return value

    @property
    def form(self) -> OwnForm | None:
        return None

    def in_own_form(self, attributions: Floats) -> Any:
        return attributions.reshape(len(attributions), *self.feature_shape)

    def as_frame(self, attributions: Floats, by: str | None = None) -> pd.DataFrame:
        require_split(self, by, [])
        return pd.DataFrame(attributions, self.index, self.feature_names, copy=True)

    def for_shap(self, attributions: Floats) -> dict[str, Any]:
        """Return the arguments of a `shap.Explanation`, less its base values."""
        names = list(self.feature_names)
        return {"values": attributions, "data": self.features.copy(), "feature_names": names}

    @property
    def map_layout(self) -> tuple[tuple[int, ...], bool] | None:
        """The extent of a row in space or time, and whether its channels come first."""
        return None

    # Masking.

    def partition(self, window: tuple[int, ...] | None = None) -> Partition:
        """Return the parts that occlusion hides, of this size or the usual."""
        if window is not None and max(window) > 1:
            raise ValueError(
                "window needs images, series or text. A table's features are hidden one at a time."
            )
        single = (1,) * max(1, len(self.row_shape))
        return Partition(np.arange(self.feature_count), phrase="numbers", window=single)

    def masker(self, row: Floats, segments: Any = None) -> Masker:
        """Return the players of one row: by default, those parts of `partition` that it has."""
        present, parts = self.present(row[None])[0], self.partition().of_feature
        size = int(parts.max(where=present, initial=-1)) + 1
        return Masker(np.where(present, parts, size), self.feature_of, size, self.neutral_row[None])

    def usual_players(self, segments: Any = None) -> int:
        """Return about how many players `masker` finds in a row."""
        present = self.present(self.values[:100])
        return max(1, round(np.where(present, self.partition().of_feature + 1, 0).max(1).mean()))

    @property
    def neutral_row(self) -> Floats:
        """What stands for a feature that is taken away."""
        return self.with_commonest(self.mean_row)

    def present(self, rows: Floats) -> NDArray[np.bool_]:
        """Return which features each row has."""
        return np.ones((len(rows), self.feature_count), bool)

    # Changing rows, and comparing their explanations.

    @cached_property
    def changes(self) -> dict[str, Change]:
        """The changes that `Perturbed` knows by name."""
        return {}

    def scrambled(
        self, attributions: Floats, rows: Floats, generator: np.random.Generator
    ) -> Floats:
        """Return the rows' attributions in random places, as a control."""
        return generator.permuted(attributions, axis=1)

    def matches(self, row: Floats, other: Floats) -> tuple[Positions, Positions]:
        """Return the features on which two rows' explanations are compared, in either."""
        return np.arange(self.feature_count), np.arange(self.feature_count)

    def as_vectors(self, by_feature: Floats, rows: Positions | None = None) -> Floats:
        """Return numbers of some or all of the rows, in columns that mean the same in each."""
        return by_feature

    # Names and words.

    @property
    @abstractmethod
    def row_phrase(self) -> str:
        """What one row holds, such as "4 features"."""

    def sizes(self, rows: str) -> list[str]:
        """Return the short facts that follow from `rows`, such as "150 rows"."""
        return [f"{rows} of {self.row_phrase}"]

    def feature_name(self, feature: int, row: int) -> str:
        return self.feature_names[feature]

    @property
    def topics(self) -> Partition | None:
        """What can be given as a reason, if a single feature cannot."""
        return None

    def by_topic(self, attributions: Floats) -> Floats:
        return self.topics.sums(attributions) if self.topics else attributions

    def topic_name(self, topic: int, row: int) -> str:
        return self.topics.names[topic] if self.topics else self.feature_name(topic, row)

    def topic_value(self, topic: int, row: int) -> Any:
        """Return what a reason shows as its value, for rows that have no columns."""
        return None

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


def require_split(data: Data, by: str | None, offered: list[str]) -> None:
    checks.one_of(f"For X, which was read as {data.kind!r}, by", by, [None, *offered])


def window_of(
    data: Data, window: tuple[int, ...] | None, units: list[str]
) -> tuple[int, ...] | None:
    """Return a size along each axis. One number serves for all."""
    if window is not None and len(window) not in (1, len(units)):
        raise ValueError(
            f"For X, which was read as {data.kind!r}, window counts {' and '.join(units)}; "
            f"got {window}."
        )
    return window and window * (len(units) // len(window))
