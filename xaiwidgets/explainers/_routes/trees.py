"""Shapley values of tree models, from shap's TreeExplainer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Self

import numpy as np

from ..._data.data import Floats
from ..._data.frames import FrameForm
from ..._models.classes import Integers
from ..._models.estimators import EstimatorCall
from .._task import Explain, Task
from .base import USUAL_ROWS, Request, Route, players
from .coalitions import Coalitions

_TREE_MODULES = ("sklearn.tree", "sklearn.ensemble", "xgboost", "lightgbm")
_TRIAL_ROWS = 8


@dataclass(frozen=True, eq=False)
class Trees(Route):
    name = "TreeExplainer"

    fallback: Route
    exact_fallback: bool

    @classmethod
    def take(cls, task: Task, request: Request) -> Self | None:
        if not is_tree(task):
            return None
        background = request.background(task, USUAL_ROWS)
        fallback = Coalitions.take(task, Request(background, None, request.samples, "batched"))
        assert fallback is not None
        exact = fallback.samples >= 2 ** len(players(task, background)) - 2
        route = cls(background, fallback.samples, fallback, exact)
        return route if tree_explain(task, background, None, exact) else None

    def phrase(self, task: Task) -> str:
        return "by TreeExplainer"

    def prepare(self, task: Task, seed: int) -> Explain:
        slowly = cache(partial(self.fallback.prepare, task, seed))
        return tree_explain(task, self.background, slowly, self.exact_fallback) or slowly()


def is_tree(task: Task) -> bool:
    call = task.model.call
    return isinstance(call, EstimatorCall) and type(call.estimator).__module__.startswith(
        _TREE_MODULES
    )


def tree_explain(
    task: Task, background: Floats, fallback: Callable[[], Explain] | None, exact_fallback: bool
) -> Explain | None:
    """Return TreeExplainer's way, if its values sum to the output that is being explained.

    Boosted trees add up in log-odds. shap can rescale that to probabilities, but only
    approximately, so an exact `fallback` is preferred to it.
    """
    # TreeExplainer cannot take categories, and sums over a group are not the group's values.
    if not is_tree(task) or task.data.categories:
        return None
    trial = np.linspace(0, len(task.rows) - 1, _TRIAL_ROWS).astype(np.intp)
    for output in ("raw",) if exact_fallback else ("raw", "probability"):
        try:
            attempt = _attempt(task, background, output)
            if attempt(task.rows.values[trial], task.targets[trial])[1].mean() > 0.5:
                break
        except Exception:  # noqa: BLE001  # shap has many ways to say that it lacks a model
            continue
    else:
        return None

    def explain(rows: Floats, targets: Integers) -> Floats:
        values, adds_up = attempt(rows, targets)
        # A value that lies on a split can be rounded to the other side of it by shap.
        if fallback is not None and not adds_up.all():
            values[~adds_up] = fallback()(rows[~adds_up], targets[~adds_up])
        return values

    return explain


def _attempt(
    task: Task, background: Floats, output: str
) -> Callable[[Floats, Integers], tuple[Floats, np.typing.NDArray[np.bool_]]]:
    import shap

    model, call = task.model, task.model.call
    order = np.arange(background.shape[1])
    if isinstance(model.form, FrameForm) and getattr(call, "columns", None):
        order = np.array([model.form.columns.index(name) for name in call.columns])  # type: ignore[attr-defined]
    explainer = shap.TreeExplainer(
        model.user,
        shap.maskers.Independent(background[:, order], max_samples=len(background)),
        feature_perturbation="interventional",
        model_output=output,
    )
    expected = model.outputs(background).mean(axis=0)
    tolerance = 1e-5 * np.abs(task.outputs).max()

    def attempt(rows: Floats, targets: Integers) -> tuple[Floats, np.typing.NDArray[np.bool_]]:
        found = np.asarray(explainer.shap_values(rows[:, order], check_additivity=False))
        each = np.arange(len(rows))
        if found.ndim == 3:
            found = found[each, :, targets]
        elif task.outputs.shape[1] == 2:  # one set of values, for class 1
            found = found * np.where(targets == 1, 1.0, -1.0)[:, None]
        gains = (model.outputs(rows) - expected)[each, targets]
        values = found[:, np.argsort(order)].astype(np.float64)
        return values, np.abs(values.sum(axis=1) - gains) <= tolerance

    return attempt
