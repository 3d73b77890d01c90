"""Rows that differ in size, such as texts. Each is a list of entries, and each entry a player.

A column is a position in that list. It holds the entry's code, or 0 for none. A kind with
``fixed_columns = 1`` also has a part that never plays, such as a question. That comes first among
a row's entries, and its code is in the last column, negated.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import xxhash
from numpy.typing import NDArray

from .._basics import checks
from .._basics.wording import counted
from .._metrics.vectors import Vectors
from .data import Arguments, Change, Data, Floats, OwnForm, Positions, require_split, window_of
from .frames import labels_of
from .masker import Masker, Partition
from .words import plain

# Changed copies may have this many times the entries of the longest row, and a few more.
_ROOM, _MORE = 2, 8
_BINS = 2048


def _hash(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode(errors="surrogatepass"))


def _code(entry: str) -> float:
    """It depends on the entry alone, so that equal values are equal rows in any study."""
    return float(1 + (_hash(entry) >> 12))


@dataclass(frozen=True, eq=False)
class RaggedForm(OwnForm):
    kind: type[Ragged]
    entries: list[str]  # it grows as copies of the rows are made
    _known: dict[float, str] = field(default_factory=dict, kw_only=True)

    def _entry(self, code: float) -> str:
        if code not in self._known:
            self._known.update({_code(one): one for one in self.entries})
        return self._known[code]

    def entries_of(self, row: Floats) -> list[str | None]:
        """Return a row's players up to its last, with None for each that is hidden."""
        codes = np.trim_zeros(row.clip(0), "b").tolist()
        return [self._entry(code) if code else None for code in codes]

    def fixed_part(self, row: Floats) -> str:
        return self._entry(-row[-1])

    def joined(self, values: Floats) -> list[Any]:
        fixed = ([self.fixed_part(row)] if self.kind.fixed_columns else [] for row in values)
        both = zip(fixed, map(self.entries_of, values), strict=True)
        return [self.kind.join([*part, *players]) for part, players in both]

    def restore(self, values: Floats, index: Any = None) -> Any:
        return self.joined(values)

    def encode(self, what: str, rows: Any, width: int) -> Floats:
        return self.coded(what, self.kind.split(what, rows), width)

    def coded(self, what: str, cut: Sequence[list[str]], width: int) -> Floats:
        """Return the codes of some rows' entries, and remember the new entries."""
        fixed = self.kind.fixed_columns
        if (most := max(map(len, cut))) > width:
            raise ValueError(
                f"{what} has a {self.kind.noun} of {counted(most - fixed, self.kind.player_noun)}, "
                f"and a copy may have {width - fixed:,}. Put long rewritings in X, and pair them "
                "with xw.neighbours.Pairs."
            )
        values, seen = np.zeros((len(cut), width)), set(self.entries)
        for row, entries in zip(values, cut, strict=True):
            row[: len(entries) - fixed] = [_code(entry) for entry in entries[fixed:]]
            row[width - fixed :] = [-_code(entry) for entry in entries[:fixed]]
        self.entries.extend(dict.fromkeys(one for own in cut for one in own if one not in seen))
        return values


@dataclass(frozen=True, eq=False)
class Ragged(Data):
    """A kind needs `kind`, `noun`, `player_noun`, `recognises`, `split` and `join`."""

    player_noun: ClassVar[str]
    preview = "tokens"
    ragged = True
    may_be_missing = False
    # A gradient through a language model is dear.
    usual_explainers: ClassVar[dict[str, dict[str, Any]]] = {
        "ig": {"steps": 48},
        "smoothgrad": {"samples": 24},
        "lime": {},
        "shap": {},
    }

    entries: list[str] = field(kw_only=True)

    @classmethod
    @abstractmethod
    def split(cls, what: str, rows: Any) -> list[list[str]]:
        """Return the entries of each row. `what` names the rows in errors."""

    @classmethod
    @abstractmethod
    def join(cls, entries: list[str | None]) -> Any:
        """Return one row as the model takes it. None stands for an absent entry."""

    @classmethod
    def read(cls, arguments: Arguments, **fields: Any) -> Self | None:
        if not cls.recognises(arguments.X):
            return None
        arguments.refuse_all_but(cls.kind)
        data = cls(np.zeros((0, 1)), (1,), entries=[], **fields).read_more("X", arguments.X)
        if not data.lengths.any():
            raise ValueError(
                f"Every {cls.noun} of X is empty, so there is no {cls.player_noun} to explain."
            )
        return data

    @cached_property
    def form(self) -> RaggedForm:
        return RaggedForm(type(self), self.entries)

    def read_more(self, what: str, rows: Any) -> Self:
        cut = self.split(what, rows)
        width = max(self.values.shape[1], _ROOM * max(map(len, cut)) + _MORE)
        width = self.values.shape[1] if max(map(len, cut)) <= self.values.shape[1] > 1 else width
        index = labels_of(rows.to_frame()) if isinstance(rows, pd.Series) else None
        entries = list(self.entries)
        values = RaggedForm(type(self), entries).coded(what, cut, width)
        fields: dict[str, Any] = {"row_shape": (width,), "entries": entries, "embedding": None}
        return replace(self, values=values, index=index, **fields)

    def read_attributions(self, what: str, value: Any) -> Floats:
        if isinstance(value, np.ndarray) and value.shape == self.values.shape:
            return np.where(self.values > 0, value, 0.0)
        if not hasattr(value, "__len__") or len(value) != len(self):
            raise ValueError(
                f"{what} must hold one array for each of the {counted(len(self), self.noun)}."
            )
        found = np.zeros(self.values.shape)
        for row, own in enumerate(value):
            numbers, due = checks.as_floats(what, own).ravel(), self.tokens(row)
            if len(numbers) != len(due):
                raise ValueError(
                    f"{what} has {counted(len(numbers), 'number')} for {self.noun} {row}, which "
                    f"has {counted(len(due), self.player_noun)}: {checks.listed(due)}. Give one "
                    "for each."
                )
            found[row, : len(due)] = numbers
        return found

    def tokens(self, row: int | Floats) -> list[str]:
        own = row if isinstance(row, np.ndarray) else self.values[row]
        return [(entry or "").strip() for entry in self.form.entries_of(own)]

    @cached_property
    def lengths(self) -> NDArray[np.intp]:
        return np.asarray(np.count_nonzero(self.values > 0, axis=1))

    @cached_property
    def spread(self) -> Floats:
        return np.zeros(self.feature_count)

    @cached_property
    def categorical(self) -> NDArray[np.bool_]:
        return np.ones(self.feature_count, bool)

    @property
    def neutral_row(self) -> Floats:
        return np.zeros(self.feature_count)

    def present(self, rows: Floats) -> NDArray[np.bool_]:
        return rows > 0

    def mixed(self, rows: Floats, others: Floats, kept: NDArray[np.bool_]) -> Floats:
        """A fixed part stays, whichever side has it."""
        least = np.minimum(rows, others)
        return np.where(least < 0, least, np.where(kept, rows, others))

    def draw_order(self, row: Floats) -> Positions:
        """Return each position's number as a player, which decides its random draws."""
        return np.arange(len(np.trim_zeros(row.clip(0), "b")))

    def masker(self, row: Floats, segments: Any = None) -> Masker:
        order = self.draw_order(row)
        players = np.pad(order, (0, len(row) - len(order)))
        players[row <= 0] = len(order)
        return Masker(players, self.feature_of, len(order), self.neutral_row[None])

    def scrambled(
        self, attributions: Floats, rows: Floats, generator: np.random.Generator
    ) -> Floats:
        keys = np.where(rows > 0, generator.random(rows.shape), np.inf)
        return np.take_along_axis(attributions, keys.argsort(axis=1), axis=1)

    def matches(self, row: Floats, other: Floats) -> tuple[Positions, Positions]:
        ours, theirs = ([plain(word) for word in self.tokens(one)] for one in (row, other))
        blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
        places = [(a + k, b + k) for a, b, size in blocks for k in range(size)]
        first, second = np.array(places, np.intp).reshape(-1, 2).T
        return first, second

    def as_vectors(self, by_feature: Floats, rows: Positions | None = None) -> Floats:
        """Sum by entry. In a large vocabulary, several entries share a place, with random signs."""
        places, signs, width = self._bins
        chosen = slice(None) if rows is None else rows
        found = np.zeros((len(by_feature), width))
        np.add.at(
            found, (np.arange(len(found))[:, None], places[chosen]), by_feature * signs[chosen]
        )
        return found

    @cached_property
    def _bins(self) -> tuple[Positions, Floats, int]:
        codes, inverse = np.unique(self.values.clip(0), return_inverse=True)
        names = [plain(word) for word in self.tokens(codes)]
        places, vocabulary = pd.factorize(np.array(names, dtype=object))
        turns = np.where(places < _BINS, 1, np.array([_hash(one) & 2 for one in names]) - 1)
        signs = (turns * (codes > 0)).astype(np.float64)
        return places[inverse] % _BINS, signs[inverse], min(len(vocabulary), _BINS)

    @cached_property
    def scaled_features(self) -> Floats:
        return self.as_vectors(np.ones(self.values.shape))

    def in_own_form(self, attributions: Floats) -> list[Floats]:
        return [own[:count] for own, count in zip(attributions, self.lengths, strict=True)]

    def as_frame(self, attributions: Floats, by: str | None = None) -> pd.DataFrame:
        require_split(self, by, [])
        rows, positions = np.nonzero(self.values > 0)
        return pd.DataFrame(
            {
                "row": rows if self.index is None else self.index[rows],
                "position": positions,
                self.player_noun: [word for row in range(len(self)) for word in self.tokens(row)],
                "attribution": attributions[rows, positions],
            }
        )

    def feature_name(self, feature: int, row: int) -> str:
        return "".join(self.tokens(row)[feature : feature + 1])

    def topic_value(self, topic: int, row: int) -> str:
        return self.topic_name(topic, row)

    def for_shap(self, attributions: Floats) -> dict[str, Any]:
        values, pieces = np.empty((2, len(self)), dtype=object)
        for row, own in enumerate(self.in_own_form(attributions)):
            values[row], pieces[row] = own, np.array(self.form.entries_of(self.values[row]), object)
        return {"values": values, "data": tuple(pieces)}

    @cached_property
    def zero_is_far(self) -> bool:
        return False

    def partition(self, window: tuple[int, ...] | None = None) -> Partition:
        nouns = f"{self.player_noun}s"
        (size,) = window_of(self, window, [nouns]) or (1,)
        phrase = f"{nouns} left out" if size == 1 else f"runs of {size} {nouns} left out"
        parts = np.arange(self.feature_count - self.fixed_columns) // size
        parts = np.pad(parts, (0, self.fixed_columns), constant_values=parts[-1] + 1)
        return Partition(parts, phrase=phrase, window=(size,))

    @cached_property
    def changes(self) -> dict[str, Change]:
        def shortened(rows: Floats, generator: np.random.Generator) -> Floats:
            gone = generator.integers(np.count_nonzero(rows > 0, axis=1).clip(1))
            kept = np.where(np.arange(rows.shape[1]) == gone[:, None], 0, rows)
            return self.form.encode("A copy", self.form.joined(kept), rows.shape[1])

        return {"removal": Change(f"one {self.player_noun} left out", shortened)}

    def coordinates(self, p: float) -> Vectors:
        return Vectors(self.scaled_features, p)

    def column_name(self, column: int) -> str:
        return f"{self.player_noun} {column + 1}"

    @property
    def row_phrase(self) -> str:
        return f"up to {counted(int(self.lengths.max()), self.player_noun)}"

    @property
    def space_phrase(self) -> str:
        return f"counts of {self.player_noun}s"
