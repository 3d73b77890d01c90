"""How much explanations change under added noise: steadiness, and Quantus's and captum's metrics.

`own` is the values at the rows, (n, m), and `perturbed` those at copies of them, (copies, n, m).
"""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import pdist

from .tables import Floats, quotient

# What Quantus puts in place of a divisor that is exactly zero.
_FLOOR = 1e-6
# As a share of an explanation's length. Networks compute in single precision.
_ROUNDING = 1e-5


def change(own: Floats, perturbed: Floats) -> Floats:
    return np.asarray(np.linalg.norm(own - perturbed, axis=-1))


def sensitivity(own: Floats, perturbed: Floats) -> Floats:
    """The change in explanation over the explanation's size (Yeh and others, 2019)."""
    return quotient(change(own, perturbed), np.linalg.norm(own, axis=-1))


def relative_change(own: Floats, perturbed: Floats) -> Floats:
    return np.asarray(np.linalg.norm((own - perturbed) / _nonzero(own), axis=-1))


def stability(explanation_change: Floats, other_change: Floats) -> Floats:
    """A relative change in explanation over a change elsewhere (Agarwal and others, 2022)."""
    return explanation_change / _nonzero(other_change)


def _nonzero(values: Floats) -> Floats:
    return np.where(values == 0, _FLOOR, values)


def ball_offsets(shape: tuple[int, ...], p: float, generator: np.random.Generator) -> Floats:
    """Draw points uniformly from the unit p-ball (Barthe, Guédon, Mendelson and Naor, 2005)."""
    signed = generator.uniform(-1, 1, shape)
    if p == np.inf:
        return signed
    # Each coordinate has density exp(-|x|^p); this form of it does not underflow at large p.
    points = signed * generator.gamma(1 + 1 / p, size=shape) ** (1 / p)
    total = (np.abs(points) ** p).sum(axis=-1) + generator.exponential(size=shape[:-1])
    return np.asarray(points / total[..., None] ** (1 / p))


def row_changes(explanations: Floats, moves: Floats) -> Floats:
    """Return each row's mean change under its nudges, over the mean change between any two rows.

    `explanations` is (rows, features), for a few hundred rows. `moves` is (nudges, k, features):
    what the nudges add to k explanations. A change within rounding counts as 0.
    """
    moved = np.linalg.norm(moves, axis=2).mean(axis=0)
    rounding = _ROUNDING * np.linalg.norm(explanations, axis=1).mean()
    between = max(float(pdist(explanations).mean()) if len(explanations) > 1 else 0, rounding)
    if between == 0 or (between == rounding and moved.mean() <= rounding):
        return np.where(moved > rounding, np.inf, 0.0)
    return np.asarray(moved * (moved > rounding) / between)
