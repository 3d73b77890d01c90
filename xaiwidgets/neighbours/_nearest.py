"""Each row with its nearest rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .._basics import checks
from .._basics.wording import counted
from .._inputs.data import Data
from .._metrics.nearest import nearest_rows
from .._metrics.tables import DistanceTable, Integers
from ..explainers import Explainer
from ._base import Words
from ._listed import Listed


@dataclass
class Nearest(Listed):
    """Compare each row with its `k` nearest rows, found exactly.

    Rows identical to it are passed over, and ties go to the earlier row. Two rows that choose each
    other make one pair. ``r=None`` keeps every pair, and a smaller ``r`` drops the longer ones.

    No limit on the rows applies. Past 20,000, the median distance and locality's denominator come
    from a seeded sample of all pairs, and the study says so.

    Parameters
    ----------
    k : int
        How many neighbours each row chooses.

    Examples
    --------
    >>> import numpy as np
    >>> import xaiwidgets as xw
    >>> X = np.array([[0.0], [1.0], [3.0], [7.0]])
    >>> study = xw.Study(X, {"squares": X**2}, neighbours=xw.neighbours.Nearest(k=1))
    >>> study.local_lipschitz("squares").tolist()
    [1.0, 4.0, 10.0, 10.0]
    """

    kind = "nearest"

    k: int = 5

    def __post_init__(self) -> None:
        self.k = checks.whole_number("k", self.k, 1)

    @property
    def phrase(self) -> str:
        return counted(self.k, "nearest neighbour")

    @property
    def words(self) -> Words:
        each = f"each row with its {self.phrase}"
        return Words(
            protocol=each,
            heading=self.phrase,
            introduction=f"{each}, if they are within r.",
            extent=", {share} of all: nearest rows, at most r apart.",
            dot="a row and one of its nearest",
        )

    def basis(self, pairs: int) -> str:
        return f"{counted(pairs, 'pair')} of a row and one of its {self.phrase}"

    def sentence(self, within: str, distances: DistanceTable) -> str:
        return (
            f"We compared each row with its {self.phrase}, passing over identical rows and giving "
            f"ties to the earlier row{self._kept(within, distances.radii[0])}: "
            f"{counted(int(distances.pairs[0]), 'pair')}, each counted once."
        )

    def require_usable(self, data: Data, explainers: Mapping[str, Explainer]) -> None:
        if self.k >= len(data):
            raise ValueError(
                f"Nearest(k={self.k}) needs more than {counted(self.k, 'row')}, and X has "
                f"{len(data):,}. Choose a k of at most {len(data) - 1:,}."
            )

    def ends(self) -> tuple[Integers, Integers]:
        with self.space.mapper("Finding the nearest rows") as mapper:
            chosen = nearest_rows(self.space.points, self.k, mapper)
        return np.nonzero(chosen >= 0)[0], chosen[chosen >= 0]
