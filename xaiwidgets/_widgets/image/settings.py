"""The widget's traits at one moment, which the worker thread can read safely."""

from __future__ import annotations

from typing import NamedTuple

_FITTED_AHEAD = 30


class Settings(NamedTuple):
    segments: int | None  # None stands for the user's own map
    samples: int
    sigma: float
    k: int
    column: int
    hidden: tuple[int, ...]

    @property
    def ks(self) -> list[int]:
        """The values of K that are fitted together, so that its slider needs no kernel."""
        return sorted({*range(1, _FITTED_AHEAD + 1), self.k})

    @property
    def for_fit(self) -> Settings:
        """Equal for all settings that one fit serves."""
        return self._replace(k=self.ks[-1], hidden=())
