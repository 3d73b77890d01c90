"""Explanations as arrows on a plane, or as a beeswarm."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from numpy.typing import NDArray

from .._analysis.analysis import Analysis
from .._analysis.record import Record
from .._basics import checks
from .._basics.wording import feature_number
from .._inputs.data import Data
from .._metrics.tables import Floats
from .._study.study import Study
from .._views.beeswarm import ARROWS, BEESWARM, has_beeswarm, usual_kind
from .._views.colouring import LLE, chosen_outcome, outcomes, surface_strength
from .._views.plane import (
    MissingLane,
    PlaneAxis,
    feature_axis,
    plane_axes,
    spread_rows,
    with_missing_lane,
)
from .._views.scores import broken_pairs
from .._views.state import ViewState
from . import _colouring as colouring
from . import _style as style
from ._beeswarm import WORST_LINES, draw_beeswarm

_MOST_ARROWS = 400
_MOST_PAIRS = 200
_MOST_NAMED_LEVELS = 40
# Steps of these sizes fill a square evenly, as in js/src/shared/draw/lane.ts.
_SPREAD_STEPS = (0.7548776662, 0.569840291)
# A long arrow, as a share of the axes' width.
_ARROW = 0.08
_COLOURS = {"predicted": "Predicted", "output": "Output", "label": "Actual", "lle": LLE}


def vectors(
    study: Study,
    name: str | None = None,
    r: float | None = None,
    *,
    kind: str | None = None,
    features: Sequence[str | int] | None = None,
    colour: str | None = None,
    lam: float | None = None,
    rows: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw every row's explanation: as an arrow on a plane, or as a line across a beeswarm.

    Of more than 400 rows, a fixed random 400 get an arrow. A beeswarm has a lane for each of the
    ten leading features, and in it a slope counts for one standard deviation.

    Parameters
    ----------
    name : str, optional
        An explainer; by default the first. ``"model"`` has no arrows.
    r : float, optional
        The radius, for `lam` and for colouring by LLE; by default the study's.
    kind : {"beeswarm", "arrows"}, optional
        By default a beeswarm for a table of more than four features, unless `features` is given.
    features : two names or positions, optional
        The arrows' axes. By default the data's two features, or else two principal components.
    colour : {"predicted", "output", "label", "lle"}, optional
        What colours the rows. By default a beeswarm goes by each feature's value, and arrows by
        the first of the first three that the study has.
    lam : float, optional
        Join in red the near pairs whose ratio is over this, up to the worst 200. With sampled
        neighbourhoods, ring those rows.
    rows : list of int, optional
        Row positions to mark as selected.
    """
    analysis = style.checked_analysis(study, ax)
    series = style.one_series(analysis, name)
    data = analysis.record.data
    checks.one_of("kind", kind, [None, BEESWARM, ARROWS])
    if kind == BEESWARM and (
        features is not None or not has_beeswarm(analysis.record, series.name)
    ):
        raise ValueError(
            "A beeswarm needs an explainer and the rows of a table, and picks its own features. "
            'Leave out kind, or pass kind="arrows".'
        )
    if features is None:
        sides = _sides(analysis.record, series.name, kind, None)
    elif isinstance(features, str) or np.ndim(features) != 1 or len(features) != 2:
        raise ValueError(f"features must be two names or positions; got {features!r}.")
    else:
        sides = [feature_axis(data, _position(data, feature)) for feature in features]
    offered = [*outcomes(analysis.record), LLE]
    titles = {key: title for key, title in _COLOURS.items() if title in offered}
    if colour is not None:
        checks.one_of("colour", colour, list(titles))
    title = titles.get(colour or "")
    selected = () if rows is None else analysis.rows(np.atleast_1d(rows)).tolist()
    lam = None if lam is None else checks.real_number("lam", lam, 0)
    return _draw_field(analysis, series, sides, r, lam, title, selected, None, ax)


def draw_view(analysis: Analysis, name: str | None, view: ViewState, ax: Axes) -> Axes:
    series = style.one_series(analysis, name)
    sides = _sides(analysis.record, series.name, view.vectors, view.plane)
    return _draw_field(
        analysis, series, sides, view.r, view.lam, view.colour, view.selection, view.window, ax
    )


def _sides(
    record: Record, name: str, kind: str | None, plane: Sequence[int] | None
) -> list[PlaneAxis] | None:
    """Return the arrows' axes, or None for a beeswarm."""
    kind = kind or (usual_kind(record) if plane is None else ARROWS)
    return (
        None if kind == BEESWARM and has_beeswarm(record, name) else plane_axes(record.data, plane)
    )


def _position(data: Data, feature: Any) -> int:
    if checks.is_integer(feature) and 0 <= feature < data.feature_count:
        return int(feature)
    checks.one_of("Each of features, if it is not a position,", feature, data.feature_names)
    return data.feature_names.index(feature)


def _draw_field(
    analysis: Analysis,
    series: style.Series,
    sides: list[PlaneAxis] | None,
    r: float | None,
    lam: float | None,
    colour: str | None,
    selected: Sequence[int],
    window: Sequence[float] | None,
    ax: Axes | None,
) -> Axes:
    record, outcome = analysis.record, chosen_outcome(analysis, series.name, r, colour)
    most = _MOST_PAIRS if sides or analysis.pairs.joins_rows else WORST_LINES
    broken = (
        None if lam is None else broken_pairs(analysis, series.name, analysis.radius(r), lam, most)
    )
    if sides is None:
        ax = style.prepared(ax, (6.4, 5.2))
        return draw_beeswarm(ax, record, series, outcome if colour else None, selected, broken)
    positions, lanes = zip(*(with_missing_lane(side.positions) for side in sides), strict=True)
    points = np.column_stack(positions)
    spread = 0.7 * ((0.5 + np.outer(np.arange(len(points)), _SPREAD_STEPS)) % 1 - 0.5)
    points += spread * [side.feature in record.data.categories for side in sides]
    ax = style.prepared(ax, (4.8, 4.8))
    key = colouring.draw_rows(ax, points, outcome)
    if selected:
        rings = style.rings(ax, points[list(selected)], 55, style.INK)
        key.append((rings, f"{len(selected):,} selected"))
    if broken is not None:
        key.append((_draw_breaks(ax, broken[0], points, analysis.pairs.joins_rows), broken[1]))
    _label_sides(ax, record.data, sides)
    ax.margins(0.1)
    # The limits are fixed here, since the surface reaches further.
    left, right, bottom, top = (*ax.get_xlim(), *ax.get_ylim()) if window is None else window
    ax.set(xlim=(left, right), ylim=(bottom, top))
    _draw_lanes(ax, lanes)
    if series.name in record.attributions:
        inside = ((points >= (left, bottom)) & (points <= (right, top))).all(axis=1)
        directions = np.column_stack([side.direction for side in sides])
        arrows = record.data.as_vectors(record.attributions[series.name]) @ directions
        key += _draw_arrows(ax, points[inside], arrows[inside], series.colour)
    _draw_surface(ax, record, [side.feature for side in sides])
    style.title(ax, series.title)
    if key:
        style.legend_below(ax, key)
    return ax


def _label_sides(ax: Axes, data: Data, sides: list[PlaneAxis]) -> None:
    style.labels(ax, *(style.short(side.title, 48) for side in sides))
    for axis, side in zip((ax.xaxis, ax.yaxis), sides, strict=True):
        levels = None if side.feature is None else data.categories.get(side.feature)
        if levels and len(codes := np.unique(side.positions)) <= _MOST_NAMED_LEVELS:
            names = [style.short(levels[int(k)], 20) for k in codes]
            crowded = axis is ax.xaxis and len(names) * max(map(len, names)) > 48
            look: dict[str, Any] = {"rotation": 55, "ha": "right"} if crowded else {}
            look |= {"fontsize": "xx-small"} if len(names) > 16 else {}
            axis.set_ticks(codes, names, rotation_mode="anchor", **look, **style.PLAIN)


def _draw_lanes(ax: Axes, lanes: Sequence[MissingLane | None]) -> None:
    for axis, rule, lane in zip((ax.xaxis, ax.yaxis), (ax.axvline, ax.axhline), lanes, strict=True):
        low, high = axis.get_view_interval()
        if lane is None or not low < lane.edge < high:
            continue
        clear = lane.edge + 0.8 * (lane.edge - lane.at)  # of the lane's own label
        ticks = [tick for tick in axis.get_majorticklocs() if clear < tick <= high]
        labels = [feature_number(tick, 6) for tick in ticks]
        axis.set_ticks([lane.at, *ticks], [feature_number(np.nan), *labels])
        axis.set_view_interval(low, high, ignore=True)
        rule(lane.edge, color=style.MUTED, linewidth=0.6, linestyle=":", zorder=1)


def _draw_arrows(ax: Axes, points: Floats, arrows: Floats, colour: str) -> style.Key:
    rows = spread_rows(len(points), _MOST_ARROWS)
    lengths = np.hypot(*arrows[rows].T)
    if not lengths.any():
        return []
    long = max(np.quantile(lengths, 0.9), lengths.max() / 2.5)
    field = ax.quiver(
        *points[rows].T,
        *arrows[rows].T,
        color=colour,
        alpha=0.85,
        scale=long / _ARROW,
        scale_units="width",
        width=0.0035,
        headwidth=4,
        zorder=2,
    )
    unit = float(f"{long:.1g}")
    options: dict[str, Any] = {"labelpos": "W", "fontproperties": {"size": style.SMALL}}
    start = 1 - _ARROW * unit / long
    ax.quiverkey(field, start, 1.035, unit, f"{unit:g}", labelcolor=style.INK, **options)
    if len(rows) == len(points):
        return []
    return [(ax.plot([], [], color=colour)[0], f"arrows on {len(rows)} of {len(points):,} rows")]


def _draw_breaks(ax: Axes, worst: NDArray[np.void], points: Floats, joins_rows: bool) -> Artist:
    if not joins_rows:
        return style.rings(ax, points[worst["i"]], 80, style.ALARM)
    ends = points[np.column_stack([worst["i"], worst["j"]])]
    return ax.add_collection(
        LineCollection(list(ends), color=style.ALARM, linewidth=0.7, alpha=0.4, zorder=1)
    )


def _draw_surface(ax: Axes, record: Record, features: list[int | None]) -> None:
    surface = record.surface
    if surface is None or features not in ([0, 1], [1, 0]):
        return
    if surface.predicted is not None:
        colours = to_rgba_array(style.CLASSES)[surface.predicted % len(style.CLASSES)]
    else:
        colours = style.ramp(style.SEQUENTIAL)(surface_strength(surface, record))
    x, y = surface.x, surface.y
    if features == [1, 0]:
        x, y, colours = y, x, colours.swapaxes(0, 1)
    half_x, half_y = (x[1] - x[0]) / 2, (y[1] - y[0]) / 2
    ax.imshow(
        0.86 + 0.14 * colours,
        extent=(x[0] - half_x, x[-1] + half_x, y[0] - half_y, y[-1] + half_y),
        origin="lower",
        aspect="auto",
        interpolation="bilinear",
        zorder=0,
    )
