"""The scores that a plot's ``measure=`` can name."""

from __future__ import annotations

import numpy as np

from .._inputs import checks
from .._metrics import intervals
from .._metrics.tables import Floats, RatioTable
from .._study.record import MODEL
from ._style import Series

TITLES = {
    "locality": "Locality",
    "astuteness": "Astuteness",
    "normalised_astuteness": "Normalised astuteness",
    "mean_ratio": "Mean ratio",
    "max_ratio": "Largest ratio",
    "mean_lle": "Mean LLE",
    "mean_as": "Mean AS",
}
SHARES = ("astuteness", "normalised_astuteness")

_ESTIMATES = {"locality": intervals.locality, "mean_ratio": intervals.mean_ratio}


def label(measure: str, lam: float | None) -> str:
    """Check the measure against `lam`, and return its name for an axis."""
    checks.one_of("measure", measure, list(TITLES))
    if (measure == "astuteness") != (lam is not None):
        raise ValueError('lam= and measure="astuteness" go together. Give both, or neither.')
    if lam is None:
        return TITLES[measure]
    return f"Astuteness at λ = {checks.real_number('lam', lam, 0):g}"


def advice(measure: str) -> str:
    if measure == "normalised_astuteness":
        return "(shape, not size)"
    return f"({'higher' if measure in SHARES else 'lower'} is steadier)"


def changing(series: Series) -> str:
    return "output" if series.name == MODEL else "explanation"


def read(table: RatioTable, measure: str) -> Floats:
    """Return (3, radii): the score, and the ends of its 95% interval or NaN."""
    values = table.astuteness[:, 0] if measure == "astuteness" else getattr(table, measure)
    if measure in _ESTIMATES:
        return np.array([values, *intervals.positive_interval(_ESTIMATES[measure](table))])
    return np.array([values, *np.full((2, len(values)), np.nan)])
