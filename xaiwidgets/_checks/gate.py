"""Where one explainer falls short of given thresholds, in words that say what to look at."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._analysis.analysis import Analysis
from .._analysis.record import RIGHT_WITHIN, Judgement, Record
from .._basics import checks
from .._basics.wording import counted
from .._engine.behaviour import ModelChangedError
from .._metrics.spot_checks import BAR_REACH
from .._metrics.tables import widened
from . import reasons
from .correctness import BLIND, NO_MATCH, OLD_SCORE, judgements
from .matching import NothingSharedError
from .regions import moved_regions, obstacle
from .retraining import MOST_LISTED, Retraining
from .seed_noise import reruns_of
from .segments import index_of

# Harmless refits trade reasons of like size. Regions catch the changes that matter.
USUAL_AGREEMENT = 0.5
# A score's interval must start within this of the least score.
_SCORE_ROOM = 0.15
# What may be exact when the probes run out passes, unless its error could be this far over.
_VAGUEST = 0.35


class Thresholds(NamedTuple):
    error: float
    # True for `error`, False for no check, or else the least score, or least 1 - noise².
    right: float | bool
    repeatable: float | bool
    agreement: float
    k: int


def shortfalls(analysis: Analysis, name: str, like: Record | None, least: Thresholds) -> list[str]:
    record = analysis.record
    if isinstance(name, str) and name in record.skipped:
        return [f"Not checked, since it has no results. {record.skipped[name]}"]
    analysis.require_explainer(name)
    wanted = least.right is not False or least.repeatable is not False
    return [
        *(_on_the_model(analysis, name, least) if wanted else ()),
        *(_agreement(record, name, like, least) if like else ()),
    ]


def _on_the_model(analysis: Analysis, name: str, least: Thresholds) -> Iterator[str]:
    if analysis.live is None and name not in analysis.record.findings.correctness:
        yield (
            "Right and repeatable: not checked, since the study has no model. Make it with "
            "xw.evaluate, which also takes attributions that you already have."
        )
        return
    try:
        judged = judgements(analysis)[name]
        is_open = least.right is True and not judged.error_high <= least.error
        if is_open and analysis.live and judged.is_judged and not judged.set_aside:
            judged = judgements(analysis, {name: least.error})[name]
    except ModelChangedError as change:
        yield f"Right and repeatable: not checked. {change}"
        return
    if least.right is not False:
        yield from _right(analysis, name, judged, least)
    if least.repeatable is not False:
        yield from _repeatable(analysis, name, judged, least)


def _score_fault(judged: Judgement, least: float) -> str:
    if widened(judged.score) < least:
        return f"a score of {_points_short(judged.score, least)}"
    if judged.low < (floor := least - _SCORE_ROOM):
        return f"the score's interval starts at {_points_short(judged.low, floor)}"
    return ""


def _error_fault(analysis: Analysis, name: str, judged: Judgement, most: float) -> str:
    if judged.has_score_alone:
        is_enough = judged.is_right and most >= RIGHT_WITHIN
        return "" if is_enough else f"not checked, as {OLD_SCORE}"
    found = f"an error of {judged.error:.1%} ({judged.error_low:.1%} to {judged.error_high:.1%})"
    if judged.error_high <= most:
        return ""
    if judged.error_low > most:
        return f"{found}, where {100 * most:g}% is the most"
    if analysis.live is None:
        return f"unsure, with {found}. To probe further, pass model= to xw.load"
    if judged.error_low or judged.error_high > most + _VAGUEST:
        return f"unsure, with {found}, which is not surely within {100 * most:g}%"
    checks.warn(f"{name!r} passes, as it may be exact: no more probes can narrow {found}.")
    return ""


def _right(analysis: Analysis, name: str, judged: Judgement, least: Thresholds) -> Iterator[str]:
    if not judged.is_judged:
        yield f"Right: not checked. {judged.note}"
        return
    if least.right is True:
        fault = _error_fault(analysis, name, judged, least.error)
    else:
        fault = _score_fault(judged, least.right)
    if not (fault := fault or "only on average" * (judged.note == BLIND)):
        return
    cells = judged.cells
    misses = np.abs(cells["claimed"] - cells["measured"]) - BAR_REACH * cells["error"]
    by_row = np.bincount(cells["row"], np.maximum(misses, 0) ** 2)
    worst = np.argsort(-by_row, kind="stable")[: np.count_nonzero(by_row)]
    question = f"It {NO_MATCH}" if judged.question == NO_MATCH else f"Question: {judged.question}"
    parts = [
        f"Right: {fault}. {question}.",
        judged.note,
        _remedy(judged),
        _rows(analysis.record, "Furthest from the model, of those checked", worst),
    ]
    yield " ".join(filter(None, parts))


def _repeatable(
    analysis: Analysis, name: str, judged: Judgement, least: Thresholds
) -> Iterator[str]:
    most = least.error if least.repeatable is True else math.sqrt(1 - least.repeatable)
    if math.isnan(judged.noise):
        yield (
            "Repeatable: not checked, since it cannot be run again with another seed. Pass the "
            "explainer in place of its results, or repeatable=None."
        )
    elif judged.noise > widened(most):
        fault = f"an error of {judged.noise:.1%}, where {100 * most:.3g}% is the most"
        parts = [f"Repeatable: the seed makes {fault}.", _remedy(judged)]
        if reruns := reruns_of(analysis, name):
            rows, kept = reruns
            worst = rows[np.argsort(kept, kind="stable")[: np.count_nonzero(kept < 1)]]
            parts.append(_rows(analysis.record, "Top reasons change most with the seed", worst))
        yield " ".join(filter(None, parts))


def _agreement(record: Record, name: str, like: Record, least: Thresholds) -> Iterator[str]:
    try:
        retraining = Retraining(record, like)
    except NothingSharedError as why:
        yield f"Agreement: not checked. {why}"
        return
    if lack := obstacle(retraining, name):
        yield f"Agreement: not checked. {lack}"
        return
    noun, shift = record.data.noun, retraining.shift(name, reasons.count_for(record, least.k))
    faults = [f"Region: {one.sentence(noun)}" for one in moved_regions(retraining, name)]
    if widened(shift.mean_shared) < least.agreement:
        rows = counted(len(shift.counted), noun)
        faults.append(
            f"Agreement: {_points_short(shift.mean_shared, least.agreement)}. "
            f"That is the share of the top {shift.k} signed reasons that stay, in {rows}. "
            + _rows(record, "Changed most", shift.rows[shift.most_changed(None)])
        )
    if faults:
        yield from [*faults, *retraining.notes]
    else:
        for note in retraining.notes:
            checks.warn(note)


def _points_short(value: float, least: float) -> str:
    points = f"{100 * (least - value):.3g}"
    return (
        f"{value:.1%}, which is {points} point{'s' * (points != '1')} short of {100 * least:.4g}%"
    )


def _remedy(judged: Judgement) -> str:
    return f"Try raising {' or '.join(judged.dials)}." if judged.dials else ""


def _rows(record: Record, heading: str, rows: NDArray[np.intp]) -> str:
    labels = checks.listed(index_of(record.data)[rows], MOST_LISTED)
    return f"{heading}: {record.data.noun}{'s' * (len(rows) > 1)} {labels}." if labels else ""
