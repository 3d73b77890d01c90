"""The paper's distance: the norm of the difference, in the same p as between rows."""

from __future__ import annotations

from dataclasses import dataclass

from ..vectors import Vectors
from .base import Distance


@dataclass(frozen=True)
class Norm(Distance):
    kind = "norm"
    has_unit = True

    def vectors(self, explanations: Vectors) -> Vectors:
        return explanations

    def of_rows(self, coordinates: Vectors) -> Vectors:
        return coordinates
