"""Explanations compared by their directions: √(2 − 2 cos)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..tables import Floats
from ..vectors import TileSide, Vectors
from .base import Distance

# Scaling two parallel rows to length 1 leaves them a few roundings apart, and well within this.
_SAME_DIRECTION = 2.0**-46


@dataclass(frozen=True)
class Cosine(Distance):
    kind = "cosine"

    @property
    def phrase(self) -> str:
        return "their directions"

    @property
    def definition(self) -> str:
        return f"{self.phrase}, as √(2 − 2 × their cosine)"

    def vectors(self, explanations: Vectors) -> Vectors:
        values = explanations.values
        # Without this step, the squares of tiny attributions would vanish.
        peaks = np.maximum(values.max(axis=1), -values.min(axis=1))
        scaled = np.divide(values, np.where(peaks > 0, peaks, 1)[:, None], order="C")
        return _Directions(to_length_one(scaled), 2)

    def in_words(self, change: float) -> tuple[str, str]:
        return as_correlation("cosine", change)

    def caveat(self, explanations: Floats) -> tuple[int, str]:
        ending = "only zeros, which have no direction and lie at a distance of 1 from every one"
        return int(np.count_nonzero(~explanations.any(axis=1))), ending


def to_length_one(rows: Floats) -> Floats:
    """Scale the rows in place. A row of zeros stays."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    rows /= np.where(lengths > 0, lengths, 1)[:, None]
    return rows


def as_correlation(noun: str, change: float) -> tuple[str, str]:
    """This is the correlation at the mean distance, which is at least the mean correlation."""
    return (
        f"the mean change between neighbours equals a {noun} of {{}}",
        f"{1 - change**2 / 2:z.2f}",
    )


class _Directions(Vectors):
    def lengths(self, differences: Floats) -> Floats:
        return _without_rounding(super().lengths(differences))

    def tile_side(self, span: slice, centre: Floats) -> TileSide:
        return _DirectionSide(self, span, centre)


class _DirectionSide(TileSide):
    def distances(self, right: TileSide, out: Floats) -> Floats:
        return _without_rounding(super().distances(right, out))


def _without_rounding(distances: Floats) -> Floats:
    if distances.min(initial=1) < _SAME_DIRECTION:
        distances *= distances >= _SAME_DIRECTION
    return distances
