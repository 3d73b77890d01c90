"""The base of `Nearest` and `Pairs`, which each give a list of pairs of rows."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._basics.wording import counted
from .._metrics.edges import Edges, Links
from .._metrics.scan import Request
from .._metrics.tables import Floats, Integers, RatioTable, widened
from ._base import Neighbourhood
from ._stops import radius_stops

_SAMPLED_PAIRS = 20_000


class Listed(Neighbourhood):
    """A kind needs only `ends` and its words. By default every pair counts, however long."""

    quadratic = False

    @abstractmethod
    def ends(self) -> tuple[Integers, Integers]:
        """Return the two rows of each pair. A pair may come twice, and in either order."""

    @property
    def links(self) -> Links:
        space = self.space
        with space.memory.finding_links:
            if space.memory.links is None:
                links = Links.of(*self.ends(), space.points)
                if space.data.ragged:
                    kept = space.share_anything(*(space.data.values[ends] for ends in links[:2]))
                    links = Links._make(one[kept] for one in links)
                    space.memory.unmatched = int((~kept).sum())
                space.memory.links = links
            return space.memory.links

    def doubt(self, radius: float) -> str | None:
        if not (self.space.data.ragged and self.links and (count := self.space.memory.unmatched)):
            return None
        return (
            f"The scores leave out {counted(count, 'pair')} of {self.space.data.noun}s that share "
            f"no {self.space.data.player_noun}."
        )

    def edges(self, name: str, radius: float) -> Edges:
        return self._with_changes(name, self.links)

    def drawn_edges(self, name: str, radius: float, most_rows: int) -> Edges:
        return self._with_changes(name, self.links.sample(most_rows * (most_rows - 1) // 2))

    def scan(self, names: Sequence[str], request: Request) -> dict[str, RatioTable]:
        lengths = self.links.distances
        shortest = float(lengths.min(where=lengths > 0, initial=np.inf))
        longest = self.default_radius
        return {
            name: replace(one, distances=replace(one.distances, smallest=shortest, largest=longest))
            for name, one in super().scan(names, request).items()
        }

    @property
    def default_radius(self) -> float:
        return float(self.links.distances.max(initial=0))

    def scope(self, radius: float) -> str:
        return f"among {self.phrase}" if self._keeps_all(radius) else super().scope(radius)

    def slider_radii(self, load: int) -> Floats:
        longest = self.default_radius
        return radius_stops(self.links.sample(_SAMPLED_PAIRS).distances, longest, longest, load)

    def sample_ratios(self, name: str) -> Floats:
        *_, distances, changes = self._with_changes(name, self.links.sample(_SAMPLED_PAIRS))
        return changes[distances > 0] / distances[distances > 0]

    def near(self, row: int, radius: float) -> Integers:
        first, second, distances = self.links
        own = np.flatnonzero((first == row) | (second == row))
        own = own[(distances[own] > 0) & (distances[own] <= widened(radius))]
        return first[own] + second[own] - row

    def _keeps_all(self, radius: float) -> bool:
        return bool(widened(radius) >= self.default_radius)

    def _kept(self, within: str, radius: float) -> str:
        """Return the clause of a methods paragraph on which of the pairs count."""
        return "" if self._keeps_all(radius) else f", and kept the pairs within {within}"

    def _with_changes(self, name: str, links: Links) -> Edges:
        return Edges(*links, self.space.between(name, links.first, links.second))
