"""Which explainer to prefer: by correctness where that was checked, or else by locality."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ..._analysis.analysis import Analysis
from ..._engine.behaviour import ModelChangedError
from ..._metrics.outliers import Outliers
from ..._metrics.tables import RatioTable
from .. import distance_notes, registry
from ..correctness import judgements
from .by_correctness import by_correctness
from .by_locality import by_locality
from .localities import Localities
from .result import Verdict

__all__ = ["Verdict", "verdict", "verdict_from"]


def verdict(analysis: Analysis, r: float | None) -> Verdict:
    tables = analysis.tables(list(analysis.record.attributions), r)
    return verdict_from(analysis, tables, lambda name: analysis.pairs.outliers(name, tables[name]))


def verdict_from(
    analysis: Analysis, tables: dict[str, RatioTable], outliers: Callable[[str], Outliers]
) -> Verdict:
    """Judge from the explainers' tables at one radius."""
    if not tables:
        return Verdict([], [], {}, ["There is no explainer to judge."])
    localities, record = Localities(analysis, tables, outliers), analysis.record
    found = _judged(analysis, localities)
    caveats = analysis.pairs.doubt(localities.distances.radii[0]), analysis.pairs.estimated
    return replace(
        found,
        sentences=[
            *found.sentences,
            *registry.sentences(analysis, leading=True),
            *distance_notes.sentence(record, tables),
        ],
        notes=[
            *found.notes,
            *filter(None, caveats),
            *distance_notes.small_print(analysis),
            *registry.sentences(analysis),
        ],
    )


def _judged(analysis: Analysis, localities: Localities) -> Verdict:
    if analysis.live is None and not analysis.record.findings.correctness:
        return by_locality(localities, "that needs the model")
    try:
        judged = judgements(analysis)
    except ModelChangedError:
        return by_locality(localities, "the model has changed since it was explained")
    return by_correctness(localities, {name: judged[name] for name in localities.tables})
