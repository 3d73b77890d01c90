"""A study's tables, as DataFrames."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._metrics import intervals
from .._metrics.intervals import Estimate
from .._metrics.outliers import Outliers
from .._metrics.tables import Floats, RatioTable
from .pairs import Pairs
from .record import Record


def summary(tables: Mapping[str, RatioTable], pairs: Pairs) -> pd.DataFrame:
    """Return a row for each radius and name."""
    parts = {
        name: pd.DataFrame(_scores(table, pairs.outliers(name, table)), table.distances.radii)
        for name, table in tables.items()
    }
    both = pd.concat(parts, names=["explainer", "r"]).swaplevel()
    return both.iloc[np.argsort(both.index.get_level_values("r"), kind="stable")]


def _scores(table: RatioTable, outliers: Outliers) -> dict[str, Any]:
    distances = table.distances
    return {
        "normalised_astuteness": table.normalised_astuteness,
        **with_interval("mean_ratio", intervals.mean_ratio(table), intervals.positive_interval),
        "max_ratio": table.max_ratio,
        **with_interval("locality", intervals.locality(table), intervals.positive_interval),
        "mean_lle": table.mean_lle,
        "mean_as": table.mean_as,
        "pairs": distances.pairs,
        "outlying_pairs": outliers.pairs,
        "normalised_astuteness_without": outliers.score_without,
        "rows_with_neighbours": distances.rows_with_neighbours,
        "duplicate_pairs": distances.duplicate_pairs,
        "duplicates_explained_differently": table.differing_duplicates,
    }


def with_interval(
    name: str, estimate: Estimate, interval: Callable[[Estimate], tuple[Floats, Floats]]
) -> dict[str, Floats]:
    low, high = interval(estimate)
    return {name: estimate.value, f"{name}_low": low, f"{name}_high": high}


def worst_pairs(pairs: NDArray[np.void], record: Record) -> pd.DataFrame:
    table = pd.DataFrame(pairs, copy=True)
    table["change"] = table["ratio"] * table["distance"]
    by_row: dict[str, Any] = {"index": record.data.index, "predicted": record.predicted_names}
    for name, values in by_row.items():
        if values is not None:
            for side in "ij":
                table[f"{name}_{side}"] = list(values[pairs[side]])
    return table
