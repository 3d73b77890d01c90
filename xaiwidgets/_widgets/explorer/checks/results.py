"""What each check sends: a study's own tables. js/src/explorer/checks/results.ts has the types."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ...._metrics.tables import Floats
from ...._study import wording
from ...._study.analysis import Analysis
from ...._study.reports import (
    agreement,
    bounds,
    breakdown,
    faithfulness,
    field_metrics,
    sampling_noise,
    uncertainty,
)
from ...._study.reports.layers import layers, stable_rank
from ...shared.codec import Payload

ALPHAS = np.array([0, 1, 2, 5, 10, 20, 30, 50, 75, 100, 150, 200, 250, 300, 400, 500]) / 1000

_WORST_PAIRS = 20
_FEATURES_SHOWN = 10
_TOP_FEATURES = 3
_CURVE_POINTS = 150
_SPECTRUM_POINTS = 120
_SEEDS = 3
_TOLERANCE = 0.05


def columns(frame: pd.DataFrame) -> Payload:
    """Return a table by column, its index included. Numbers go in arrays, which can hold NaN."""
    return {
        str(name): column.to_numpy(np.float64)
        if column.dtype.kind in "iufb"
        else [str(value) for value in column]
        for name, column in frame.reset_index().items()
    }


def _require_pairs(analysis: Analysis, r: float) -> None:
    if not analysis.has_pairs(r):
        raise ValueError("There are no near pairs at this radius. Raise r.")


def _require_explainers(analysis: Analysis, least: int) -> None:
    if len(analysis.record.attributions) < least:
        raise ValueError(f"This needs {'an explainer' if least == 1 else 'two explainers'}.")


def _parts(analysis: Analysis, r: float, by: Any) -> Payload:
    _require_pairs(analysis, r)
    return columns(breakdown.breakdown(analysis, by, r))


def _classes(analysis: Analysis, r: float) -> Payload:
    return _parts(analysis, r, "class")


def _border(analysis: Analysis, r: float) -> Payload:
    return _parts(analysis, r, "border")


def _selection(analysis: Analysis, r: float, rows: list[int]) -> Payload:
    return _parts(analysis, r, rows)


def _margins(analysis: Analysis, r: float, name: str) -> Payload:
    _require_pairs(analysis, r)
    table = breakdown.by_row(analysis, name, r)
    if "margin" not in table:
        raise ValueError("A margin is the lead of the predicted class, so it needs a classifier.")
    return {
        "margin": table["margin"].to_numpy(np.float64),
        "lle": table["local_lipschitz"].to_numpy(np.float64),
    }


def _features(analysis: Analysis, r: float, name: str) -> Payload:
    if name not in analysis.record.attributions:
        raise ValueError("The model's output has no features. Choose an explainer above.")
    _require_pairs(analysis, r)
    table, data = breakdown.feature_changes(analysis, name, r, k=_WORST_PAIRS), analysis.record.data
    if not table["share_of_change"].any():
        raise ValueError("This explanation does not change between near rows.")
    maps = None
    if data.picture:
        by_pixel = table.loc[list(data.feature_names)].to_numpy().T
        maps = data.picture.arrange(by_pixel).sum(axis=-1).reshape(2, -1).astype(np.float32)
    return {"table": columns(table.head(_FEATURES_SHOWN)), "maps": maps, "count": len(table)}


def _differences(analysis: Analysis, r: float) -> Payload:
    _require_explainers(analysis, 2)
    _require_pairs(analysis, r)
    return columns(uncertainty.differences(analysis, r, None))


def _noise(analysis: Analysis, r: float, rows: list[int] | None = None) -> Payload:
    _require_explainers(analysis, 1)
    _require_pairs(analysis, r)
    table = sampling_noise.sampling_noise(analysis, r, seeds=_SEEDS, rows=rows)
    if table.empty:
        raise ValueError(wording.NOTHING_RANDOM)
    return columns(table)


def _sweep(analysis: Analysis, rows: list[int] | None = None) -> Payload:
    table = sampling_noise.sample_sweep(analysis, tolerance=_TOLERANCE, rows=rows)
    if table.empty:
        raise ValueError(wording.NOTHING_TO_SWEEP)
    return {"table": columns(table), "tolerance": _TOLERANCE}


def _faithfulness(analysis: Analysis) -> Payload:
    _require_explainers(analysis, 1)
    return columns(faithfulness.faithfulness(analysis))


def _agreement(analysis: Analysis) -> Payload:
    _require_explainers(analysis, 2)
    top = min(_TOP_FEATURES, analysis.record.data.feature_count)
    return {"table": columns(agreement.agreement(analysis, k=top)), "top": top}


def _field_metrics(analysis: Analysis, samples: int, noise: float) -> Payload:
    return columns(field_metrics.field_metrics(analysis, samples, noise, False))


def _guarantees(analysis: Analysis, r: float) -> Payload:
    if not analysis.record.neighbours:
        _require_pairs(analysis, r)
    table = bounds.bounds_at_levels(analysis, r, ALPHAS)
    if table.empty:
        raise ValueError(wording.NO_THEOREM)
    needed, curves = table["needed"].to_numpy(), {}
    lams = _curve_lams(needed[needed > 0] if (needed > 0).any() else np.ones(1))
    for name, theorem in table["theorem"].xs(0.0, level="alpha").items():
        pairs = bounds.predictions(analysis, str(name)) if theorem == "4.4" else analysis.pairs
        (measured,) = pairs.tables([str(name)], [r], lams, top=0).values()
        curves[name] = [lams, measured.astuteness[0]]
    return {"table": columns(table), "curves": curves}


def _curve_lams(needed: Floats) -> Floats:
    """Return λ values from well below `needed` to the largest of them, through each."""
    low = max(needed.min() / 10, needed.max() / 1e7)
    return np.union1d(np.geomspace(low, needed.max(), _CURVE_POINTS), needed[needed > low])


def _layers(analysis: Analysis) -> Payload:
    table, spectra = layers(analysis), ["singular_values", "weight_singular_values"]
    return {
        **columns(table.drop(columns=spectra)),
        **{name: [_spectrum(values) for values in table[name]] for name in spectra},
    }


def _spectrum(values: Floats) -> Floats:
    """Return positions from 1, spaced for a log axis, above the singular values at them."""
    if not len(values):
        return np.empty((2, 0))
    places = np.unique(np.rint(np.geomspace(1, len(values), _SPECTRUM_POINTS)))
    return np.stack([places, values[places.astype(int) - 1]])


def _ranks(analysis: Analysis) -> Payload:
    _require_explainers(analysis, 1)
    rows = [
        (name, stable_rank(values), stable_rank(values, centred=True))
        for name, values in analysis.record.attributions.items()
    ]
    return columns(
        pd.DataFrame(rows, columns=["explainer", "rank", "centred"]).set_index("explainer")
    )


CHECKS: dict[str, Callable[..., Payload]] = {
    "classes": _classes,
    "border": _border,
    "selection": _selection,
    "margins": _margins,
    "features": _features,
    "differences": _differences,
    "noise": _noise,
    "sweep": _sweep,
    "faithfulness": _faithfulness,
    "agreement": _agreement,
    "field_metrics": _field_metrics,
    "guarantees": _guarantees,
    "layers": _layers,
    "ranks": _ranks,
}

EXPLAIN_AGAIN = frozenset({"noise", "sweep", "field_metrics"})
# These can take minutes, so each has a thread of its own and holds up no other tab.
COSTLY = EXPLAIN_AGAIN | {"faithfulness", "guarantees", "layers"}
