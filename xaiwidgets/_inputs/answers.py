"""Rows that are questions with a context, whose players are its sentences or passages.

A row's fixed part is its question and its answer, as JSON.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .._metrics.vectors import Vectors
from . import words
from .data import Change, Floats, Positions
from .edits import with_typo
from .previews import Tokens
from .ragged import Ragged

MOST_SOURCES = 500
UNRELATED = (
    "A kettle takes a few minutes to boil.",
    "Moss grows well in damp and shady places.",
    "Some people like to whistle as they walk.",
    "Wool shrinks if it is washed too hot.",
)
_KEYS = {"context", "question", "answer"}
_BINS = 8192

Edit = Callable[[dict[str, Any], list[str], np.random.Generator], None]


@dataclass(frozen=True, eq=False)
class Answers(Ragged):
    kind = "answers"
    noun = "question"
    player_noun = "source"
    adapter = "networks.generator"
    fixed_columns = 1
    coalitions = 72  # for eight sources, all that have or lack up to two
    usual_explainers: ClassVar[dict[str, dict[str, Any]]] = {"shap": {}, "occlusion": {}}

    # Whether the model has room for a row. A nudge that would not fit is not made.
    fits: Callable[[Any], bool] | None = field(default=None, metadata={"saved": False})

    @classmethod
    def recognises(cls, X: Any) -> bool:
        first = X[0] if isinstance(X, list | tuple) and X else X
        if not isinstance(first, Mapping):
            return False
        is_asked = isinstance(first.get("question"), str)
        return "context" in first and (is_asked or first.keys() <= _KEYS - {"question"})

    @classmethod
    def split(cls, what: str, rows: Any) -> list[list[str]]:
        rows = [rows] if isinstance(rows, Mapping) else rows
        if not (isinstance(rows, list | tuple) and rows):
            raise TypeError(f"{what} must be a list of dicts; got {rows!r:.60}.")
        return [_entries(f"Row {k} of {what}", row) for k, row in enumerate(rows)]

    @classmethod
    def join(cls, entries: list[str | None]) -> dict[str, Any]:
        fixed, sources = json.loads(entries[0] or ""), entries[1:]
        kept = [one for one in sources if one is not None]
        context = kept if fixed["listed"] else words.joined(sources).strip()
        return {"context": context} | {key: fixed[key] for key in sorted(_KEYS & fixed.keys())}

    def asked(self, row: Floats) -> dict[str, Any]:
        return dict(json.loads(self.form.fixed_part(row)))

    def draw_order(self, row: Floats) -> Positions:
        """By text, so that a source gets the same draws wherever it stands."""
        return np.argsort(np.array(self.tokens(row), object), kind="stable").argsort()

    def matches(self, row: Floats, other: Floats) -> tuple[Positions, Positions]:
        ours, theirs = (_places(self.tokens(one)) for one in (row, other))
        both = [(place, theirs[source]) for source, place in ours.items() if source in theirs]
        first, second = np.array(both, np.intp).reshape(-1, 2).T
        return first, second

    def as_frame(self, attributions: Floats, by: str | None = None) -> pd.DataFrame:
        table = super().as_frame(attributions, by)
        table.attrs["answers"] = [self.asked(row).get("answer") for row in self.values]
        return table

    @cached_property
    def changes(self) -> dict[str, Change]:
        edits: dict[str, tuple[str, Edit]] = {
            "order": ("the sources shuffled", _shuffle),
            "distraction": ("an unrelated source added", _distract),
            "typo": ("two letters of the question swapped", _mistype),
        }
        return {
            name: Change(f"{said}, and the answer kept", partial(self._edited, edit))
            for name, (said, edit) in edits.items()
        }

    def _edited(self, edit: Edit, rows: Floats, generator: np.random.Generator) -> Floats:
        cut = []
        for row in rows:
            fixed, sources = self.asked(row), [one or "" for one in self.form.entries_of(row)]
            before = [json.dumps(fixed), *sources]
            edit(fixed, sources, generator)
            if sources != before[1:] and not fixed["listed"]:  # the last has no space after it
                sources = [one if one[-1].isspace() else f"{one} " for one in sources]
            after = [json.dumps(fixed), *sources]
            cut.append(after if self.fits is None or self.fits(self.join([*after])) else before)
        return self.form.coded("A copy", cut, rows.shape[1])

    def coordinates(self, p: float) -> Vectors:
        from sklearn.feature_extraction import FeatureHasher

        def facts(row: Floats) -> list[tuple[str, float]]:
            sources, asked = self.tokens(row), self.asked(row)
            said = words.entries(f"{asked['question']} {asked.get('answer')}")
            places = [(f"{k} {one!a}", len(sources) ** -0.5) for k, one in enumerate(sources)]
            return places + [(ascii(one), 1.0) for one in sources + said]

        counts = FeatureHasher(_BINS, input_type="pair").transform(map(facts, self.values))
        return Vectors(counts.toarray(), p)

    @property
    def space_phrase(self) -> str:
        return "counts of sources, of their places, and of the words in the question and answer"

    def picture_of(self, row: Floats) -> Tokens:
        asked = self.asked(row)
        heading = [(key.title(), asked[key]) for key in ("question", "answer") if key in asked]
        return Tokens(self.tokens(row), heading)


def _entries(what: str, row: Any) -> list[str]:
    given = row if isinstance(row, Mapping) else {}
    context, question, answer = map(given.get, ("context", "question", "answer"))
    listed = isinstance(context, list | tuple | np.ndarray | pd.Series)
    texts = [*(context if listed else [context]), question, "" if answer is None else answer]  # type: ignore[misc]
    if not all(isinstance(one, str) for one in texts):
        raise TypeError(
            f'{what} must be a dict of "context" (a text, or a list of passages), "question" (a '
            f'text) and, if you have one, "answer" (a text); got {row!r:.80}.'
        )
    sources = list(map(str, texts[:-2])) if listed else _sentences(str(context))
    if len(sources) > MOST_SOURCES:
        raise ValueError(
            f"{what} has a context that is too long: it has {len(sources):,} sources, and the "
            f"limit is {MOST_SOURCES}. Give it as a list of longer passages; nothing is cut."
        )
    # With no answer, the model gives one from the whole context, whichever sources are hidden.
    rest = {"whole": sources if listed else context} if answer is None else {"answer": answer}
    return [json.dumps({"question": question, "listed": listed} | rest), *sources]


def _sentences(text: str) -> list[str]:
    """Each has the space after it, so that they add up to the text."""
    try:
        from sentencex import segment
    except ImportError as error:
        raise ImportError(
            'Splitting a context into sentences needs pip install "xaiwidgets[answers]". Or give '
            "each context as a list of passages."
        ) from error
    found: list[str] = []
    for piece in segment("en", text.strip()):
        if found and not piece.strip():
            found[-1] += piece
        else:
            found.append(piece)
    return found


def _places(sources: list[str]) -> dict[tuple[str, int], int]:
    """Tell equal sources apart by how many came before."""
    seen, found = Counter[str](), {}
    for place, source in enumerate(sources):
        found[source, seen[source]] = place
        seen[source] += 1
    return found


def _shuffle(_: Any, sources: list[str], generator: np.random.Generator) -> None:
    texts = [one.strip() for one in sources]
    while len(set(texts)) > 1 and [one.strip() for one in sources] == texts:
        generator.shuffle(sources)


def _distract(_: Any, sources: list[str], generator: np.random.Generator) -> None:
    sources.insert(generator.integers(len(sources) + 1), str(generator.choice(UNRELATED)))


def _mistype(fixed: dict[str, Any], _: Any, generator: np.random.Generator) -> None:
    fixed["question"] = with_typo(fixed["question"], generator)
