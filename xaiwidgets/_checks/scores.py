"""The paper's scores, as arrays and DataFrames."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._analysis.analysis import Analysis, warn_if_empty
from .._basics import checks
from .._basics.names import CONTROLS, MODEL
from .._metrics.outliers import Outliers
from .._metrics.scores import WITHOUT_LAM
from .._metrics.tables import Floats, RatioTable
from . import distance_notes

# The published score, and the two that it is made of.
_LEADING = ("normalised_astuteness", "mean_ratio", "max_ratio")


def read_lams(lam: Any) -> Floats:
    lams = checks.as_floats("lam", lam)
    if not (lams >= 0).all():
        raise ValueError(f"lam must be at least 0, and not NaN; got {lam!r}.")
    return lams


def astuteness(analysis: Analysis, name: str, lam: Any, r: float | None) -> Any:
    analysis.require(name)
    lams = read_lams(lam)
    stops, places = np.unique(lams.ravel(), return_inverse=True)
    table = analysis.pairs.tables([name], [analysis.radius(r)], stops)[name]
    warn_if_empty(table)
    shares = table.astuteness[0, places].reshape(lams.shape)
    return shares if shares.ndim else float(shares)


def curve(analysis: Analysis, name: str, r: float | None, normalised: bool) -> pd.DataFrame:
    largest = analysis.table(name, r).max_ratio[0]
    # Evenly spaced, and denser near zero, where the curve rises if one pair is an outlier.
    shares = np.union1d(np.linspace(0, 1, 401), np.geomspace(1e-6, 1, 241))
    lams = shares * (largest if largest > 0 else 1.0)
    found = np.nan if np.isnan(largest) else astuteness(analysis, name, lams, r)
    return pd.DataFrame({"lam": shares if normalised else lams, "astuteness": found})


def summary(
    analysis: Analysis, r: Any, names: Sequence[str] | None = None, controls: bool = False
) -> pd.DataFrame:
    names, single = [*analysis.names(names), *(CONTROLS if controls else ())], np.ndim(r) == 0
    if single:
        tables = analysis.tables(names, r)
    elif radii := sorted({analysis.radius(one) for one in np.ravel(np.asarray(r)).tolist()}):
        tables = analysis.pairs.tables(names, radii)
        warn_if_empty(tables[names[0]])
    else:
        raise ValueError("r is an empty list. Give at least one radius, or None for the median.")
    parts = {
        name: pd.DataFrame(_scores(one, analysis.pairs.outliers(name, one)), one.distances.radii)
        for name, one in tables.items()
    }
    if analysis.record.distance.phrase and names != [MODEL]:
        for name, part in parts.items():
            part["note"] = distance_notes.notes(analysis.record, name, tables[name])
    both = pd.concat(parts, names=["explainer", "r"]).swaplevel()
    both = both.iloc[np.argsort(both.index.get_level_values("r"), kind="stable")]
    explainers = both.index.get_level_values("explainer").isin(analysis.record.attributions)
    for place, key in enumerate(("lle", "as"), list(both).index("mean_as") + 1):
        both.insert(
            place, f"bommer_{key}", _against_steadiest(both[f"mean_{key}"].where(explainers))
        )
    return both.droplevel("r") if single else both


def _against_steadiest(means: pd.Series[float]) -> pd.Series[float]:
    """The normalisation of Bommer and others, at each radius. A mean of 0 is the steadiest."""
    return (means.groupby(level="r").transform("min") / means).mask(means == 0, 1.0)


def _scores(table: RatioTable, outliers: Outliers) -> dict[str, Any]:
    distances, columns = table.distances, {}
    for key in dict.fromkeys([*_LEADING, *WITHOUT_LAM]):
        score = WITHOUT_LAM[key]
        columns[key] = score.read(table)
        if score.estimate:
            columns[f"{key}_low"], columns[f"{key}_high"] = score.interval(table)
    return columns | {
        "pairs": distances.pairs,
        "outlying_pairs": outliers.pairs,
        "normalised_astuteness_without": outliers.score_without,
        "rows_with_neighbours": distances.rows_with_neighbours,
        "duplicate_pairs": distances.duplicate_pairs,
        "duplicates_explained_differently": table.differing_duplicates,
    }


def worst_of(analysis: Analysis, name: str, r: float | None, k: int) -> NDArray[np.void]:
    k, found = checks.whole_number("k", k, 1), analysis.table(name, r)
    k = min(k, int(found.distances.pairs[0]))
    if found.top < k:
        found = analysis.pairs.tables([name], found.distances.radii, top=k)[name]
    return found.worst[:k]


def worst_pairs(analysis: Analysis, name: str, r: float | None, k: int) -> pd.DataFrame:
    pairs, record = worst_of(analysis, name, r, k), analysis.record
    table = pd.DataFrame(pairs).drop(columns="stop")
    table["change"] = table["ratio"] * table["distance"]
    if (partners := analysis.pairs.partners(name, pairs)) is not None:
        table["copy"] = partners
    by_row: dict[str, Any] = {"index": record.data.index, "predicted": record.predicted_names}
    for column, values in by_row.items():
        if values is not None:
            for side in "ij":
                table[f"{column}_{side}"] = list(values[pairs[side]])
    return table
