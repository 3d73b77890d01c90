"""Robustness under added noise, as Quantus and captum define it.

Each function takes the values at the rows, (n, m), and at perturbed copies, (copies, n, m), and
returns (copies, n).
"""

from __future__ import annotations

import numpy as np

from .tables import Floats, quotient

# What Quantus puts in place of a divisor that is exactly zero.
_FLOOR = 1e-6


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
