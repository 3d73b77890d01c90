"""Random draws that cover their distribution more evenly than independent ones."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from .._inputs.data import Floats

# The normal quantile of exactly 0 is infinite.
_EDGE = 1e-12
_BITS = 30


def sobol_uniforms(sizes: list[int], dimensions: int, generator: np.random.Generator) -> Floats:
    """Runs of scrambled Sobol' points, which balance pairs of features too.

    Each run flips their binary digits in a random way of its own, which makes the runs independent.
    """
    from scipy.stats import qmc

    engine = qmc.Sobol(dimensions, bits=_BITS, rng=generator)
    points = (engine.random_base2((max(sizes) - 1).bit_length()) * 2**_BITS).astype(np.uint32)
    flips = generator.integers(2**_BITS, size=(len(sizes), dimensions), dtype=np.uint32)
    runs = [points[:count] ^ own for count, own in zip(sizes, flips, strict=True)]
    return np.asarray((np.vstack(runs) + 0.5) / 2**_BITS)


def stratified(count: int, generator: np.random.Generator) -> Floats:
    """One uniform draw from each of `count` equal slices, in a random order."""
    return (generator.permutation(count) + generator.random(count)) / count


def latin_normals(count: int, dimensions: int, generator: np.random.Generator) -> Floats:
    """A Latin hypercube of half the draws, and then their negatives."""
    half = (count + 1) // 2
    slices = generator.permuted(np.tile(np.arange(half), (dimensions, 1)), axis=1).T
    normals = ndtri(np.clip((slices + generator.random(slices.shape)) / half, _EDGE, 1 - _EDGE))
    return np.vstack([normals, -normals])[:count]
