"""What the adapters to the user's own captum, shap and lime objects share."""

from __future__ import annotations

import functools
import types
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._inputs.data import Data, Floats
from ..._models.classes import Integers
from ..._models.snapshot import deep_snapshot
from ..._runtime.randomness import generators_seeded
from .._base import Explainer
from .._task import Explain, Task

ANOTHER_OUTPUT = (
    "it was built on its own model, whose output is not the one explained here (log-odds "
    "rather than a probability, perhaps). Compare it with the others by locality, not by ratios."
)
ANOTHER_QUANTITY = (
    "it explains its own model's output, which is not the one explained here; if that is a logit, "
    'pass output="logit"'
)


def unbound(item: Any) -> tuple[Any, dict[str, Any]]:
    """Return the object and the options in an object, its bound method, or a partial of that."""
    options: dict[str, Any] = {}
    if isinstance(item, functools.partial) and not item.args:
        item, options = item.func, dict(item.keywords)
    return item.__self__ if isinstance(item, types.MethodType) else item, options


def comes_from(thing: Any, package: str) -> bool:
    return any(kind.__module__.startswith(f"{package}.") for kind in type(thing).__mro__)


class Foreign(Explainer):
    """Works on a copy of the object, since explaining changes their state and their models'."""

    takes_own_form = False

    def __init__(self, explainer: Any, options: dict[str, Any]) -> None:
        self.explainer, self.options = deep_snapshot((explainer, options))

    def uses_population(self, data: Data) -> bool:
        return False

    @property
    def uses_global_generators(self) -> bool:
        return True

    def detail(self, task: Task) -> str:
        kind = type(self.explainer)
        return f"{kind.__module__.partition('.')[0]}'s {kind.__name__}, as given"

    def settings(self) -> dict[str, Any]:
        plain = {k: v for k, v in self.options.items() if isinstance(v, int | float | str)}
        return {
            "method": f"{type(self.explainer).__module__}.{type(self.explainer).__name__}",
            **plain,
        }


def row_by_row(explain: Explain, seed: int) -> Explain:
    """Give each row the same draws from a library that takes them from the global generators."""

    def each(rows: Floats, targets: Integers) -> Floats:
        parts = []
        for k in range(len(rows)):
            with generators_seeded(seed):
                parts.append(explain(rows[[k]], targets[[k]]))
        return np.vstack(parts)

    return each


def own_order(names: Any, data: Data) -> NDArray[np.intp]:
    """Return X's columns in the order of an explainer's own names, where those are X's too."""
    own = [] if names is None else [str(name) for name in names]
    if data.column_names is not None and sorted(own) == sorted(data.column_names):
        return np.array([data.column_names.index(name) for name in own])
    return np.arange(data.values.shape[1])


def sums_to_output(task: Task, attributions: Floats) -> bool:
    """Tell whether each row's add up to its output, less one base value for each target."""
    outputs = task.explained
    bases = outputs - attributions.sum(axis=1)
    drift = max(np.ptp(bases[task.targets == target]) for target in np.unique(task.targets))
    return bool(drift <= 0.02 * np.ptp(task.outputs) + 1e-5 * np.abs(outputs).max())
