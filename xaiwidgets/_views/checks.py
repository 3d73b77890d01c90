"""What the checks find, as tables. One that does not apply says why, in a ValueError."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._analysis.analysis import Analysis
from .._analysis.record import RIGHT_WITHIN
from .._checks import agreement, bounds, breakdown, registry, seed_noise, uncertainty
from .._checks.check import Cost
from .._checks.faithfulness import faithfulness
from .._checks.feature_changes import feature_changes
from .._checks.field_metrics import field_metrics
from .._checks.layers import explanation_ranks, layers
from .._checks.segments import feature_column
from .._metrics.tables import Floats
from .previews import preview_of

ALPHAS = np.array([0, 1, 2, 5, 10, 20, 30, 50, 75, 100, 150, 200, 250, 300, 400, 500]) / 1000

_WORST_PAIRS = 20
_FEATURES_SHOWN = 10
_TOP_FEATURES = 3
_CURVE_POINTS = 150
_SPECTRUM_POINTS = 120
# As many as the sweep has, so that both give one figure for the settings in use.
_SEEDS = 2
# Less noise than this is rounding, and is drawn at the foot of the axis.
_LEAST_NOISE = 1e-4


def _require(analysis: Analysis, r: float | None = None, explainers: int = 0) -> None:
    if len(analysis.record.attributions) < explainers:
        raise ValueError(f"This needs {'an explainer' if explainers == 1 else 'two explainers'}.")
    if r is not None and not analysis.has_pairs(r):
        raise ValueError("There are no near pairs at this radius. Raise r.")


def _parts(analysis: Analysis, r: float, rows: Any) -> pd.DataFrame:
    """`rows` are those of one part, or say how to split them all."""
    _require(analysis, r)
    return breakdown.breakdown(analysis, rows, r)


def _column(analysis: Analysis, r: float, feature: int) -> pd.DataFrame:
    table = _parts(analysis, r, feature_column(analysis.record.data, feature))
    return table.rename(index=str, level="part")


def _margins(analysis: Analysis, r: float, name: str) -> dict[str, Floats]:
    _require(analysis, r)
    if (margins := breakdown.margins(analysis.record)) is None:
        raise ValueError("A margin is the lead of the predicted class, so it needs a classifier.")
    return {"margin": margins, "lle": analysis.table(name, r).local_lipschitz[:, 0]}


def _features(analysis: Analysis, r: float, name: str) -> dict[str, Any]:
    if name not in analysis.record.attributions:
        raise ValueError("The model's output has no features. Choose an explainer above.")
    _require(analysis, r)
    table, data = feature_changes(analysis, name, r, _WORST_PAIRS), analysis.record.data
    if not table["share_of_change"].any():
        raise ValueError("This explanation does not change between near rows.")
    maps = preview_of(data).maps_of_table(table)
    flat = None if maps is None else maps.reshape(2, -1).astype(np.float32)
    return {"table": table.head(_FEATURES_SHOWN), "maps": flat, "count": len(table)}


def _differences(analysis: Analysis, r: float) -> pd.DataFrame:
    _require(analysis, r, explainers=2)
    return uncertainty.differences(analysis, r, None)


def noise(analysis: Analysis, r: float, rows: Any = None) -> pd.DataFrame:
    _require(analysis, r, explainers=1)
    table = seed_noise.sampling_noise(analysis, r, _SEEDS, rows)
    if table.empty:
        raise ValueError("No explainer here draws random samples, so the seed changes nothing.")
    return table


def sweep(analysis: Analysis, rows: Any = None) -> dict[str, Any]:
    table = seed_noise.sample_sweep(analysis, rows)
    if table.empty:
        raise ValueError("No explainer here has a number of samples to vary.")
    drawn = np.maximum(table["relative_to_size"], _LEAST_NOISE)
    return {"table": table.assign(noise=drawn), "tolerance": RIGHT_WITHIN}


def _faithfulness(analysis: Analysis) -> pd.DataFrame:
    _require(analysis, explainers=1)
    return faithfulness(analysis)


def _agreement(analysis: Analysis) -> dict[str, Any]:
    _require(analysis, explainers=2)
    top = min(_TOP_FEATURES, analysis.record.data.feature_count)
    return {"table": agreement.agreement(analysis, top), "top": top}


def certified_bounds(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table of bounds with one certified λ, whatever its theorem is about."""
    if table.empty:
        raise ValueError(
            "The theorems cover the built-in Integrated Gradients, SmoothGrad, Saliency and "
            "LIME, and this study has none of them."
        )
    return table.assign(
        certified=table["certified"].fillna(table["certified_for_predictions"]),
        on_surrogates=table["theorem"] == "4.4",
    )


def _guarantees(analysis: Analysis, r: float) -> dict[str, Any]:
    bounds.require_covered(analysis)
    _require(analysis, r)
    table = certified_bounds(bounds.bounds_at_levels(analysis, r, ALPHAS))
    needed, curves = table["needed"].to_numpy(), {}
    lams = _curve_lams(needed[needed > 0] if (needed > 0).any() else np.ones(1))
    for name, on_surrogates in table["on_surrogates"].xs(0.0, level="alpha").items():
        pairs = bounds.predictions(analysis, str(name)) if on_surrogates else analysis.pairs
        (measured,) = pairs.tables([str(name)], [r], lams, top=0).values()
        curves[name] = [lams, measured.astuteness[0]]
    return {"table": table, "curves": curves}


def _curve_lams(needed: Floats) -> Floats:
    """Return λ values from well below `needed` to the largest of them, through each."""
    low = max(needed.min() / 10, needed.max() / 1e7)
    return np.union1d(np.geomspace(low, needed.max(), _CURVE_POINTS), needed[needed > low])


def _layers(analysis: Analysis) -> pd.DataFrame:
    table, spectra = layers(analysis), ["singular_values", "weight_singular_values"]
    return table.assign(**{name: table[name].map(_spectrum) for name in spectra})


def _spectrum(values: Any) -> Any:
    """Return positions from 1, spaced for a log axis, above the singular values at them."""
    if not len(values):
        return np.empty((2, 0))
    places = np.unique(np.rint(np.geomspace(1, len(values), _SPECTRUM_POINTS)))
    return np.stack([places, values[places.astype(int) - 1]])


def _ranks(analysis: Analysis) -> pd.DataFrame:
    _require(analysis, explainers=1)
    return explanation_ranks(analysis)


# A check that is not listed here is shown as its own table.
_VIEWS: dict[str, Callable[..., Any]] = {
    "classes": partial(_parts, rows="class"),
    "border": partial(_parts, rows="border"),
    "selection": _parts,
    "column": _column,
    "margins": _margins,
    "features": _features,
    "differences": _differences,
    "noise": noise,
    "sweep": sweep,
    "faithfulness": _faithfulness,
    "agreement": _agreement,
    "field_metrics": partial(field_metrics, per_row=False),
    "guarantees": _guarantees,
    "layers": _layers,
    "ranks": _ranks,
}
_BREAKDOWNS = ("classes", "border", "selection", "column", "margins")


def shown(kind: str, analysis: Analysis, **options: Any) -> Any:
    return (_VIEWS.get(kind) or registry.named(kind).measure)(analysis, **options)


def cost(kind: str) -> Cost:
    return registry.named("breakdown" if kind in _BREAKDOWNS else kind).cost
