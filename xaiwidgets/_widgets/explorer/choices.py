"""The menus in the explorer's header: which class and output are explained, and in which norm."""

from __future__ import annotations

import math
import warnings
from typing import Any, NamedTuple

import numpy as np

from ..._models.classes import PREDICTED
from ..._study.plan import Plan
from ..._views.wording import norm_name
from ..shared.codec import Payload

# A position in each menu.
Chosen = tuple[int, ...]


class _Menu(NamedTuple):
    option: str  # of Plan
    title: str
    items: list[tuple[str, Any]]
    first: int


class Choices:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._menus = [menu for menu in (_classes(plan), _outputs(plan), _norms(plan)) if menu]
        self.first: Chosen = tuple(menu.first for menu in self._menus)

    def after(self, chosen: Chosen, option: str, position: int) -> Chosen:
        """Return `chosen` with one menu changed."""
        for k, menu in enumerate(self._menus):
            if menu.option == option and position in range(len(menu.items)):
                return (*chosen[:k], position, *chosen[k + 1 :])
        raise ValueError(f"The explorer offers no choice {position!r} of {option!r}.")

    def plan(self, chosen: Chosen) -> Plan:
        changes = {
            menu.option: menu.items[position][1]
            for menu, position in zip(self._menus, chosen, strict=True)
            if position != menu.first
        }
        if "p" in changes:  # a radius means something else in another norm
            changes["r"] = None
        # A warning would belong to no cell, and the widget shows it among the notes.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return self._plan.changed(**changes)

    def payload(self, chosen: Chosen) -> list[Payload]:
        return [
            {
                "option": menu.option,
                "title": menu.title,
                "items": [label for label, _ in menu.items],
                "chosen": position,
            }
            for menu, position in zip(self._menus, chosen, strict=True)
        ]


def _classes(plan: Plan) -> _Menu | None:
    quantity = plan.live.quantity
    blind = any("target" not in one.follows for one in plan.live.explainers.values())
    # An explainer that never hears of the class would be judged on one that it did not explain.
    if blind or quantity.labels is None or quantity.outputs.shape[1] == 1:
        return None
    items: list[tuple[str, Any]] = [(str(label), label) for label in quantity.labels]
    # A class that is itself called "predicted" takes the word over.
    predicted = quantity.outputs.argmax(axis=1) if PREDICTED in quantity.labels else None
    by_row = PREDICTED if predicted is None else [quantity.labels[k] for k in predicted]
    items.insert(0, ("Each row's predicted", by_row))
    if quantity.follows_prediction:
        return _Menu("target", "Class", items, 0)
    if len(np.unique(quantity.targets)) == 1:
        return _Menu("target", "Class", items, 1 + int(quantity.targets[0]))
    return _Menu("target", "Class", [("Each row's given", plan.options["target"]), *items], 0)


def _outputs(plan: Plan) -> _Menu | None:
    quantity = plan.live.quantity
    blind = any("output" not in one.follows for one in plan.live.explainers.values())
    if blind or quantity.labels is None:
        return None
    items: list[tuple[str, Any]] = [("Probability", "probability"), ("Logit", "logit")]
    if quantity.name == "output":
        return _Menu("output", "Output", [("As returned", None), *items], 0)
    return _Menu("output", "Output", items, int(quantity.name == "logit"))


def _norms(plan: Plan) -> _Menu:
    orders = sorted({1.0, 2.0, math.inf, plan.options["p"]})
    return _Menu("p", "Norm", [(norm_name(p), p) for p in orders], orders.index(plan.options["p"]))
