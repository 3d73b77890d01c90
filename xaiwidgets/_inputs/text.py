"""Rows that are texts. A column is a word's position, and holds its code, or 0 for no word."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cached_property, partial
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import xxhash
from numpy.typing import NDArray

from .._basics import checks
from .._basics.wording import counted
from .._metrics.vectors import Vectors
from . import words
from .data import Change, Data, Floats, Offer, OwnForm, Parts, Positions
from .edits import EDITS, Edit
from .frames import labels_of

MOST_WORDS = 2000
# Changed copies may have this many times the words of the longest text, and a few more.
_ROOM, _MORE_WORDS = 2, 8
_LETTER_BINS, _WORD_BINS = 2048, 2048


def _hash(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode(errors="surrogatepass"))


def _code(entry: str) -> float:
    """It depends on the entry alone, so that equal values are equal texts in any study."""
    return float(1 + (_hash(entry) >> 12))


@dataclass(frozen=True, eq=False)
class TextForm(OwnForm):
    entries: list[str]  # it grows as copies of the texts are made
    container: str
    _known: dict[float, str] = field(default_factory=dict)

    def entries_of(self, row: Floats) -> list[str | None]:
        """Return a text's entries up to its last, with None for each that is hidden."""
        if len(self._known) < len(self.entries):
            self._known.update({_code(one): one for one in self.entries})
        return [self._known[code] if code else None for code in np.trim_zeros(row, "b").tolist()]

    def texts(self, values: Floats) -> list[str]:
        return [words.joined(self.entries_of(row)) for row in values]

    def restore(self, values: Floats, index: Any = None) -> Any:
        texts = self.texts(values)
        if self.container == "series":
            return pd.Series(texts, index, dtype=object)
        return np.array(texts, dtype=object) if self.container == "array" else texts


@dataclass(frozen=True, eq=False)
class Text(Data):
    kind = "text"
    noun = "text"
    piece = "word"
    may_be_missing = False
    has_range = False
    lines_up = True

    entries: list[str] = field(kw_only=True)
    container: str = field(kw_only=True)

    @classmethod
    def read(cls, offer: Offer) -> Text | None:
        if not is_text(offer.X):
            return None
        offer.refuse_all_but("text")
        kinds = {pd.Series: "series", np.ndarray: "array"}
        container = next(
            (name for kind, name in kinds.items() if isinstance(offer.X, kind)), "list"
        )
        empty = cls(np.zeros((0, 1)), (1,), entries=[], container=container)
        data = empty.read_more("X", offer.X)
        if not data.values.any():
            raise ValueError("Every text of X is empty, so there is no word to explain.")
        return data

    def read_more(self, what: str, rows: Any) -> Text:
        cut = _cut(what, rows)
        width = max(self.values.shape[1], _ROOM * max(map(len, cut)) + _MORE_WORDS)
        width = self.values.shape[1] if max(map(len, cut)) <= self.values.shape[1] > 1 else width
        index = labels_of(rows.to_frame()) if isinstance(rows, pd.Series) else None
        entries = list(self.entries)
        values = _coded(cut, width, entries)
        fields: dict[str, Any] = {"row_shape": (width,), "entries": entries, "embedding": None}
        return replace(self, values=values, index=index, **fields)

    def read_copies(self, what: str, copies: Any) -> Floats:
        cut, width = _cut(what, copies), self.values.shape[1]
        if (most := max(map(len, cut))) > width:
            raise ValueError(
                f"{what} has a text of {most:,} words, and a copy may have {width:,}. Put long "
                "rewritings in X, and pair them with xw.neighbours.Pairs."
            )
        return _coded(cut, width, self.entries)

    def read_attributions(self, what: str, value: Any) -> Floats:
        if isinstance(value, np.ndarray) and value.shape == self.values.shape:
            return np.where(self.values > 0, value, 0.0)
        if not hasattr(value, "__len__") or len(value) != len(self):
            raise ValueError(f"{what} must hold one array for each of the {len(self):,} texts.")
        found = np.zeros(self.values.shape)
        for row, own in enumerate(value):
            numbers, due = checks.as_floats(what, own).ravel(), self.words(row)
            if len(numbers) != len(due):
                raise ValueError(
                    f"{what} has {counted(len(numbers), 'number')} for text {row}, which has "
                    f"{counted(len(due), 'word')}: {checks.listed(due)}. Give one for each."
                )
            found[row, : len(due)] = numbers
        return found

    @cached_property
    def form(self) -> TextForm:
        return TextForm(self.entries, self.container)

    def words(self, row: int | Floats) -> list[str]:
        own = row if isinstance(row, np.ndarray) else self.values[row]
        return [(entry or "").strip() for entry in self.form.entries_of(own)]

    @cached_property
    def lengths(self) -> NDArray[np.intp]:
        return np.asarray(np.count_nonzero(self.values, axis=1))

    def column_name(self, column: int) -> str:
        return f"word {column + 1}"

    def sizes(self, rows: str) -> list[str]:
        return [f"{rows} of {self.row_phrase}"]

    @property
    def row_phrase(self) -> str:
        return f"up to {counted(int(self.lengths.max()), 'word')}"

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

    def parts_by(self, window: tuple[int, ...] | None) -> Parts:
        (size,) = self.window_of(window, ["words"]) or (1,)
        phrase = "words left out" if size == 1 else f"runs of {size} words left out"
        return Parts(np.arange(self.feature_count) // size, (size,), phrase)

    def scrambled(
        self, attributions: Floats, rows: Floats, generator: np.random.Generator
    ) -> Floats:
        keys = np.where(rows > 0, generator.random(rows.shape), np.inf)
        return np.take_along_axis(attributions, keys.argsort(axis=1), axis=1)

    @cached_property
    def changes(self) -> dict[str, Change]:
        def edited(edit: Edit, rows: Floats, generator: np.random.Generator) -> Floats:
            return self.read_copies(
                "An edit", [edit(one, generator) for one in self.form.texts(rows)]
            )

        return {name: Change(said, partial(edited, edit)) for name, (said, edit) in EDITS.items()}

    def matches(self, row: Floats, other: Floats) -> tuple[Positions, Positions]:
        ours, theirs = ([words.plain(word) for word in self.words(one)] for one in (row, other))
        blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
        places = [(a + k, b + k) for a, b, size in blocks for k in range(size)]
        first, second = np.array(places, np.intp).reshape(-1, 2).T
        return first, second

    def as_vectors(self, by_feature: Floats, rows: Positions | None = None) -> Floats:
        """Sum by word. In a large vocabulary, several words share a place, with random signs."""
        places, signs, width = self._bins
        chosen = slice(None) if rows is None else rows
        found = np.zeros((len(by_feature), width))
        np.add.at(
            found, (np.arange(len(found))[:, None], places[chosen]), by_feature * signs[chosen]
        )
        return found

    @cached_property
    def _bins(self) -> tuple[Positions, Floats, int]:
        codes, inverse = np.unique(self.values, return_inverse=True)
        plain = [words.plain(word) for word in self.words(codes)]
        places, vocabulary = pd.factorize(np.array(plain, dtype=object))
        turns = np.where(places < _WORD_BINS, 1, np.array([_hash(one) & 2 for one in plain]) - 1)
        signs = (turns * (codes > 0)).astype(np.float64)
        return places[inverse] % _WORD_BINS, signs[inverse], min(len(vocabulary), _WORD_BINS)

    @cached_property
    def scaled_features(self) -> Floats:
        return self.as_vectors(np.ones(self.values.shape))

    def coordinates(self, p: float) -> Vectors:
        from sklearn.feature_extraction.text import HashingVectorizer

        counter = HashingVectorizer(
            analyzer="char", ngram_range=(1, 3), lowercase=False, n_features=_LETTER_BINS, norm=None
        )
        texts = [text.encode(errors="replace") for text in self.form.texts(self.values)]
        return Vectors(counter.transform(texts).toarray(), p)

    @property
    def space_phrase(self) -> str:
        return "counts of letters, and of their pairs and triples"

    def in_own_form(self, attributions: Floats) -> list[Floats]:
        return [own[:count] for own, count in zip(attributions, self.lengths, strict=True)]

    def as_frame(self, attributions: Floats, by: str | None = None) -> pd.DataFrame:
        self.require_split(by, [])
        rows, positions = np.nonzero(self.values)
        return pd.DataFrame(
            {
                "row": rows if self.index is None else self.index[rows],
                "position": positions,
                "word": [word for row in range(len(self)) for word in self.words(row)],
                "attribution": attributions[rows, positions],
            }
        )

    def feature_name(self, feature: int, row: int) -> str:
        return "".join(self.words(row)[feature : feature + 1])

    def for_shap(self, attributions: Floats) -> dict[str, Any]:
        values, pieces = np.empty((2, len(self)), dtype=object)
        for row, own in enumerate(self.in_own_form(attributions)):
            values[row], pieces[row] = own, np.array(self.form.entries_of(self.values[row]), object)
        return {"values": values, "data": tuple(pieces)}


def is_text(X: Any) -> bool:
    """Whether X is one string, or a flat collection that holds strings."""
    if isinstance(X, str):
        return True
    if nw.dependencies.is_polars_series(X):
        return str(X.dtype) == "String"
    if isinstance(X, np.ndarray | pd.Series | pd.Index) and (
        X.ndim != 1 or X.dtype.kind not in "OUT"
    ):
        return False
    flat = isinstance(X, list | tuple | np.ndarray | pd.Series | pd.Index)
    return flat and any(isinstance(one, str) for one in X)


def _cut(what: str, texts: Any) -> list[list[str]]:
    if not (isinstance(texts, str) or (is_text(texts) and len(texts))):
        raise TypeError(f"{what} must be a list of strings; got {texts!r:.60}.")
    found = []
    for row, text in enumerate([texts] if isinstance(texts, str) else texts):
        if not isinstance(text, str):
            raise TypeError(
                f"{what} holds {text!r:.40} at position {row}, among its texts. Drop it, or put "
                'an empty text, "", in its place.'
            )
        found.append(words.entries(text))
        if len(found[-1]) > MOST_WORDS:
            raise ValueError(
                f"Text {row} of {what} is too long: it has {len(found[-1]):,} words, and the limit "
                f"is {MOST_WORDS:,}. Split it into passages; nothing is cut for you."
            )
    return found


def _coded(cut: Sequence[list[str]], width: int, known: list[str]) -> Floats:
    """Return the codes, and add the new entries to `known`."""
    values, seen = np.zeros((len(cut), width)), set(known)
    for row, entries in zip(values, cut, strict=True):
        row[: len(entries)] = [_code(entry) for entry in entries]
    known += dict.fromkeys(entry for own in cut for entry in own if entry not in seen)
    return values
