"""The verdict's three answers, and the evidence for the first."""

from __future__ import annotations

import textwrap

import numpy as np
from matplotlib.axes import Axes

from .._analysis.analysis import Analysis
from .._basics import checks
from .._checks.correctness import judgements
from .._checks.steadiness import steadiness_of
from .._metrics.spot_checks import BAR_REACH
from .._study.study import Study
from .._views.answers import Reply, repeatable, right, steady
from . import _dots as dots
from . import _style as style

# Where each column starts, as a share of the width.
_COLUMNS = (0.01, 0.5, 0.77)
_DETAIL_LETTERS = 50


def correctness(
    study: Study, name: str | None = None, *, show: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw whether each explainer is right, repeatable and steady, or one's claims on the model.

    Parameters
    ----------
    study : Study
        It needs the model, or to have been saved with it.
    name : str, optional
        One explainer.
    show : {"answers", "claims"}, optional
        The three answers, or attributions against what was measured on the model. The default is
        ``"claims"`` if there is a `name`.
    """
    analysis = style.checked_analysis(study, ax)
    checks.one_of("show", show, ["answers", "claims", None])
    chosen = style.explainers(analysis) if name is None else [style.one_explainer(analysis, name)]
    if show == "claims" or (show is None and name is not None):
        return _draw_claims(analysis, chosen[0], ax)
    return draw_answers(analysis, chosen, analysis.radius(None), ax)


def draw_answers(analysis: Analysis, chosen: list[style.Series], r: float, ax: Axes | None) -> Axes:
    found, tables = judgements(analysis), analysis.pairs.at_radius([one.name for one in chosen], r)
    ax = style.prepared(ax, (8.4, 0.9 + 0.56 * len(chosen)))
    dots.striped(ax, [series.title for series in chosen])
    for row, series in enumerate(chosen):
        one, table = found[series.name], tables[series.name]
        third = steady(steadiness_of(analysis, series.name))
        if table.distances.pairs[0]:
            published = f"normalised astuteness {table.normalised_astuteness[0]:.3f}"
            third = third._replace(detail=f"{third.detail.partition(' · ')[0]} · {published}")
        ax.plot(-0.012, row, marker=series.marker, color=series.colour, markersize=6)
        first = right(one)
        if first.figure:
            first = first._replace(figure=f"{first.figure}, top three right in {one.reasons:.0%}")
        for start, reply in zip(_COLUMNS, (first, repeatable(one), third), strict=True):
            _write(ax, reply, start, row)
    ax.set_xticks(
        _COLUMNS, ["Right? (relative error)", "Repeatable?", "Steady? (change)"], ha="left"
    )
    ax.set_xlim(-0.03, 1.03)
    ax.tick_params(axis="x", length=0, labeltop=True, labelbottom=False, labelsize="medium")
    ax.xaxis.grid(False)
    key = f"Change is a share of that between any two rows. Astuteness is at r = {r:.5g}."
    ax.set_xlabel(key, color=style.INK, fontsize=style.SMALL, loc="left")
    return ax


def _write(ax: Axes, reply: Reply, start: float, row: int) -> None:
    colour = style.ALARM if reply.warns else style.INK
    said = f"{reply.word}  {reply.figure}".strip()
    style.note(ax, said, (start, row - 0.24), xytext=(0, 0), color=colour, weight="bold")
    detail = textwrap.fill(reply.detail, _DETAIL_LETTERS, max_lines=2, placeholder="…")
    style.note(ax, detail, (start, row - 0.04), xytext=(0, 0), va="top", fontsize="x-small")


def _draw_claims(analysis: Analysis, series: style.Series, ax: Axes | None) -> Axes:
    one = judgements(analysis)[series.name]
    if not one.is_judged:
        raise ValueError(f"{series.name!r} has no measurements to draw. {one.note}")
    claimed, measured = one.cells["claimed"], one.cells["measured"]
    reach = BAR_REACH * one.cells["error"]
    ax = style.prepared(ax, (5.2, 4.8))
    bars = ax.hlines(claimed, measured - reach, measured + reach, series.colour, alpha=0.25, lw=0.8)
    marks = ax.scatter(measured, claimed, 12, series.colour, marker=series.marker, linewidths=0)
    low, high = np.min([claimed, measured]), np.max([claimed, measured])
    pad = 0.06 * (high - low or abs(high) or 1)
    ends = low - pad, high + pad
    (diagonal,) = ax.plot(ends, ends, "--", color=style.INK, linewidth=1)
    ax.set(xlim=ends, ylim=ends)
    return style.finish(
        ax,
        series.title + ("" if one.has_score_alone else f": {one.error:.1%} error"),
        f"Measured on the model ({style.short(one.question, 44)})",
        "Claimed",
        key=[
            (marks, "a feature of a row"),
            (bars, f"±{BAR_REACH} standard errors"),
            (diagonal, "right"),
        ],
    )
