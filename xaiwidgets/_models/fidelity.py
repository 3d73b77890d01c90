"""The one check that a route to the model's outputs gives what the user's own object gives.

A private copy, a network's shortcut, a pipeline run in batches, uncovered logits, trees that were
read, a worker's copy and a model given to `load` all pass through `differing_rows`, on real rows
and on perturbed ones.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._inputs.data import Data, Floats
from .._inputs.probe_points import probe_points
from .trials.attempts import attempt, spread_out

SINGLE_PRECISION = float(np.finfo(np.float32).eps)

_REAL_ROWS, _MOST_VALUES = 8, 2**19
_ROUNDINGS = 8

Route = Callable[[Floats], Floats]


def differing_rows(
    found: Floats, expected: Floats, *, tolerance: float = 1e-4, epsilon: float = SINGLE_PRECISION
) -> NDArray[np.intp]:
    """Return the rows in which two matrices of outputs differ by more than rounding.

    `tolerance` is a share of how far a value lies from a typical one, and goes by row and column,
    so neither a huge row nor a large offset can hide a difference. `epsilon` is the precision that
    the model computes in.
    """
    if found.shape != expected.shape:
        return np.arange(len(expected))
    if (found == expected).all():  # the usual case, which needs no medians
        return np.arange(0)
    values = np.where(np.isfinite(expected), expected, 0.0)
    deviations = np.abs(values - np.median(values, axis=0))
    slack = tolerance * (deviations + np.median(deviations, axis=0))
    sizes = np.abs(values).max(axis=1, keepdims=True)
    slack += _ROUNDINGS * epsilon * np.maximum(sizes, np.median(sizes))
    with np.errstate(invalid="ignore"):
        same = (np.abs(found - expected) <= slack) | (found == expected)
    return np.flatnonzero(~(same | (np.isnan(found) & np.isnan(expected))).all(axis=1))


def agree(found: Floats | Exception, expected: Floats, epsilon: float = SINGLE_PRECISION) -> bool:
    """Tell whether an `attempt` gave the expected outputs. One that failed did not."""
    failed = isinstance(found, Exception)
    return not (failed or len(differing_rows(np.asarray(found), expected, epsilon=epsilon)))


@dataclass(frozen=True, eq=False)
class KnownOutputs:
    """The outputs of a trusted route at some real rows and some perturbed ones."""

    points: Floats
    outputs: Floats
    epsilon: float

    @classmethod
    def of(cls, route: Route, data: Data, epsilon: float = SINGLE_PRECISION) -> KnownOutputs:
        count = int(np.clip(_MOST_VALUES // data.values.shape[1], 2, _REAL_ROWS))
        real = data.values[spread_out(len(data), count)]
        points = np.vstack([real, probe_points(data, thorough=False)])
        outputs = attempt(route, points)
        if isinstance(outputs, Exception):  # a model may refuse points off the data
            return cls(real, route(real), epsilon)
        return cls(points, outputs, epsilon)

    def confirms(self, route: Route) -> bool:
        """Tell whether another route gives the same outputs."""
        return agree(attempt(route, self.points), self.outputs, self.epsilon)
