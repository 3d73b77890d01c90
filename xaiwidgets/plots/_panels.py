"""What each of the explorer's panels draws on a sheet."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from .._analysis.analysis import Analysis
from .._basics.names import MODEL
from .._checks.segments import feature_column
from .._metrics.scores import SCORES
from .._study.study import study_of
from .._views.panels import FEW_SCORES
from .._views.scores import NO_UNIT, comparable_with, unit_of
from .._views.state import ViewState
from ._checks import breakdown, faithfulness, field_metrics, noise
from ._correctness import correctness
from ._curves import curves, radius
from ._features import dependence, importance, interactions, what_if
from ._inspector import draw_subject
from ._pairs import pairs
from ._scores import distributions, scores, worst_pairs
from ._theory import guarantees, layers
from ._vectors import draw_view

# Takes ax=, and raises ValueError where it does not apply.
Plot = Callable[..., Axes]


def plots(analysis: Analysis, view: ViewState) -> dict[str, list[Plot]]:
    """Return the plots of each panel but the verdict, which the sheet lays out itself."""
    study, r, lam, focus = study_of(analysis), view.r, view.lam, view.focus
    scale: dict[str, Any] = {"normalised": True} if view.normalised else {"lam": lam, "band": True}
    fields = dict.fromkeys([focus, view.beside or focus]) if len(analysis.record.data) > 1 else ()
    splits: list[Any] = [*([view.selection] if view.selection else []), "border", "class"]
    if view.split is not None:
        splits[-2:] = [feature_column(analysis.record.data, view.split)]
    shown = None if view.normalised else comparable_with(analysis.record, focus)
    controls = view.normalised or unit_of(analysis.record, focus) == NO_UNIT
    listed = list(SCORES) if view.all_scores else FEW_SCORES
    at_lam = lam if SCORES[view.radius_score].at_lam else None
    explainer = None if focus == MODEL else focus
    inspected = partial(draw_subject, analysis, focus, r, view.selection, copy=view.copy)
    # These explain rows again, so they are drawn only if they were run.
    noises = {"seeds": view.options("noise"), "sweep": view.options("sweep")}
    perturbed = view.options("field_metrics")
    return {
        "curves": [partial(curves, study, r, names=shown, controls=controls, **scale)],
        "vectors": [partial(draw_view, analysis, name, view) for name in fields],
        "pairs": [partial(pairs, study, focus, r, lam=lam)],
        "scores": [
            partial(scores, study, r, score="astuteness", lam=lam, controls=True),
            *(
                partial(scores, study, r, score=one, controls=True)
                for one in listed
                if one != "astuteness"
            ),
        ],
        "importance": [partial(importance, study, explainer, rows=view.selection or None)],
        "dependence": [partial(dependence, study, view.split, explainer, r=r, lam=lam)],
        "interactions": [partial(interactions, study, explainer)],
        "what_if": [partial(what_if, study, [*view.selection, 0][0], name=explainer)],
        "distributions": [partial(distributions, study, r)],
        "worst_pairs": [partial(worst_pairs, study, focus, r)],
        "inspector": [] if focus == MODEL else [inspected],
        "breakdown": [partial(breakdown, study, r, by=by, score=view.part_score) for by in splits],
        "radius": [partial(radius, study, r, score=view.radius_score, lam=at_lam, band=True)],
        "noise": [
            partial(noise, study, r, show=show, rows=options.get("rows"))
            for show, options in noises.items()
            if options is not None
        ],
        "correctness": [partial(correctness, study, focus)],
        "faithfulness": [partial(faithfulness, study)],
        "field_metrics": [] if perturbed is None else [partial(field_metrics, study, **perturbed)],
        "guarantees": [partial(guarantees, study, r, alpha=view.alpha)],
        "layers": [partial(layers, study, show=one) for one in ("ranks", "bounds")],
    }
