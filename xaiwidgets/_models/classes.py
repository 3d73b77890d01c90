"""What a model's output columns mean, and which of them is explained."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._basics import checks
from .._inputs.data import Floats

Integers = NDArray[np.int64]

PREDICTED = "predicted"


def is_probability(outputs: Floats) -> bool:
    # Half-precision probabilities sum to 1 only roughly.
    whole = outputs.shape[1] == 1 or np.allclose(outputs.sum(axis=1), 1, atol=1e-2)
    return whole and are_shares(outputs)


def are_shares(outputs: Floats) -> bool:
    return bool(outputs.min() >= 0 and outputs.max() <= 1 + 1e-6)


def predicted_classes(outputs: Floats, *, threshold: float = 0.5) -> Integers:
    """A single column scores class 1 against class 0."""
    chosen = outputs[:, 0] > threshold if outputs.shape[1] == 1 else outputs.argmax(axis=1)
    return np.asarray(chosen, dtype=np.int64)


def class_labels(model: Any, y: NDArray[Any] | None, outputs: Floats) -> list[Any]:
    """Take labels from the model, or else from y where it names every class."""
    count = max(outputs.shape[1], 2)
    inner = model.model if hasattr(model, "tokenizer") and hasattr(model, "model") else model
    numbered = getattr(getattr(inner, "config", None), "id2label", None)
    candidates = [
        getattr(model, "class_names", None),
        getattr(model, "classes_", None),
        [numbered[k] for k in sorted(numbered)] if isinstance(numbered, dict) else None,
        np.unique(y) if y is not None and y.dtype.kind == "U" else None,
    ]
    for labels in candidates:
        if not isinstance(labels, list | tuple | np.ndarray) or len(labels) != count:
            continue
        # A multi-label classifier has an array of classes for each column.
        if not isinstance(labels[0], np.ndarray):
            return [label.item() if isinstance(label, np.generic) else label for label in labels]
    return list(range(count))


def class_names(model: Any, y: NDArray[Any] | None, outputs: Floats) -> list[str]:
    return [str(label) for label in class_labels(model, y, outputs)]


def is_predicted(target: Any, labels: list[Any]) -> bool:
    return isinstance(target, str) and target == PREDICTED and target not in labels


def read_targets(target: Any, labels: list[Any], outputs: Floats) -> Integers:
    """Return the output column to explain for each row."""
    rows, columns = outputs.shape
    if target is None:
        target = PREDICTED if columns > 2 else labels[1] if columns == 2 else None
    if target is None:
        return np.zeros(rows, dtype=np.int64)
    if is_predicted(target, labels):
        return np.asarray(outputs.argmax(axis=1), dtype=np.int64)
    given = checks.as_numpy(target)
    if given.shape not in ((), (rows,)):
        raise ValueError(
            f"target must be one class, or one for each of the {rows:,} rows; "
            f"got shape {given.shape}."
        )
    wanted = np.broadcast_to(given, rows).tolist()
    found = {value: _column(value, labels, columns) for value in dict.fromkeys(wanted)}
    return np.array([found[value] for value in wanted], dtype=np.int64)


def _column(target: Any, labels: list[Any], columns: int) -> int:
    if columns == 1:
        if target == labels[1] or (checks.is_integer(target) and target == 0):
            return 0
        raise ValueError(f"The model has one output, so leave target out; got {target!r}.")
    if target in labels:
        return labels.index(target)
    if target in (texts := [str(label) for label in labels]):
        return texts.index(target)
    # Where the classes are numbers, a number that is none of them would be a guess.
    by_position = not any(checks.is_integer(label) for label in labels)
    if by_position and checks.is_integer(target) and 0 <= target < columns:
        return int(target)
    positions = f", a column from 0 to {columns - 1}" if by_position else ""
    raise ValueError(
        f"target must be one of the classes {checks.listed(labels)}{positions}, "
        f"or {PREDICTED!r}; got {target!r}."
    )
