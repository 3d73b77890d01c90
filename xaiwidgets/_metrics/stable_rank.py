"""Stable rank, and the lower bounds on a Lipschitz constant that come from an embedding."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .tables import Floats, quotient


def singular_values(matrix: Floats) -> Floats:
    """From the smaller Gram matrix: exact for the large values, which are all that count here."""
    size = np.abs(matrix).max(initial=0) or 1.0
    unit = matrix / size
    gram = unit.T @ unit if len(unit) >= unit.shape[1] else unit @ unit.T
    return np.asarray(size * np.sqrt(np.maximum(np.linalg.eigvalsh(gram)[::-1], 0)))


def rank_of(values: Floats) -> float:
    """Return the Frobenius norm over the spectral norm, or 0 for a matrix of zeros."""
    return float(np.linalg.norm(values / values[0])) if values[0] else 0.0


class Spread(NamedTuple):
    """Two sizes of a set of points, each of which an L-Lipschitz map grows at most L times."""

    by_distances: float  # the fourth root of the sum, over all pairs, of distance⁴
    by_stable_rank: float  # the largest singular value times the stable rank
    centred_rank: float


def spread(points: Floats) -> Spread:
    centred = points - points.mean(axis=0)
    values = singular_values(centred)
    if not values[0]:
        return Spread(0.0, 0.0, 0.0)
    rank, squares = rank_of(values), ((centred / values[0]) ** 2).sum(axis=1)
    # The paper's closed form for this sum goes negative; this one holds for centred points.
    total = (
        2 * len(points) * squares @ squares + 2 * rank**4 + 4 * np.sum((values / values[0]) ** 4)
    )
    return Spread(float(values[0] * total**0.25), float(values[0] * rank), rank)


def lower_bounds(inputs: Spread, embedding: Spread) -> tuple[float, float]:
    by_distances, by_stable_rank = quotient(embedding[:2], inputs[:2])
    return float(by_distances), float(by_stable_rank)
