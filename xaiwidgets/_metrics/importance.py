"""Mean sizes of attributions, with intervals on them and on their ranks."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from .tables import Floats, Integers

_ALPHA, _Z = 0.05, 1.96
# Comparing every two features takes the square of their number.
_MOST_PAIRED = 1000
_ROUNDING = 1e-9


class Importance(NamedTuple):
    importance: Floats
    low: Floats
    high: Floats
    rank_low: Integers
    rank_high: Integers


def reach(values: Floats, alpha: float = _ALPHA) -> Floats:
    """Return half the width of Student's interval for the mean along the first axis."""
    if (rows := len(values)) < 2:
        return np.full(values.shape[1:], np.inf)
    return np.asarray(stdtrit(rows - 1, 1 - alpha / 2) * values.std(axis=0, ddof=1) / rows**0.5)


def importance(sizes: Floats, errors: Floats) -> Importance:
    """`errors` is each feature's mean standard error.

    It counts in full, as rows share their draws. That also covers what noise adds to a size.
    """
    means, width = sizes.mean(axis=0), np.hypot(reach(sizes), _Z * errors)
    count = _by_pairs if len(sizes) > 1 and len(means) <= _MOST_PAIRED else _by_intervals
    above, below = count(sizes, means, errors + _ROUNDING * means.max() + 1e-300)
    return Importance(means, (means - width).clip(0), means + width, 1 + above, len(means) - below)


def _by_pairs(sizes: Floats, means: Floats, errors: Floats) -> tuple[Integers, Integers]:
    """Count the features surely above and below each, by paired t-tests with Holm's correction."""
    rows, features = sizes.shape
    joint = np.atleast_2d(np.cov(sizes, rowvar=False)) / rows
    variance = (np.add.outer(joint.diagonal(), joint.diagonal()) - 2 * joint).clip(0)
    gaps = means - means[:, None]
    with np.errstate(invalid="ignore"):
        scores = np.abs(gaps) / np.hypot(np.sqrt(variance), np.add.outer(errors, errors))
    chances = 2 * stdtr(rows - 1, -scores)
    order = np.argsort(chances, axis=1)[:, :-1]
    passes = np.take_along_axis(chances, order, 1) * np.arange(features - 1, 0, -1) < _ALPHA
    sure = np.take_along_axis(gaps, order, 1) * np.logical_and.accumulate(passes, axis=1)
    return (sure > 0).sum(axis=1), (sure < 0).sum(axis=1)


def _by_intervals(sizes: Floats, means: Floats, errors: Floats) -> tuple[Integers, Integers]:
    """The same by intervals that all hold at once, which is more cautious."""
    alpha = _ALPHA / len(means)
    width = reach(sizes, alpha) + stdtrit(max(1, len(sizes) - 1), 1 - alpha / 2) * errors
    low, high = means - width, means + width
    above = len(means) - np.searchsorted(np.sort(low), high, "right")
    return above, np.searchsorted(np.sort(high), low, "left")
