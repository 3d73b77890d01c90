"""The base of `Ball` and `Worst`, in which each row makes one pair, with a point within r of it.

Astuteness is then a share of rows. Each radius has its own points, and runs the explainers again.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from .._basics.names import IDENTITY, MODEL
from .._engine.live import LiveModel
from .._inputs.data import Data
from .._metrics.edges import scan_edges, side_by_side
from .._metrics.scan import Request
from .._metrics.tables import Floats, RatioTable
from ..explainers import Explainer
from ._base import NewPoints
from ._stops import rounded

# With no second row to give a distance, the default radius is this share of the row's size.
_SHARE_OF_ROW = 0.1
_RADII = 6
# How many times smaller than the largest the smallest is. Past that, rounding errors take over.
_SPAN = (100, 10_000)


class Around(NewPoints):
    counted = "row"
    takes_radius = True

    radius: float | None  # what r=None means

    @abstractmethod
    def measured_radii(self, name: str) -> Iterable[str]:
        """Return the `key` of each radius at which this explainer has been run."""

    @staticmethod
    def key(radius: float) -> str:
        return repr(float(radius))

    def __deepcopy__(self, memo: Any) -> Self:
        """A copy is for another study, so it holds nothing that this one measured."""
        return self.within(self.radius)

    def require_usable(self, data: Data, explainers: Mapping[str, Explainer]) -> None:
        if data.ungrouped.categorical.all():
            raise ValueError(
                "neighbours= moves numeric features, and X has none. Leave it out, or use "
                "Nearest, Pairs or Perturbed."
            )
        super().require_usable(data, explainers)

    def require_radius(self, radius: float) -> None:
        if not 0 < radius < math.inf:
            raise ValueError("With sampled neighbourhoods, r must be finite and above 0.")
        if (held := self.held_radii) is not None and radius not in held:
            self._model_for(radius)

    @property
    def default_radius(self) -> float:
        space = self.space
        size = _SHARE_OF_ROW * float(space.points.lengths(space.points.values[:1].copy())[0])
        return self.radius or space.median_distance or size or 1.0

    @property
    def held_radii(self) -> list[float] | None:
        return None if self.space.live else self.known_radii

    @property
    def known_radii(self) -> list[float]:
        """The radii at which every explainer has been run."""
        names = [name for name in self.space.names if name != MODEL] or [MODEL]
        return sorted(map(float, set.intersection(*(set(self.measured_radii(n)) for n in names))))

    @property
    def costly_radii(self) -> list[float]:
        """The default, and round radii from the median down to below the closest real pair."""
        if held := self.held_radii:
            return held
        first = self.default_radius
        closest = self.space.overall([IDENTITY])[IDENTITY].distances.smallest
        high = max(first, self.space.median_distance)
        below_real = closest / 2 if math.isfinite(closest) else high
        low = min(first, float(np.clip(below_real, high / _SPAN[1], high / _SPAN[0])))
        radii = np.array([rounded(radius, 1) for radius in np.geomspace(low, high, _RADII)])
        radii[-1] = high
        radii[np.abs(np.log(radii / first)).argmin()] = first
        return sorted(set(radii.tolist()))

    def slider_radii(self, load: int) -> Floats:
        return np.array(self.costly_radii)

    def line_radii(self, marked: float) -> Floats:
        if len(self.known_radii) > 1:
            return np.array(self.known_radii)
        self._model_for(marked / 8)
        return np.array([marked / 8, marked / 4, marked / 2, marked])

    def scan(self, names: Sequence[str], request: Request) -> dict[str, RatioTable]:
        for radius in request.radii.tolist():
            self.require_radius(radius)
        each = [replace(request, radii=radii) for radii in request.radii[:, None]]
        return {
            name: side_by_side([self._table(name, one, overall) for one in each])
            for name, overall in self.space.overall(names).items()
        }

    def _table(self, name: str, request: Request, overall: RatioTable) -> RatioTable:
        return scan_edges(self.edges(name, float(request.radii[0])), request, overall)

    def _model_for(self, radius: float) -> LiveModel:
        if self.space.live is None:
            known = ", ".join(map(repr, self.known_radii))
            raise ValueError(
                f"Sampling at r = {radius:g} needs the model, which a saved study does not hold. "
                f"This one has r = {known}; for others, make the study again with xw.evaluate."
            )
        return self.space.live
