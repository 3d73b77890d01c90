"""The one call that opens an explorer."""

from __future__ import annotations

import inspect
import os
from collections.abc import Mapping, Sequence
from typing import Any

from .._inputs import checks
from .._study.background import BackgroundRun
from .._study.plan import Plan
from .._study.study import Study
from .explorer import Explorer

# In their default order. js/src/panels/index.ts has a component for each.
PANELS = ("curves", "vectors", "scores", "distributions", "worst_pairs", "inspector")


def explore(
    model: Any,
    X: Any = None,
    explainers: Any = None,
    *,
    y: Any = None,
    target: Any = None,
    output: str | None = None,
    p: float = 2,
    scale: str | None = None,
    groups: Mapping[str, Sequence[Any]] | None = None,
    seed: int = 0,
    cache: bool | str | os.PathLike[str] = True,
    executor: Any = None,
    progress: bool = True,
    panels: Sequence[str] | None = None,
    r: float | None = None,
    lam: float | None = None,
) -> Explorer:
    """Open a widget that shows how stable a model's explanations are, and where they break.

    It returns at once. The explainers run in the background, on a copy of the model, and the
    widget fills in as each one finishes.

    Parameters
    ----------
    model : torch module, scikit-learn estimator, function or Study
        What to explain. A `Study` is shown as it is, and takes only `progress`, `panels`, `r`
        and `lam`.
    X : array, tensor or DataFrame
        One row an instance.
    explainers : list or mapping, optional
        Names such as ``"ig"``, explainer objects, or a mapping from labels to either. The
        default is those of ``"ig"``, ``"smoothgrad"``, ``"lime"`` and ``"shap"`` that apply.
    y, target, output, p, scale, groups, seed, cache, executor
        As for `evaluate`.
    progress : bool, default True
        Whether the widget reports each step of the work.
    panels : list of str, optional
        Which panels to show, in order: any of ``"curves"``, ``"vectors"``, ``"scores"``,
        ``"distributions"``, ``"worst_pairs"`` and ``"inspector"``. The default is all.
    r : float, optional
        The starting radius. The default is the median distance between rows.
    lam : float, optional
        The starting λ. The default is a round number that the model's own output keeps to on
        about nine pairs in ten.

    Returns
    -------
    widget
        Its traits ``r``, ``lam`` and ``selection`` (row positions) can be set, observed and
        linked. ``study`` waits for the `Study`, ``cancel()`` stops the work, and ``close()``
        removes the widget as well.

    Examples
    --------
    >>> import xaiwidgets as xw
    >>> model, X, y = xw.examples.load("iris")
    >>> explorer = xw.explore(model, X, ["ig", "shap"], y=y)
    >>> explorer.lam = 2
    >>> list(explorer.study.attributions)
    ['ig', 'shap']
    """
    shown = _checked_panels(panels)
    limits = {
        name: checks.real_number(name, value, 0)
        for name, value in (("r", r), ("lam", lam))
        if value is not None
    }
    options: dict[str, Any] = {
        "X": X,
        "explainers": explainers,
        "y": y,
        "target": target,
        "output": output,
        "p": p,
        "scale": scale,
        "groups": groups,
        "seed": seed,
        "cache": cache,
        "executor": executor,
    }
    if isinstance(model, Study):
        _refuse_options(options)
        run, data, labels = BackgroundRun(model), model._record.data, list(model.attributions)
    elif X is None:
        raise TypeError("explore needs the rows too: explore(model, X), or else explore(study).")
    else:
        plan = Plan(model, **options, progress=progress, background=True)
        run, data, labels = BackgroundRun(plan), plan._start.data, plan.labels
    return Explorer(
        run, rows=len(data), labels=labels, panels=shown, limits=limits, show_progress=progress
    )


def _checked_panels(panels: Sequence[str] | None) -> list[str]:
    if panels is None:
        return list(PANELS)
    if not isinstance(panels, list | tuple):
        raise TypeError(f"panels must be a list of names, such as ['scores']; got {panels!r}.")
    for name in panels:
        checks.one_of("Each of panels", name, PANELS)
    return list(dict.fromkeys(panels))


def _refuse_options(options: dict[str, Any]) -> None:
    parameters = inspect.signature(explore).parameters
    given = [name for name, value in options.items() if value is not parameters[name].default]
    if given:
        raise TypeError(
            f"A Study is already computed, so {checks.listed(given)} cannot change it. "
            "Pass the model and X instead, or leave that out."
        )
