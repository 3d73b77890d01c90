"""Tables of scores, cut down to what the browser looks up."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...._basics.names import NOISE
from ...._metrics.outliers import Outliers
from ...._metrics.scores import WITHOUT_LAM
from ...._metrics.tables import Floats, RatioTable, widened
from ...shared.codec import Payload
from ...shared.stops import lam_range
from .thinning import Thinning

# Worst pairs kept for every radius: as many lines as a scatter plot can show.
WORST_KEPT = 200
# Flat regions give ratios near zero, which would stretch a log scale without end. This says how
# far below the high ratios the levels of the rows still reach.
_LEVEL_DEPTH = 1e4


class Scored(NamedTuple):
    """One explainer at several radii."""

    table: RatioTable
    outliers: Outliers
    partners: list[str] | None  # of the worst pairs, where their rows do not tell


def counts(table: RatioTable, keep: NDArray[np.bool_] | slice = slice(None)) -> Payload:
    """Return how many near pairs keep to each λ that `keep` picks, and the sum of their ratios."""
    dtype = np.uint32 if table.distances.distinct_pairs < 2**32 else np.float64
    return {
        "radii": table.distances.radii,
        "lams": table.lams[keep],
        "within": table.within[:, keep].astype(dtype),
        "sums": table.within_sum[:, keep],
    }


def curves(table: RatioTable) -> Payload:
    """Return the counts that draw the curves, and the scores that do not depend on λ."""
    # Inside a flat stretch of the curves, the counts follow from those at its two ends.
    rises = (np.diff(table.within, axis=1) != 0).any(axis=0)
    return {
        "counts": counts(table, np.append(True, rises) | np.append(rises, True)),
        "pairs": table.distances.pairs.astype(np.float64),
        "scores": {key: score.read(table) for key, score in WITHOUT_LAM.items()},
    }


def control(name: str, table: RatioTable) -> Payload:
    return {"kind": "noise" if name == NOISE else "identity", "grid": curves(table)}


def grid(scored: Scored, thinning: Thinning) -> Payload:
    """Return everything that depends on the radius."""
    table, outliers, partners = scored
    by_row = {
        "lle": thinning.taken(table.local_lipschitz),
        "as": thinning.taken(table.average_sensitivity),
    }
    low, high = level_range(by_row["as"], float(table.row_max.max()))
    worst = table.worst
    return curves(table) | {
        "lamRange": lam_range(table),
        "rowsCounted": table.distances.rows_with_neighbours.astype(np.uint32),
        "intervals": {key: one.interval(table) for key, one in WITHOUT_LAM.items() if one.estimate},
        "outliers": {
            "pairs": outliers.pairs.tolist(),
            "row": outliers.row.tolist(),
            "scoreWithout": outliers.score_without,
        },
        "levels": {key: thinning.placed(levels(one, low, high).T) for key, one in by_row.items()},
        "levelRange": [low, high],
        "worst": {
            "kept": WORST_KEPT,
            "i": worst["i"].astype(np.uint32),
            "j": worst["j"].astype(np.uint32),
            "partners": partners,
            "distance": worst["distance"],
            "ratio": worst["ratio"],
            "firstStop": worst["stop"].astype(np.uint8),
            "cumulative": table.distances.nested,
        },
    }


def first_stops(distances: Floats, radii: Floats) -> NDArray[np.uint8]:
    """Return the first of `radii` at which each pair is near. Identical rows never are."""
    stops = np.searchsorted(widened(radii), distances)
    return np.where(distances > 0, stops, len(radii)).astype(np.uint8)


def level_range(means: Floats, high: float) -> tuple[float, float]:
    """Return the stretch that holds nearly every row's LLE and AS, at every radius."""
    positive = means[means > 0]
    if len(positive) == 0:
        return 0.5, 1.0
    # Starting below the smallest value keeps the first level for zeros and what is cut off.
    low = max(0.8 * positive.min(), np.quantile(positive, 0.9) / _LEVEL_DEPTH)
    return min(float(low), high / 2), high


def levels(values: Floats, low: float, high: float) -> NDArray[np.uint8]:
    """Return 1 to 255 on a log scale from `low` to `high`, and 0 for NaN."""
    position = np.log(np.clip(values, low, high) / low) / np.log(high / low)
    return np.asarray(np.nan_to_num(np.rint(1 + 254 * position)), dtype=np.uint8)
