"""torch's datasets and loaders, as rows and their labels."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .._basics import checks
from .._runtime.limits import require_room
from .._runtime.randomness import generators_seeded
from .inputs import Several

_LABEL_KEYS = ("label", "labels", "target", "y")


def unloaded(what: str, X: Any, y: Any = None) -> tuple[Any, Any]:
    """Return a dataset's rows, and `y` or else its own labels. Anything else stays as it is."""
    module: Any = sys.modules.get("torch.utils.data")
    if module is None or not isinstance(X, module.Dataset | module.DataLoader):
        return X, y
    is_loader = isinstance(X, module.DataLoader)
    dataset = X.dataset if is_loader else X
    collate = X.collate_fn if is_loader and X.batch_sampler else module.default_collate
    with generators_seeded(0):  # its transforms may be random
        if isinstance(dataset, module.IterableDataset):
            items = _gathered(dataset, None)
        else:
            # Shuffling would only hide which row is which.
            picks = is_loader and not isinstance(X.sampler, module.RandomSampler)
            positions = sorted(set(X.sampler)) if picks else range(len(dataset))
            items = _gathered((dataset[k] for k in positions), len(positions))
        try:
            rows, labels = _apart(collate(items))
        except (RuntimeError, TypeError) as error:
            raise ValueError(
                f"The items of {what} cannot be stacked ({error}). Give the dataset a transform "
                "that returns tensors of one shape."
            ) from error
    return rows, labels if y is None else y


def _gathered(items: Iterable[Any], count: int | None) -> list[Any]:
    found: list[Any] = []
    for item in items:
        found.append(item)
        if len(found).bit_count() == 1:  # a stream may have no end
            require_room(count or 2 * len(found), _size(item))
    checks.require_rows(len(found))
    return found


def _size(item: Any) -> int:
    if isinstance(item, Mapping | tuple):
        return sum(map(_size, item.values() if isinstance(item, Mapping) else item))
    # Each object in a list costs as much as some dozens of numbers.
    return 32 + math.prod(getattr(item, "shape", ()))


def _apart(batch: Any) -> tuple[Any, Any]:
    labels = None
    if isinstance(batch, Mapping):
        key = next((key for key in _LABEL_KEYS if key in batch), None)
        inputs: Any = {name: one for name, one in batch.items() if name != key}
        labels = None if key is None else batch[key]
        texts = [one for one in inputs.values() if isinstance(one, list)]
        rows = texts[0] if len(inputs) == len(texts) == 1 else Several(inputs)
    elif isinstance(batch, list | tuple) and not isinstance(batch[0], str):
        *inputs, labels = batch if len(batch) > 1 else (*batch, None)
        rows = inputs[0] if len(inputs) == 1 else Several(tuple(inputs))
        if isinstance(rows, Mapping) or (isinstance(rows, list) and checks.is_tensor(rows[0])):
            rows = Several(rows if isinstance(rows, Mapping) else tuple(rows))
    else:
        rows = batch
    # A mask or an image to reconstruct is no label.
    one_each = labels is not None and math.prod(np.shape(labels)[1:]) == 1
    return rows, labels if one_each else None
