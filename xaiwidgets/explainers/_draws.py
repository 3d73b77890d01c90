"""Random draws that cover their distribution more evenly than independent ones."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from .._inputs.data import Floats

# Sobol' points help in few dimensions only, and cost more to make.
_MOST_SOBOL_DIMENSIONS = 64


def even_uniforms(count: int, dimensions: int, generator: np.random.Generator) -> Floats:
    """Return (count, dimensions) in the open interval (0, 1)."""
    if dimensions <= _MOST_SOBOL_DIMENSIONS:
        from scipy.stats import qmc

        sobol = qmc.Sobol(dimensions, rng=generator)
        points = sobol.random_base2((count - 1).bit_length())[:count]
    else:  # a Latin hypercube
        strata = generator.permuted(np.tile(np.arange(count), (dimensions, 1)), axis=1)
        points = (strata.T + generator.random((count, dimensions))) / count
    return np.clip(points, 1e-12, 1 - 1e-12)


def even_normals(count: int, dimensions: int, generator: np.random.Generator) -> Floats:
    return np.asarray(ndtri(even_uniforms(count, dimensions, generator)))
