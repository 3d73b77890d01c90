"""Where does it break? The parts of the data in which a nudge changes an explanation the most."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .._analysis.analysis import Analysis
from .._analysis.record import PASSES
from .._metrics.regions import Bar, Region, Search
from . import rules, steadiness
from .correctness import judgements
from .regions import COLUMNS, as_table
from .segments import FEWEST_ROWS

# It must change at least this much there, and this many times as much as elsewhere.
_BAR = Bar(least=0.05, times=1.5)
_ROWS, _CALLS = 2000, 2**21
_MOST_REGIONS = 3
# A region holds at least this share of the rows that were nudged.
_SMALLEST_SHARE = 0.02
# The few rows that happen to straddle a cliff must not make a region of their own.
_CAPPED_SHARE = 0.02


def regions(analysis: Analysis, name: str) -> pd.DataFrame:
    if (found := weak_spots(analysis, name)) is None:
        raise ValueError(
            f"Regions need {name!r} to be run on nudged rows, which this study cannot do: the "
            "change between real rows mostly shows where they are sparse. Make the study with "
            "xw.evaluate and the explainer itself, or load it with model=."
        )
    return as_table([[one[column] for column in COLUMNS] for one in found])


def weak_spots(analysis: Analysis, name: str) -> list[dict[str, Any]] | None:
    """Return the regions, the worst first, or None if they cannot be looked for."""
    known = analysis.record.findings["weak_spots"]
    if name not in known:
        basis = steadiness.steadiness_of(analysis, name).basis
        if basis == steadiness.NEAREST or (basis == steadiness.NUDGES and not analysis.live):
            return None
        known[name] = _search(analysis, name) if can_search(analysis) else []
    return list(known[name])


def keep(analysis: Analysis) -> None:
    """Search now for each explainer that the verdict may speak of."""
    for name, one in judgements(analysis).items():
        if one.is_right or one.weaker == PASSES:
            weak_spots(analysis, name)


def can_search(analysis: Analysis) -> bool:
    return len(analysis.record.data) * analysis.copies >= 4 * FEWEST_ROWS


def _search(analysis: Analysis, name: str) -> list[dict[str, Any]]:
    compared = steadiness.compare_nearby(analysis, name, _ROWS, _CALLS, _ROWS)
    if compared.basis == steadiness.NEAREST or not len(compared.rows):
        return []
    whole = rules.descriptors_of(analysis.record)
    descriptors = [one.of(compared.rows) for one in whole]
    if compared.basis == steadiness.COPIES:
        labels = [f"changed by {label!r}" for label in getattr(analysis.pairs, "labels", [])]
        subject = f"the {analysis.record.data.noun}"
        descriptors.append(rules.Descriptor(subject, compared.labels.astype(float), labels))
    fewest = max(FEWEST_ROWS, int(_SMALLEST_SHARE * len(compared.rows)))
    capped = np.minimum(compared.changes, np.quantile(compared.changes, 1 - _CAPPED_SHARE))
    search = Search([one.column for one in descriptors], len(capped), fewest)
    found = search.regions(np.where(np.isfinite(capped), capped, np.nan), _BAR)[:_MOST_REGIONS]
    described = [_described(analysis, one, compared, descriptors, whole) for one in found]
    return sorted(described, key=lambda one: -one["change"])


def _described(
    analysis: Analysis,
    region: Region,
    compared: steadiness.Comparisons,
    descriptors: list[rules.Descriptor],
    whole: list[rules.Descriptor],
) -> dict[str, Any]:
    data, inside = analysis.record.data, region.mask
    mask = np.ones(len(data), bool)
    for condition in region.conditions:
        if condition.column < len(whole):
            mask &= condition.holds([one.column for one in whole])
    change, low, high = region.interval(compared.changes)
    jump = int(
        (compared.jumps[inside].mean(axis=0) - compared.jumps[~inside].mean(axis=0)).argmax()
    )
    return {
        "rule": rules.in_words(
            region.conditions, [*whole, *descriptors[len(whole) :]], discreet=True
        ),
        "rows": int(mask.sum()),
        "change": change,
        "low": max(low, 0.0),
        "high": high,
        "elsewhere": float(compared.changes[~inside].mean()),
        "feature": None if data.ragged else data.topic_name(jump, 0),
        "mask": mask,
    }
