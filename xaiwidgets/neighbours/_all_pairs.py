"""The paper's protocol: every pair of rows within the radius."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .._basics.wording import counted
from .._inputs.data import Data
from .._metrics.edges import Edges
from .._metrics.scan import Request
from .._metrics.tables import DistanceTable, Integers, RatioTable, widened
from ..explainers import Explainer
from ._base import Neighbourhood, Words

# On Gaussian rows, pairs within the median are this far apart from about nine features on.
_FAR_SHARE = 0.8
# Fewer near pairs in the sample say too little.
_FEWEST_SAMPLED = 30


@dataclass
class AllPairs(Neighbourhood):
    kind = "all pairs"
    reaches_all = True

    @property
    def phrase(self) -> str:
        return "all pairs"

    @property
    def words(self) -> Words:
        in_full = "pairs of real rows. Every two rows within r of each other are compared."
        return Words("pairs of real rows", self.phrase, introduction=in_full)

    def sentence(self, within: str, distances: DistanceTable) -> str:
        twins = distances.duplicate_pairs
        left_out = f", leaving out {counted(twins, 'pair')} of identical rows" if twins else ""
        return (
            f"We compared every pair of rows within {within}{left_out}: "
            f"{int(distances.pairs[0]):,} of {counted(distances.distinct_pairs, 'pair')}."
        )

    def require_usable(self, data: Data, explainers: Mapping[str, Explainer]) -> None:
        if data.ragged:
            raise ValueError(
                f"Most pairs of {data.noun}s share too little to be compared. Use "
                "xw.neighbours.Perturbed, Pairs or Nearest."
            )

    def doubt(self, radius: float) -> str | None:
        distances = self.space.sample_distances[self.space.sample_distances > 0]
        near = distances[distances <= widened(radius)]
        if len(near) < _FEWEST_SAMPLED or (share := near.mean() / distances.mean()) < _FAR_SHARE:
            return None
        return (
            f"r = {radius:.5g} is not local: near pairs average {share:.0%} of the distance "
            "between any two rows, so try neighbours=xw.neighbours.Nearest()."
        )

    def edges(self, name: str, radius: float) -> Edges:
        space = self.space
        changes = space.vectors(name).between(*space.sample)
        return Edges(*space.sample, space.sample_distances, changes)

    def drawn_edges(self, name: str, radius: float, most_rows: int) -> Edges:
        """They come in the order of scipy's `pdist`."""
        space = self.space
        rows = np.sort(np.random.default_rng(0).permutation(len(space.data))[:most_rows])
        i, j = (rows[ends] for ends in np.triu_indices(len(rows), 1))
        return Edges(i, j, space.points.between(i, j), space.vectors(name).between(i, j))

    def scan(self, names: Sequence[str], request: Request) -> dict[str, RatioTable]:
        return self.space.scan(names, request)

    def near(self, row: int, radius: float) -> Integers:
        distances = self.space.points.from_row(row)
        return np.flatnonzero((distances > 0) & (distances <= widened(radius)))
