"""The scores as the figures draw them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._analysis.analysis import Analysis
from .._basics import checks
from .._checks.uncertainty import intervals
from .._metrics.scores import SCORES, Score
from .._metrics.tables import Floats, RatioTable

_BINS, _MOST_DECADES = 48, 5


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
