"""Reading the argument `neighbours=`."""

from __future__ import annotations

import copy
from typing import Any

from .._basics import checks
from ._all_pairs import AllPairs
from ._ball import Ball
from ._base import Neighbourhood


def read_neighbourhood(neighbours: Any, r: Any = None) -> Neighbourhood:
    """`r` is what ``r=None`` will mean, for a neighbourhood that draws points within it."""
    radius = None if r is None else checks.positive_number("r", r)
    if checks.is_integer(neighbours):
        return Ball(checks.whole_number("neighbours", neighbours, 1), radius)
    if neighbours is not None and not isinstance(neighbours, Neighbourhood):
        raise TypeError(
            "neighbours must be a whole number of at least 1, or an object from xw.neighbours "
            f"such as Nearest(k=5); got {neighbours!r:.80}."
        )
    chosen = AllPairs() if neighbours is None else copy.deepcopy(neighbours)
    return chosen if radius is None else chosen.within(radius)


def draws_points(neighbours: Any) -> bool:
    """Whether `neighbours=` asks for new points within a radius, and so takes an `r`."""
    if isinstance(neighbours, Neighbourhood):
        return neighbours.takes_radius
    return neighbours is not None
