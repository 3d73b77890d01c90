"""Intervals on astuteness and area. They need a pass of their own for each radius."""

from __future__ import annotations

import numpy as np

from ...._study.analysis import Analysis
from ...._study.reports import uncertainty
from ...shared.codec import Payload

# A pass holds two numbers for each row, λ and explainer. Large studies get coarser bands.
_MOST_CELLS = 2**21
_FEWEST_LAMS = 24


def intervals(
    analysis: Analysis, r: float, lam: float, lams: list[float], names: list[str]
) -> Payload:
    """Return intervals at `lam`, and at as many of the curves' `lams` as are cheap."""
    room = max(_FEWEST_LAMS, _MOST_CELLS // (len(analysis.record.data) * len(names)))
    spread = np.linspace(0, len(lams) - 1, min(room, len(lams))).round().astype(int)
    chosen = np.union1d(np.array(lams, dtype=np.float64)[spread], [lam])
    table = uncertainty.intervals(analysis, chosen, r, names)
    return {
        "r": r,
        "lams": chosen,
        "names": names,
        "bands": [
            {
                score: table.loc[name][[f"{score}_low", f"{score}_high"]].to_numpy().T
                for score in ("astuteness", "area")
            }
            for name in names
        ],
    }
