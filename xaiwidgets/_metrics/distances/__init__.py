"""How far apart two explanations are, with a file for each answer."""

from typing import Any

from .base import Distance, Norm
from .cosine import Cosine
from .rank import Rank
from .top import Top

__all__ = ["KINDS", "Distance", "Norm", "read_distance"]

KINDS: list[type[Distance]] = [Norm, Cosine, Rank, Top]


def read_distance(name: Any) -> Distance:
    """Return the distance that the user passed as `distance=`."""
    for kind in KINDS if isinstance(name, str) else ():
        if found := kind.named(name):
            return found
    raise ValueError(
        'distance must be "norm", "cosine", "rank", or "top-" and a whole number of at least 1, '
        f'such as "top-3"; got {name!r:.80}.'
    )
