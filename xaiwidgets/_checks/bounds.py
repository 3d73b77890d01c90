"""What Theorems 4.2, 4.4 and 4.6 promise, beside what was measured."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd

from .._analysis.analysis import Analysis
from .._analysis.record import Record
from .._basics import checks
from .._basics.names import MODEL
from .._metrics.tables import Floats, quotient, ratio_quantiles
from .._metrics.vectors import norms
from ..neighbours._base import Neighbourhood
from .layers import upper_bound

_COLUMNS = [
    *("theorem", "bounded", "lipschitz", "published", "needed", "slack", "astuteness", "held"),
    *("lipschitz_upper", "certified", "certified_for_predictions", "note"),
]


def bounds(analysis: Analysis, r: float | None, alpha: float) -> pd.DataFrame:
    if not checks.real_number("alpha", alpha, 0) < 1:
        raise ValueError(f"alpha must be at least 0 and below 1, such as 0.05; got {alpha!r}.")
    return bounds_at_levels(analysis, r, np.array([float(alpha)])).droplevel("alpha")


def require_covered(analysis: Analysis) -> None:
    analysis.pairs.require_rows("The theorems are about")
    if not (distance := analysis.record.distance).has_unit:
        raise ValueError(
            'The theorems are about norms: they hold for distance="norm" alone, and this study '
            f'has "{distance.name}".'
        )
    if analysis.record.data.joint_groups:
        raise ValueError("The theorems are about single columns. Make the study without groups=.")
    if analysis.record.data.embedding is not None:
        raise ValueError(
            "The theorems are about distances between the model's inputs. Make the study without "
            "embed=."
        )


def bounds_at_levels(analysis: Analysis, r: float | None, alphas: Floats) -> pd.DataFrame:
    """Return the table of `bounds` for each alpha, in the same few passes."""
    record = analysis.record
    require_covered(analysis)
    distances, radius = analysis.table(MODEL, r).distances, analysis.radius(r)
    constants = _quantiles(analysis.pairs, MODEL, radius, 1 - alphas)
    upper, why_not = upper_bound(analysis)
    parts = {}
    for name, method in record.methods.items():
        if (theorem := method.theorem) is None:
            continue
        pairs = predictions(analysis, name) if theorem == "4.4" else analysis.pairs
        sizes = distances.smallest, distances.largest, min(radius, distances.largest)
        published = _theorem_bound(theorem, constants, record, name, *sizes)
        certified = float(
            _theorem_bound(theorem, _in_norm(upper, theorem, record), record, name, *sizes)
        )
        needed = _quantiles(pairs, name, radius, 1 - alphas)
        stops, places = np.unique(np.nan_to_num(published), return_inverse=True)
        reached = pairs.tables([name], [radius], stops)[name].astuteness[0, places]
        columns: dict[str, Any] = {
            "theorem": theorem,
            "bounded": "surrogate predictions" if theorem == "4.4" else "attributions",
            "lipschitz": constants,
            "published": published,
            "needed": needed,
            "slack": quotient(published, needed),
            "astuteness": reached,
            "held": reached >= 1 - alphas - 1e-12,
            "lipschitz_upper": upper,
            "certified": certified,
            "certified_for_predictions": np.nan,
            "note": why_not,
        }
        if theorem == "4.4":
            columns |= _lime_columns(record, name, certified, why_not)
        parts[name] = pd.DataFrame(columns, alphas)
    if not parts:
        return pd.DataFrame(
            [], pd.MultiIndex.from_arrays([[], []], names=["explainer", "alpha"]), _COLUMNS
        )
    return pd.concat(parts, names=["explainer", "alpha"])


def predictions(analysis: Analysis, name: str) -> Neighbourhood:
    """Return pairs in which `name` stands for each row's own surrogate's prediction at that row."""
    return analysis.all_pairs({name: _surrogate(analysis.record, name)[:, None]}, analysis.record.p)


def _surrogate(record: Record, name: str) -> Floats:
    return np.asarray(record.methods[name].surrogate)


def _quantiles(pairs: Neighbourhood, name: str, radius: float, levels: Floats) -> Floats:
    table = pairs.at_radius([name], radius)[name]
    return ratio_quantiles(
        lambda lams: pairs.tables([name], [radius], lams, top=0)[name].within[0],
        int(table.distances.pairs[0]),
        float(table.max_ratio[0]),
        levels,
    )


def _theorem_bound(
    theorem: str,
    constant: Any,
    record: Record,
    name: str,
    closest: float,
    farthest: float,
    radius: float,
) -> Any:
    data = record.data
    if theorem == "4.6":
        return 2 * constant / closest
    if theorem == "4.4":
        return constant + 2 * np.sqrt(2 * len(data) + (constant * radius) ** 2) / closest
    # The proof needs the distances to the baseline too, which the paper's statement leaves out.
    baseline = np.asarray(record.methods[name].baseline)
    moves = data.fold(np.abs(data.values - baseline)) / data.divisors
    moves[np.isnan(moves)] = 1  # a missing number is one mismatch from the baseline's
    reach = max(farthest, float(norms(moves, record.p).max()))
    return 3 * constant * math.sqrt(data.feature_count) * reach / closest


def _in_norm(upper: float, theorem: str, record: Record) -> float:
    """Turn a constant in the 2-norm into what each proof needs in the study's norm."""
    # 4.2 needs a bound on each partial derivative, 4.6 on the gradient's p-norm, and 4.4 on its
    # dual norm.
    exponent = {"4.2": 0.0, "4.6": 1 / record.p - 0.5, "4.4": 0.5 - 1 / record.p}[theorem]
    return float(upper * record.data.feature_count ** max(exponent, 0))


def _lime_columns(record: Record, name: str, certified: float, why_not: str) -> dict[str, Any]:
    """The proof takes for granted that surrogates stay near probabilities, so check that here."""
    surrogates = _surrogate(record, name)
    note = "It bounds the surrogates' predictions, and says nothing of LIME's coefficients."
    if not record.explains_probability:
        certified = np.nan
        why_not = "The theorem assumes probabilities, which these outputs are not."
    elif np.ptp(surrogates) > 2 * math.sqrt(2 * len(surrogates)):
        certified, why_not = np.nan, "The surrogates stray too far from the model for the proof."
    columns = {"certified": np.nan, "certified_for_predictions": certified}
    return {**columns, "note": f"{note} {why_not}".strip()}
