"""Models of several inputs, which take them as one tuple or dict, or as separate arguments."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._basics import checks
from .._inputs.data import Data
from .._inputs.inputs import InputsForm, Several, plainly_several
from .exported import for_any_batch
from .model import Model
from .object_graph import is_estimator, is_module


def mark_several(model: Any, X: Any) -> Any:
    """Mark X as several inputs if it plainly is, or if the model cannot take it otherwise."""
    if isinstance(X, Several) or not isinstance(X, tuple | Mapping) or is_estimator(model):
        return X
    by_name = isinstance(X, Mapping) and is_module(model)
    return Several(X) if plainly_several(X) or by_name or not _binds(model, [X], {}) else X


def could_be_several(X: Any) -> bool:
    arrays = X if isinstance(X, tuple) else ()
    return not isinstance(X, Several) and any(getattr(one, "ndim", 0) for one in arrays)


def _binds(model: Any, arguments: Any, options: Any) -> bool:
    try:
        inspect.signature(model.forward if is_module(model) else model).bind(*arguments, **options)
    except ValueError:  # compiled code may have no signature
        return True
    except TypeError:
        return False
    return True


@dataclass(frozen=True, eq=False)
class _Call:
    user: Any
    form: InputsForm
    apart: bool

    def __call__(self, inputs: Any) -> Any:
        if not self.apart:
            return self.user(inputs)
        return self.user(**inputs) if self.form.named else self.user(*inputs)

    def on_flat(self, rows: Any) -> Any:
        return self(self.form.packed(self.form.split(rows)))


def adapters(user: Any, form: InputsForm, data: Data) -> list[Model]:
    sample, width = form.packed([None] * len(form.inputs)), data.values.shape[1]
    apart = _binds(user, *(((), sample) if form.named else (sample, {})))
    if form.named and is_module(user) and not (apart or _binds(user, [sample], {})):
        raise TypeError(
            f"X has the inputs {checks.listed(sample)}, but the model's forward takes "
            f"{checks.listed(inspect.signature(user.forward).parameters)}. Use its names."
        )
    calls = [_Call(for_any_batch(user), form, one) for one in dict.fromkeys([apart, False])]
    plain = [Model(user, call, form, width) for call in calls]
    if not (is_module(user) or any(one.tensor for one in form.inputs)):
        return plain
    from .networks.shortcuts import TunedModel
    from .networks.torch_model import example_tensors
    from .networks.with_ids import NetworkWithIds

    first = form.restore(data.values[:1])
    tensors = [one for one in (first.values() if form.named else first) if checks.is_tensor(one)]
    floats = next((one for one in tensors if one.is_floating_point()), np.empty(0))
    found: list[Model] = []
    for like in example_tensors(user, floats):
        for call in calls:
            if data.levels:
                found.append(NetworkWithIds(user, call, form, width, like))
            else:
                found.append(TunedModel(user, call.on_flat, form, (width,), like))
    return found + plain * (not is_module(user))
