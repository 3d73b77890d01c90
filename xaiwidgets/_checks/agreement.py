"""Whether explainers name the same features."""

from __future__ import annotations

import itertools
from typing import NamedTuple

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
    orders = {
        name: Order.of(reasons.importance(record, name, values), k)
        for name, values in record.attributions.items()
    }
    rows = [
        (first, second, *orders[first].against(orders[second]))
        for first, second in itertools.combinations(orders, 2)
    ]
    sides = ["first", "second"]
    return pd.DataFrame(rows, columns=[*sides, *COLUMNS]).set_index(sides)


class Order(NamedTuple):
    """Each row's features by importance."""

    steps: Floats
    sizes: Floats
    k: int

    @classmethod
    def of(cls, values: Floats, k: int) -> Order:
        sizes = reasons.sizes_of(values)
        # Sizes that differ only by rounding share their rank.
        steps = quotient(sizes, ROUNDING * sizes.max(axis=1, keepdims=True))
        return cls(np.nan_to_num(steps).round(), sizes, k)

    def against(self, other: Order) -> Floats:
        """Return the means that `COLUMNS` names."""
        # A row whose attributions are all alike has no top feature.
        ranked = np.isfinite(by_row := spearman(self.steps, other.steps))
        tops = [reasons.shared(self.sizes, other.sizes, k) for k in (1, self.k)]
        return quotient([one[ranked].sum() for one in (*tops, by_row)], ranked.sum())
