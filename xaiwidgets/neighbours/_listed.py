"""What neighbourhoods share whose pairs are a list of pairs of rows."""

from __future__ import annotations

from abc import abstractmethod

import numpy as np

from .._metrics.edges import Edges, Links
from .._metrics.tables import Floats, Integers
from ._base import Neighbourhood
from ._stops import radius_stops


class Listed(Neighbourhood):
    """A kind needs only `ends` and its words. By default every pair counts, however long."""

    @abstractmethod
    def ends(self) -> tuple[Integers, Integers]:
        """Return the two rows of each pair. A pair may come twice, and in either order."""

    @property
    def links(self) -> Links:
        space = self.space
        with space.memory.finding_links:
            if space.memory.links is None:
                space.memory.links = Links.of(*self.ends(), space.points)
            return space.memory.links

    def edges(self, name: str, radius: float) -> Edges:
        first, second, distances = self.links
        return Edges(first, second, distances, self.space.vectors(name).between(first, second))

    @property
    def default_radius(self) -> float:
        return float(self.links.distances.max(initial=0))

    def slider_radii(self, load: int) -> Floats:
        longest = self.default_radius
        return radius_stops(self.links.distances, longest, longest, load)

    def line_radii(self, marked: float) -> Floats:
        return np.union1d(self.slider_radii(1), [marked] if marked < self.default_radius else [])
