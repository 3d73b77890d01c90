"""The pairs of features that a study's model does not simply add up."""

from __future__ import annotations

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ..._analysis.analysis import Analysis
from ..._basics import checks
from ..._engine.live import LiveModel
from ..._metrics.tables import Floats
from ...explainers._shap import SHAP
from ...explainers._shapley.interactions import MOST_SAMPLED, Strengths, strengths
from .importance import leading
from .names import require_table

USUAL_PAIRS = 10
# More pairs are measured than are asked for, as the first choice among them is rough.
_SPARE_PAIRS = 14

_known: WeakKeyDictionary[LiveModel, dict[Any, Strengths]] = WeakKeyDictionary()


def background_of(live: LiveModel, name: str) -> Floats:
    """Return the rows that SHAP was given to stand in for absent features, or the reference."""
    wanted = live.wanted[name]
    if isinstance(wanted, SHAP) and wanted.own_background is not None:
        return np.asarray(vars(live.explainers[name])["background"])
    return live.task.data.population.values


def strongest(analysis: Analysis, name: str, k: int = USUAL_PAIRS) -> Strengths:
    require_table(analysis.record.data, "Finding interactions")
    live, order = analysis.live_model("Finding interactions"), leading(analysis.record, name)
    background, known = background_of(live, name), _known.setdefault(live, {})
    has_own = len(order) > MOST_SAMPLED or background is not live.task.data.population.values
    key = name if has_own else None, max(k, USUAL_PAIRS) + _SPARE_PAIRS
    with live.held():
        if key not in known:
            with live.in_use():
                found = strengths(live.task, background, order, key[1])
            known[key] = found  # only once the model is seen to be unchanged
    return known[key]


def partner_of(found: Strengths, feature: int) -> int | None:
    """Return the feature that this one interacts with most, if any surely does."""
    own = found.pairs[(found.pairs == feature).any(axis=1) & (found.low > 0)]
    return int(own[0].sum() - feature) if len(own) else None


def interactions(analysis: Analysis, name: str, k: int) -> pd.DataFrame:
    found = strongest(analysis, name, checks.whole_number("k", k, 1))
    first, second = np.array(analysis.record.data.feature_names, object)[found.pairs[:k].T]
    sizes = {one: getattr(found, one)[:k] for one in ("strength", "low", "high")}
    table = pd.DataFrame({"first": first, "second": second, **sizes})
    table.attrs |= {"exact": found.is_exact, "rows": found.rows}
    return table
