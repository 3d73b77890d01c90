"""The teaching view: astuteness as the share of dots under a line."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._basics import checks
from .._metrics.tables import Floats, widened
from .._study.study import Study
from .._views.scores import MOST_DOTS, pair_dots
from . import _style as style


def pairs(
    study: Study,
    name: str | None = None,
    r: float | None = None,
    *,
    lam: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each near pair as a dot: its rows' distance against its explanations' distance.

    Pairs a little beyond r are grey. Past 10,000 near pairs the dots are a fixed
    random sample, and the key says so; its counts are still exact. With sampled neighbourhoods, a
    dot is a row with its worst point.

    Parameters
    ----------
    name : str, optional
        An explainer, or ``"model"``; by default the first.
    r : float, optional
        The radius, drawn as a vertical line; by default the study's.
    lam : float, optional
        Drawn as a slope. Astuteness is the share of near dots under it.
    """
    analysis = style.checked_analysis(study, ax)
    series = style.one_series(analysis, name)
    lams = [] if lam is None else [checks.real_number("lam", lam, 0)]
    r = style.near_radius(analysis, r)
    ax = style.prepared(ax, (5.2, 4.4))
    total = int(analysis.table(series.name, r).distances.pairs[0])
    # Where the near pairs are few, the list of the worst holds them all.
    top = total if total <= MOST_DOTS else 0
    table = analysis.pairs.tables([series.name], [r], lams, top=top)[series.name]
    # Beyond r there are dots only if its pairs are also those of the larger radii.
    reach = min(1.5 * r, 1.03 * table.distances.largest) if table.distances.nested else 1.1 * r
    near, far = pair_dots(analysis, series.name, r, reach)
    if top:
        listed = table.worst_within(0)[:top]
        near = np.array([listed["distance"], listed["distance"] * listed["ratio"]])
    key = _draw_dots(ax, series, near, far, total, lams, table.within[0].tolist())
    ax.set(xlim=(0, reach), ylim=(0, 1.05 * (np.hstack([near, far])[1].max(initial=0) or 1)))
    if r <= reach:
        key.append((ax.axvline(r, color=style.INK, linewidth=1, linestyle="--"), f"r = {r:.5g}"))
    for slope in lams:
        (line,) = ax.plot([0, reach], [0, slope * reach], color=style.INK, linewidth=1.4)
        key.append((line, f"slope λ = {slope:g}"))
    if near.shape[1] < total:
        key.append((ax.plot([], [], " ")[0], f"a sample of {near.shape[1]:,} is drawn"))
    share = f": astuteness {table.astuteness[0, 0]:.3f}" if lams else ""
    up = style.own_distance(analysis, series) or f"distance between {series.changing}s"
    return style.finish(
        ax, series.title + share, "Distance between inputs", up.capitalize(), key=key
    )


def _draw_dots(
    ax: Axes,
    series: style.Series,
    near: Floats,
    far: Floats,
    total: int,
    lams: list[float],
    within: list[int],
) -> style.Key:
    groups = [(near, series.colour, "o", f"{total:,} near pairs")]
    if lams:
        over = near[1] > widened(lams[0]) * near[0]
        groups = [
            (near[:, ~over], series.colour, "o", f"{within[0]:,} keep to λ"),
            (near[:, over], style.ALARM, "X", f"{total - within[0]:,} break λ"),
        ]
    if far.size:
        groups.append((far, style.MUTED, "o", "not near"))
    count = near.shape[1] + far.shape[1]
    look: dict[str, Any] = {"s": 4, "alpha": 0.45} if count > 1000 else {"s": 18, "alpha": 0.8}
    look |= {"linewidths": 0, "rasterized": count > style.MOST_SHAPES}
    key: style.Key = []
    for dots, colour, marker, label in groups:
        ax.scatter(*dots, color=colour, marker=marker, **look)
        # The dots themselves are too faint for a key.
        key.append((ax.plot([], [], marker, color=colour, markersize=5)[0], label))
    return key
