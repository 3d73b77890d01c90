"""The user's own function as an explainer."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable
from typing import Any, Self

from ..._basics.cancel import in_background
from ..._basics.wording import described
from ..._inputs.data import Data, Floats
from ..._inputs.results import read_attributions
from ..._models.classes import Integers
from ..._runtime.function_state import function_state, own_changes_ignored
from .._base import Explainer
from .._task import Explain, Task


class Function(Explainer):
    """Called once with all rows: as ``(model, X)``, or as Quantus calls its functions."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.takes_targets = _takes_targets(function)
        # Only its author knows, so unless they say otherwise it may draw on the global generators.
        self.random = getattr(function, "random", True) is not False

    def settled(self, task: Task) -> Self:
        if self.takes_targets:
            task.require_own_columns()
        return self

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
            # In the background, a change may as well be the work of the user's next cell.
            watched = self._key is not None and not in_background()
            watch = own_changes_ignored(self.function) if watched else contextlib.nullcontext()
            with watch, task.model.gradients_allowed():
                if self.takes_targets:
                    inputs = task.model.as_array(rows, X)
                    result = self.function(model, inputs, targets.copy())
                else:
                    result = self.function(model, X)
            return read_attributions("Its result", result, task.rows, targets)

        return explain

    def uses_population(self, data: Data) -> bool:
        return False

    @property
    def uses_global_generators(self) -> bool:
        return self.random

    @property
    def _key(self) -> Any:
        # A function can read anything, even files, so only its author can allow it to be cached.
        return getattr(self.function, "cache_key", None)

    def identity(self) -> Any:
        state = None if self._key is None else function_state(self.function)
        return state and (self._key, state)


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
