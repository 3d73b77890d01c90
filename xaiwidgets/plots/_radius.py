"""A score as the radius varies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._basics import checks
from .._metrics.tables import Floats
from .._study.study import Study
from .._views.scores import read_score, with_interval
from . import _style as style

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def radius(
    study: Study,
    r: float | None = None,
    *,
    score: str = "locality",
    lam: float | None = None,
    radii: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    band: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw a score against the radius. Where lines cross, the ranking depends on r.

    Parameters
    ----------
    r : float, optional
        The radius to mark; by default the study's.
    score : str
        As in `scores`.
    lam : float, optional
        The λ of ``"astuteness"``.
    radii : list of float, optional
        By default 30 that span the distances. With sampled neighbourhoods, where each new radius
        runs the explainers again: those already sampled, or else r, r / 2, r / 4 and r / 8.
    names : list of str, optional
        By default every explainer.
    band : bool
        Shade the pointwise 95% intervals of locality or mean ratio.
    """
    analysis = style.opened(study, ax)
    chosen = style.chosen_series(analysis, analysis.names(names))
    scored, label = read_score(score, lam)
    r = analysis.radius(r)
    stops = analysis.pairs.line_radii(r) if radii is None else _read_radii(radii)
    lams = [] if lam is None else [lam]
    tables = analysis.pairs.tables([series.name for series in chosen], stops, lams, top=0)
    if np.count_nonzero(tables[chosen[0].name].distances.pairs) < 2:
        raise ValueError(
            "A line needs two radii that hold near pairs. Give more, or larger, radii."
        )
    found = [with_interval(scored, tables[series.name]) for series in chosen]
    ax = style.prepared(ax)
    key = []
    for place, (series, (values, low, high)) in enumerate(zip(chosen, found, strict=True)):
        every = 1 if len(stops) < 10 else (place % 5, 5)
        key.append((style.line(ax, series, stops, values, markevery=every), series.title))
        if band:
            style.band(ax, series, stops, low, high)
    if stops[0] <= r <= stops[-1]:
        key.append((ax.axvline(r, color=style.MUTED, linewidth=1), f"r = {r:.5g}"))
    _scale_axes(ax, stops, _extent(np.array(found), band), scored.unitless, label)
    style.grid(ax.yaxis)
    style.title(ax, f"Score as r varies ({scored.hint})")
    style.legend_below(ax, key)
    return ax


def _extent(found: Floats, band: bool) -> Floats:
    """Return the values to fit in. Few pairs give intervals too wide to be among them."""
    scores = found[:, :1]
    return np.clip(found, scores / 1.3, scores * 1.3) if band else scores


def _scale_axes(ax: Axes, radii: Floats, values: Floats, unitless: bool, label: str) -> None:
    crowded = np.median(radii) < radii[-1] / 8
    if crowded:
        style.log_scale(ax.xaxis, radii, 1.1)
    else:
        ax.set_xlim(0, 1.03 * radii[-1])
        ax.locator_params(axis="x", nbins=5)
    if unitless:
        ax.set_ylim(0, 1.05 * max(1, style.positive(values).max()))
    else:
        style.log_scale(ax.yaxis, values, 1.3)
        label += " (log scale)"
    style.labels(ax, "Radius r" + " (log scale)" * bool(crowded), label)


def _read_radii(radii: ArrayLike) -> Floats:
    given = checks.as_floats("radii", radii).ravel().tolist()
    stops = np.unique([checks.positive_number("Each of radii", one) for one in given])
    if len(stops) < 2:
        raise ValueError(f"radii must hold at least two different values; got {radii!r}.")
    return stops
