"""A study's tables, as DataFrames."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._metrics.intervals import pair_mean, positive_interval
from .._metrics.tables import RatioTable
from .record import Record


def summary(tables: Mapping[str, RatioTable]) -> pd.DataFrame:
    rows = [
        {name: np.ravel(value)[0] for name, value in _scores(t).items()} for t in tables.values()
    ]
    return pd.DataFrame(rows, index=pd.Index(list(tables), name="explainer"))


def _scores(table: RatioTable) -> dict[str, Any]:
    distances = table.distances
    low, high = positive_interval(pair_mean(table.row_sum, distances.row_pairs))
    return {
        "normalised_astuteness": table.normalised_astuteness,
        "mean_ratio": table.mean_ratio,
        "mean_ratio_low": low,
        "mean_ratio_high": high,
        "max_ratio": table.max_ratio,
        "locality": table.locality,
        "mean_lle": table.mean_lle,
        "mean_as": table.mean_as,
        "pairs": distances.pairs,
        "rows_with_neighbours": distances.rows_with_neighbours,
        "duplicate_pairs": distances.duplicate_pairs,
        "duplicates_explained_differently": table.differing_duplicates,
    }


def worst_pairs(pairs: NDArray[np.void], record: Record) -> pd.DataFrame:
    table = pd.DataFrame(pairs, copy=True)
    table["change"] = table["ratio"] * table["distance"]
    by_row: dict[str, Any] = {"index": record.data.index, "predicted": record.predicted_names}
    for name, values in by_row.items():
        if values is not None:
            for side in "ij":
                table[f"{name}_{side}"] = list(values[pairs[side]])
    return table
