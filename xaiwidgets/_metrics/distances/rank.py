"""Explanations compared by the order of their features: √(2 − 2 Spearman)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..compiled import compiled
from ..tables import Floats, Integers
from ..vectors import Vectors
from .base import Distance
from .cosine import as_correlation, to_length_one


@dataclass(frozen=True)
class Rank(Distance):
    kind = "rank"

    @property
    def phrase(self) -> str:
        return "the order of their features"

    @property
    def definition(self) -> str:
        return f"{self.phrase}, as √(2 − 2 × Spearman's correlation of the signed values)"

    def vectors(self, explanations: Vectors) -> Vectors:
        return Vectors(to_length_one(centred_ranks(explanations.values)), 2)

    def in_words(self, change: float) -> tuple[str, str]:
        return as_correlation("rank correlation", change)

    def caveat(self, explanations: Floats) -> tuple[int, str]:
        ending = "one value throughout, so no order, and lie at a distance of 1 from every order"
        return int(np.count_nonzero(np.ptp(explanations, axis=1) == 0)), ending


def centred_ranks(values: Floats) -> Floats:
    """Return twice each value's rank within its row, less the mean of those."""
    ranks, step = np.empty(values.shape), max(1, 2**16 // values.shape[1])
    for start in range(0, len(values), step):
        part = np.array(values[start : start + step], np.float64, order="C")
        _write_ranks(part, np.argsort(part, axis=1), ranks[start : start + step])
    return ranks


@compiled
def _write_ranks(values: Floats, order: Integers, ranks: Floats) -> None:
    """Ties share their mean rank. scipy's `rankdata` would outlast the pass over the pairs."""
    width = values.shape[1]
    for i in range(len(values)):
        row, places, start = values[i], order[i], 0
        for end in range(1, width + 1):
            if end == width or row[places[end]] != row[places[start]]:
                for k in range(start, end):
                    ranks[i, places[k]] = start + end - width
                start = end
