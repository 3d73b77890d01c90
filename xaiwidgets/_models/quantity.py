"""Which of the model's outputs is explained, and in what form."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._basics import checks
from .._basics.wording import described
from .._inputs.data import Data, Floats
from .._inputs.frames import is_frame
from .._inputs.results import Labels
from . import boosters
from .classes import (
    PREDICTED,
    Integers,
    are_shares,
    class_labels,
    is_predicted,
    is_probability,
    predicted_classes,
    read_targets,
)
from .conversion import convert_to
from .estimators import EstimatorCall, default_call, is_regressor
from .model import Model
from .object_graph import is_module, outermost_estimators
from .problem_type import MULTICLASS, MULTILABEL, REGRESSION, UNKNOWN, is_continuous, problem_type
from .readout import Readout
from .trials.attempts import attempt
from .trials.independence import require_independent_rows

_FEW_ROWS = 64


@dataclass(frozen=True, eq=False)
class Quantity:
    outputs: Floats
    targets: Integers
    name: str  # "probability", "logit", "indicator" (of an id) or "output"
    labels: list[Any] | None  # None where the model has no classes
    follows_prediction: bool
    rivals: bool = True  # whether a row has just one of the classes
    readout: Readout = Readout()  # noqa: RUF009  # it is frozen
    columns: list[Any] | None = None  # the names of outputs that are no classes
    title: str | None = None  # what the adapter calls its output

    def predict(self, outputs: Floats) -> Integers | None:
        if self.labels is None or not self.rivals:
            return None
        return predicted_classes(outputs, threshold=0.5 if self.name == "probability" else 0.0)

    def explained_labels(self, y: NDArray[Any] | None) -> NDArray[Any] | None:
        """Return one label a row, from a `y` that may have a column for each output."""
        if y is None or y.ndim == 1:
            return y
        if self.labels is not None and self.rivals:
            return np.asarray(y.argmax(axis=1))
        return None if self.readout.computes else y[np.arange(len(y)), self.targets]

    @property
    def phrase(self) -> str:
        """What is explained, in words."""
        function, name = self.readout.function, self.readout.name
        if function is not None:
            own = "a function" if _is_nameless(function) else described(function)
            return f"the model's output, through {own} given as target"
        if self.readout.class_axis is not None:
            return f"{self._column_phrase}, averaged over the output map"
        if name is None:
            return self._column_phrase
        whole = self.outputs.shape[1] == 1 and self.name == "output"
        return f"output {_shown(name)}" if whole else f"{self._column_phrase} in {_shown(name)}"

    @property
    def _column_phrase(self) -> str:
        single, fixed = self.outputs.shape[1] == 1, len(np.unique(self.targets)) == 1
        if self.labels is None:
            if self.follows_prediction:
                return "each row's largest output"
            if single:
                return self.title or f"the model's {self.name}"
            column = self.columns[self.targets[0]] if self.columns else self.targets[0]
            return f"output {_shown(column)}" if fixed else "each row's chosen output"
        if self.follows_prediction and self.name == "indicator":
            return "whether the row's own id is returned"
        if self.follows_prediction:
            return f"{self.name} of the predicted class"
        label = _shown(self.labels[1 if single else self.targets[0]])
        return f"{self.name} of " + (f"class {label}" if fixed else "each row's given class")


def _shown(label: Any) -> str:
    return f"“{label}”" if isinstance(label, str) else str(label)


def _is_nameless(function: Any) -> bool:
    return not getattr(function, "__name__", "<").isidentifier()


def choose_quantity(
    model: Model,
    data: Data,
    y: Labels | None,
    target: Any,
    output: str | None,
    *,
    needs_target: bool = True,
    rivals: bool | None = None,
) -> Quantity:
    """Set the model to give the output asked for, and run it on all rows.

    Without `needs_target`, outputs that have no natural one are accepted, to be scored whole.
    `rivals` says whether they are rival classes, where that is known already.
    """
    labels = y and y.values
    if model.readout.function is not None or model.readout.name is not None:
        target = None  # the readout has used it
    target = _average_over_map(model, data, target, needs_target=needs_target)
    if model.readout.computes and output is not None:
        raise ValueError(
            f"output={output!r} cannot follow a function or a map given as target. Convert within "
            "a function, as in target=lambda out: out.softmax(dim=1)[:, 1]."
        )
    outputs = _outputs_of_all(model, data)
    require_independent_rows(model, data, outputs)
    outputs = outputs[data.first_twin]  # rounding can depend on a row's place; twins must agree
    if model.readout.function is not None:
        first = np.zeros(len(data), np.int64)
        return Quantity(outputs, first, "output", None, False, readout=model.readout)
    if (ids := model.readout.ids) is not None:
        if output is not None:
            _use_scores_behind_ids(model, ids, output)
            return replace(choose_quantity(model, data, y, target, None, rivals=True), name=output)
        target = PREDICTED if target is None else target
        chosen = read_targets(target, ids, outputs)
        return Quantity(outputs, chosen, "indicator", ids, is_predicted(target, ids))
    _require_matching_columns(labels, outputs)
    kind = _problem_type(
        model, data, outputs, labels, asked=is_predicted(target, []) or bool(output)
    )
    if rivals is not None and (kind == MULTICLASS) != rivals:
        kind = MULTICLASS if rivals else MULTILABEL if output else REGRESSION
    name, outputs = _apply_output_option(model, data, outputs, labels, kind, output)
    return _with_targets(model, data, outputs, y, kind, name, target, needs_target=needs_target)


def _average_over_map(model: Model, data: Data, target: Any, *, needs_target: bool) -> Any:
    """Set a model that returns a map to give each class's mean over it, if `target` picks one.

    Return the target that is left to choose a column with.
    """
    if model.readout.computes or model.readout.ids is not None:
        return target
    rows = data.values[:2]
    shape = tuple(np.shape(model.answer(rows)))[1:]
    if sum(length > 1 for length in shape) < 2 or (target is None and not needs_target):
        return target
    axis = _class_axis(shape, data)
    if target is None or axis is None or is_predicted(target, []):
        classes = "" if axis is None else "a class for its mean over the map, as in target=0, or "
        places = ", ".join(["0"] * len(shape))
        raise ValueError(
            f"The model returns an array of shape {shape} for each row, which has no one number to "
            f"explain. Pass {classes}a function of it, as in target=lambda out: out[:, {places}]."
        )
    model.readout = replace(model.readout, class_axis=1 + axis)
    return target


def _class_axis(shape: tuple[int, ...], data: Data) -> int | None:
    """Return the first or the last axis, if the others lie as the input's own do."""
    if data.map_layout is None or len(shape) != len(data.map_layout[0]) + 1:
        return None
    extent, channels_first = data.map_layout
    ends = [(0, shape[1:]), (len(extent), shape[:-1])][:: 1 if channels_first else -1]
    if exact := [axis for axis, rest in ends if rest == extent]:
        return exact[0]
    # A picture's map may be coarser than it is. A series of another length is a forecast.
    scales = [(axis, np.divide(rest, extent)) for axis, rest in ends if len(extent) > 1]
    return next((axis for axis, by in scales if by.max() <= 1.25 * by.min()), None)


def _problem_type(
    model: Model, data: Data, outputs: Floats, y: NDArray[Any] | None, *, asked: bool
) -> str:
    """`asked` is whether `target=` or `output=` implies classes."""
    if model.readout.class_axis is not None or _comes_from_regressor(model, data, outputs):
        return REGRESSION
    if outputs.shape[1] == 1:
        return REGRESSION if y is not None and is_continuous(y) else MULTICLASS
    kind = problem_type(model, data, outputs, y)
    return MULTICLASS if kind == UNKNOWN and asked else kind


def _apply_output_option(
    model: Model, data: Data, outputs: Floats, y: NDArray[Any] | None, kind: str, output: str | None
) -> tuple[str, Floats]:
    """Return what the explained outputs are called, and those of all rows."""
    if output is None:
        shares = is_probability(outputs) or (kind == MULTILABEL and are_shares(outputs))
        return "probability" if shares and kind in (MULTICLASS, MULTILABEL) else "output", outputs
    if _comes_from_regressor(model, data, outputs):
        raise ValueError(
            f"output={output!r} needs a classifier. For a regressor or a score, leave it out."
        )
    as_given, regresses = model.call, y is not None and is_continuous(y)
    convert_to(output, model, data, outputs, rivals=kind != MULTILABEL, regresses=regresses)
    if model.conversion or model.call is not as_given:
        outputs = _outputs_of_all(model, data)[data.first_twin]
    return output, outputs


def _with_targets(
    model: Model,
    data: Data,
    outputs: Floats,
    y: Labels | None,
    kind: str,
    name: str,
    target: Any,
    *,
    needs_target: bool,
) -> Quantity:
    count, values = outputs.shape[1], y and y.values
    table = model.readout(model.result(data.values[:1]))
    has_names = is_frame(table) and list(table.columns) != list(range(table.shape[1]))
    named = list(table.columns) if has_names else y and y.columns
    names = (
        named if named and len(named) == count > 1 else class_labels(model.user, values, outputs)
    )
    two_classes = values is not None and len(np.unique(values)) == 2
    has_classes = name != "output" or (
        kind in (MULTICLASS, MULTILABEL) and (count > 1 or two_classes)
    )
    # The second of two is one output for all rows, whatever they are, unless the first is known
    # to matter as much.
    if target is None and count > 1 and kind != MULTICLASS and (count > 2 or kind != UNKNOWN):
        if needs_target:
            raise _target_needed(names, kind)
        target = names[0]
    follows = count > 1 and (is_predicted(target, names) or (target is None and count > 2))
    return Quantity(
        outputs,
        read_targets(target, names, outputs),
        name,
        names if has_classes else None,
        follows,
        rivals=kind != MULTILABEL,
        readout=model.readout,
        columns=None if has_classes or count == 1 else names,
        title=model.quantity,
    )


def _target_needed(names: list[Any], kind: str) -> ValueError:
    what = {
        MULTILABEL: "one for each of several labels, of which a row may have any number",
        REGRESSION: "which are quantities and no classes",
        UNKNOWN: "and nothing shows them to be the scores of rival classes",
    }[kind]
    as_classes = f' If they are, pass target="{PREDICTED}", or y=.' * (kind == UNKNOWN)
    return ValueError(
        f"The model has {len(names):,} outputs, {what}.{as_classes} Choose one, as in "
        f"target={names[0]!r}, or pass a function of them all, as in "
        "target=lambda out: out.sum(1)."
    )


def _require_matching_columns(y: NDArray[Any] | None, outputs: Floats) -> None:
    one_hot_of_two = y is not None and y.ndim == 2 and y.shape[1] == 2 and np.isin(y, (0, 1)).all()
    if y is not None and y.ndim == 2 and y.shape[1] != outputs.shape[1] and not one_hot_of_two:
        raise ValueError(
            f"y has {y.shape[1]:,} columns, and the model gives {outputs.shape[1]:,} for each row. "
            "Pass one label a row, or a column for each output."
        )


def _outputs_of_all(model: Model, data: Data) -> Floats:
    outputs = model.outputs(data.values)
    checks.require_finite("The model returns", outputs, "Fix the model, or drop those rows.")
    return outputs


def _comes_from_regressor(model: Model, data: Data, outputs: Floats) -> bool:
    """Whether it is one, or a function that passes on one's answers, such as rates under 1."""
    if is_regressor(model.user) or model.quantity:
        return True
    if is_module(model.user) or (outputs.shape[1] == 1 and not are_shares(outputs)):
        return False
    rows, own = data.values[:_FEW_ROWS], outputs[:_FEW_ROWS].ravel()

    def passed_on(estimator: Any) -> bool:
        return np.allclose(np.ravel(default_call(estimator, None)(model.given(rows))), own)

    within = filter(is_regressor, outermost_estimators(model.user))
    return any(attempt(passed_on, one) is True for one in within)


def _use_scores_behind_ids(model: Model, ids: list[Any], output: str) -> None:
    call = model.call
    boosts = isinstance(call, EstimatorCall) and boosters.library_of(call.estimator)
    if not (isinstance(call, EstimatorCall) and boosts and (scoring := call.scoring(0))):
        raise ValueError(
            f"output={output!r} needs scores, and the model returns only ids, such as "
            f"{checks.listed(ids, 3)}. Leave it out, or pass a model that gives probabilities."
        )
    model.call, model.readout = scoring, Readout()
    model.conversion = output if output == "probability" else None
