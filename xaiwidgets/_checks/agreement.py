"""Whether explainers name the same features."""

from __future__ import annotations

import itertools

import numpy as np
import pandas as pd

from .._analysis.analysis import Analysis
from .._basics import checks
from .._metrics.distances.top import ROUNDING
from .._metrics.maps import spearman
from .._metrics.tables import Floats, quotient
from . import reasons

COLUMNS = ["same_top_feature", "top_k_overlap", "rank_correlation"]


def agreement(analysis: Analysis, k: int) -> pd.DataFrame:
    record = analysis.record
    k = min(checks.whole_number("k", k, 1), record.data.feature_count)
    sizes = {name: own * record.weights_of(name) for name, own in record.attributions.items()}
    rows = [
        (first, second, *compare(sizes[first], sizes[second], k))
        for first, second in itertools.combinations(sizes, 2)
    ]
    sides = ["first", "second"]
    return pd.DataFrame(rows, columns=[*sides, *COLUMNS]).set_index(sides)


def compare(first: Floats, second: Floats, k: int) -> Floats:
    """Return the means over rows that `COLUMNS` names, by the sizes of two sets of attributions."""
    ours, theirs = reasons.sizes_of(first), reasons.sizes_of(second)
    # A row whose attributions are all alike has no top feature.
    ranked = np.isfinite(by_row := spearman(_rounded(ours), _rounded(theirs)))
    tops = [reasons.shared(ours, theirs, count) for count in (1, k)]
    return quotient([one[ranked].sum() for one in (*tops, by_row)], ranked.sum())


def _rounded(sizes: Floats) -> Floats:
    """Sizes that differ only by rounding then share their rank."""
    return np.nan_to_num(quotient(sizes, ROUNDING * sizes.max(axis=1, keepdims=True))).round()
