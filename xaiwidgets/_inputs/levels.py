"""The levels of a categorical column: their codes, their names, and their real values."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .data import Floats

MISSING = "missing"
RESPELL = "Check spaces or letter case, and spell each as in the training rows (.str.strip())."
_NONE: pd.Series[Any] = pd.Series([], dtype=object)


@dataclass(frozen=True)
class Codebook:
    """Matches values by name, so that it needs no more than a saved study holds."""

    names: list[str]
    missing: int | None = None  # a real level may be called "missing" too

    def read(self, column: pd.Series[Any]) -> tuple[Floats, Codebook, pd.Series[Any]]:
        """Return the codes, this book with any unseen levels at its end, and those levels."""
        known = {name: code for code, name in enumerate(self.names) if code != self.missing}
        # The usual case of one new row is too quick to bear the cost of pandas.
        if len(column) == 1 and isinstance(only := column.array[0], str) and only in known:
            return np.array([known[only]], np.float64), self, _NONE
        found = pd.factorize(column)[0]
        _, first, inverse = np.unique(found, return_index=True, return_inverse=True)
        levels, absent = column.iloc[first].tolist(), found[first] < 0
        codes = [
            self.missing if gap else next((known[s] for s in _spellings(one) if s in known), None)
            for one, gap in zip(levels, absent, strict=True)
        ]
        # The rows that start a book give its order. Later rows add theirs in no order of their own.
        unseen = sorted(
            (k for k, code in enumerate(codes) if code is None),
            key=lambda k: (absent[k], str(levels[k]) if self.names else first[k]),
        )
        names, missing = list(self.names), self.missing
        for k in unseen:
            codes[k] = len(names)
            missing = len(names) if absent[k] else missing
            names.append(MISSING if absent[k] else str(levels[k]))
        added = column.iloc[first[unseen]].reset_index(drop=True)
        return np.array(codes, dtype=np.float64)[inverse], Codebook(names, missing), added


def plain_spelling(name: str) -> str:
    """Return a name less what typing changes: case, spaces, hyphens and a final full stop."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return " ".join(re.sub(r"(?<=[^\W\d])([_-](?=[^\W\d])|\.\s*$)", " ", plain).split())


def misspellings(names: Iterable[Any], known: Iterable[Any]) -> dict[str, str]:
    """Return the names that are known only in another spelling, each with that one."""
    texts = {name for name in known if isinstance(name, str)}
    by_plain = {plain_spelling(name): name for name in sorted(texts)}
    unknown = (name for name in names if isinstance(name, str) and name not in texts)
    return {
        name: by_plain[plain] for name in unknown if (plain := plain_spelling(name)) in by_plain
    }


def _spellings(level: Any) -> list[str]:
    """One table may hold 1 where another, for a missing value in that column, holds 1.0."""
    if not isinstance(level, int | float | np.number) or not float(level).is_integer():
        return [str(level)]
    whole = int(level)
    return [str(level), str(whole), str(float(whole)), *[str(bool(whole))] * (whole in (0, 1))]


def joined(levels: pd.Series[Any], added: pd.Series[Any]) -> pd.Series[Any]:
    """Append levels, in the dtype of the first ones wherever that can hold them."""
    if added.empty:
        return levels
    both = pd.Series([*levels.tolist(), *added.tolist()], dtype=object)
    if isinstance(levels.dtype, pd.CategoricalDtype):
        declared = levels.dtype.categories
        new = [level for level in added.dropna().tolist() if level not in declared]
        return both.astype(levels.cat.add_categories(new).dtype)
    return retyped(both, levels.dtype)


def retyped(column: pd.Series[Any], dtype: Any) -> pd.Series[Any]:
    """Return a column in a dtype, unless that would change its values."""
    try:
        with np.errstate(all="ignore"):
            cast = column.astype(dtype)
    except (TypeError, ValueError, OverflowError):
        return column.infer_objects()
    present = column.notna().to_numpy()
    same = (cast.notna() == present).all() and cast[present].tolist() == column[present].tolist()
    return cast if same else column.infer_objects()


def as_numbers(values: Floats, levels: dict[int, pd.Series[Any]]) -> Floats:
    """Put each level's own number in the place of its code."""
    if not levels:
        return values
    real = np.array(values)
    for k, own in levels.items():
        plain = pd.to_numeric(own.astype(object)).to_numpy(dtype=np.float64, na_value=np.nan)
        real[:, k] = plain[np.rint(values[:, k]).astype(np.intp)]
    return real
