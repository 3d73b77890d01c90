"""The comparison as a picture and a table, for a saved notebook."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..._basics.names import MODEL
from ..._metrics.maps import spearman
from ..._metrics.scores import SCORES
from ..._metrics.tables import Floats
from ...plots import _style as style
from ..shared.still import Still
from .lineup import Lineup


class View(NamedTuple):
    """What is on show."""

    r: float
    lam: float
    explainer: str
    score: str
    shown: list[str]
    centred: bool


def still_of(
    view: View,
    lineup: Lineup,
    lams: Floats,
    curves: Floats,
    table: pd.DataFrame,
    ranks: pd.DataFrame,
) -> Still:
    """`curves` is (λ, models). `table` and `ranks` are what the widget's methods return."""
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    kind = "stable_rank_centred" if view.centred else "stable_rank"
    facts = ranks.filter([kind, "psnr"]).dropna(axis=1, how="all")
    rank, scores = ranks[kind].to_numpy(), table[view.explainer].to_numpy()
    known = ~np.isnan(rank + scores)
    axes = [style.prepared(ax) for ax in figure.subplots(1, 1 + known.any(), squeeze=False)[0]]
    _draw_curves(axes[0], view, lams, curves, list(table.index))
    title = SCORES[view.score].title
    if known.any():
        unticked = []
        for model in np.flatnonzero(known).tolist():
            series = style.numbered(table.index[model], model)
            dot = style.line(axes[1], series, rank[model], scores[model], markevery=None)
            dot.set(markersize=9, linestyle="none")
            if series.name not in view.shown:  # it has no curve, and so no name in that key
                dot.set(markerfacecolor="white", markeredgecolor=series.colour, markeredgewidth=1.3)
                unticked.append((dot, style.short(series.name)))
        style.grid(axes[1].yaxis)
        rho = float(spearman(rank, scores))
        said = f"Rank correlation {rho:z.2f} over {known.sum()} models".replace("-", "−")
        said = "No rank correlation" if np.isnan(rho) else said
        across = "Centred stable rank" if view.centred else "Stable rank"
        style.finish(axes[1], said, across, title, key=unticked)
    at = f" at λ = {view.lam:.5g}" if SCORES[view.score].at_lam else ""
    text = f"{title}{at} for each model, over {style.protocol(lineup.first, view.r)}."
    return Still(figure, pd.concat([table, facts], axis=1), " ".join([text, *lineup.notes()]))


def _draw_curves(ax: Axes, view: View, lams: Floats, curves: Floats, names: list[str]) -> None:
    key = [
        (style.line(ax, style.numbered(name, k), lams, curves[:, k], k), style.short(name))
        for k, name in enumerate(names)
        if name in view.shown and not np.isnan(curves[:, k]).all()
    ]
    ax.axvline(view.lam, color=style.MUTED, linewidth=1)
    ax.set_ylim(-0.01, 1.03)
    style.log_scale(ax.xaxis, lams)
    style.grid(ax.yaxis)
    title = "Model output" if view.explainer == MODEL else style.short(view.explainer)
    style.finish(ax, title, "λ (log scale)", "Astuteness", key=key)
