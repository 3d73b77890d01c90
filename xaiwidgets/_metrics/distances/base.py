"""What a distance between explanations must provide."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from ..vectors import Vectors


class Distance(ABC):
    """A map of explanations into vectors, so that one fast pass serves every distance.

    Settings go in dataclass fields, which a saved study holds.
    """

    kind: ClassVar[str]
    # Whether a distance is in the attributions' own unit, which the theorems need.
    has_unit: ClassVar[bool] = False
    # What is compared, to follow "explanations by". None for the attributions themselves.
    phrase: str | None = None

    @abstractmethod
    def vectors(self, explanations: Vectors) -> Vectors:
        """Map each row by itself. `explanations` come with the study's norm."""
