"""The explorer's panels as matplotlib figures.

Each takes the study first, draws into ``ax=`` or else a new figure, and returns the axes.
"""

from ._checks import breakdown, faithfulness, field_metrics, noise
from ._correctness import correctness
from ._curves import curves, radius
from ._features import dependence, importance, interactions, what_if
from ._inspector import inspector
from ._pairs import pairs
from ._scores import distributions, scores, worst_pairs
from ._theory import guarantees, layers
from ._vectors import vectors

__all__ = [
    "breakdown",
    "correctness",
    "curves",
    "dependence",
    "distributions",
    "faithfulness",
    "field_metrics",
    "guarantees",
    "importance",
    "inspector",
    "interactions",
    "layers",
    "noise",
    "pairs",
    "radius",
    "scores",
    "vectors",
    "what_if",
    "worst_pairs",
]
