"""Random draws that cover their distribution more evenly than independent ones."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from .._inputs.data import Floats

# The normal quantile of exactly 0 is infinite.
_EDGE = 1e-12


def sobol_uniforms(count: int, dimensions: int, generator: np.random.Generator) -> Floats:
    """Scrambled Sobol' points. They balance pairs of features too, which helps a regression."""
    from scipy.stats import qmc

    points = qmc.Sobol(dimensions, rng=generator).random_base2((count - 1).bit_length())
    return np.clip(points[:count], _EDGE, 1 - _EDGE)


def latin_normals(count: int, dimensions: int, generator: np.random.Generator) -> Floats:
    """A Latin hypercube: each feature gets one draw from each of `count` equally likely slices."""
    slices = generator.permuted(np.tile(np.arange(count), (dimensions, 1)), axis=1).T
    uniforms = (slices + generator.random((count, dimensions))) / count
    return np.asarray(ndtri(np.clip(uniforms, _EDGE, 1 - _EDGE)))
