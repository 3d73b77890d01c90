"""The scores by row, and by part of the data: a class, a segment, or one side of a border."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._analysis.analysis import Analysis
from .._analysis.record import Record
from .._metrics.tables import Floats, RatioTable, quotient
from ..neighbours._base import Part
from . import segments

_WORDS = ["class", "label", "border"]


def breakdown(analysis: Analysis, by: Any, r: float | None) -> pd.DataFrame:
    names, word = analysis.names(None), by if isinstance(by, str) else ""
    split = None if word in analysis.pairs.splits else _segments(analysis, by)
    tables = analysis.tables(names, r)
    if split is None or word == "border":
        everyone, classes = np.ones(len(analysis.record.data), dtype=bool), split and split.codes
        found = analysis.pairs.split(word, names, analysis.radius(r), classes)
        parts = {part: (own, everyone) for part, own in found.items()}
    else:
        parts = {part: (Part(tables, {}), members) for part, members in split.members()}
    rows = {
        (part, name): part_scores(own.tables[name], members, tables[name].overall_change)
        | own.counts
        for part, (own, members) in parts.items()
        for name in names
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["part", "explainer"])


def _segments(analysis: Analysis, by: Any) -> segments.Segments:
    data = analysis.record.data
    if isinstance(by, str):
        if by not in _WORDS:
            return segments.split(
                segments.named_column(data.ungrouped, by, [*_WORDS, *analysis.pairs.splits])
            )
        classes, codes = np.unique(_labels(analysis.record, by), return_inverse=True)
        return segments.Segments(classes.tolist(), codes)
    column = segments.values_by_row(data, by)
    if column is None and isinstance(by, list) and any(isinstance(one, str) for one in by):
        raise TypeError(
            "by takes one column. To split by several, join them into one Series, as with "
            'X["a"].astype(str) + ", " + X["b"].astype(str).'
        )
    if column is not None and (column.dtype.kind != "b" or column.hasnans):
        return segments.split(column)
    chosen = analysis.rows(by if column is None else column.to_numpy(bool))
    rest = np.isin(np.arange(len(data)), chosen, invert=True)
    return segments.Segments(["selected", "the rest"], rest.astype(np.intp))


def _labels(record: Record, by: str) -> NDArray[Any]:
    predicted = record.predicted_names
    labels = record.y if by == "label" or predicted is None else predicted
    if labels is None or _are_quantities(labels, record):
        source = "y=" if by == "label" else "a classifier, or y="
        other = f"X[{by!r}], for that column" if by in record.data.feature_names else "a column"
        raise ValueError(
            f"by={by!r} needs classes, from {source}. Or pass the rows of one part, or {other}."
        )
    if len(np.unique(labels)) > segments.MOST_SEGMENTS:
        raise ValueError(
            f"y has over {segments.MOST_SEGMENTS:,} different values. Pass the rows of one part."
        )
    return labels


def _are_quantities(labels: NDArray[Any], record: Record) -> bool:
    """Whole numbers are too, such as prices, where the model is a regression."""
    if labels.dtype.kind not in "fiu":
        return False
    outputs = record.outputs
    regresses = record.predicted is None and outputs is not None and outputs.shape[1] == 1
    return bool((labels % 1).any()) or (regresses and len(np.unique(labels)) > 2)


def part_scores(
    table: RatioTable, members: NDArray[np.bool_], overall_change: float
) -> dict[str, Any]:
    """A pair counts once for each of its rows that is a member."""
    neighbours = table.distances.row_pairs[members, 0]
    count, lle = neighbours.sum(), table.row_max[members, 0]
    return {
        "rows": int(np.count_nonzero(neighbours)),
        "neighbours": int(count),
        "mean_ratio": float(quotient(table.row_sum[members, 0].sum(), count)),
        "max_ratio": lle.max() if count else np.nan,
        "locality": float(quotient(table.row_change[members, 0].sum(), count * overall_change)),
        "mean_lle": float(quotient(lle.sum(), np.count_nonzero(neighbours))),
    }


def margins(record: Record) -> Floats | None:
    """Return how far each row's top output is ahead of the next."""
    if record.predicted is None or record.outputs is None:
        return None
    if record.outputs.shape[1] == 1:
        single = record.outputs[:, 0]
        is_probability = record.provenance.get("output", "probability") == "probability"
        return np.abs(2 * single - 1 if is_probability else single)
    second, first = np.sort(record.outputs, axis=1)[:, -2:].T
    return np.asarray(first - second)


def by_row(analysis: Analysis, name: str, r: float | None) -> pd.DataFrame:
    record, table = analysis.record, analysis.table(name, r)
    columns = {
        "local_lipschitz": table.local_lipschitz[:, 0],
        "average_sensitivity": table.average_sensitivity[:, 0],
        "neighbours": analysis.pairs.neighbour_counts(table),
        "predicted": record.predicted_names,
        "margin": margins(record),
        "y": record.y,
    }
    known = {column: values for column, values in columns.items() if values is not None}
    return pd.DataFrame(known, record.data.index, copy=True)
