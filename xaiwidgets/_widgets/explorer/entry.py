"""The one call that opens an explorer."""

from __future__ import annotations

import inspect
import os
from collections.abc import Mapping, Sequence
from typing import Any

from ..._basics import checks
from ..._study.options import Options
from ..._study.plan import Plan
from ..._study.study import Study, analysis_of
from ..._views.panels import chosen_layout, default_layout
from ...neighbours._base import Neighbourhood
from ...neighbours._choice import draws_points
from .widget import Explorer

# A finished study takes these too. The other parameters say what to compute.
_FOR_THE_WIDGET = ("model", "progress", "panels", "r", "lam")


def explore(
    model: Any,
    X: Any = None,
    explainers: Any = None,
    *,
    y: Any = None,
    reference: Any = None,
    target: Any = None,
    output: str | None = None,
    p: float = 2,
    scale: str | None = "auto",
    groups: Mapping[str, Sequence[Any]] | str | None = None,
    neighbours: int | Neighbourhood | None = None,
    distance: str = "norm",
    embed: Any = None,
    axes: Sequence[str] | None = None,
    nodes: Any = None,
    seed: int = 0,
    cache: bool | str | os.PathLike[str] = True,
    executor: Any = None,
    progress: bool = True,
    panels: Sequence[str] | None = None,
    r: float | None = None,
    lam: float | None = None,
    claims: Mapping[str, Any] | None = None,
) -> Explorer:
    """Open a widget that shows how stable a model's explanations are, and where they break.

    It returns at once. The explainers run in the background, on a copy of the model, and the
    widget fills in as each one finishes.

    Parameters
    ----------
    model : torch module, scikit-learn estimator, function or Study
        What to explain. A `Study` is shown as it is, and takes only `progress`, `panels`, `r`
        and `lam`.
    X : rows
        In any form that `evaluate` takes.
    explainers : list or mapping, optional
        Names such as ``"ig"``, explainer objects, or a mapping from labels to either. The
        default is those of ``"ig"``, ``"smoothgrad"``, ``"lime"`` and ``"shap"`` that apply.
    y, reference, target, output, p, scale, groups, distance, embed, axes, nodes
        As for `evaluate`.
    seed, cache, executor, claims
        As for `evaluate`.
    neighbours : int or object from `xaiwidgets.neighbours`, optional
        As for `evaluate`. Where points are drawn within r, each of the slider's six radii runs
        the explainers again.
    progress : bool, default True
        Whether the widget reports each step of the work.
    panels : list of str, optional
        Which panels to show, in order and without tabs: any of ``"verdict"``, ``"curves"``,
        ``"vectors"``, ``"scores"``, ``"importance"``, ``"dependence"``, ``"interactions"``,
        ``"what_if"``, ``"distributions"``, ``"worst_pairs"``, ``"inspector"``,
        ``"correctness"``, ``"faithfulness"``, ``"pairs"``, ``"breakdown"``, ``"radius"``,
        ``"noise"``, ``"field_metrics"``, ``"guarantees"`` and ``"layers"``. By default the first
        four are shown, and the rest are in tabs below them.
    r : float, optional
        The starting radius. The default is the median distance between rows.
    lam : float, optional
        The starting λ. The default is a round number that the model's own output keeps to on
        about nine pairs in ten; with a `distance` that has no unit, the rows themselves. If the
        recommended explainer's curve is flat there, λ then moves to suit it.

    Returns
    -------
    widget
        Its traits ``r``, ``lam`` and ``selection`` (row positions) can be set, observed and
        linked. ``selected_rows`` gives the selected rows of X, ``study`` waits for the `Study`,
        ``cancel()`` and ``resume()`` stop and restart the work, and ``close()`` removes the widget.
        For lectures and papers it has ``view``, ``presenting``,
        ``panel(name)``, ``figure()`` and ``save_html(path)``.

    Examples
    --------
    >>> import xaiwidgets as xw
    >>> model, X, y = xw.examples.load("iris")
    >>> explorer = xw.explore(model, X, ["ig", "shap"], y=y)
    >>> explorer.lam = 2
    >>> list(explorer.study.attributions)
    ['ig', 'shap']
    """
    arguments = dict(locals())
    layout = None if panels is None else chosen_layout(panels)
    starts = {
        name: checks.real_number(name, value, 0)
        for name, value in (("r", r), ("lam", lam))
        if value is not None
    }
    source: Plan | Study
    if isinstance(model, Study):
        _refuse_options({k: v for k, v in arguments.items() if k not in _FOR_THE_WIDGET})
        source, first = model, analysis_of(model)
    elif X is None:
        raise TypeError("explore needs the rows too: explore(model, X), or else explore(study).")
    else:
        options = Options.among(arguments | {"r": r if draws_points(neighbours) else None})
        source = Plan(model, X, explainers, options, background=True)
        first = source.first
    if "r" in starts:
        first.pairs.require_radius(starts["r"])
    layout = layout or default_layout(len(first.record.data))
    return Explorer(source, layout, starts=starts, show_progress=progress)


def _refuse_options(options: dict[str, Any]) -> None:
    parameters = inspect.signature(explore).parameters
    given = [name for name, value in options.items() if value is not parameters[name].default]
    if given:
        raise TypeError(
            f"A Study is already computed, so {checks.listed(given)} cannot change it. "
            "Pass the model and X instead, or leave that out."
        )
