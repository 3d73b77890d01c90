"""Which pairs are compared, with a file for each neighbourhood."""

from ._all_pairs import AllPairs
from ._ball import Ball
from ._base import Neighbourhood

__all__: list[str] = []

KINDS: list[type[Neighbourhood]] = [AllPairs, Ball]
