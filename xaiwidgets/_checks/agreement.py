"""Whether explainers name the same features."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from .._analysis.analysis import Analysis
from .._analysis.record import Record
from .._basics import checks
from .._metrics.distances.top import ROUNDING
from .._metrics.tables import Floats, quotient
from . import reasons

COLUMNS = ["same_top_feature", "top_k_overlap", "rank_correlation"]


def importance(record: Record, name: str, attributions: Floats) -> Floats:
    """Return sizes that compare across features: a slope counts for one standard deviation."""
    return np.abs(attributions * record.data.weights_for(record.methods[name].unit))


def agreement(analysis: Analysis, k: int) -> pd.DataFrame:
    record = analysis.record
    k = min(checks.whole_number("k", k, 1), record.data.feature_count)
    orders = {
        name: Order.of(importance(record, name, values), k)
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

    ranks: Floats
    sizes: Floats
    k: int

    @classmethod
    def of(cls, values: Floats, k: int) -> Order:
        sizes = reasons.sizes_of(values)
        # Sizes that differ only by rounding share their rank.
        steps = quotient(sizes, ROUNDING * sizes.max(axis=1, keepdims=True))
        return cls(rankdata(np.nan_to_num(steps).round(), axis=1), sizes, k)

    def against(self, other: Order) -> Floats:
        """Return the means that `COLUMNS` names."""
        # A row whose attributions are all alike has no top feature.
        ranked = np.isfinite(by_row := _correlations(self.ranks, other.ranks))
        tops = [reasons.shared(self.sizes, other.sizes, k) for k in (1, self.k)]
        return quotient([one[ranked].sum() for one in (*tops, by_row)], ranked.sum())


def _correlations(first: Floats, second: Floats) -> Floats:
    """Return Pearson's correlation within each row, or NaN where either is constant."""
    first, second = (part - part.mean(axis=1, keepdims=True) for part in (first, second))
    sizes = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return quotient(np.einsum("ij,ij->i", first, second), sizes)
