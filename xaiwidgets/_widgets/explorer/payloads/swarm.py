"""One explainer's beeswarm, at four bytes a dot."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ...._analysis.record import Record
from ...._views.beeswarm import BEESWARM, beeswarm, has_beeswarm, usual_kind
from ...shared.codec import Payload

_FEWEST_LANES, _MOST_LANES, _MOST_DOTS = 8, 12, 160_000


def swarm(
    record: Record, name: str, drawn: NDArray[np.uint32] | None, worst: NDArray[np.void]
) -> Payload | None:
    """If only some rows are `drawn`, those of the `worst` pairs are added to them."""
    if not has_beeswarm(record, name):
        return None
    rows = None
    if drawn is not None:
        rows = np.unique(np.concatenate([drawn, worst["i"], worst["j"]])).astype(np.uint32)
    room = _MOST_DOTS // len(record.data)
    found = beeswarm(record, name, min(_MOST_LANES, max(_FEWEST_LANES, room)), rows)
    low, high = found.extent
    return {
        "usual": usual_kind(record) == BEESWARM,
        "title": found.title,
        "extent": found.extent,
        "rows": rows,
        "lanes": [
            {
                "feature": lane.feature,
                "levels": lane.levels,
                "places": np.rint(65535 * (lane.positions - low) / (high - low)).astype(np.uint16),
                "offsets": np.rint(127 * lane.offsets).astype(np.int8),
                "shades": lane.shades,
            }
            for lane in found.lanes
        ],
    }
