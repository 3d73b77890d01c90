"""Whether explainers name the same features."""

from __future__ import annotations

import itertools

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ..._basics import checks
from ..._metrics.tables import Floats, quotient
from ..analysis import Analysis
from ..record import Record


def importance(record: Record, name: str, attributions: Floats) -> Floats:
    """Return sizes that compare across features: a slope counts for one standard deviation."""
    return np.asarray(np.abs(attributions) * record.data.weights_for(record.methods[name].unit))


def agreement(analysis: Analysis, k: int) -> pd.DataFrame:
    record = analysis.record
    k = min(checks.whole_number("k", k, 1), record.data.feature_count)
    sizes = {name: importance(record, name, values) for name, values in record.attributions.items()}
    ranks = {name: rankdata(values, axis=1) for name, values in sizes.items()}
    tops = {
        name: np.argsort(-values, axis=1, kind="stable")[:, :k] for name, values in sizes.items()
    }
    rows = []
    for first, second in itertools.combinations(sizes, 2):
        # A row whose attributions are all alike has no top feature.
        ranked = np.isfinite(by_row := _correlations(ranks[first], ranks[second]))
        same = (tops[first][:, :, None] == tops[second][:, None, :])[ranked]
        totals = same[:, 0, 0].sum(), same.sum() / k, by_row[ranked].sum()
        rows.append((first, second, *quotient(totals, ranked.sum())))
    columns = ["first", "second", "same_top_feature", "top_k_overlap", "rank_correlation"]
    return pd.DataFrame(rows, columns=columns).set_index(columns[:2])


def _correlations(first: Floats, second: Floats) -> Floats:
    """Return Pearson's correlation within each row, or NaN where either is constant."""
    first, second = (part - part.mean(axis=1, keepdims=True) for part in (first, second))
    sizes = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return quotient(np.einsum("ij,ij->i", first, second), sizes)
