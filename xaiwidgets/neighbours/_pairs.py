"""The pairs of rows that the user says are alike."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._basics import checks
from .._basics.wording import counted
from .._data.data import Data
from .._metrics.tables import DistanceTable, Integers
from ..explainers import Explainer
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

    def sentence(self, within: str, distances: DistanceTable) -> str:
        return f"We compared {counted(int(distances.pairs[0]), 'given pair')} within {within}."

    def require_usable(self, data: Data, explainers: Mapping[str, Explainer]) -> None:
        _refuse(
            self.pairs,
            (self.pairs >= len(data)).any(axis=1),
            f"X has {counted(len(data), 'row')}, so positions run from 0 to {len(data) - 1}",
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
