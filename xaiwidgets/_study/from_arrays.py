"""The record behind `Study(X, attributions)`, made from arrays that the user already has."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._analysis.record import Method, Record
from .._basics import checks
from .._basics.names import CONTROLS, MODEL
from .._inputs.data import Data
from .._inputs.datasets import unloaded
from .._inputs.faults import table_faults
from .._inputs.inputs import Several
from .._inputs.own_form import own_rows
from .._inputs.own_levels import without_other_levels
from .._inputs.results import (
    Labels,
    is_shap_explanation,
    read_attributions,
    read_labels,
    read_outputs,
)
from .._inputs.rows import Form, read_rows, require_two_rows
from .._metrics.distances import read_distance
from .._models.classes import class_names, is_probability, predicted_classes
from .._models.embedding import Embedder
from .._runtime.ambient import without_caller_state
from .._runtime.executors import UserExecutor
from .._runtime.limits import require_feasible
from ..neighbours import Nearest
from .options import Options


def require_labels(labels: Iterable[Any]) -> None:
    for label in labels:
        if not isinstance(label, str) or not label:
            raise TypeError(f"An explainer's label must be text, and not empty; got {label!r}.")
        if label in CONTROLS:
            raise ValueError(f"The label {label!r} stands for a built-in control. Choose another.")
        if label == MODEL:
            raise ValueError(
                f"The label {MODEL!r} stands for the model's own output. Choose another."
            )


def read_embed(embed: Any, data: Data, form: Form, *, new_points: bool = False) -> Embedder | None:
    if embed is None:
        return None
    with without_caller_state():
        embedder = Embedder(embed, own_rows(data, np.arange(len(data))), data, form)
        if new_points:
            embedder.require_row_by_row()
    return embedder


def _one_label_a_row(y: Labels | None) -> NDArray[Any] | None:
    if y is None or y.values.ndim == 1:
        return y and y.values
    if not (np.isin(y.values, (0, 1)).all() and (y.values.sum(axis=1) == 1).all()):
        raise ValueError(
            f"y has {y.values.shape[1]:,} columns. Pass the one that the attributions explain."
        )
    return np.asarray(y.values.argmax(axis=1))


def record_from_arrays(
    X: Any,
    attributions: Mapping[str, Any],
    outputs: Any,
    options: Options,
    executor: UserExecutor,
) -> Record:
    if not isinstance(attributions, Mapping):
        raise TypeError(
            'attributions must map names to arrays, as in {"mine": array}; '
            f"got a {type(attributions).__name__}."
        )
    if not attributions and outputs is None:
        raise ValueError("There is nothing to score. Pass some attributions, or outputs=.")
    require_labels(attributions)
    p, neighbours, neighbourhood = options.p, options.neighbours, options.neighbourhood()
    if not neighbourhood.joins_rows:
        raise ValueError(
            f"neighbours={neighbours!r} must explain new points, which needs the model. Use "
            "xw.evaluate, or compare real rows with xw.neighbours.Nearest or Pairs."
        )
    X, y = unloaded("X", X, options.y)
    if isinstance(X, tuple | Mapping) and any(
        type(one) is type(X) for one in attributions.values()
    ):
        X = X if isinstance(X, Several) else Several(X)
    data, form = read_rows(X, scale=options.scale, groups=options.groups, axes=options.axes)
    require_two_rows(data)
    distance = read_distance(options.distance)
    distance.require_width(data.feature_count)
    if neighbours is None and data.ragged:
        neighbourhood = Nearest(min(Nearest.k, len(data) - 1))
    if embedder := read_embed(options.embed, data, form):
        data = replace(data, embedding=embedder.vectors)
    widths = data.widths(len(attributions))
    require_feasible(len(data), widths, p, executor=executor, quadratic=neighbourhood.quadratic)
    neighbourhood.require_usable(data, {})

    labels = _one_label_a_row(read_labels(y, data))
    scores = None if outputs is None else read_outputs(outputs, data)
    predicted = targets = classes = None
    if scores is not None and is_probability(scores):
        predicted, classes = predicted_classes(scores), class_names(None, labels, scores)
        targets = predicted if scores.shape[1] > 2 else None
    arrays = {
        name: read_attributions(f"attributions[{name!r}]", value, data, targets)
        for name, value in attributions.items()
    }
    for name, array in arrays.items():
        checks.require_finite(f"attributions[{name!r}] holds", array, "Fix or drop those rows.")
    notes = table_faults(data, labels) + [note for note in [data.distance_warning] if note]
    for note in notes:
        checks.warn(note)
    return Record(
        data,
        p,
        attributions=arrays,
        methods={
            name: Method(name, "contribution" if is_shap_explanation(value) else None)
            for name, value in attributions.items()
        },
        neighbourhood=neighbourhood,
        distance=distance,
        outputs=scores,
        y=labels,
        class_names=classes,
        predicted=predicted,
        notes=[without_other_levels(note, data) for note in notes],
    )
