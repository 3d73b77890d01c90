"""Reading the `explainers` argument."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from .._inputs import checks
from ._base import Explainer
from ._function import Function
from ._integrated_gradients import IntegratedGradients
from ._lime import LIME
from ._shap import SHAP
from ._smoothgrad import SmoothGrad

BY_NAME: dict[str, Callable[[], Explainer]] = {
    "ig": IntegratedGradients,
    "smoothgrad": SmoothGrad,
    "lime": LIME,
    "shap": SHAP,
}
DEFAULTS = ("ig", "smoothgrad", "lime", "shap")


def read_explainers(given: Any) -> dict[str, Explainer]:
    if isinstance(given, Mapping):
        return {label: _read(item) for label, item in given.items()}
    if hasattr(given, "shape"):
        raise TypeError(
            "explainers must be a list of names or a dict, but it is an array. Pass labels as "
            'y=y, and attributions that you have as {"name": array}.'
        )
    chosen = {}
    for item in (
        DEFAULTS if given is None else given if isinstance(given, list | tuple) else [given]
    ):
        explainer = _read(item)
        label = item.lower() if isinstance(item, str) else _label(item)
        if label in chosen:
            raise ValueError(
                f"Two explainers would be labelled {label!r}. Label each yourself, as in "
                '{"first": ..., "second": ...}.'
            )
        chosen[label] = explainer
    return chosen


def _label(item: Any) -> str:
    if isinstance(item, Explainer):
        return item._name
    name = getattr(getattr(item, "func", item), "__name__", type(item).__name__)
    return "function" if name == "<lambda>" else str(name)


def _read(item: Any) -> Explainer:
    if isinstance(item, Explainer):
        return item
    if isinstance(item, str):
        checks.one_of("An explainer's name", item.lower(), list(BY_NAME))
        return BY_NAME[item.lower()]()
    if isinstance(item, type):
        raise TypeError(
            f"{item.__name__} is a class. Pass an instance, as in {item.__name__}(...)."
        )
    if callable(item):
        return Function(item)
    raise TypeError(
        f"An explainer must be one of the names {checks.listed(BY_NAME)}, an object from "
        f"xaiwidgets.explainers, or a function (model, X) -> array; got a {type(item).__name__}."
    )
