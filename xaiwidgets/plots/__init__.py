"""The explorer's panels as matplotlib figures. Each function takes ``ax=`` and returns the axes."""

from ._curves import curves
from ._inspector import inspector
from ._scores import distributions, scores, worst_pairs
from ._vectors import vectors

__all__ = ["curves", "distributions", "inspector", "scores", "vectors", "worst_pairs"]
