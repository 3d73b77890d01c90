"""Single pairs, for the panel that draws each as a dot."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ...._metrics.tables import Floats
from ...._metrics.tiles import paired_distances
from ...._study.sampled import SampledPairs
from ...._study.study import Study
from ...shared.codec import Payload

# 180,000 pairs: more dots than a plot has room to tell apart.
_MOST_ROWS = 600


def dots(study: Study, names: list[str]) -> Payload:
    """Return every pair in the order of scipy's `pdist`; of many rows, those of a sample."""
    pairs, count = study._pairs, len(study._record.data)
    rows = np.sort(np.random.default_rng(0).permutation(count)[:_MOST_ROWS])
    i, j = (rows[ends] for ends in np.triu_indices(len(rows), 1))

    def apart(array: Floats) -> NDArray[np.float32]:
        return paired_distances(array, i, j, study._record.p).astype(np.float32)

    return {
        "names": names,
        "rows": len(rows),
        "distances": apart(pairs._points),
        "changes": [apart(pairs.channel(name)) for name in names],
    }


def sampled_dots(pairs: SampledPairs, name: str, r: float) -> Payload:
    distances, changes = (part.astype(np.float32) for part in pairs.worst_points(name, r))
    return {"names": [name], "rows": len(changes), "distances": distances, "changes": [changes]}
