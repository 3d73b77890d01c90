"""The verdict at every stop of the radius slider, so that a drag needs no kernel."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ...._metrics.outliers import Outliers
from ...._metrics.tables import Floats, RatioTable
from ...._study.analysis import Analysis
from ...._study.reports.verdict import verdict_from
from ...shared.codec import Payload


class Scored(NamedTuple):
    """One explainer at several radii."""

    table: RatioTable
    outliers: Outliers


def verdicts(analysis: Analysis, radii: Floats, explainers: Mapping[str, Scored]) -> Payload:
    found = []
    for stop in range(len(radii)):
        tables = {name: one.table.at(stop) for name, one in explainers.items()}
        outliers = {name: one.outliers.at(stop) for name, one in explainers.items()}
        verdict = verdict_from(analysis, tables, outliers.__getitem__)
        found.append(
            {
                "ranking": verdict.ranking,
                "setAside": verdict.uninformative,
                "sentences": verdict.sentences,
            }
        )
    return {"radii": radii, "verdicts": found}
