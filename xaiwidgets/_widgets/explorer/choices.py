"""The menus in the explorer's header: what is explained, and how the explanations are compared."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..._analysis.analysis import Analysis
from ..._basics import checks
from ..._metrics.distances import read_distance
from ..._models.classes import PREDICTED
from ..._study.plan import Plan
from ..._study.recomparing import recompared, require_comparable
from ..._study.rescaling import can_rescale, rescaled
from ..._study.study import Study, analysis_of, study_of
from ..._views.wording import norm_name
from ...neighbours import Nearest
from ...neighbours._all_pairs import AllPairs
from ...neighbours._base import Neighbourhood
from ...neighbours._choice import read_neighbourhood
from ..shared.codec import Payload

# A position in each menu.
Chosen = tuple[int, ...]

# A change of these needs other attributions.
_EXPLAINING = ("target", "output")


class _Menu(NamedTuple):
    option: str  # of Options
    title: str
    items: list[tuple[str, Any]]
    first: int


class Choices:
    def __init__(self, source: Plan | Study) -> None:
        self._source = source
        if isinstance(source, Plan):
            first, menus = source.first, [_classes(source), _outputs(source)]
        else:
            first, menus = analysis_of(source), []
        # Points that were explained beside the rows cannot be measured again without the model.
        if first.live or first.pairs.joins_rows:
            menus += [_neighbourhoods(first), _distances(first), _norms(first), _scales(first)]
        self._record = first.record
        self._menus = [menu for menu in menus if menu and len(menu.items) > 1]
        self.first: Chosen = tuple(menu.first for menu in self._menus)

    def after(self, chosen: Chosen, option: str, position: int) -> Chosen:
        """Return `chosen` with one menu changed."""
        for k, menu in enumerate(self._menus):
            if menu.option == option and position in range(len(menu.items)):
                return (*chosen[:k], position, *chosen[k + 1 :])
        raise ValueError(f"The explorer offers no choice {position!r} of {option!r}.")

    def labels(self, chosen: Chosen) -> dict[str, str]:
        return {menu.option: menu.items[k][0] for menu, k in zip(self._menus, chosen, strict=True)}

    def with_labels(self, chosen: Chosen, labels: Mapping[str, str]) -> Chosen:
        menus = {menu.option: [label for label, _ in menu.items] for menu in self._menus}
        for option, label in labels.items():
            checks.one_of("Each key of menus", option, list(menus))
            checks.one_of(f"menus[{option!r}]", label, menus[option])
            chosen = self.after(chosen, option, menus[option].index(label))
        return chosen

    def source(self, chosen: Chosen, finished: Mapping[Chosen, Study]) -> Plan | Study:
        """Return what to show, with the attributions of a `finished` study if any has them."""
        record, changes = self._record, self._changes(chosen)
        p, distance = changes.get("p", record.p), changes.get("distance", record.distance.name)
        neighbourhood = read_neighbourhood(changes.get("neighbours", record.neighbourhood))
        if (
            changes.keys() & {"p", "scale"} and neighbourhood.takes_radius
        ):  # it means something else
            neighbourhood = neighbourhood.within(None)
        alike = (one for key, one in finished.items() if self._explain_alike(key, chosen))
        base = next(alike, self._source)
        # A warning would belong to no cell, and the widget shows it among the notes.
        with warnings.catch_warnings(action="ignore"):
            if isinstance(base, Plan):
                return base.changed(**changes | {"neighbours": neighbourhood, "r": None})
            compared = read_distance(distance)
            same = rescaled(analysis_of(base), changes.get("scale", record.data.scale))
            return study_of(recompared(same, p, neighbourhood, compared))

    def _changes(self, chosen: Chosen) -> dict[str, Any]:
        return {
            menu.option: menu.items[position][1]
            for menu, position in zip(self._menus, chosen, strict=True)
            if position != menu.first
        }

    def _explain_alike(self, one: Chosen, other: Chosen) -> bool:
        places = zip(self._menus, one, other, strict=True)
        return all(a == b for menu, a, b in places if menu.option in _EXPLAINING)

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
    return _Menu("target", "Class", [("Each row's given", plan.options.target), *items], 0)


def _outputs(plan: Plan) -> _Menu | None:
    quantity = plan.live.quantity
    blind = any("output" not in one.follows for one in plan.live.explainers.values())
    if blind or quantity.labels is None:
        return None
    items: list[tuple[str, Any]] = [("Probability", "probability"), ("Logit", "logit")]
    if quantity.name == "output":
        return _Menu("output", "Output", [("As returned", None), *items], 0)
    return _Menu("output", "Output", items, int(quantity.name == "logit"))


def _neighbourhoods(first: Analysis) -> _Menu:
    own = first.record.neighbourhood
    offered: list[tuple[str, Neighbourhood]] = [
        ("All pairs", AllPairs()),
        *((f"{k} nearest", Nearest(k)) for k in (1, 5, 20)),
    ]
    items = [(label, one) for label, one in offered if _is_comparable(first, one)]
    phrases = [one.phrase for _, one in items]
    if own.phrase in phrases:
        return _Menu("neighbours", "Neighbours", items, phrases.index(own.phrase))
    return _Menu(
        "neighbours", "Neighbours", [(own.phrase[0].upper() + own.phrase[1:], own), *items], 0
    )


def _is_comparable(first: Analysis, neighbourhood: Neighbourhood) -> bool:
    try:
        require_comparable(first, first.record.p, neighbourhood)
    except ValueError:
        return False
    return True


def _distances(first: Analysis) -> _Menu:
    own, features = first.record.distance.name, first.record.data.feature_count
    # All of a row's features are always among its top that many.
    tops = [f"top-{k}" for k in (1, 3, 5, 10) if k < features]
    names = list(dict.fromkeys(["norm", "cosine", *["rank"] * (features > 1), *tops, own]))
    items = [(name.capitalize().replace("-", " "), name) for name in names]
    return _Menu("distance", "Distance", items, names.index(own))


def _scales(first: Analysis) -> _Menu | None:
    if not can_rescale(first) or first.record.data.embedding is not None:
        return None
    items = [("Standard deviations", "standard"), ("Raw values", None)]
    return _Menu("scale", "Units", items, int(first.record.data.scale is None))


def _norms(first: Analysis) -> _Menu:
    orders = sorted({1.0, 2.0, math.inf, first.record.p})
    return _Menu("p", "Norm", [(norm_name(p), p) for p in orders], orders.index(first.record.p))
