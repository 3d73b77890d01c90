"""The teaching view: astuteness as the share of dots under a line."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._basics import checks
from .._metrics.tables import Floats, widened
from .._metrics.tiles import sample_pairs
from .._study.projection import spread_rows
from .._study.study import Study
from . import _measures as measures
from . import _style as style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DOTS = 10_000
# Near pairs are looked for among this many pairs, or fewer where the rows are wide.
_MOST_TRIED = 500_000
_MOST_TRIED_VALUES = 2**27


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
    study : Study
    name : str, optional
        An explainer, or ``"model"``; by default the first.
    r : float, optional
        The radius, drawn as a vertical line; by default the study's.
    lam : float, optional
        Drawn as a slope. Astuteness is the share of near dots under it.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    series = style.one_series(study, name)
    lams = [] if lam is None else [checks.real_number("lam", lam, 0)]
    r = style.near_radius(study, r, [series])
    ax = style.prepared(ax, (5.2, 4.4))
    total, sampled = (
        int(study._analysis.table(series.name, r).distances.pairs[0]),
        study._analysis.record.neighbours,
    )
    # Where the near pairs are few, the list of the worst holds them all.
    top = total if sampled or total <= _MOST_DOTS else 0
    table = study._analysis.pairs.tables([series.name], [r], lams, top=top)[series.name]
    reach = 1.1 * r if sampled else min(1.5 * r, 1.03 * table.distances.largest)
    near, far = np.empty((2, 2, 0)) if sampled else _dots(study, series.name, r, reach)
    if top:
        listed = table.worst_within(0)[spread_rows(top, _MOST_DOTS)]
        near = np.array([listed["distance"], listed["distance"] * listed["ratio"]])
    key = _draw_dots(ax, series, near, far, total, lams, table.within[0].tolist())
    ax.set(xlim=(0, reach), ylim=(0, 1.05 * (np.hstack([near, far])[1].max(initial=0) or 1)))
    if r <= reach:
        key.append((ax.axvline(r, color=style.INK, linewidth=1, linestyle="--"), f"r = {r:.3g}"))
    for slope in lams:
        (line,) = ax.plot([0, reach], [0, slope * reach], color=style.INK, linewidth=1.4)
        key.append((line, f"slope λ = {slope:g}"))
    if near.shape[1] < total:
        key.append((ax.plot([], [], " ")[0], f"a sample of {near.shape[1]:,} is drawn"))
    style.labels(ax, "Distance between inputs", f"Distance between {measures.changing(series)}s")
    share = f": astuteness {table.astuteness[0, 0]:.3f}" if lams else ""
    style.title(ax, series.title + share)
    style.legend_below(ax, key)
    return ax


def _dots(study: Study, name: str, r: float, reach: float) -> tuple[Floats, Floats]:
    """Return (2, dots) for the near pairs, and for those from r to `reach` at the same rate."""
    space = study._analysis.space
    points = space.points.values
    tried = max(_MOST_DOTS, min(_MOST_TRIED, _MOST_TRIED_VALUES // points.shape[1]))
    drawn = np.sort(sample_pairs(len(points), tried), axis=0)
    first, second = np.divmod(np.unique(drawn[0] * len(points) + drawn[1]), len(points))
    distances = space.points.between(first, second)
    near = np.flatnonzero((distances > 0) & (distances <= widened(r)))
    far = np.flatnonzero((distances > widened(r)) & (distances <= reach))
    rate = _MOST_DOTS / max(len(near), _MOST_DOTS)

    def thinned(found: Any) -> Floats:
        kept = found[spread_rows(len(found), min(_MOST_DOTS, round(rate * len(found))))]
        changes = space.vectors(name).between(first[kept], second[kept])
        return np.array([distances[kept], changes])

    return thinned(near), thinned(far)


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
