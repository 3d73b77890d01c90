"""Each row with its nearest rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .._basics import checks
from .._basics.wording import counted
from .._data.data import Data
from .._metrics.tables import DistanceTable, Integers
from ..explainers import Explainer
from ._listed import Listed


@dataclass
class Nearest(Listed):
    """Compare each row with its `k` nearest rows, found exactly.

    Rows identical to it are passed over, and ties go to the earlier row. Two rows that choose each
    other make one pair. ``r=None`` keeps every pair, and a smaller ``r`` drops the longer ones.

    Parameters
    ----------
    k : int
        How many neighbours each row chooses.
    """

    kind = "nearest"

    k: int = 5

    def __post_init__(self) -> None:
        self.k = checks.whole_number("k", self.k, 1)

    @property
    def phrase(self) -> str:
        return counted(self.k, "nearest neighbour")

    def sentence(self, within: str, distances: DistanceTable) -> str:
        return (
            f"We compared each row with its {self.phrase} within {within}: "
            f"{counted(int(distances.pairs[0]), 'pair')}."
        )

    def require_usable(self, data: Data, explainers: Mapping[str, Explainer]) -> None:
        if self.k >= len(data):
            raise ValueError(
                f"Nearest(k={self.k}) needs more than {counted(self.k, 'row')}, and X has "
                f"{len(data):,}. Choose a k of at most {len(data) - 1:,}."
            )

    def ends(self) -> tuple[Integers, Integers]:
        chosen = []
        for row in range(len(self.space.data)):
            distances = self.space.points.from_row(row)
            order = np.argsort(distances, kind="stable")
            chosen.append(order[distances[order] > 0][: self.k])
        return np.repeat(np.arange(len(chosen)), list(map(len, chosen))), np.concatenate(chosen)
