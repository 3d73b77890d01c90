"""What the inspector sets side by side."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._analysis.analysis import Analysis
from .._analysis.record import Record
from .._metrics.tables import Floats
from ..neighbours._base import Pair
from .previews import Preview
from .wording import attribution_title

# The colour of what differs in the input. js/src/explorer/panels/inspector/marks.tsx has it too.
MARK = "#9353f5"
Z_95 = 1.96  # standard errors to each side of a 95% interval
_LISTED = 200  # pairs in the explorer's list


class Unit(NamedTuple):
    """The axis title of an explainer's attributions, and the weights that put them on one scale."""

    title: str
    weights: Floats | None  # one for each feature, if they need any


class Sides(NamedTuple):
    """The rows that the inspector shows."""

    rows: Sequence[int | None]  # None for a point that is no row
    features: Floats
    attributions: Floats
    point: str = ""  # the name of that point


def unit(record: Record, name: str, preview: Preview) -> Unit:
    """A slope counts for one standard deviation, as it does in a row's reasons."""
    own = record.methods[name].unit
    if own == "slope" and preview.has_units:
        title = attribution_title(own, has_categories=bool(record.data.categories))
        return Unit(title, record.weights_of(name))
    return Unit(attribution_title(None if own == "slope" else own), None)


def margins(record: Record, name: str, rows: Any = slice(None)) -> Floats | None:
    """Return half the width of each 95% interval, unless the values are exact or it is unknown."""
    errors = record.errors_of(name)
    return None if errors is None or not errors.any() else Z_95 * errors[rows]


def of_rows(analysis: Analysis, name: str, rows: Sequence[int]) -> Sides:
    record, chosen = analysis.record, list(rows)
    return Sides(chosen, record.data.features[chosen], record.attributions[name][chosen])


def listed_copies(
    analysis: Analysis, name: str, r: float, rows: Collection[int]
) -> dict[tuple[int, str], Pair]:
    """Return the listed pairs of these rows and their changed copies, the worst first."""
    pairs = analysis.pairs
    if not pairs.makes_copies:
        return {}
    worst = pairs.tables([name], [r], top=_LISTED)[name].worst_within(0)
    if not len(own := worst[np.isin(worst["i"], list(rows))]):
        return {}
    found = zip(pairs.partners(name, own) or [], pairs.listed_pairs(name, own, r), strict=True)
    return {(pair.row, copy): pair for copy, pair in found}


def subject(
    analysis: Analysis,
    name: str,
    r: float,
    selection: Sequence[int] = (),
    copy: Sequence[Any] | None = None,
) -> Sides:
    """Return the worst pair, two selected rows, or the least stable with its worst partner.

    `copy` is a row and a change. If that row is the selection, that copy is its partner.
    """
    table, rows = analysis.pairs.at_radius([name], r)[name], list(selection)
    pair = None
    if copy is not None and rows == [copy[0]]:
        pair = listed_copies(analysis, name, r, rows).get((copy[0], copy[1]))
    if not rows:
        rows = sorted({int(table.worst[end][0]) for end in "ij"})
    if len(rows) != 2:
        rows = [rows[table.row_max[rows, 0].argmax()]]
        if pair := pair or analysis.pairs.worst_pair(name, rows[0], r):
            return Sides([pair.row, pair.other], pair.features, pair.attributions, pair.point)
    return of_rows(analysis, name, rows)
