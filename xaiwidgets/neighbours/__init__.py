"""Which pairs are compared. Pass one of these as ``neighbours=``."""

from ._all_pairs import AllPairs
from ._ball import Ball
from ._base import Neighbourhood
from ._nearest import Nearest
from ._pairs import Pairs
from ._perturbed import Perturbed
from ._worst import Worst

__all__ = ["Nearest", "Pairs", "Perturbed", "Worst"]

KINDS: list[type[Neighbourhood]] = [AllPairs, Ball, Nearest, Pairs, Perturbed, Worst]
