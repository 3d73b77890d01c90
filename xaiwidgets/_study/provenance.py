"""The seed, model, output and library versions that a study records for its methods paragraph."""

from __future__ import annotations

import inspect
import platform
import sys
from typing import Any

from .. import __version__
from .._basics import checks
from .._basics.wording import described
from .._models.quantity import Quantity
from .._runtime.fingerprint import library_version
from ..explainers._task import Task

# A model or an explainer of the user's own can call any of these, so all that are loaded count.
_OPTIONAL = ("torch", "sklearn", "skimage", "captum", "shap", "lime")


def of_task(task: Task, quantity: Quantity) -> dict[str, Any]:
    versions = {"xaiwidgets": __version__, "python": platform.python_version()}
    model = task.model.user
    kind = model if inspect.isroutine(model) else type(model)
    package = str(getattr(kind, "__module__", "")).partition(".")[0]
    for name in ("numpy", "scipy", package):
        if version := library_version(name):
            versions[name] = version
    found = {"seed": task.seed, "model": described(model), "versions": versions}
    readout = quantity.readout
    found["gradients"] = not task.model.no_gradients
    found["output"] = quantity.name
    found["readout"] = {
        "function": readout.function is not None,
        "name": int(readout.name) if checks.is_integer(readout.name) else readout.name,
        "class_axis": readout.class_axis,
    }
    return with_libraries(found, {})


def with_libraries(provenance: dict[str, Any], used: dict[str, Any]) -> dict[str, Any]:
    """Add the libraries behind an explainer's settings. With cached results, none was loaded."""
    names = [name for name in _OPTIONAL if name in sys.modules or name == used.get("backend")]
    versions = {name: library_version(name) for name in names}
    return provenance | {"versions": provenance["versions"] | versions}
