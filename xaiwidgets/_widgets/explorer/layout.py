"""Which panels an explorer shows. js/src/explorer/panels/index.tsx has a component for each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

_FIRST_SCREEN = ("verdict", "curves", "vectors", "scores")
# These share the tab called "rows".
_ROWS = ("distributions", "worst_pairs", "inspector")
_CHECKS = ("breakdown", "radius", "noise", "faithfulness", "field_metrics", "guarantees", "layers")
PANELS = (*_FIRST_SCREEN, *_ROWS, "pairs", *_CHECKS)


class Layout(NamedTuple):
    panels: list[str]
    tabs: list[str]


def default_layout(rows: int) -> Layout:
    if rows == 1:  # nothing to scatter, list or rank
        return Layout(["inspector", "curves", "scores"], list(_CHECKS))
    return Layout(list(_FIRST_SCREEN), ["rows", "pairs", *_CHECKS])


def chosen_layout(panels: Sequence[str]) -> Layout:
    if not isinstance(panels, list | tuple):
        raise TypeError(f"panels must be a list of names, such as ['scores']; got {panels!r}.")
    for name in panels:
        if name not in PANELS:
            known = ", ".join(map(repr, PANELS))
            raise ValueError(f"Each of panels must be one of {known}; got {name!r}.")
    return Layout(list(dict.fromkeys(panels)), [])
