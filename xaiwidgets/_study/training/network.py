"""The part of `Study.layers` that is cheap enough for every step."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from ..._analysis.record import Record
from ..._metrics.stable_rank import lower_bounds, rank_of, singular_values, spread
from ..._models.model import Model
from ..._models.object_graph import is_module

_MOST_LAYERS, _MOST_VALUES = 16, 2**23


@dataclass(frozen=True)
class Network:
    stable_rank: float = math.nan  # of the last hidden layer, or of an autoencoder's output
    lipschitz_lower: float = math.nan
    lipschitz_upper: float = math.nan
    layers: dict[str, float] = field(default_factory=dict)  # the stable rank of each


def measure_network(model: Model, record: Record) -> Network:
    """Any model has a lower bound, but only a torch module has the rest."""
    data, outputs = record.data.ungrouped, record.outputs
    assert outputs is not None
    numeric = not (data.categories or data.incomplete.any())
    lower = lower_bounds(spread(data.scaled_features), spread(outputs))[0] if numeric else math.nan
    if not is_module(model.call):
        return Network(lipschitz_lower=lower)
    from ..._models.networks.activations import embeddings
    from ..._models.networks.lipschitz import trace_layers

    with suppress(ValueError, RuntimeError):  # its layers cannot be read
        traced = trace_layers(model, data.values[:2], float(data.divisors.max()))
        last_hidden = max(
            (k - 1 for k, one in enumerate(traced) if one.weight is not None), default=-1
        )
        reconstructs = record.predicted is None and outputs.shape == data.values.shape
        headline = traced[-1 if reconstructs else last_hidden]
        small = [one for one in traced if one.width * len(data) <= _MOST_VALUES]
        some = small[:: 1 + len(small) // (_MOST_LAYERS + 1)]
        chosen = [one for one in traced if one in some or one is headline]
        found = embeddings(model, data.values, [one.call for one in chosen])
        ranks = {
            one.name: rank_of(singular_values(own)) if np.isfinite(own).all() else math.nan
            for one, own in zip(chosen, found, strict=True)
        }
        upper = traced[-1].upper if numeric else math.nan
        return Network(ranks[headline.name], lower, upper, ranks)
    return Network(lipschitz_lower=lower)
