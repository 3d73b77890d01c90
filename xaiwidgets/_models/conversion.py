"""`output=`: from what the model returns to probabilities or logits."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import expit, softmax

from .._inputs.data import Data, Floats
from .._inputs.probe_points import probe_points
from .classes import are_shares, is_probability
from .estimators import EstimatorCall
from .fidelity import KnownOutputs
from .model import Model
from .trials.attempts import attempt

# Below this, a logit and the logarithm of a probability are nearly the same.
_NEAR_ZERO = -2.0


def convert_to(
    output: str, model: Model, data: Data, outputs: Floats, *, rivals: bool, regresses: bool
) -> None:
    """Set the model to give `output`.

    What it returns now is told by its last operation, or failing that by its values, on the rows
    and off them. Scores of `rivals` share one softmax; others each get a sigmoid.
    """
    all_logs = outputs.shape[1] > 1 and is_probability(np.exp(outputs.clip(max=1)))
    ending = model.last_operation(data.values[:3]) or ("log" if all_logs else None)
    seen = outputs if ending else _with_points_off_the_data(model, data, outputs)
    if ending is None:
        _require_no_logs(output, model, seen)
    sum_to_one = outputs.shape[1] > 1 and is_probability(seen)
    by_values = not regresses and (sum_to_one or (ending is None and are_shares(seen)))
    gives_probabilities = by_values or ending in ("sigmoid", "softmax")
    if output == "probability" and not gives_probabilities:
        # Of two signed columns, each is already the log-odds against the other.
        signed = isinstance(model.call, EstimatorCall) and outputs.shape[1] == 2
        shared = outputs.shape[1] > 1 and rivals and not (signed and not outputs.sum(axis=1).any())
        model.conversion = "probability" if shared else "probability of each"
        if ending == "log" and not all_logs:
            model.conversion = "probability from logs"
    elif output == "logit" and (gives_probabilities or ending == "log"):
        if _use_own_logits(model, data, from_logs=not gives_probabilities):
            return
        if gives_probabilities:
            model.conversion = "logit" if sum_to_one and ending != "sigmoid" else "logit of each"
        else:
            model.conversion = "logit from logs" if all_logs else "logit of each from logs"


def _with_points_off_the_data(model: Model, data: Data, outputs: Floats) -> Floats:
    off_data = attempt(model.outputs, probe_points(data, thorough=True))
    if isinstance(off_data, Exception):
        return outputs
    off_data = off_data[np.isfinite(off_data).all(axis=1)]
    return np.vstack([outputs, off_data])


def _require_no_logs(output: str, model: Model, seen: Floats) -> None:
    """A logit crosses 0, where the logarithm of a probability only comes up to it."""
    one_score = seen.shape[1] == 1 and not isinstance(model.call, EstimatorCall)
    if one_score and _NEAR_ZERO < seen.max() <= 0:
        raise ValueError(
            f"output={output!r} cannot tell whether the model gives a logit or the logarithm of a "
            "probability: its one output is never above 0. Return every class's column and choose "
            "with target=, or return the probability itself."
        )


def _use_own_logits(model: Model, data: Data, *, from_logs: bool) -> bool:
    """Use the model's own scores if it has them: the log of a saturated probability is flat."""
    if (scoring := model.scoring_call()) is None:
        return False
    returned = model.call
    known = KnownOutputs.of(
        lambda rows: np.exp(model.outputs(rows)) if from_logs else model.outputs(rows),
        data,
        model.epsilon,
    )
    model.call = scoring
    links: list[Any] = [lambda scores: softmax(scores, axis=1), expit]
    if any(known.confirms(lambda rows, f=link: f(model.outputs(rows))) for link in links):  # type: ignore[misc]
        return True
    model.call = returned
    return False
