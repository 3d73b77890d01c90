"""How much explanations change under a nudge."""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import pdist

from .tables import Floats

# As a share of an explanation's length. Networks compute in single precision.
_ROUNDING = 1e-5


def row_changes(explanations: Floats, moves: Floats) -> Floats:
    """Return each row's mean change under its nudges, over the mean change between any two rows.

    `explanations` is (rows, features), for a few hundred rows. `moves` is (nudges, k, features):
    what the nudges add to k explanations. A change within rounding counts as 0.
    """
    moved = np.linalg.norm(moves, axis=2).mean(axis=0)
    rounding = _ROUNDING * np.linalg.norm(explanations, axis=1).mean()
    between = max(float(pdist(explanations).mean()) if len(explanations) > 1 else 0, rounding)
    if between == 0 or (between == rounding and moved.mean() <= rounding):
        return np.where(moved > rounding, np.inf, 0.0)
    return np.asarray(moved * (moved > rounding) / between)
