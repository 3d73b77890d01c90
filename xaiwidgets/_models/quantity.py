"""Which of the model's outputs is explained, and in what form."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from .._basics import checks
from .._data.data import Data, Floats
from .._data.probes import probe_points
from . import boosters
from .classes import (
    PREDICTED,
    Integers,
    are_shares,
    class_labels,
    is_probability,
    predicted_classes,
    read_targets,
)
from .estimators import EstimatorCall, default_call, is_regressor
from .model import Model
from .reach import is_module, outermost_estimators
from .trials.attempts import attempt
from .trials.ids import IdColumns
from .trials.independence import require_independent_rows

# Below this, a logit and the logarithm of a probability are nearly the same.
_NEAR_ZERO = -2.0
_FEW_ROWS = 64


@dataclass(frozen=True, eq=False)
class Quantity:
    outputs: Floats
    targets: Integers
    name: str  # "probability", "logit", "indicator" (of an id) or "output"
    labels: list[Any] | None  # None where the model has no classes
    follows_prediction: bool

    def predict(self, outputs: Floats) -> Integers | None:
        if self.labels is None:
            return None
        return predicted_classes(outputs, threshold=0.5 if self.name == "probability" else 0.0)

    @property
    def phrase(self) -> str:
        single, fixed = self.outputs.shape[1] == 1, len(np.unique(self.targets)) == 1
        if self.labels is None:
            if self.follows_prediction:
                return "each row's largest output"
            if single:
                return f"the model's {self.name}"
            return f"output {self.targets[0]}" if fixed else "each row's chosen output"
        if self.follows_prediction and self.name == "indicator":
            return "whether the row's own id is returned"
        if self.follows_prediction:
            return f"{self.name} of the predicted class"
        label = self.labels[1 if single else self.targets[0]]
        shown = f"“{label}”" if isinstance(label, str) else label
        return f"{self.name} of " + (f"class {shown}" if fixed else "each row's given class")


def choose_quantity(
    model: Model, data: Data, y: NDArray[Any] | None, target: Any, output: str | None
) -> Quantity:
    """Set the model to give the output asked for, and run it on all rows."""
    outputs = _outputs_of_all(model, data)
    require_independent_rows(model, data, outputs)
    outputs = outputs[data.first_twin]  # rounding can depend on a row's place; twins must agree
    if isinstance(model.call, IdColumns):
        ids = model.call.ids
        if output is None:
            target = PREDICTED if target is None else target
            follows = isinstance(target, str) and target == PREDICTED and target not in ids
            return Quantity(outputs, read_targets(target, ids, outputs), "indicator", ids, follows)
        model.call = _scores_behind(model.call, output)
        model.conversion = output if output == "probability" else None
        return replace(choose_quantity(model, data, y, target, None), name=output)
    continuous = y is not None and y.dtype.kind == "f" and bool((y % 1 > 0).any())
    of_regressor = _comes_from_regressor(model, data, outputs)
    regresses = of_regressor or continuous
    reconstructs = data.reconstructible and outputs.shape[1] == data.values.shape[1]
    # Several labels' probabilities need not sum to 1.
    by_method = isinstance(model.call, EstimatorCall) and model.call.method == "predict_proba"
    shares = is_probability(outputs) or (by_method and are_shares(outputs))
    name = "probability" if shares and not regresses else "output"
    if output is not None and of_regressor:
        raise ValueError(
            f"output={output!r} needs a classifier. For a regressor or a score, leave it out."
        )
    if output is not None:
        as_given, name = model.call, output
        _convert_to(output, model, data, outputs, regresses=regresses)
        if model.conversion or model.call is not as_given:
            outputs = _outputs_of_all(model, data)[data.first_twin]

    two_classes = y is not None and len(np.unique(y)) == 2
    has_classes = outputs.shape[1] > 1 or name != "output" or two_classes
    classifies = has_classes and not reconstructs and (output is not None or not regresses)
    labels = class_labels(model.user, y, outputs) if classifies else None
    targets = read_targets(target, labels or list(range(max(outputs.shape[1], 2))), outputs)
    asked = isinstance(target, str) and target == "predicted" and target not in (labels or [])
    follows = (asked and outputs.shape[1] > 1) or (target is None and outputs.shape[1] > 2)
    return Quantity(outputs, targets, name, labels, follows)


def _outputs_of_all(model: Model, data: Data) -> Floats:
    outputs = model.outputs(data.values)
    checks.require_finite("The model returns", outputs, "Fix the model, or drop those rows.")
    return outputs


def _comes_from_regressor(model: Model, data: Data, outputs: Floats) -> bool:
    """Whether it is one, or a function that passes on one's answers, such as rates under 1."""
    if is_regressor(model.user):
        return True
    if is_module(model.user) or not are_shares(outputs):
        return False
    rows, own = data.values[:_FEW_ROWS], outputs[:_FEW_ROWS].ravel()

    def passed_on(estimator: Any) -> bool:
        return np.allclose(np.ravel(default_call(estimator, None)(model.given(rows))), own)

    within = filter(is_regressor, outermost_estimators(model.user))
    return any(attempt(passed_on, one) is True for one in within)


def _scores_behind(ids: IdColumns, output: str) -> EstimatorCall:
    call = ids.call
    boosts = isinstance(call, EstimatorCall) and boosters.library_of(call.estimator)
    if isinstance(call, EstimatorCall) and boosts and (scoring := call.scoring(0)):
        return scoring
    raise ValueError(
        f"output={output!r} needs scores, and the model returns only ids, such as "
        f"{checks.listed(ids.ids, 3)}. Leave it out, or pass a model that gives probabilities."
    )


def _convert_to(output: str, model: Model, data: Data, outputs: Floats, *, regresses: bool) -> None:
    """What a model returns is told by its last operation, or failing that by its values."""
    rows = data.values[:_FEW_ROWS]
    all_logs = outputs.shape[1] > 1 and is_probability(np.exp(outputs.clip(max=1)))
    ending = model.last_operation(rows[:3]) or ("log" if all_logs else None)
    if ending is None:
        _require_no_logs(output, model, data, outputs)
    sum_to_one = outputs.shape[1] > 1 and is_probability(outputs)
    by_values = not regresses and (sum_to_one or (ending is None and are_shares(outputs)))
    gives_probabilities = by_values or ending in ("sigmoid", "softmax")
    if output == "probability":
        conversion = "probability from logs" if ending == "log" and not all_logs else output
        model.conversion = None if gives_probabilities else conversion
    elif gives_probabilities or ending == "log":
        if _uncover_logits(model, rows, outputs[: len(rows)]):
            return
        if gives_probabilities:
            model.conversion = "logit" if sum_to_one and ending != "sigmoid" else "logit of each"
        else:
            model.conversion = "logit from logs" if all_logs else "logit of each from logs"


def _require_no_logs(output: str, model: Model, data: Data, outputs: Floats) -> None:
    """A logit crosses 0, where the logarithm of a probability only comes up to it."""
    if outputs.shape[1] > 1 or outputs.max() > 0 or isinstance(model.call, EstimatorCall):
        return
    off_data = attempt(model.outputs, probe_points(data, thorough=True))
    seen = outputs if isinstance(off_data, Exception) else np.vstack([outputs, off_data])
    if _NEAR_ZERO < np.nanmax(seen) <= 0:
        raise ValueError(
            f"output={output!r} cannot tell whether the model gives a logit or the logarithm of a "
            "probability: its one output is never above 0. Return every class's column and choose "
            "with target=, or return the probability itself."
        )


def _uncover_logits(model: Model, rows: Floats, probabilities: Floats) -> bool:
    """Prefer the model's own scores: the logarithm of a saturated probability is flat."""
    if model.uncover_logits():
        return True
    call = model.call
    if isinstance(call, EstimatorCall) and (scoring := call.scoring(probabilities.shape[1])):
        scores = np.asarray(scoring(model.given(rows)), np.float64).reshape(len(rows), -1)
        # For two classes, each column holds the log-odds against the other.
        links = softmax(scores / 2 if scores.shape[1] == 2 else scores, axis=1), expit(scores)
        if scores.shape == probabilities.shape and any(
            np.allclose(shares, probabilities, atol=1e-6) for shares in links
        ):
            model.call = scoring
            return True
    if is_module(call):
        from .networks.torch_model import without_squashing

        if (inner := without_squashing(call)) is not None:
            model.call = inner
            return True
    return False
