"""What a distance between explanations must provide, and the default one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from ..tables import Floats
from ..vectors import Vectors


class Distance(ABC):
    """A map of explanations into vectors, so that one fast pass serves every distance.

    Settings go in dataclass fields, which a saved study holds.
    """

    kind: ClassVar[str]
    # Whether a distance is in the attributions' own unit, which the theorems need.
    has_unit: ClassVar[bool] = False

    @classmethod
    def named(cls, name: str) -> Self | None:
        """Return the distance that a user means by `name`, if it is of this kind."""
        return cls() if name == cls.kind else None

    @property
    def name(self) -> str:
        """What `distance=` takes."""
        return self.kind

    @property
    def phrase(self) -> str | None:
        """What is compared, to follow "explanations by". None for the attributions themselves."""
        return None

    @property
    def definition(self) -> str | None:
        """The same in full, for a methods paragraph."""
        return self.phrase

    @property
    def label(self) -> str | None:
        """What an axis calls the distance, if it is more than the change in the explanation."""
        return self.phrase and f"{self.name} distance"

    @abstractmethod
    def vectors(self, explanations: Vectors) -> Vectors:
        """Map each row by itself. `explanations` come with the study's norm."""

    def require_width(self, features: int) -> None:  # noqa: B027
        """Refuse explanations that have too few features."""

    def of_rows(self, coordinates: Vectors) -> Vectors:
        """Map the rows as if they explained themselves. Codes and gaps have no size or sign."""
        values = np.nan_to_num(coordinates.values)
        values[:, values.shape[1] - coordinates.codes :] = 0
        return self.vectors(Vectors(values, coordinates.p))

    def in_words(self, change: float) -> tuple[str, str] | None:
        """Read a mean distance between neighbours: a clause, and the figure for its braces."""
        return None

    def caveat(self, explanations: Floats) -> tuple[int, str]:
        """Count the rows that this distance says little about, and say what those rows have."""
        return 0, ""


@dataclass(frozen=True)
class Norm(Distance):
    """The paper's distance: the norm of the difference, in the same p as between rows."""

    kind = "norm"
    has_unit = True

    def vectors(self, explanations: Vectors) -> Vectors:
        return explanations

    def of_rows(self, coordinates: Vectors) -> Vectors:
        return coordinates
