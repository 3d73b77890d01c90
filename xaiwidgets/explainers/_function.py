"""The user's own function as an explainer."""

from __future__ import annotations

import contextlib
import inspect
import types
from collections.abc import Callable
from typing import Any

from .._basics.code import global_names, is_library, referenced
from .._data.data import Floats
from .._data.results import read_attributions
from .._models.classes import Integers
from ._base import Explain, Explainer, Task

# Names whose use shows that code draws from a global generator.
_GLOBAL_DRAWS = {
    *("rand", "randn", "randint", "rand_like", "randn_like", "randperm", "normal_", "uniform_"),
    *("seed", "manual_seed", "bernoulli", "dropout"),
    *("NoiseTunnel", "GradientShap", "KernelShap", "Lime", "ShapleyValueSampling"),
    *("KernelExplainer", "Explainer", "PermutationExplainer", "GradientExplainer"),
    "LimeTabularExplainer",
}


class Function(Explainer):
    """Called once with all rows: as ``(model, X)``, or as Quantus calls its functions."""

    random = True  # it may be

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.takes_targets = _takes_targets(function)

    def prepare(self, task: Task, seed: int) -> Explain:
        def explain(rows: Floats, targets: Integers) -> Floats:
            model, X = task.model.user, task.model.form.restore(rows, task.rows.index)
            with task.model.gradients_allowed():
                if self.takes_targets:
                    inputs = task.model.as_array(rows, X)
                    result = self.function(model, inputs, targets.copy())
                else:
                    result = self.function(model, X)
            return read_attributions("Its result", result, task.rows, targets)

        return explain

    @property
    def uses_global_generators(self) -> bool:
        return _draws_globally(self.function, set())

    def identity(self) -> Any:
        # A function can read anything, even files, so only its author can say when it is the same.
        key = getattr(self.function, "cache_key", None)
        return None if key is None else (key, getattr(self.function, "__code__", None))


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


def _draws_globally(function: Any, seen: set[int]) -> bool:
    function = getattr(function, "func", function)
    if not isinstance(function, types.FunctionType) or id(function) in seen:
        return False
    seen.add(id(function))
    names = set(global_names(function.__code__))
    own_generator = names & {"default_rng", "RandomState", "Generator", "Random"}
    if (names & _GLOBAL_DRAWS or "random" in names) and not own_generator:
        return True
    return not is_library(function) and any(
        _draws_globally(value, seen) for value in referenced(function).values()
    )
