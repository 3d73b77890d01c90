"""Rows that are texts, whose players are words."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd

from .._metrics.vectors import Vectors
from . import words
from .data import Arguments, Change, Floats
from .edits import EDITS, Edit
from .ragged import Ragged, RaggedForm

MOST_WORDS = 2000
_LETTER_BINS = 2048
_PAIR = ("text", "text_pair")


@dataclass(frozen=True, eq=False)
class TextForm(RaggedForm):
    container: str

    def restore(self, values: Floats, index: Any = None) -> Any:
        texts = self.joined(values)
        if self.container == "series":
            return pd.Series(texts, index, dtype=object)
        return np.array(texts, dtype=object) if self.container == "array" else texts


@dataclass(frozen=True, eq=False)
class Text(Ragged):
    kind = "text"
    noun = "text"
    player_noun = "word"

    container: str = field(kw_only=True)

    @classmethod
    def recognises(cls, X: Any) -> bool:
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

    @classmethod
    def split(cls, what: str, rows: Any) -> list[list[str]]:
        if not (isinstance(rows, str) or (cls.recognises(rows) and len(rows))):
            raise TypeError(f"{what} must be a list of strings; got {rows!r:.60}.")
        found = []
        for row, text in enumerate([rows] if isinstance(rows, str) else rows):
            if not isinstance(text, str):
                raise TypeError(
                    f"{what} holds {text!r:.40} at position {row}, among its texts. Drop it, or "
                    'put an empty text, "", in its place.'
                )
            found.append(words.entries(text))
            if len(found[-1]) > MOST_WORDS:
                raise ValueError(
                    f"Text {row} of {what} is too long: it has {len(found[-1]):,} words, and the "
                    f"limit is {MOST_WORDS:,}. Split it into passages; nothing is cut for you."
                )
        return found

    @classmethod
    def join(cls, entries: list[str | None]) -> Any:
        return words.joined(entries)

    @classmethod
    def read(cls, arguments: Arguments, **fields: Any) -> Self | None:
        kinds = {pd.Series: "series", np.ndarray: "array"}
        found = (name for kind, name in kinds.items() if isinstance(arguments.X, kind))
        return super().read(arguments, container=next(found, "list"))

    @cached_property
    def form(self) -> TextForm:
        return TextForm(type(self), self.entries, self.container)

    @cached_property
    def changes(self) -> dict[str, Change]:
        def edited(edit: Edit, rows: Floats, generator: np.random.Generator) -> Floats:
            texts = [self._edited(one, edit, generator) for one in self.form.joined(rows)]
            return self.form.encode("An edit", texts, rows.shape[1])

        return {name: Change(said, partial(edited, edit)) for name, (said, edit) in EDITS.items()}

    def _edited(self, row: Any, edit: Edit, generator: np.random.Generator) -> Any:
        return edit(row, generator)

    def coordinates(self, p: float) -> Vectors:
        from sklearn.feature_extraction.text import HashingVectorizer

        counter = HashingVectorizer(
            analyzer="char", ngram_range=(1, 3), lowercase=False, n_features=_LETTER_BINS, norm=None
        )
        whole = (words.joined(self.form.entries_of(row)) for row in self.values)
        texts = [text.encode(errors="replace") for text in whole]
        return Vectors(counter.transform(texts).toarray(), p)

    @property
    def space_phrase(self) -> str:
        return "counts of letters, and of their pairs and triples"


class TextPairs(Text):
    """Each row is a dict of "text" and "text_pair", as transformers' pipelines take it."""

    kind = "text pairs"

    @classmethod
    def recognises(cls, X: Any) -> bool:
        first = X[0] if isinstance(X, list | tuple) and X else X
        return _is_pair(first) and isinstance(first["text"], str)

    @classmethod
    def split(cls, what: str, rows: Any) -> list[list[str]]:
        pairs = rows if isinstance(rows, list | tuple) else [rows]
        if not (pairs and all(map(_is_pair, pairs))):
            raise TypeError(f"{what} must be a list of dicts of {_PAIR}; got {rows!r:.60}.")
        firsts, seconds = (Text.split(what, [one[key] for one in pairs]) for key in _PAIR)
        if any(one["text"].startswith(words.SECOND) for one in pairs):
            raise ValueError(f"A text of {what} starts with {words.SECOND!r}. Strip it.")
        return [
            a + [words.SECOND + word for word in b] for a, b in zip(firsts, seconds, strict=True)
        ]

    @classmethod
    def join(cls, entries: list[str | None]) -> dict[str, str]:
        return dict(zip(_PAIR, map(words.joined, words.halves(entries)), strict=True))

    def _edited(self, row: Any, edit: Edit, generator: np.random.Generator) -> Any:
        return {key: edit(text, generator) for key, text in row.items()}

    def as_frame(self, attributions: Floats, by: str | None = None) -> pd.DataFrame:
        entries = [one or "" for row in self.values for one in self.form.entries_of(row)]
        parts = [_PAIR[one.startswith(words.SECOND)] for one in entries]
        return super().as_frame(attributions, by).assign(part=parts)


def _is_pair(row: Any) -> bool:
    return isinstance(row, dict) and row.keys() == set(_PAIR)
