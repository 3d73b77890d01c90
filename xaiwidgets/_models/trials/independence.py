"""Refusing a model whose answer for a row depends on the rest of its batch."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from ..._inputs.data import Data, Floats
from ..._inputs.probe_points import probe_points
from ..model import Model
from ..object_graph import ObjectGraph
from .attempts import spread_out

_ROWS = 5
# A smaller batch, in which rows that were sorted or grouped no longer are.
_SHUFFLE = [4, 0, 4, 2]
_REPEATS = 3
# As shares of the outputs' range. Rounding varies with a batch's size and a row's place in it,
# but not with the other rows' values.
_SLACK_IN_PLACE = 1e-3
_SLACK_ELSEWHERE = 0.1


def require_independent_rows(model: Model, data: Data, outputs: Floats) -> None:
    """Raise if a row's output changes with its batch. `outputs` are those of all the rows."""
    distinct = np.unique(data.first_twin)
    picked = distinct[spread_out(len(distinct), _ROWS)]
    points = data.values[np.resize(picked, _ROWS)]
    if len(picked) < _ROWS:
        varied = np.vstack([data.values[picked], probe_points(data, thorough=False)])[:_ROWS]
        with suppress(Exception), np.errstate(all="ignore"):  # it may refuse points off the data
            points = varied if np.isfinite(model.outputs(varied)).all() else points

    first, mixed, shuffled = model.outputs(points), points.copy(), points[_SHUFFLE]
    mixed[1::2] = points[np.abs(first - first.mean(axis=0)).sum(axis=1).argmax()]
    beside_others, reordered = model.outputs(mixed), model.outputs(shuffled)
    pairs = [
        (beside_others[::2], first[::2]),
        (reordered, first[_SHUFFLE]),
        (outputs[picked], first[: len(picked)]),
    ]
    if not any(_differ(*pair, first, _SLACK_ELSEWHERE) for pair in pairs) and (
        not _differ(*pairs[0], first, _SLACK_IN_PLACE) or _is_quantised(model)
    ):
        return
    runs = [(points, first), (mixed, beside_others), (shuffled, reordered)]
    repeats = [*runs * _REPEATS, (data.values, outputs)]
    if any(_differ(model.outputs(batch), before, first, 0) for batch, before in repeats):
        return  # it is random, which gets a warning of its own
    raise ValueError(
        "The model's output for a row depends on the other rows in its batch, or on their order: "
        "it changed when a few rows were run again in other batches. Explainers make batches of "
        "their own, so every result would be wrong. Return the rows in the order given, each "
        "computed from that row alone: look for a groupby or a sort, Softmax(dim=0), or "
        "statistics taken over the batch."
    )


def _differ(one: Floats, other: Floats, sample: Floats, slack: float) -> bool:
    mantissas = np.frexp(sample)[0]
    # Values that fit in bfloat16 or float16 were probably rounded to it.
    bits = next((bits for bits in (8, 11) if not (mantissas * 2**bits % 1).any()), 16)
    rounding = 2.0 ** (3 - bits) * np.abs(sample).max()
    allowed = max(slack * np.ptp(sample, axis=0).max(), rounding)
    return one.shape != other.shape or not np.allclose(one, other, rtol=0, atol=allowed)


def _is_quantised(model: Model) -> bool:
    """Dynamic quantisation rounds to steps that the other rows set."""
    return any(
        ".quantized" in type(module).__module__ for module in ObjectGraph(model.user).modules()
    )
