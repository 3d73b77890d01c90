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
    def join(cls, entries: list[str | None]) -> str:
        return words.joined(entries)

    @classmethod
    def read(cls, arguments: Arguments, **fields: Any) -> Self | None:
        kinds = {pd.Series: "series", np.ndarray: "array"}
        found = (name for kind, name in kinds.items() if isinstance(arguments.X, kind))
        return super().read(arguments, container=next(found, "list"))

    @cached_property
    def form(self) -> TextForm:
        return TextForm(Text, self.entries, self.container)

    @cached_property
    def changes(self) -> dict[str, Change]:
        def edited(edit: Edit, rows: Floats, generator: np.random.Generator) -> Floats:
            texts = [edit(one, generator) for one in self.form.joined(rows)]
            return self.form.encode("An edit", texts, rows.shape[1])

        return {name: Change(said, partial(edited, edit)) for name, (said, edit) in EDITS.items()}

    def coordinates(self, p: float) -> Vectors:
        from sklearn.feature_extraction.text import HashingVectorizer

        counter = HashingVectorizer(
            analyzer="char", ngram_range=(1, 3), lowercase=False, n_features=_LETTER_BINS, norm=None
        )
        texts = [text.encode(errors="replace") for text in self.form.joined(self.values)]
        return Vectors(counter.transform(texts).toarray(), p)

    @property
    def space_phrase(self) -> str:
        return "counts of letters, and of their pairs and triples"
