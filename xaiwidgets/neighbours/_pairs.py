"""The pairs of rows that the user says are alike."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._basics import checks
from .._basics.wording import counted
from .._inputs.data import Data
from .._metrics.scan import Request
from .._metrics.tables import DistanceTable, Integers, RatioTable
from ..explainers import Explainer
from ._base import Words
from ._listed import Listed

_FORM = "Pairs takes two row positions for each pair, as in Pairs([(0, 7), (2, 5)])"


@dataclass(init=False, eq=False, repr=False)
class Pairs(Listed):
    """Compare the pairs of rows that you say are alike.

    A pair counts once, however often and in whichever order it is given. A pair of identical rows
    has no ratio, and is left out. ``r=None`` keeps every other pair, and a smaller ``r`` drops
    the longer ones.

    Parameters
    ----------
    pairs : sequence of (int, int), or array of shape (pairs, 2)
        Positions in X, counted from 0. They are not labels of a DataFrame's index.
    """

    kind = "given"

    pairs: Integers

    def __init__(self, pairs: Any) -> None:
        self.pairs = _read(pairs)

    def __repr__(self) -> str:
        return f"Pairs({counted(len(self.pairs), 'pair')})"

    @property
    def phrase(self) -> str:
        return "given pairs"

    @property
    def words(self) -> Words:
        return Words(
            protocol="the pairs that you gave",
            heading=self.phrase,
            introduction="the pairs of rows that you gave, if they are within r.",
            extent=", {share} of those given: rows at most r apart.",
            dot="one of the given pairs",
            rows="paired rows",
        )

    def basis(self, pairs: int) -> str:
        return counted(pairs, "given pair")

    def sentence(self, within: str, distances: DistanceTable) -> str:
        twins = distances.duplicate_pairs
        left_out = f", leaving out {twins:,} of identical rows" if twins else ""
        return (
            f"We compared {counted(len(self.links.first), 'given pair')} of rows{left_out}"
            f"{self._kept(within, distances.radii[0])}: "
            f"{counted(int(distances.pairs[0]), 'pair')} counted."
        )

    def scan(self, names: Sequence[str], request: Request) -> dict[str, RatioTable]:
        """Only the given pairs of identical rows count as left out."""
        first, second, distances = self.links
        twins = first[distances == 0], second[distances == 0]
        return {
            name: replace(
                table,
                distances=replace(table.distances, listed_duplicates=len(twins[0])),
                differing_duplicates=int(
                    np.count_nonzero(self.space.vectors(name).between(*twins))
                ),
            )
            for name, table in super().scan(names, request).items()
        }

    def require_usable(self, data: Data, explainers: Mapping[str, Explainer]) -> None:
        _refuse(
            self.pairs,
            (self.pairs >= len(data)).any(axis=1),
            f"X has {counted(len(data), 'row')}, so positions run from 0 to {len(data) - 1}",
        )
        twins = data.first_twin[self.pairs]
        if (twins[:, 0] == twins[:, 1]).all():
            raise ValueError(
                "Each of the given pairs joins two identical rows, which have no ratio. "
                "Give pairs of rows that differ."
            )

    def ends(self) -> tuple[Integers, Integers]:
        return self.pairs[:, 0], self.pairs[:, 1]


def _read(given: Any) -> Integers:
    try:
        pairs = checks.as_numpy(list(given) if isinstance(given, Iterator | Set) else given)
    except ValueError as error:
        raise ValueError(f"{_FORM}; got pairs of different lengths.") from error
    if not pairs.size:
        raise ValueError(f"{_FORM}; got no pairs.")
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        hint = " Transpose it." if pairs.ndim == 2 and len(pairs) == 2 else ""
        got = f"the shape {pairs.shape}" if pairs.ndim else f"{given!r:.80}"
        raise ValueError(f"{_FORM}; got {got}.{hint}")
    if pairs.dtype.kind not in "iu" and not all(map(checks.is_integer, pairs.flat)):
        raise TypeError(
            f"{_FORM}. Positions are whole numbers; got values of type {pairs.dtype}. Convert "
            "numbers with astype(int), and labels with X.index.get_indexer."
        )
    pairs = pairs.astype(np.int64)
    _refuse(pairs, (pairs < 0).any(axis=1), "Positions count from 0, and cannot be negative")
    _refuse(pairs, pairs[:, 0] == pairs[:, 1], "A row cannot be paired with itself")
    pairs.flags.writeable = False
    return pairs


def _refuse(pairs: Integers, bad: Any, rule: str) -> None:
    if count := int(bad.sum()):
        rest = f" and {count - 4:,} more" if count > 4 else ""
        shown = checks.listed(map(tuple, pairs[bad][:4].tolist()))
        raise ValueError(f"{rule}, but Pairs holds {shown}{rest}. Fix or drop such pairs.")
