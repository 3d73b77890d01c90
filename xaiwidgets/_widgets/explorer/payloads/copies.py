"""A listed pair of a row and one of its changed copies, which need not be the row's worst."""

from __future__ import annotations

from ...._analysis.analysis import Analysis
from ...shared.codec import Payload
from .detail import _pair
from .scene import Scene
from .scores import WORST_KEPT


def listed_copy(
    analysis: Analysis, scene: Scene, name: str, r: float, row: int, copy: str
) -> Payload:
    pairs = analysis.pairs
    worst = pairs.tables([name], [r], top=WORST_KEPT)[name].worst_within(0)
    own = worst[worst["i"] == row]
    place = (pairs.partners(name, own) or []).index(copy)
    return _pair(analysis, scene, name, pairs.listed_pairs(name, own[[place]], r)[0])
