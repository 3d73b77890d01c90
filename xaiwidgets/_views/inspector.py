"""What the inspector sets side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .._analysis.analysis import Analysis
from .._metrics.tables import Floats


class Sides(NamedTuple):
    rows: Sequence[int | None]  # None for a point that is no row
    features: Floats
    attributions: Floats


def of_rows(analysis: Analysis, name: str, rows: Sequence[int]) -> Sides:
    record, chosen = analysis.record, list(rows)
    return Sides(chosen, record.data.features[chosen], record.attributions[name][chosen])


def subject(analysis: Analysis, name: str, r: float, selection: Sequence[int] = ()) -> Sides:
    """Return the worst pair, two selected rows, or the least stable with its worst partner."""
    table, rows = analysis.pairs.at_radius([name], r)[name], list(selection)
    if not rows:
        rows = sorted({int(table.worst[end][0]) for end in "ij"})
    if len(rows) != 2:
        rows = [rows[table.row_max[rows, 0].argmax()]]
        if pair := analysis.pairs.worst_pair(name, rows[0], r):
            return Sides([pair.row, pair.other], pair.features, pair.attributions)
    return of_rows(analysis, name, rows)
