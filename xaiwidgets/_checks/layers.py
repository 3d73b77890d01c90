"""Stable rank and Lipschitz bounds, layer by layer."""

from __future__ import annotations

import contextlib
import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._analysis.analysis import Analysis
from .._analysis.record import Record
from .._basics import checks
from .._inputs.data import Data
from .._metrics.stable_rank import lower_bounds, rank_of, singular_values, spread
from .._metrics.tables import Floats
from .._models.object_graph import is_module
from .._runtime.limits import pair_seconds

if TYPE_CHECKING:
    from .._models.networks.lipschitz import Layer

# Saving a study runs the layers unasked only if that takes less than this.
_QUICK_SECONDS = 10.0
# Embeddings are held together up to this many numbers, and one alone up to the second.
_HELD_VALUES = 2**26
_MOST_VALUES = 2**29


def stable_rank(matrix: Any, *, squared: bool = False, centred: bool = False) -> float:
    """Return a matrix's Frobenius norm over its spectral norm: between 1 and the root of its rank.

    Parameters
    ----------
    matrix : array, tensor or DataFrame
        Axes after the first are flattened, so this takes attributions of images, or a kernel.
    squared : bool
        Square it, which gives the stable rank as most authors define it.
    centred : bool
        Subtract the mean row first.

    A matrix of zeros gives 0.
    """
    array = checks.as_floats("matrix", matrix)
    if array.ndim < 2 or not array.size:
        raise ValueError(f"matrix must have rows and columns; got shape {array.shape}.")
    array = array.reshape(len(array), -1)
    checks.require_finite("matrix holds", array, "Fill in or drop those values.")
    if centred:
        array -= array[0]  # so that identical rows give exact zeros
        array -= array.mean(axis=0)
    return rank_of(singular_values(array)) ** (2 if squared else 1)


def layers(analysis: Analysis) -> pd.DataFrame:
    findings = analysis.record.findings
    columns = findings["layers"] = findings["layers"] or _measure(analysis)
    spectra = {
        name: [row[~np.isnan(row)] for row in column]
        for name, column in columns.items()
        if column.ndim == 2
    }
    return pd.DataFrame(columns | spectra, copy=True).set_index("layer")


def explanation_ranks(analysis: Analysis) -> pd.DataFrame:
    rows = [
        (name, stable_rank(values), stable_rank(values, centred=True))
        for name, values in analysis.record.attributions.items()
    ]
    return pd.DataFrame(rows, columns=["explainer", "rank", "centred"]).set_index("explainer")


def keep(analysis: Analysis) -> None:
    if analysis.live is None or not is_module(analysis.live.task.model.call):
        return
    upper_bound(analysis)
    # A network whose layers cannot be read must still be saved.
    with contextlib.suppress(ValueError, RuntimeError):
        data = analysis.record.data
        widths = [
            width for layer in _traced(analysis) for width in (data.feature_count, layer.width)
        ]
        if pair_seconds(len(data), widths, 2) + 1e-8 * len(data) * sum(widths) < _QUICK_SECONDS:
            layers(analysis)


def upper_bound(analysis: Analysis) -> tuple[float, str]:
    """Return a true Lipschitz constant of the model in the study's units, or NaN and why not."""
    findings = analysis.record.findings
    if not findings["upper_bound"]:
        if analysis.record.data.categories:
            return math.nan, "Nothing is certified: the proofs need numeric features alone."
        if analysis.record.data.incomplete.any():
            return math.nan, "Nothing is certified: the proofs need rows with no missing number."
        if analysis.live is None or not is_module(analysis.live.task.model.call):
            return math.nan, "Nothing is certified: an upper bound on L needs a torch module."
        last = _traced(analysis)[-1]
        findings["upper_bound"] = last.upper, last.note
    bound, note = findings["upper_bound"]
    return bound, note


def _traced(analysis: Analysis) -> list[Layer]:
    live = analysis.live_model("Looking at layers, unless layers() was called before saving,")
    if not is_module(live.task.model.call):
        raise ValueError(
            "layers() needs a torch module, and the model is a "
            f"{type(live.task.model.user).__name__}. xw.stable_rank takes any matrix."
        )
    from .._models.networks.lipschitz import trace_layers

    data = analysis.record.data
    # One unit of the study's distance moves the model's input at most this far.
    stretch = float(data.ungrouped.divisors.max()) * (math.sqrt(2) if data.one_hot else 1.0)
    with live.in_use():
        return trace_layers(live.task.model, data.values[:2], stretch)


def _measure(analysis: Analysis) -> dict[str, Any]:
    traced = _traced(analysis)
    from .._models.networks.activations import embeddings

    live, data = analysis.live_model("layers()"), analysis.record.data
    widest = max(layer.width for layer in traced)
    if len(data) * widest > _MOST_VALUES:
        raise ValueError(
            f"A layer of {widest:,} units on {len(data):,} rows needs "
            f"{len(data) * widest * 8 / 1e9:.0f} GB. "
            f"Make a study of at most {_MOST_VALUES // widest:,} rows for layers()."
        )
    inputs, rows = spread(_coordinates(data)), []
    step = max(1, _HELD_VALUES // (len(data) * widest))
    with live.resources.report("Measuring layers") as watch:
        for start in range(0, len(traced), step):
            watch(start, len(traced))
            some = traced[start : start + step]
            with live.in_use():
                found = embeddings(live.task.model, data.values, [layer.call for layer in some])
            ratios = _max_ratios(analysis, found)
            for layer, embedding, largest in zip(some, found, ratios, strict=True):
                rows.append(_row(layer, embedding, inputs, largest))
    columns: dict[str, Any] = {name: [row[name] for row in rows] for name in rows[0]}
    for name in ("singular_values", "weight_singular_values"):
        longest = max(1, *map(len, columns[name]))
        columns[name] = [
            np.pad(v, (0, longest - len(v)), constant_values=np.nan) for v in columns[name]
        ]
    arrays = {name: np.array(column) for name, column in columns.items()}
    headline = headline_layer(analysis.record, traced)
    is_headline = np.array([layer is headline for layer in traced])
    return arrays | _generalisation_bounds(arrays) | {"headline": is_headline}


def _coordinates(data: Data) -> Floats:
    """Return the rows in a space whose Euclidean distances are theirs.

    With missing numbers they can be longer, so a lower bound on L is still one.
    """
    points = data.coordinates(2).filled()
    numbers, codes = np.hsplit(points.values, [points.values.shape[1] - points.codes])
    # Two different one-hot rows differ in two places.
    hot = [0.5**0.5 * (column[:, None] == np.unique(column)) for column in codes.T]
    return np.hstack([numbers, *hot]) if hot else numbers


def _max_ratios(analysis: Analysis, found: list[Floats]) -> list[float]:
    channels = {str(k): embedding for k, embedding in enumerate(found)}
    pairs = analysis.all_pairs(channels, 2.0)
    return [float(t.max_ratio[0]) for t in pairs.tables(list(channels), [np.inf], top=0).values()]


def _row(layer: Layer, embedding: Floats, inputs: Any, largest: float) -> dict[str, Any]:
    checks.require_finite(
        f"Layer {layer.name!r} gives", embedding, "Fix the model, or drop those rows."
    )
    values, own = singular_values(embedding), spread(embedding)
    by_distances, by_stable_rank = lower_bounds(inputs, own)
    weights = np.empty(0) if layer.weight is None else singular_values(layer.weight)
    return {
        "layer": layer.name,
        "kind": layer.kind,
        "width": layer.width,
        "stable_rank": rank_of(values),
        "stable_rank_centred": own.centred_rank,
        "weight_stable_rank": rank_of(weights) if len(weights) else np.nan,
        "weight_norm": weights[0] if len(weights) else np.nan,
        "lipschitz_lower": by_distances,
        "lipschitz_lower_by_rank": by_stable_rank,
        "max_ratio": largest,
        "lipschitz_upper": layer.upper,
        "note": layer.note,
        "singular_values": values,
        "weight_singular_values": weights,
    }


def headline_layer(record: Record, traced: list[Layer]) -> Layer:
    """Return an autoencoder's output layer, or else the last hidden one."""
    reconstructs = record.predicted is None and traced[-1].width == record.data.values.shape[1]
    last_hidden = max((k - 1 for k, one in enumerate(traced) if one.weight is not None), default=-1)
    return traced[-1 if reconstructs else last_hidden]


def _generalisation_bounds(columns: dict[str, Any]) -> dict[str, Any]:
    ranks = np.nan_to_num(columns["weight_stable_rank"])
    product = np.nancumprod(columns["weight_norm"])
    return {
        "generalisation": product * np.sqrt(np.cumsum(ranks)),
        "generalisation_squared_ranks": product * np.sqrt(np.cumsum(ranks**2)),
    }
