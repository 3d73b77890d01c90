"""Explanations as a beeswarm, in which a row is a line across the lanes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from numpy.typing import NDArray

from .._analysis.record import Record
from .._metrics.tables import Floats
from .._views.beeswarm import RAMP, Lane, beeswarm
from .._views.colouring import Outcome
from . import _colouring as colouring
from . import _style as style

_LANES = 10
_HALF_LANE = 0.42
# These are as in js/src/explorer/panels/vectors/swarm.ts and beeswarm.tsx.
_MOST_LINES, WORST_LINES = 30, 5
_CATEGORIES = [style.CLASSES[k] for k in (4, 1, 3, 5)]


def draw_beeswarm(
    ax: Axes,
    record: Record,
    series: style.Series,
    outcome: Outcome | None,
    selected: Sequence[int],
    broken: tuple[NDArray[np.void], str] | None,
) -> Axes:
    """`broken` is the worst pairs that break λ, and their label in the key."""
    found, data = beeswarm(record, series.name, _LANES), record.data
    x = np.array([lane.positions for lane in found.lanes])
    y = np.array([k + _HALF_LANE * lane.offsets for k, lane in enumerate(found.lanes)])
    if outcome is None:
        key = _draw_by_value(ax, found.lanes, x, y, selected)
    else:
        tiled = outcome._replace(values=np.tile(outcome.values, len(x)))
        key = colouring.draw_rows(ax, np.column_stack([x.ravel(), y.ravel()]), tiled)
    if selected:
        lined = list(selected) if len(selected) <= _MOST_LINES else []
        ax.plot(x[:, lined], y[:, lined], color=style.INK, linewidth=0.9, zorder=5)
        key.append((ax.plot([], [], color=style.INK)[0], f"{len(selected):,} selected"))
    if broken is not None:
        _draw_broken(ax, x, y, broken[0])
        key.append((ax.plot([], [], color=style.ALARM)[0], broken[1]))
    ax.axvline(0, color=style.MUTED, linewidth=0.6, zorder=0)
    ax.set_xlim(found.extent)
    ax.locator_params(axis="x", nbins=5)
    ax.spines["left"].set_visible(False)
    style.name_rows(ax, [data.feature_names[lane.feature] for lane in found.lanes])
    some = f": top {len(x)} of {data.feature_count:,} features" * (len(x) < data.feature_count)
    return style.finish(ax, series.title + some, found.title, key=key)


def _draw_by_value(
    ax: Axes, lanes: list[Lane], x: Floats, y: Floats, selected: Sequence[int]
) -> style.Key:
    ramp = style.ramp(style.SEQUENTIAL)(np.linspace(0, 1, 256 - RAMP))
    palette = np.vstack([to_rgba_array([style.MUTED, *_CATEGORIES]), ramp])
    shades = np.array([lane.shades for lane in lanes])
    colours = palette[shades]
    if selected:
        colours[:, np.setdiff1d(np.arange(x.shape[1]), selected), 3] = 0.15
    size = 12 if x.shape[1] <= 200 else 4
    look: dict[str, Any] = {"linewidths": 0, "zorder": 3, "rasterized": x.size > style.MOST_SHAPES}
    ax.scatter(x.ravel(), y.ravel(), size, colours.reshape(-1, 4), **look)
    for k, lane in enumerate(lanes):
        for place, level in enumerate(lane.levels):
            down = k + 0.23 * (place - (len(lane.levels) - 1) / 2)
            text, beside = f"● {style.short(level, 22)}", ax.get_yaxis_transform()
            style.note(ax, text, (1, down), xycoords=beside, color=_CATEGORIES[place], fontsize=6)
    entries = {"low value": RAMP, "high value": 255} if (shades >= RAMP).any() else {}
    entries |= {} if shades.all() else {"missing or other": 0}
    return [(ax.scatter([], [], 20, color=palette[k]), label) for label, k in entries.items()]


def _draw_broken(ax: Axes, x: Floats, y: Floats, worst: NDArray[np.void]) -> None:
    i, j = worst["i"], worst["j"]
    if (i == j).all():  # the other ends are no rows
        rows = i[:WORST_LINES]
        ax.plot(x[:, rows], y[:, rows], color=style.ALARM, linewidth=0.8, zorder=4)
        return
    widest, ends = np.abs(x[:, i] - x[:, j]).argmax(axis=0)[:, None], np.column_stack([i, j])
    links = np.stack([x[widest, ends], y[widest, ends]], axis=-1)
    ax.add_collection(LineCollection(list(links), color=style.ALARM, linewidth=0.5, alpha=0.2))
    both = np.stack([x[:, ends[0]], y[:, ends[0]]], axis=-1)
    ax.fill(*np.vstack([both[:, 0], both[::-1, 1]]).T, color=style.ALARM, alpha=0.12, zorder=4)
    ax.plot(both[..., 0], both[..., 1], color=style.ALARM, linewidth=1.2, zorder=4)
