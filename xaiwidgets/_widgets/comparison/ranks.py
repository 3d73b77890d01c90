"""What is known of each model whatever r and λ are: stable rank, bounds on L, and PSNR."""

from __future__ import annotations

import contextlib
import itertools
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ..._analysis.analysis import Analysis
from ..._analysis.record import Record
from ..._checks.layers import layers, stable_rank, upper_bound
from ..._metrics.reconstruction import psnr
from ..._metrics.stable_rank import lower_bounds, spread
from ..._models.classes import is_probability
from ..._models.object_graph import is_module
from .lineup import Lineup

RANK_KINDS = ("stable_rank", "stable_rank_centred")
_NUMBERS = (*RANK_KINDS, "lipschitz_lower", "lipschitz_upper")
_LEVEL = 0.05
# Up to this many models every order is tried; beyond, a fixed random choice of orders.
_ALL_ORDERS_UP_TO = 8
_SHUFFLES = 40_000


def _are_autoencoders(lineup: Lineup) -> bool:
    records = lineup.records.values()
    shaped = all(
        one.outputs is not None and one.outputs.shape == one.data.values.shape for one in records
    )
    return shaped and any(map(_reconstructs, records))


def _reconstructs(record: Record) -> bool:
    """Two features and two classes have one shape too, so a table must be copied tolerably."""
    rows, outputs = record.data.values, record.outputs
    assert outputs is not None
    if record.data.reconstructible:
        return True
    explains_half = ((outputs - rows) ** 2).mean() < rows.var(axis=0).mean() / 2
    return bool(explains_half) and not is_probability(outputs)


def rank_table(lineup: Lineup) -> pd.DataFrame:
    """Return a row for each model. `note` says why one has no stable rank."""
    measure = _of_reconstructions if _are_autoencoders(lineup) else _of_layers
    blank = dict.fromkeys(_NUMBERS, np.nan) | {"layer": "", "note": ""}
    rows = [blank | measure(one) for one in lineup.analyses.values()]
    return pd.DataFrame(rows, index=pd.Index(list(lineup.analyses), name="study"))


def _of_layers(analysis: Analysis) -> dict[str, Any]:
    try:
        table = layers(analysis)
    except (ValueError, RuntimeError) as error:
        return {"note": _why_no_layers(analysis, error)}
    headline, whole = table[table["headline"]].iloc[0], table.iloc[-1]
    return {
        **{kind: headline[kind] for kind in RANK_KINDS},
        "lipschitz_lower": whole["lipschitz_lower"],
        "lipschitz_upper": whole["lipschitz_upper"],
        "layer": str(headline.name),
    }


def _why_no_layers(analysis: Analysis, error: Exception) -> str:
    if analysis.live is None:
        return (
            "Stable rank needs a network's hidden layer, and a study made from arrays, or saved "
            "without its layers(), holds none."
        )
    if not is_module(analysis.live.task.model.call):
        return "Stable rank needs a hidden layer, and only a torch module's layers can be read."
    return f"The layers could not be read. {error}"


def _of_reconstructions(analysis: Analysis) -> dict[str, Any]:
    """An autoencoder is known by its output, so this needs neither the model nor its layers."""
    data, outputs = analysis.record.data, analysis.record.outputs
    assert outputs is not None
    found = {
        "stable_rank": stable_rank(outputs),
        "stable_rank_centred": stable_rank(outputs, centred=True),
        "lipschitz_lower": lower_bounds(
            spread(data.coordinates(2).filled().values), spread(outputs)
        )[0],
        "layer": "output",
        "psnr": psnr(data.values, outputs).mean(),
    }
    with contextlib.suppress(ValueError, RuntimeError):  # a network that cannot be traced has none
        found["lipschitz_upper"] = upper_bound(analysis)[0]
    return found


@cache
def beyond_chance(models: int) -> float:
    """Return the least |Spearman correlation| that random orders reach at most 5% of the time.

    It assumes no ties, and is NaN where even a perfect order is more common than that.
    """
    places = np.arange(models)
    if models < 2:
        return np.nan
    if models <= _ALL_ORDERS_UP_TO:
        orders = np.array(list(itertools.permutations(places)))
    else:
        orders = np.random.default_rng(0).permuted(np.tile(places, (_SHUFFLES, 1)), axis=1)
    # Whole numbers, so that equal correlations of either sign stay equal.
    steps = 2 * places - (models - 1)
    sizes, counts = np.unique(np.abs(2 * orders @ steps), return_counts=True)
    rare = sizes[np.cumsum(counts[::-1])[::-1] <= _LEVEL * len(orders)]
    return float(rare[0] / (steps @ steps)) if len(rare) else np.nan
