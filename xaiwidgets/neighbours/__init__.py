"""Which pairs are compared. Pass one of these as ``neighbours=``."""

from ._all_pairs import AllPairs
from ._ball import Ball
from ._base import Neighbourhood
from ._nearest import Nearest
from ._pairs import Pairs

__all__ = ["Nearest", "Pairs"]

KINDS: list[type[Neighbourhood]] = [AllPairs, Ball, Nearest, Pairs]
