"""The verdict at every stop of the radius slider, so that a drag needs no kernel."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..._metrics.outliers import Outliers
from ..._metrics.tables import Floats, RatioTable
from ..._study.reports.verdict import verdict_from
from ..._study.study import Study
from ..codec import Payload


class Scored(NamedTuple):
    """One explainer at several radii."""

    table: RatioTable
    outliers: Outliers


def verdicts(study: Study, radii: Floats, explainers: Mapping[str, Scored]) -> Payload:
    found = []
    for stop in range(len(radii)):
        tables = {name: one.table.at(stop) for name, one in explainers.items()}
        verdict = verdict_from(_knowing_outliers(study, explainers, stop), tables)
        found.append(
            {
                "ranking": verdict.ranking,
                "setAside": list(verdict.reasons.items()),
                "sentences": verdict.sentences,
            }
        )
    return {"radii": radii, "verdicts": found}


def _knowing_outliers(study: Study, explainers: Mapping[str, Scored], stop: int) -> Study:
    """Return a stand-in for the study that will not compare all pairs again at each stop."""
    pairs: Any = copy.copy(study._pairs)
    pairs.outliers = lambda name, _table: Outliers(
        *(column[[stop]] for column in explainers[name].outliers)
    )
    stand_in = object.__new__(Study)
    vars(stand_in).update(vars(study), _pairs=pairs)
    return stand_in
