"""Categories that only the reference or a background has, which no page or file may name."""

from __future__ import annotations

import re

import numpy as np

from .data import Data, Floats

_WITHHELD = "a category of other rows"


def own_categories(data: Data, copies: Floats | None = None) -> dict[int, list[str]]:
    """Return `data.categories`, with a blank for each that is in no row, and no changed copy."""
    found = dict(data.categories)
    for column, names in data.levels.items():
        if column not in data.first_columns:  # within a joint group
            continue
        codes = set(data.values[:, column].tolist())
        codes |= set() if copies is None else set(copies[..., column].ravel().tolist())
        kept = names[: int(max(codes)) + 1]
        found[int(data.feature_of[column])] = [name * (k in codes) for k, name in enumerate(kept)]
    return found


def without_other_levels(text: str, data: Data, *, quoted: bool = True) -> str:
    """Return a message less the categories that no row has. An error may not have `quoted` them."""
    own, others = set(data.column_names or ()), set()
    for column, names in data.levels.items():
        own |= {names[code] for code in np.unique(data.values[:, column]).astype(int)}
        others |= set(names)
    for name in sorted(others - own, key=len, reverse=True):
        text = text.replace(repr(name), _WITHHELD)
        if not quoted and name.strip() and name in text:
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", _WITHHELD, text)
    return text
