"""Where one explainer falls short of given thresholds, in words that say what to look at."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._analysis.analysis import Analysis
from .._analysis.record import RIGHT_FROM, SURELY_RIGHT_FROM, Judgement, Record
from .._basics import checks
from .._basics.wording import counted
from .._engine.behaviour import ModelChangedError
from .._metrics.tables import widened
from . import reasons
from .answers import ERROR_REACH
from .correctness import BLIND, NO_MATCH, judgements
from .matching import NothingSharedError
from .regions import moved_regions, obstacle
from .repeatability import reruns_of
from .retraining import MOST_LISTED, Retraining
from .segments import index_of

# Harmless refits trade reasons of like size. Regions catch the changes that matter.
USUAL_AGREEMENT = 0.5


class Thresholds(NamedTuple):
    right: float | None
    repeatable: float | None
    agreement: float
    k: int


def shortfalls(analysis: Analysis, name: str, like: Record | None, least: Thresholds) -> list[str]:
    record = analysis.record
    if isinstance(name, str) and name in record.skipped:
        return [f"Not checked, since it has no results. {record.skipped[name]}"]
    analysis.require_explainer(name)
    wanted = least.right is not None or least.repeatable is not None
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
    except ModelChangedError as change:
        yield f"Right and repeatable: not checked. {change}"
        return
    if least.right is not None:
        yield from _right(analysis.record, judged, least.right)
    if least.repeatable is not None:
        yield from _repeatable(analysis, name, judged, least.repeatable)


def _right(record: Record, judged: Judgement, least: float) -> Iterator[str]:
    if not judged.is_judged:
        yield f"Right: not checked. {judged.note}"
        return
    floor = least - (RIGHT_FROM - SURELY_RIGHT_FROM)
    if widened(judged.score) < least:
        fault = _short(judged.score, least)
    elif judged.low < floor:
        fault = f"{judged.score:.1%}, but the interval's start is {_short(judged.low, floor)}"
    elif judged.note == BLIND:
        fault = f"{judged.score:.1%}, but only on average"
    else:
        return
    cells = judged.cells
    misses = np.abs(cells["claimed"] - cells["measured"]) - ERROR_REACH * cells["error"]
    by_row = np.bincount(cells["row"], np.maximum(misses, 0) ** 2)
    worst = np.argsort(-by_row, kind="stable")[: np.count_nonzero(by_row)]
    question = f"It {NO_MATCH}" if judged.question == NO_MATCH else f"Question: {judged.question}"
    parts = [
        f"Right: {fault}. {question}.",
        judged.note,
        _remedy(judged),
        _rows(record, "Furthest from the model, of those checked", worst),
    ]
    yield " ".join(filter(None, parts))


def _repeatable(analysis: Analysis, name: str, judged: Judgement, least: float) -> Iterator[str]:
    if math.isnan(judged.noise):
        yield (
            "Repeatable: not checked, since it cannot be run again with another seed. Pass the "
            "explainer in place of its results, or repeatable=None."
        )
    elif widened(1 - judged.noise) < least:
        parts = [f"Repeatable: {_short(1 - judged.noise, least)}.", _remedy(judged)]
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
            f"Agreement: {_short(shift.mean_shared, least.agreement)}. "
            f"That is the share of the top {shift.k} signed reasons that stay, in {rows}. "
            + _rows(record, "Changed most", shift.rows[shift.most_changed(None)])
        )
    if faults:
        yield from [*faults, *retraining.notes]
    else:
        for note in retraining.notes:
            checks.warn(note)


def _short(value: float, least: float) -> str:
    points = f"{100 * (least - value):.3g}"
    return (
        f"{value:.1%}, which is {points} point{'s' * (points != '1')} short of {100 * least:.4g}%"
    )


def _remedy(judged: Judgement) -> str:
    return f"Try raising {' or '.join(judged.dials)}." if judged.dials else ""


def _rows(record: Record, heading: str, rows: NDArray[np.intp]) -> str:
    labels = checks.listed(index_of(record.data)[rows], MOST_LISTED)
    return f"{heading}: {record.data.noun}{'s' * (len(rows) > 1)} {labels}." if labels else ""
