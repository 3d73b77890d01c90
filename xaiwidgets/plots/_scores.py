"""Panels with a line for each explainer or pair: scores, distributions and the worst pairs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._basics import checks
from .._metrics.tables import Floats
from .._study.study import Study
from .._views import scores as views
from . import _style as style

_BY_ROW = {"lle": "Local Lipschitz estimate", "as": "Average sensitivity"}


def scores(
    study: Study,
    r: float | None = None,
    *,
    score: str = "locality",
    lam: float | None = None,
    names: Sequence[str] | None = None,
    controls: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw one score of each explainer as a bar, with its 95% interval where it has one.

    Parameters
    ----------
    r : float, optional
        The radius; by default the study's.
    score : str
        ``"locality"``, ``"normalised_astuteness"``, ``"astuteness"``, ``"mean_ratio"``,
        ``"max_ratio"``, ``"mean_lle"`` or ``"mean_as"``. The last five compare only explainers
        of one unit, if the study's distance is ``"norm"``.
    lam : float, optional
        The λ of ``"astuteness"``.
    names : list of str, optional
        By default every explainer, and ``"model"``.
    controls : bool
        Add pure noise, and the rows themselves as explanations.
    """
    analysis = style.checked_analysis(study, ax)
    chosen = style.chosen_series(analysis, names, controls)
    scored, label = views.read_score(score, lam)
    r, names = style.near_radius(analysis, r), [series.name for series in chosen]
    ax = style.prepared(ax, (5.6, _height(len(chosen))))
    values, lows, highs = views.bars(analysis, names, score, r, lam)
    # Ink would hide the model's interval.
    colours = [series.colour if series.marker else style.MUTED for series in chosen]
    is_share = scored.unitless and scored.higher_is_steadier
    write = "{:.3f}".format if is_share else style.number
    _bars(ax, [series.title for series in chosen], values, highs, colours, write)
    ax.hlines(range(len(chosen)), lows, highs, color=style.INK, linewidth=1.2, zorder=3)
    if is_share:
        ax.set_xticks([0, 0.5, 1])
        ax.set_xlim(0, 1.3)
    return style.finish(ax, f"Scores, {style.protocol(analysis, r)}", f"{label}\n({scored.hint})")


def worst_pairs(
    study: Study,
    name: str | None = None,
    r: float | None = None,
    *,
    k: int = 10,
    ax: Axes | None = None,
) -> Axes:
    """Draw the ratios of the near pairs whose explanations differ most for their distance.

    Parameters
    ----------
    name : str, optional
        An explainer, or ``"model"``; by default the first.
    r : float, optional
        The radius; by default the study's.
    k : int
        How many pairs.
    """
    analysis = style.checked_analysis(study, ax)
    series = style.one_series(analysis, name)
    pairs = study.worst_pairs(series.name, style.near_radius(analysis, r), k=k)
    labels = [
        " and ".join(style.row_name(analysis, row) for row in dict.fromkeys(pair))
        for pair in zip(pairs["i"], pairs["j"], strict=True)
    ]
    rows = "Rows" if (pairs["i"] != pairs["j"]).any() else "Row"
    ratios = pairs["ratio"].to_numpy()
    change = style.own_distance(analysis, series) or f"change in {series.changing}"
    ax = style.prepared(ax, (5.6, _height(len(pairs))))
    _bars(ax, labels, ratios, ratios, series.colour, style.number)
    heading = f"{series.title}: worst pairs within r = {analysis.radius(r):.5g}"
    return style.finish(ax, heading, f"Ratio: {change} ÷ distance", rows)


def distributions(
    study: Study,
    r: float | None = None,
    *,
    score: str = "lle",
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a histogram over rows for each explainer, on one log axis, with a mark at its mean.

    The axis spans at most five decades, and the first bar holds all that is smaller.

    Parameters
    ----------
    r : float, optional
        The radius; by default the study's.
    score : {"lle", "as"}
        Each row's local Lipschitz estimate, or its average sensitivity.
    names : list of str, optional
        By default every explainer, and ``"model"``.
    """
    analysis = style.checked_analysis(study, ax)
    chosen = style.chosen_series(analysis, names)
    checks.one_of("score", score, list(_BY_ROW))
    r = style.near_radius(analysis, r)
    read = study.local_lipschitz if score == "lle" else study.average_sensitivity
    found = [row[~np.isnan(row)] for row in (read(series.name, r) for series in chosen)]
    edges, histograms = views.histograms(found)
    ax = style.prepared(ax, (5.6, 1.2 + 0.6 * len(chosen)))
    for position, series in enumerate(chosen):
        base, mean, counts = position + 0.3, found[position].mean(), histograms[position]
        tops = base - 0.72 * counts / counts.max()
        ax.stairs(tops, edges, baseline=base, fill=True, color=series.colour)
        ax.axhline(base, color=style.MUTED, linewidth=0.6)
        ax.plot(max(mean, edges[0]), base + 0.09, "^", color=style.INK, markersize=4, clip_on=False)
        style.side_note(ax, f"mean {style.number(mean)}", position)
    style.log_scale(ax.xaxis, edges)
    style.name_rows(ax, [series.title for series in chosen])
    ax.spines["left"].set_visible(False)
    gathered = any(values.min() < edges[0] for values in found)
    caveat = "\nThe first bar holds all that is smaller" * gathered
    return style.finish(
        ax, f"By row, {style.protocol(analysis, r)}", f"{_BY_ROW[score]} (log scale){caveat}"
    )


def _height(bars: int) -> float:
    return 1.3 + 0.3 * max(2, bars)


def _bars(
    ax: Axes,
    labels: list[str],
    values: Floats,
    ends: Floats,
    colour: Any,
    write: Callable[[float], str],
) -> None:
    """Draw bars, each with its value written past its end."""
    ends = np.nan_to_num(np.where(np.isfinite(ends), ends, values))
    ax.barh(range(len(values)), np.nan_to_num(values), height=0.62, color=colour)
    for position, (value, end) in enumerate(zip(values, ends, strict=True)):
        style.note(ax, write(value), (end, position))
    style.name_rows(ax, labels)
    ax.set_xlim(0, 1.3 * (ends.max(initial=0) or 1))
    style.grid(ax.xaxis)
