"""Warnings about rows that can be explained, but are probably not what the user meant."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._basics.wording import counted
from .._inputs.faults import table_faults, target_note
from .._models.quantity import Quantity
from .._models.spellings import fitted_categories
from ..explainers._base import Explainer
from ..explainers._task import Task

_FEW_ROWS = 10
_MOST_ROWS_TRIED = 500
_AGREEING = 0.75


def cautions(
    task: Task, quantity: Quantity, y: NDArray[Any] | None, explainers: Iterable[Explainer]
) -> list[str]:
    known = fitted_categories(task.model) if task.data.levels else []
    notes = table_faults(task.data, y, set[str]().union(*known))
    if y is None:
        notes += _label_columns(task, quantity)
    relies = task.data.scale or any(one.uses_population(task.data) for one in explainers)
    relies = relies and not task.data.ragged
    if relies and task.data.reference is None and (sign := _sign_of_a_slice(task, quantity)):
        notes.append(
            f"X looks like a slice of the data: {sign}. Backgrounds, mean baselines and spreads "
            "come from X, so each row is explained only against these. Pass the training rows as "
            "reference=."
        )
    return notes


def _sign_of_a_slice(task: Task, quantity: Quantity) -> str | None:
    rows, noun = len(task.data), task.data.noun
    if rows < _FEW_ROWS:
        return f"it has only {counted(rows, noun)}"
    predicted = quantity.predict(task.outputs)
    if predicted is None or not quantity.labels or np.ptp(predicted):
        return None
    return f"the model puts all {counted(rows, noun)} in class {quantity.labels[predicted[0]]}"


def _label_columns(task: Task, quantity: Quantity) -> Iterator[str]:
    """Find the columns of class labels that the model mostly predicts, and never reads."""
    data, predicted = task.data, quantity.predict(task.outputs)
    if predicted is None or data.column_names is None or len(data) < 2 * _FEW_ROWS:
        return
    labels = [str(label) for label in quantity.labels or ()]
    classes, counts = np.unique(predicted, return_counts=True)
    for k, column in enumerate(data.values.T):
        names = data.levels.get(k)
        if names is None:
            same = column == predicted
        else:
            code_of = {name: code for code, name in enumerate(names)}
            same = column == np.array([code_of.get(label, -1) for label in labels])[predicted]
        # By class, since a column that is mostly one value agrees with a model that is too.
        recalled = np.bincount(predicted, same)[classes] / counts
        if len(classes) > 1 and recalled.mean() > _AGREEING:
            yield from _note_if_ignored(task, k)


def _note_if_ignored(task: Task, column: int) -> Iterator[str]:
    rows = task.data.values[:_MOST_ROWS_TRIED].copy()
    before = task.model.outputs(rows)
    rows[:, column] = np.random.default_rng(0).choice(task.data.values[:, column], len(rows))
    if np.array_equal(task.model.outputs(rows), before):
        why = "it mostly agrees with the predictions, and the model ignores it"
        yield target_note(task.data.column_name(column), why)
