"""Astuteness against λ."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .._inputs import checks
from .._study.study import Study
from . import _style as style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .._metrics.tables import Floats

_POINTS = 400


def curves(
    study: Study,
    r: float | None = None,
    *,
    names: Sequence[str] | None = None,
    normalised: bool = False,
    lam: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the share of near pairs that keep to λ, for each explainer.

    Parameters
    ----------
    study : Study
    r : float, optional
        The radius; by default the study's.
    names : list of str, optional
        By default every explainer, and ``"model"``.
    normalised : bool
        Divide each curve's λ by its largest ratio, and give the area under it in the key.
        Otherwise λ is on a log axis.
    lam : float, optional
        Mark this λ, and give each astuteness there in the key. Only on curves not normalised.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    chosen = style.chosen_series(study, names)
    if lam is not None:
        lam = checks.positive_number("lam", lam)
        if normalised:
            raise ValueError("Normalised curves each have their own λ scale. Leave out lam.")
    lams = np.linspace(0, 1, _POINTS) if normalised else _log_lams(study, r, chosen, lam)
    ax = style.prepared(ax)
    entries = []
    for position, series in enumerate(chosen):
        label = series.title
        if normalised:
            x, y = study.curve(series.name, r, normalised=True).to_numpy().T
            label += f"  {study.normalised_astuteness(series.name, r):.3f}"
        else:
            x, y = lams, study.astuteness(series.name, lams, r)
        if lam is not None:
            label += f"  {study.astuteness(series.name, lam, r):.3f}"
        (line,) = ax.plot(
            x,
            y,
            color=series.colour,
            linestyle="-" if series.marker else "--",
            linewidth=1.8 if series.marker else 1.2,
            marker=series.marker,
            markevery=(0.04 + 0.05 * position, 0.25),  # staggered, for curves that coincide
            markersize=6,
            markeredgecolor="white",
            markeredgewidth=0.6,
            label=series.title,
        )
        entries.append((line, label))
    ax.set(xlim=(lams[0], lams[-1]), ylim=(-0.01, 1.03), ylabel="Astuteness")
    ax.set_xlabel("λ ÷ largest ratio" if normalised else "λ (log scale)", **style.PLAIN)
    if not normalised:
        style.log_x(ax)
    if lam is not None:
        entries.append((ax.axvline(lam, color=style.MUTED, linewidth=1), f"λ = {lam:g}"))
    style.grid(ax.yaxis)
    style.title(ax, style.protocol(study, r).capitalize())
    style.legend_below(ax, entries)
    return ax


def _log_lams(
    study: Study, r: float | None, chosen: list[style.Series], lam: float | None
) -> Floats:
    """Run from well below the smallest mean ratio to just past the largest ratio."""
    tables = study._tables([series.name for series in chosen], r).values()
    varied = [table for table in tables if table.max_ratio[0] > 0]
    lows = [table.mean_ratio[0] / 20 for table in varied] or [0.01]
    highs = [table.max_ratio[0] for table in varied] or [1.0]
    marked = [] if lam is None else [lam / 1.3, lam]
    return np.geomspace(min(lows + marked), 1.3 * max(highs + marked), _POINTS)
