"""Where to draw a graph's nodes: by stress majorisation (Gansner, Koren and North, 2004)."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from .matrix import Floats, Positions

_MOST_STEPS, _MOST_PAIRS = 100, 2**24


def layout(size: int, edges: Positions) -> Floats:
    """Return (size, 2) places, about as far apart as the paths between them are long."""
    links = csr_array((np.ones(edges.shape[1]), tuple(edges.astype(np.int32))), (size, size))
    hops = shortest_path(links, directed=False, unweighted=True)
    hops[np.isinf(hops)] = 1 + hops.max(where=np.isfinite(hops), initial=0)
    weights = np.divide(1, hops**2, out=np.zeros_like(hops), where=hops > 0)
    # The start is the distances from three far corners, shaken so that twins can part.
    first = hops[0].argmax()
    second = hops[first].argmax()
    third = np.minimum(hops[first], hops[second]).argmax()
    places = (hops[first] - hops[second]) / 2 + 1j * hops[third]
    places += np.random.default_rng(0).normal(0, 0.1, (size, 2)) @ [1, 1j]
    for _ in range(min(_MOST_STEPS, _MOST_PAIRS // size**2) * (size > 1)):
        apart = places[:, None] - places
        wanted = places + hops * apart / np.abs(apart).clip(1e-9)
        places = (places + 3 * (weights * wanted).sum(axis=1) / weights.sum(axis=1)) / 4
    return np.column_stack([places.real, places.imag])
