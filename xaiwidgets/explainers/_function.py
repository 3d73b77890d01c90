"""The user's own function as an explainer."""

from __future__ import annotations

import contextlib
import dis
import functools
import inspect
import types
from collections.abc import Callable
from typing import Any

from .._basics.code import closure_values
from .._basics.wording import described
from .._data.data import Floats
from .._data.results import read_attributions
from .._models.classes import Integers
from ._base import Explainer
from ._task import Explain, Task

_DEEPEST = 8


class Function(Explainer):
    """Called once with all rows: as ``(model, X)``, or as Quantus calls its functions."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.takes_targets = _takes_targets(function)
        # Only its author knows, so unless they say otherwise it may draw on the global generators.
        self.random = getattr(function, "random", True) is not False

    def calls_per_row(self, task: Task) -> None:
        return None

    @property
    def follows(self) -> set[str]:
        return {"target"} if self.takes_targets else set()

    def settings(self) -> dict[str, Any]:
        return {"callable": described(self.function)}

    def prepare(self, task: Task, seed: int) -> Explain:
        def explain(rows: Floats, targets: Integers) -> Floats:
            model, form = task.model.user, task.model.form.for_explainers
            X = form.restore(rows, task.rows.index)
            with task.model.gradients_allowed():
                if self.takes_targets:
                    inputs = task.model.as_array(rows, X)
                    result = self.function(model, inputs, targets.copy())
                else:
                    result = self.function(model, X)
            return read_attributions("Its result", result, task.rows, targets)

        return explain

    @property
    def uses_population(self) -> bool:
        return False

    @property
    def uses_global_generators(self) -> bool:
        return self.random

    def identity(self) -> Any:
        # A function can read anything, even files, so only its author can say when it is the same.
        key = getattr(self.function, "cache_key", None)
        return None if key is None else (key, _own_parts(self.function))


def _takes_targets(function: Callable[..., Any]) -> bool:
    try:
        signature = inspect.signature(function)
    except ValueError:  # compiled code may have none
        return False
    named = list(signature.parameters)[2:3] == ["targets"]
    for count in (3,) if named else (2, 3):
        with contextlib.suppress(TypeError):
            signature.bind(*range(count))
            return count == 3
    raise TypeError(
        "An explainer function must take (model, X), or (model, inputs, targets) as in Quantus; "
        f"this one takes {signature}."
    )


def _own_parts(thing: Any, depth: int = 0) -> Any:
    """Return what tells two callables of one key apart: their code, and their fixed settings.

    Lists, arrays and variables that the code assigns are left out, as calling may change them.
    """
    if isinstance(thing, int | float | str | None):
        return thing
    if depth > _DEEPEST or not (callable(thing) or isinstance(thing, tuple)):
        return None
    if isinstance(thing, functools.partial):
        return _own_parts(thing.func, depth + 1), thing.args, thing.keywords
    if isinstance(thing, types.MethodType):
        code, held = thing.__func__.__code__, dict(getattr(thing.__self__, "__dict__", {}))
        held["<function>"] = thing.__func__
    elif isinstance(thing, types.FunctionType):
        code, held = thing.__code__, closure_values(thing) | (thing.__kwdefaults__ or {})
        held["<defaults>"] = thing.__defaults__
    elif isinstance(thing, tuple):
        return [_own_parts(item, depth + 1) for item in thing]
    else:
        call = getattr(thing, "__wrapped__", thing.__call__)
        return (
            _own_parts(call, depth + 1)
            if inspect.ismethod(call) or inspect.isfunction(call)
            else None
        )
    steps = dis.get_instructions(code)
    assigned = {step.argval for step in steps if step.opname in ("STORE_DEREF", "STORE_ATTR")}
    return code, {k: _own_parts(v, depth + 1) for k, v in held.items() if k not in assigned}
