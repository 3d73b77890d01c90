"""What the panels on importance, dependence, interactions and one row show, and their words."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._analysis.record import Record
from .._basics.wording import counted, feature_number
from .._checks import segments
from .._checks.features.importance import comparable_errors, leading, measured
from .._checks.features.names import column_at
from .._checks.features.what_if import Changed
from .._checks.outcomes import explained_output
from .._checks.reasons import comparable
from .._inputs.data import Data
from .._inputs.levels import MISSING
from .._metrics.tables import Floats
from ..explainers._shapley.interactions import Strengths
from .inspector import Z_95
from .wording import attribution_title, joined

LISTED_FEATURES, LISTED_PAIRS = 12, 8
_NAMED, _COLOURS, _TREND_BINS, _DATE_STEPS = 5, 5, 16, 3
_WATERFALL_STEPS = 9  # as in js/src/explorer/features
# Attributions add up if they miss the output by this share of its spread, less a constant.
_SUM_SLACK = 0.05
# A curve rises or falls if this share of its steps is left in their sum.
_STEADY = 0.7


def axis_title(record: Record, name: str) -> str:
    return attribution_title(record.methods[name].unit)


def importance_title(record: Record, name: str) -> str:
    return f"Mean size of the {axis_title(record, name).lower()}"


def rank_text(low: int, high: int) -> str:
    return str(low) if low == high else f"{low}–{high}"


def conclusion(record: Record, name: str, table: pd.DataFrame) -> str:
    """Name the leading features of `importance`, and those whose place is in doubt."""
    title, top = record.methods[name].title, table[table["importance"] > 0].head(_NAMED)
    if top.empty:
        return f"With {title}, no feature has any effect."
    unsure = top.index[top["rank_low"] < top["rank_high"]].tolist()
    rivals = table.index[len(top) :][table["rank_low"].iloc[len(top) :] <= len(top)].tolist()
    rivals[3:] = [f"{len(rivals) - 3:,} more"] if len(rivals) > 3 else []
    said = f"With {title}, the model relies most on {joined(top.index.tolist())}"
    if not unsure:
        return f"{said}{', in that order' * (len(top) > 1)}."
    whose = "Their order" if len(unsure) == len(top) else f"The rank of {joined(unsure)}"
    return f"{said}. {whose} is unsure" + (
        f", and {joined(rivals)} may belong among them." if rivals else "."
    )


def coverage(record: Record, name: str) -> str:
    rows = f"the sample of {counted(len(record.data), record.data.noun)}"
    title = record.methods[name].title
    if (errors := record.errors_of(name)) is None:
        return f"The 95% intervals cover {rows}, but not {title}'s own error, which is unknown."
    return f"The 95% intervals cover {rows}" + (
        f" and {title}'s own error." if errors.any() else "."
    )


def selected_importance(record: Record, name: str, chosen: NDArray[np.bool_], k: int) -> Floats:
    """Return (sides, 3, k): the top features' importance and interval, in `chosen` and the rest."""
    sides = [measured(record, name, side)[:3] for side in (chosen, ~chosen) if side.any()]
    return np.array(sides)[..., leading(record, name)[:k]]


def interactions_note(record: Record, found: Strengths) -> str:
    among = f" among the {found.features} leading features" * (
        found.features < record.data.feature_count
    )
    if not len(found.pairs):
        return f"No pair interacts{among}: the output is a sum of single features' effects."
    how = "Exact from the trees" if found.is_exact else "Sampled"
    said = f"{how}, on {counted(found.rows, 'row')}{among}, with 95% intervals."
    if record.explains_probability:
        said += ' A probability saturates, which counts as interaction; output="logit" does not.'
    return said


class Shades(NamedTuple):
    title: str
    codes: NDArray[np.uint8]
    labels: list[str]
    coloured: int  # the labels after these are grey
    ordered: bool


class Scatter(NamedTuple):
    title: str
    values: Floats
    levels: list[str] | None  # from the lowest mean attribution up
    attributions: Floats
    trend: Floats  # (2, bins): the mean value and attribution of each
    summary: str
    dates: list[str] | None  # for a column of them, what stands at the values 0, 1, ...


def scatter(record: Record, name: str, feature: int) -> Scatter:
    data, errors = record.data, comparable_errors(record, name)
    values, own = data.features[:, feature], comparable(record, name)[:, feature]
    title, levels = _column_title(data, feature), None
    if names := data.categories.get(feature):
        means = pd.Series(own).groupby(values).mean().sort_values(kind="stable")
        levels = [names[int(code)] for code in means.index]
        values = means.index.get_indexer(pd.Index(values)).astype(np.float64)
        trend = np.array([range(len(means)), means])
    else:
        ranks = pd.Series(values).rank(pct=True) * min(_TREND_BINS, max(2, len(own) // 10))
        bins = values if len(np.unique(values)) <= _TREND_BINS else np.ceil(ranks)
        trend = pd.DataFrame({"x": values, "y": own}).groupby(bins).mean().to_numpy().T

    def place(x: float) -> str:
        digits = -int(np.floor(np.log10(np.ptp(trend[0]) / 20)))
        if levels:
            return f"for {levels[int(x)]}"
        return f"near {data.value_text(feature, round(x, digits))}"

    summary = _summary(trend, place)
    if errors is not None and errors[:, feature].any():
        summary += f" A dot is good to ±{feature_number(Z_95 * errors[:, feature].mean(), 2)}."
    dates = None
    if data.first_columns[feature] in data.times and trend.size:
        low, gaps = np.nanmin(values), int(np.isnan(values).any())
        step = (np.nanmax(values) - low) / _DATE_STEPS or 1
        ticks = low + step * np.arange(_DATE_STEPS + 1)
        ticks = np.floor(ticks) if step >= 1 else ticks
        dates = ["missing"] * gaps + [data.value_text(feature, one) for one in ticks.tolist()]
        values = np.nan_to_num(gaps + (values - low) / step)
        trend = np.array([gaps + (trend[0] - low) / step, trend[1]])
    return Scatter(title, values, levels, own, trend, summary, dates)


def _summary(trend: Floats, place: Callable[[float], str]) -> str:
    if not trend.size or not np.ptp(trend[1]):
        return "Its mean is the same at every value."
    low, high = (
        f"{'+' * int(y > 0)}{feature_number(y, 3)} {place(x)}"
        for x, y in trend.T[[trend[1].argmin(), trend[1].argmax()]]
    )
    steps = np.diff(trend[1])
    if abs(steps.sum()) < _STEADY * np.abs(steps).sum():
        return f"Its mean goes up and down, between {low} and {high}."
    return "Its mean " + (
        f"rises from {low} to {high}." if steps.sum() > 0 else f"falls from {high} to {low}."
    )


def shades(record: Record, drawn: Scatter, partner: int) -> Shades:
    """Colour rows by the partner's quartiles or categories."""
    data = record.data
    column, title = segments.feature_column(data, partner), _column_title(data, partner)
    if partner in data.categories and column.nunique(dropna=False) > _COLOURS:
        return _by_tilt(drawn, column.fillna(MISSING), title)
    (*names, grey), codes = segments.split(column)
    labels = [str(one) for one in names]
    rest = [grey] * bool((codes == len(labels)).any())
    ordered = partner not in data.categories
    return Shades(title, codes.astype(np.uint8), [*labels, *rest], len(labels), ordered)


def _by_tilt(drawn: Scatter, column: pd.Series[Any], title: str) -> Shades:
    """Put many categories in three classes, by how far they tilt the curve down or up."""
    usual = np.interp(drawn.values, *drawn.trend) if drawn.trend.size else 0
    across = pd.Series(drawn.values).rank(pct=True) - 0.5
    tilts = (across * (drawn.attributions - usual)).groupby(column.to_numpy())
    sizes = tilts.size()[tilts.mean().sort_values(kind="stable").index]
    classes = (3 * (sizes.cumsum() - sizes / 2) // len(column)).rank(method="dense") - 1
    labels = [
        f"{own.idxmax()}" + f" and {len(own) - 1:,} more" * (len(own) > 1)
        for _, own in sizes.groupby(classes)
    ]
    codes = np.asarray(classes[column], np.uint8)
    return Shades(f"{title}, from lowest slope to highest", codes, labels, len(labels), True)


def _column_title(data: Data, feature: int) -> str:
    """A group of columns is drawn by its first."""
    own = data.column_name(int(data.first_columns[feature]))
    return own if feature in data.joint_features else data.feature_names[feature]


def adds_up(record: Record, name: str) -> bool:
    """Whether the attributions lead from one baseline to each row's output."""
    if (outputs := explained_output(record)) is None or record.methods[name].unit == "slope":
        return False
    bases = pd.Series(outputs - record.attributions[name].sum(axis=1))
    spread = bases.groupby(np.zeros(len(bases)) if record.targets is None else record.targets).std()
    return bool(spread.max() <= _SUM_SLACK * outputs.std())


class Waterfall(NamedTuple):
    labels: list[list[str]]  # a feature's name, and its value if it has one
    starts: Floats
    steps: Floats
    old: Floats  # the steps before the row was edited
    margins: Floats | None  # of 95% intervals, for the steps that are one feature's
    end: float | None  # the output, if the steps add up to it; otherwise all start from zero


def waterfall(
    record: Record, name: str, row: int, edited: list[int], after: Changed | None
) -> Waterfall:
    """Return a row's largest attributions, and those of its `edited` columns."""
    data, apart, weights = record.data, record.data.ungrouped, record.weights_of(name)
    old = record.attributions[name][row] * weights
    values, new = (
        (after.values, after.attributions * weights) if after else (apart.features[row], old)
    )
    top = np.argsort(-np.abs(old), kind="stable")[:_WATERFALL_STEPS].tolist()
    shown = list(dict.fromkeys([*top, *data.feature_of[apart.first_columns[edited]].tolist()]))
    labels = []
    for feature in shown:
        title, column = data.feature_names[feature], column_at(data, feature)
        text = (after.data if after else apart).value_text(column, values[column])
        labels.append([title] if feature in data.joint_features else [title, text])
    errors = None if after else comparable_errors(record, name)
    margins = None if errors is None else Z_95 * errors[row, shown]
    steps, old_steps, outputs = new[shown], old[shown], explained_output(record)
    if outputs is None or not adds_up(record, name):
        return Waterfall(labels, np.zeros(len(shown)), steps, old_steps, margins, None)
    if rest := data.feature_count - len(shown):
        steps = np.append(steps, new.sum() - steps.sum())
        old_steps = np.append(old_steps, old.sum() - old_steps.sum())
        labels.append([f"{rest:,} more"])
    end = after.output if after else outputs[row]
    starts = end - new.sum() + np.cumsum(steps) - steps
    return Waterfall(labels, starts, steps, old_steps, margins, end)
