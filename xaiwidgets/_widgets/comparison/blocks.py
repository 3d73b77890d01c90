"""Every model's scores on a grid of radii and λ values: what the sliders look up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._metrics.maps import spearman
from ..._metrics.scores import SCORES, WITHOUT_LAM
from ..._metrics.tables import Floats, Integers, RatioTable, quotient
from ..shared.codec import Payload
from ..shared.scatter import worst_ends
from ..shared.stops import lam_range
from .lineup import Lineup

# As many red lines as a small scatter plot can show.
WORST_KEPT = 60


@dataclass(frozen=True)
class Result:
    """One explainer of one model, without the values of each row that a RatioTable holds."""

    pairs: Integers  # (R,)
    within: Integers  # (R, L)
    scores: dict[str, Floats]  # (R,) each: those that do not depend on λ
    worst: Integers  # (2, R, WORST_KEPT): the rows of the pairs, largest ratio first
    lam_range: list[float] | None
    largest_distance: float

    @classmethod
    def of(cls, table: RatioTable) -> Result:
        distances = table.distances
        return cls(
            pairs=distances.pairs,
            within=table.within,
            scores={key: score.read(table) for key, score in WITHOUT_LAM.items()},
            worst=worst_ends(table, WORST_KEPT),
            lam_range=lam_range(table) if len(table.lams) > 1 else None,
            largest_distance=distances.largest,
        )

    def values(self, score: str) -> Floats:
        """Return (R, L) for astuteness, and (R, 1) for the rest."""
        if SCORES[score].at_lam:
            return quotient(self.within, self.pairs[:, None])
        return self.scores[score][:, None]

    def payload(self) -> Payload:
        return {
            "pairs": _compact(self.pairs),
            "within": _compact(self.within),
            "scores": self.scores,
            "worst": {"i": _compact(self.worst[0]), "j": _compact(self.worst[1])},
        }


@dataclass(frozen=True)
class Block:
    radii: Floats
    lams: Floats
    results: dict[str, list[Result | None]]  # by explainer, then model

    @classmethod
    def measure(cls, lineup: Lineup, radii: ArrayLike, lams: ArrayLike) -> Block:
        """Make one pass over each study's pairs. `radii` and `lams` ascend."""
        radii, lams = np.asarray(radii, np.float64), np.asarray(lams, np.float64)
        results: dict[str, list[Result | None]] = {name: [] for name in lineup.names}
        for one in lineup.analyses.values():
            tables = one.pairs.tables(one.space.names, radii, lams, top=WORST_KEPT)
            for name, column in results.items():
                column.append(Result.of(tables[name]) if name in tables else None)
        return cls(radii, lams, results)

    @property
    def all_results(self) -> list[Result]:
        return [result for column in self.results.values() for result in column if result]

    def with_lams(self, keep: NDArray[np.bool_]) -> Block:
        results = {
            name: [replace(one, within=one.within[:, keep]) if one else None for one in column]
            for name, column in self.results.items()
        }
        return Block(self.radii, self.lams[keep], results)

    def values(self, name: str, score: str) -> Floats:
        """Return (R, L or 1, models), with NaN for a model that lacks the explainer."""
        each = [result.values(score) if result else np.nan for result in self.results[name]]
        return np.stack(np.broadcast_arrays(*each), axis=-1)

    def payload(self, rank_kinds: Sequence[Floats]) -> Payload:
        """`rank_kinds` holds the models' plain stable ranks, then their centred ones."""
        return {
            "radii": self.radii,
            "lams": self.lams,
            "results": [
                [result and result.payload() for result in column]
                for column in self.results.values()
            ],
            "correlations": [
                [self._correlations(name, ranks) for ranks in rank_kinds] for name in self.results
            ],
        }

    def _correlations(self, name: str, ranks: Floats) -> Payload:
        return {
            score: spearman(ranks, self.values(name, score)).astype(np.float32) for score in SCORES
        }


def _compact(counts: Integers) -> NDArray[np.generic]:
    largest = counts.max(initial=0)
    return counts.astype("u2" if largest < 2**16 else "u4" if largest < 2**32 else "f8")
