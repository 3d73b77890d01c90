"""Single pairs, for the panel that draws each as a dot."""

from __future__ import annotations

import numpy as np

from ...._study.analysis import Analysis
from ....neighbours._base import Neighbourhood
from ...shared.codec import Payload

# 180,000 pairs: more dots than a plot has room to tell apart.
_MOST_ROWS = 600


def dots(analysis: Analysis, names: list[str]) -> Payload:
    """Return every pair in the order of scipy's `pdist`; of many rows, those of a sample."""
    pairs, count = analysis.pairs, len(analysis.record.data)
    rows = np.sort(np.random.default_rng(0).permutation(count)[:_MOST_ROWS])
    i, j = (rows[ends] for ends in np.triu_indices(len(rows), 1))

    return {
        "names": names,
        "rows": len(rows),
        "distances": pairs.space.points.between(i, j).astype(np.float32),
        "changes": [pairs.space.vectors(name).between(i, j).astype(np.float32) for name in names],
    }


def sampled_dots(pairs: Neighbourhood, name: str, r: float) -> Payload:
    distances, changes = (part.astype(np.float32) for part in pairs.edges(name, r)[2:])
    return {"names": [name], "rows": len(changes), "distances": distances, "changes": [changes]}
