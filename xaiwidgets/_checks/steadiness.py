"""Is it steady? How far a small nudge moves an explanation, and in which rows it moves it most."""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._analysis.analysis import Analysis
from .._analysis.record import Record
from .._engine.behaviour import ModelChangedError
from .._engine.live import LiveModel
from .._inputs.nudges import nearest_rows, nudged
from .._metrics.importance import reach
from .._metrics.perturbation import row_changes
from .._metrics.tables import Floats, Integers
from .._runtime.remote import ExecutorError
from ..neighbours import Perturbed
from . import reasons

# What each row is compared with.
NUDGES, COPIES, NEAREST = "nudges", "changed copies", "nearest rows"
STEADY_WITHIN, UNSTEADY_FROM = 0.1, 0.2

_ROWS, _LEAST_EXPLAINED, _CALLS = 300, 96, 2**19
_MOST_EACH, _NEAREST_EACH = 4, 3
# The distance between any two explanations is a mean over this many.
_SPREAD_ROWS = 300


class Comparisons(NamedTuple):
    """Some rows, each beside what it was compared with. A row may come once for each change."""

    basis: str
    rows: Integers
    changes: Floats  # over the mean change between any two rows
    kept: Floats  # the share of its top reasons, or NaN if it has none
    jumps: Floats  # (rows, topics): how far each attribution moved
    labels: Integers  # which named change, for copies


class Steadiness(NamedTuple):
    change: float
    low: float
    high: float
    reasons_kept: float
    basis: str
    rows: int


def steadiness(analysis: Analysis) -> pd.DataFrame:
    found = {name: steadiness_of(analysis, name) for name in analysis.record.attributions}
    index = pd.Index(list(found), name="explainer")
    return pd.DataFrame(list(found.values()), index, list(Steadiness._fields))


def steadiness_of(analysis: Analysis, name: str) -> Steadiness:
    known = analysis.record.findings["steadiness"]
    # A study that has got its model back can do better than the nearest rows.
    if name not in known or (analysis.live and known[name][-1] is False):
        found = compare_nearby(analysis, name, _ROWS, _CALLS, _LEAST_EXPLAINED)
        if found.basis == NUDGES:
            analysis.record.findings["nudged_rows"][name] = np.array([found.rows, found.kept])
        known[name] = [*_summary(found), analysis.live is not None]
    return Steadiness(*known[name][:-1])


def kept_by_row(analysis: Analysis, name: str) -> tuple[Integers, Floats] | None:
    """Return the rows that were nudged, and the share of its top reasons that each kept."""
    steadiness_of(analysis, name)
    found = analysis.record.findings["nudged_rows"].get(name)
    return None if found is None else (found[0].astype(np.int64), found[1])


def grade(one: Steadiness) -> str:
    if one.change <= STEADY_WITHIN:
        return "steady"
    return "fairly steady" if one.change <= UNSTEADY_FROM else "unsteady"


def _summary(found: Comparisons) -> Steadiness:
    rows, of_row = np.unique(found.rows, return_inverse=True)
    if not len(rows):
        return Steadiness(math.nan, math.nan, math.nan, math.nan, found.basis, 0)
    by_row = np.bincount(of_row, found.changes) / np.bincount(of_row)
    change, low, high = float(by_row.mean()), math.nan, math.nan
    if len(rows) > 1 and math.isfinite(change):
        # On the log scale, since a few rows at a cliff hold much of the mean.
        factor = math.exp(reach(by_row) / change) if change else 1.0
        low, high = change / factor, change * factor
    counted = found.kept[~np.isnan(found.kept)]
    kept = float(counted.mean()) if len(counted) else math.nan
    return Steadiness(change, low, high, kept, found.basis, len(rows))


def compare_nearby(
    analysis: Analysis, name: str, most_rows: int, calls: int, least: int
) -> Comparisons:
    """Nudge up to `most_rows`, within `calls` of the model but for `least` explanations."""
    record, live = analysis.record, analysis.live
    order = np.random.default_rng([record.seed, 8]).permutation(len(record.data))
    if record.data.player_noun and isinstance(analysis.pairs, Perturbed):
        return _among_copies(record, analysis.pairs, name, order)
    if live and live.explainers[name].reruns and _can_move(record):
        each = max(1, live.explainers[name].calls_per_row(live.task) or calls // 600)
        calls = min(calls, live.task.model.most_calls) * 64 // max(64, record.data.feature_count)
        count = max(calls // each, min(least, len(order)))
        rows = order[: min(most_rows, count)]
        try:
            own, theirs = _explained(live, record, name, rows, min(count // len(rows), _MOST_EACH))
            return _compared(record, name, NUDGES, order, rows, own, theirs)
        except (ModelChangedError, ExecutorError):
            raise
        except Exception:  # noqa: BLE001  # the user's code may refuse a nudged row
            pass
    rows, values = order[:most_rows], record.attributions[name]
    near = nearest_rows(record.data, rows, _NEAREST_EACH)
    own, theirs = _lined_up(record, rows, record.data.values[near], values[rows], values[near])
    return _compared(record, name, NEAREST, order, rows, own, theirs)


def _can_move(record: Record) -> bool:
    return not record.data.ragged and bool(record.data.ungrouped.spread.any())


def _explained(
    live: LiveModel, record: Record, name: str, rows: Integers, count: int
) -> tuple[Floats, Floats]:
    """Return the explanations of the rows, and (count, rows, features) of their nudges."""
    generator, method = np.random.default_rng([record.seed, 9]), record.methods[name]
    copies = nudged(record.data.ungrouped, rows, count, generator)
    # The rest may draw otherwise for other rows, so their own are explained again beside those.
    has_same_draws = method.errors is not None and method.settings.get("route") != "coalitions"
    if live.explainers[name].built_in and (method.is_exact or has_same_draws):
        return record.attributions[name][rows], live.explain_points(name, rows, copies)
    return live.explain_around(name, rows, copies, follow=False)


def _lined_up(
    record: Record, rows: Integers, others: Floats, own: Floats, theirs: Floats
) -> tuple[Floats, Floats]:
    """Keep to the players that both sides have, each in its place in the row."""
    if not record.data.ragged:
        return own, theirs
    first, second = np.zeros((2, *theirs.shape))
    for k, at in np.ndindex(theirs.shape[:2]):
        here, there = record.data.matches(record.data.values[rows[at]], others[k, at])
        first[k, at, here], second[k, at, here] = own[at, here], theirs[k, at, there]
    return first, second


def _among_copies(record: Record, pairs: Perturbed, name: str, order: Integers) -> Comparisons:
    """Rows that are explained in pieces are dear, and the study has their copies already."""
    rows, (copies, counted, own, theirs) = order[:_SPREAD_ROWS], pairs.side_by_side(name)
    own, theirs = _lined_up(record, rows, copies[:, rows], own[rows], theirs[:, rows])
    own, parts = np.broadcast_to(own, theirs.shape), []
    for k, counts in enumerate(counted[:, rows]):
        one = _compared(record, name, COPIES, order, rows, own[k], theirs[[k]])
        parts.append([part[counts] for part in one._replace(labels=one.labels + k)[1:]])
    return Comparisons(COPIES, *map(np.concatenate, zip(*parts, strict=True)))


def _compared(
    record: Record,
    name: str,
    basis: str,
    order: Integers,
    rows: Integers,
    own: Floats,
    theirs: Floats,
) -> Comparisons:
    data, some = record.data, order[:_SPREAD_ROWS]
    weights, own = record.weights_of(name), np.broadcast_to(own, theirs.shape)
    others = data.as_vectors(record.attributions[name][some] * weights, some)
    changes = row_changes(others, (theirs - own) * weights)
    before = np.array([reasons.comparable(record, name, one) for one in own])
    after = np.array([reasons.comparable(record, name, one) for one in theirs])
    shared = partial(reasons.shared, k=reasons.count_for(record))
    kept = np.ma.masked_invalid(list(map(shared, before, after)))
    jumps = np.abs(after - before).mean(axis=0)
    return Comparisons(basis, rows, changes, kept.mean(axis=0).filled(np.nan), jumps, 0 * rows)
