"""What the spread between replicates misses of a mean gradient's error."""

from __future__ import annotations

import numpy as np

from .._inputs.data import Floats
from ._sampling import pooled

# Gradients that differ by less than this share are equal but for rounding.
_SAME = 1e-5


def for_skew(replicates: Floats, units: Floats) -> Floats:
    """Return a factor for each row, which gives the longer side of an interval on the log scale.

    Gradients vary by factors, so a mean that falls short of the truth has too small a spread too.
    """
    lengths = np.sqrt(np.einsum("krf,krf,f->kr", replicates, replicates, units**2))
    mean, error = np.hsplit(pooled(lengths[..., None]), 2)
    return np.exp(error / (mean + 1e-300))


def for_unmet_jumps(values: Floats, errors: Floats, wide: Floats, samples: int) -> Floats:
    """Where all draws agree and `wide` pairs of draws do not, return the effect of one of those."""
    sizes = _SAME * np.abs(values)
    if not (agree := errors <= sizes).any():
        return np.zeros(values.shape)
    jumps = np.abs(np.nan_to_num(wide, posinf=0, neginf=0) - values).max(axis=0)
    return np.where(agree & (jumps > sizes), 2 * jumps / samples, 0)
