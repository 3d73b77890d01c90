"""The scores as the figures draw them, and which of them may share an axis."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._analysis.analysis import Analysis
from .._analysis.record import Record
from .._basics import checks
from .._basics.names import MODEL
from .._checks.uncertainty import intervals
from .._metrics.scores import SCORES, Score
from .._metrics.tables import Floats, RatioTable, widened
from .plane import spread_rows

_BINS, _MOST_DECADES = 48, 5
NO_UNIT, OUTPUT, UNKNOWN = "none", "output", "unknown"
_CURVE_POINTS = 400
MOST_DOTS = 10_000
# Near pairs are looked for among this many pairs, or fewer where the rows are wide.
_MOST_TRIED = 500_000
_MOST_TRIED_VALUES = 2**27


def read_score(key: str, lam: float | None) -> tuple[Score, str]:
    """Check a plot's ``score=`` against `lam`, and return it with its name for an axis."""
    checks.one_of("score", key, list(SCORES))
    score = SCORES[key]
    if score.at_lam != (lam is not None):
        raise ValueError('lam= and score="astuteness" go together. Give both, or neither.')
    at = "" if lam is None else f" at λ = {checks.real_number('lam', lam, 0):g}"
    return score, score.title + at


def with_interval(score: Score, table: RatioTable) -> Floats:
    """Return (3, radii): the score, at the table's one λ if it takes one, then its interval."""
    return np.vstack([score.read(table).ravel(), score.interval(table)])


def bars(analysis: Analysis, names: list[str], key: str, r: float, lam: float | None) -> Floats:
    """Return (3, names): one score of each, then its interval."""
    if lam is None:
        tables = analysis.tables(names, r)
        return np.hstack([with_interval(SCORES[key], tables[name]) for name in names])
    table = intervals(analysis, lam, r, names).loc[names]
    return table[[key, f"{key}_low", f"{key}_high"]].to_numpy().T


def histograms(by_row: Sequence[Floats]) -> tuple[Floats, list[Floats]]:
    """Return edges on a log axis and each one's counts. The first bar holds all that is smaller."""
    every = np.concatenate(by_row)
    positive = every[every > 0] if (every > 0).any() else np.ones(1)
    lowest = max(positive.min(), positive.max() / 10**_MOST_DECADES)
    edges = np.geomspace(lowest / 1.2, positive.max() * 1.2, _BINS + 1)
    return edges, [np.histogram(np.maximum(one, edges[0]), edges)[0] for one in by_row]


def unit_of(record: Record, name: str) -> str:
    """A ratio has the unit of its explanation."""
    if name == MODEL:
        return OUTPUT
    return (record.methods[name].unit or UNKNOWN) if record.distance.has_unit else NO_UNIT


def comparable_with(record: Record, name: str) -> list[str]:
    return [one for one in record.channels if unit_of(record, one) == unit_of(record, name)]


def log_lams(analysis: Analysis, names: list[str], r: float, lam: float | None) -> Floats:
    """Return λ from well below the smallest mean ratio to just past the largest ratio."""
    tables = analysis.tables(names, r).values()
    varied = [table for table in tables if table.max_ratio[0] > 0]
    highs = [table.max_ratio[0] for table in varied] or [1.0]
    # A constant explanation's ratios are rounding errors, which must not squeeze the others.
    low = max(min((table.mean_ratio[0] for table in varied), default=0.2) / 20, max(highs) / 1e7)
    marked = [lam / 1.3, lam] if lam else []
    return np.geomspace(min([low, *marked]), 1.3 * max(highs + marked), _CURVE_POINTS)


def pair_dots(analysis: Analysis, name: str, r: float, reach: float) -> list[Floats]:
    """Return (2, dots) for the near pairs, and for those from r to `reach` at the same rate."""
    tried = np.clip(
        _MOST_TRIED_VALUES // analysis.record.data.feature_count, MOST_DOTS, _MOST_TRIED
    )
    dots = np.array(analysis.pairs.drawn_edges(name, r, math.isqrt(2 * tried))[2:])
    near = dots[:, (dots[0] > 0) & (dots[0] <= widened(r))]
    far = dots[:, (dots[0] > widened(r)) & (dots[0] <= reach)]
    rate = MOST_DOTS / max(near.shape[1], MOST_DOTS)
    return [
        found[:, spread_rows(found.shape[1], min(MOST_DOTS, round(rate * found.shape[1])))]
        for found in (near, far)
    ]


def broken_pairs(
    analysis: Analysis, name: str, r: float, lam: float, most: int
) -> tuple[NDArray[np.void], str]:
    """Return the worst pairs that break λ, and what the key says of them."""
    table = analysis.pairs.tables([name], [r], [lam], top=most)[name]
    worst = table.worst_within(0)[:most]
    worst = worst[worst["ratio"] > widened(lam)]
    if not table.distances.pairs[0]:
        return worst, f"no pair within r = {r:.5g}"
    broken = int(table.distances.pairs[0] - table.within[0, 0])
    count = f"worst {len(worst)} of {broken:,}" if len(worst) < broken else broken
    return worst, f"{count} over λ = {lam:g}"
