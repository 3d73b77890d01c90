"""How far apart two explanations are, with a file for each answer."""

from .base import Distance
from .norm import Norm

__all__ = ["KINDS", "Distance", "Norm"]

KINDS: list[type[Distance]] = [Norm]
