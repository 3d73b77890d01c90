"""The verdict at each radius, and whether each explainer is right, repeatable and steady."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain

import numpy as np

from ...._analysis.analysis import Analysis
from ...._analysis.record import Judgement, Record
from ...._checks.steadiness import steadiness_of
from ...._checks.verdict import verdict_from
from ...._checks.weak_spots import weak_spots
from ...._inputs.data import Data
from ...._metrics.spot_checks import BAR_REACH
from ...._views.answers import repeatable, right, steady
from ...shared.codec import Payload
from .scores import Scored


def answers(record: Record) -> list[Payload]:
    """Return nothing if the check could not be run."""
    found = record.findings.correctness
    return [
        {
            "name": name,
            "right": right(found[name])._asdict(),
            "repeatable": repeatable(found[name])._asdict(),
            "share": np.array([found[name].reasons, found[name].noise]),
            "cells": _cells(found[name], record.data),
        }
        for name in record.attributions
        if name in found
    ]


def steady_answers(analysis: Analysis, lead: str | None) -> Payload:
    """Return how steady each explainer is, and the rows of the regions of the verdict's `lead`."""
    replies = [
        {"name": name, "reply": steady(steadiness_of(analysis, name))._asdict()}
        for name in analysis.record.attributions
    ]
    regions = [
        {"rule": one["rule"], "rows": np.flatnonzero(one["mask"]).astype(np.uint32)}
        for one in (weak_spots(analysis, lead) if lead else None) or ()
    ]
    return {"replies": replies, "regions": regions}


def _cells(one: Judgement, data: Data) -> Payload | None:
    if not (cells := one.cells):
        return None
    return {
        "rows": cells["row"].astype(np.uint32),
        "features": list(map(data.feature_name, cells["feature"].tolist(), cells["row"].tolist())),
        "claimed": cells["claimed"].astype(np.float64),
        "measured": cells["measured"].astype(np.float64),
        "reach": BAR_REACH * cells["error"].astype(np.float64),
    }


def verdict(analysis: Analysis, explainers: Mapping[str, Scored], stop: int) -> Payload:
    tables = {name: one.table.at(stop) for name, one in explainers.items()}
    found = verdict_from(analysis, tables, lambda name: explainers[name].outliers.at(stop))
    best = {name for names in found.best.values() for name in names}
    judged = analysis.record.findings.correctness
    best = {name for name in best if judged[name].is_right or not judged[name].is_judged}
    preferred = [name for name in explainers if name in best]
    return {
        "ranking": found.ranking,
        "preferred": preferred,
        "lead": found.lead or next(chain(preferred, *found.ranking), None),
        "sentences": found.sentences,
        "notes": found.notes,
    }
