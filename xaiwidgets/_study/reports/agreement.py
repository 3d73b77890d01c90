"""Whether explainers name the same features."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ..._basics import checks
from ..._metrics.tables import Floats, Integers, quotient
from ..analysis import Analysis
from ..record import Record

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
    tops: Integers  # (n, k), the largest first

    @classmethod
    def of(cls, sizes: Floats, k: int) -> Order:
        return cls(rankdata(sizes, axis=1), np.argsort(-sizes, axis=1, kind="stable")[:, :k].copy())

    def against(self, other: Order) -> Floats:
        """Return the means that `COLUMNS` names."""
        # A row whose attributions are all alike has no top feature.
        ranked = np.isfinite(by_row := _correlations(self.ranks, other.ranks))
        same = (self.tops[:, :, None] == other.tops[:, None, :])[ranked]
        totals = same[:, 0, 0].sum(), same.sum() / self.tops.shape[1], by_row[ranked].sum()
        return quotient(totals, ranked.sum())


def _correlations(first: Floats, second: Floats) -> Floats:
    """Return Pearson's correlation within each row, or NaN where either is constant."""
    first, second = (part - part.mean(axis=1, keepdims=True) for part in (first, second))
    sizes = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return quotient(np.einsum("ij,ij->i", first, second), sizes)
