"""Finding the feature, category or row that a user names."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from ..._basics import checks
from ..._inputs.data import Data


def unknown(what: str, given: Any, known: Sequence[str]) -> ValueError:
    text, by_case = str(given).casefold(), {name.casefold(): name for name in known if name}
    near = [*get_close_matches(text, by_case, 5), *(one for one in by_case if text in one)]
    hint = f"Did you mean {checks.listed(map(by_case.get, dict.fromkeys(near)), 5)}?"
    others = f"Use one of {checks.listed(by_case.values())}."
    return ValueError(f"There is no {what} {given!r:.80}. {hint if near else others}")


def require_table(data: Data, purpose: str) -> None:
    if not data.has_columns:
        raise ValueError(
            f"{purpose} needs a table, and X was read as {data.kind!r}. to_frame has the "
            "attributions, and explain takes changed rows."
        )


def column_at(data: Data, given: Any) -> int:
    """Return a place among the features of `data.ungrouped`. A group stands for its first."""
    apart = data.ungrouped
    if str(given) in apart.feature_names:
        return apart.feature_names.index(str(given))
    if str(given) in data.feature_names:
        given = data.feature_names.index(str(given))
    if checks.is_integer(given) and 0 <= given < data.feature_count:
        return int(apart.feature_of[data.first_columns[given]])
    raise unknown("feature", given, [*data.feature_names, *apart.feature_names])


def row_at(data: Data, given: Any) -> int:
    if checks.is_integer(given) and 0 <= given < len(data):
        return int(given)
    labels = data.row_labels or []
    near = [str(given)] if str(given) in labels else get_close_matches(str(given), labels[:5000], 3)
    hint = "".join(f" The row labelled {one!r} is at {labels.index(one)}." for one in near)
    raise ValueError(
        f"There is no row {given!r:.80}: row is a position, from 0 to {len(data) - 1}.{hint}"
    )
