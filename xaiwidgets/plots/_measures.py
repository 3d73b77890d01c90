"""The scores that a plot's ``score=`` can name."""

from __future__ import annotations

import numpy as np

from .._basics import checks
from .._basics.names import MODEL
from .._metrics import intervals
from .._metrics.scores import SCORES
from .._metrics.tables import Floats, RatioTable
from ._style import Series

SHARES = ("astuteness", "normalised_astuteness")

_ESTIMATES = {"locality": intervals.locality, "mean_ratio": intervals.mean_ratio}


def label(score: str, lam: float | None) -> str:
    """Check the score against `lam`, and return its name for an axis."""
    checks.one_of("score", score, list(SCORES))
    if (score == "astuteness") != (lam is not None):
        raise ValueError('lam= and score="astuteness" go together. Give both, or neither.')
    if lam is None:
        return SCORES[score].title
    return f"Astuteness at λ = {checks.real_number('lam', lam, 0):g}"


def advice(score: str) -> str:
    if score == "normalised_astuteness":
        return "(shape, not size)"
    return f"({'higher' if score in SHARES else 'lower'} is steadier)"


def changing(series: Series) -> str:
    return "output" if series.name == MODEL else "explanation"


def read(table: RatioTable, score: str) -> Floats:
    """Return (3, radii): the score, and the ends of its 95% interval or NaN."""
    values = table.astuteness[:, 0] if score == "astuteness" else getattr(table, score)
    if score in _ESTIMATES:
        return np.array([values, *intervals.positive_interval(_ESTIMATES[score](table))])
    return np.array([values, *np.full((2, len(values)), np.nan)])
