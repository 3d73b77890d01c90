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


def stratified(count: int, generator: np.random.Generator) -> Floats:
    """One uniform draw from each of `count` equal slices, in a random order."""
    return (generator.permutation(count) + generator.random(count)) / count


def latin_normals(count: int, dimensions: int, generator: np.random.Generator) -> Floats:
    """A Latin hypercube of half the draws, and then their negatives."""
    half = (count + 1) // 2
    slices = generator.permuted(np.tile(np.arange(half), (dimensions, 1)), axis=1).T
    normals = ndtri(np.clip((slices + generator.random(slices.shape)) / half, _EDGE, 1 - _EDGE))
    return np.vstack([normals, -normals])[:count]
