"""The rows of the scatter plot, coloured by an outcome or by their instability."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize

from .._metrics.tables import Floats
from .._views.colouring import LLE, MOST_CLASSES, Outcome
from . import _style as style

_CROWDED_ROWS = 800


def draw_rows(ax: Axes, points: Floats, outcome: Outcome | None) -> style.Key:
    crowded = len(points) > _CROWDED_ROWS
    look: dict[str, Any] = {"s": 5 if crowded else 26, "linewidths": 0 if crowded else 0.3}
    look |= {"edgecolors": "white", "zorder": 3, "rasterized": len(points) > style.MOST_SHAPES}
    if outcome is None:
        ax.scatter(*points.T, color=style.INK, **look)
        return []
    if outcome.levels is None:
        return _draw_quantity(ax, points, outcome, look)
    key: style.Key = []
    for k in np.unique(outcome.values).tolist():
        colour = style.CLASSES[k % len(style.CLASSES)]
        marker = style.MARKERS[k % len(style.MARKERS)]
        dots = ax.scatter(*points[outcome.values == k].T, color=colour, marker=marker, **look)
        key.append((dots, style.short(outcome.levels[k])))
    if len(key) > MOST_CLASSES:
        blank = ax.plot([], [], " ")[0]
        return [*key[:MOST_CLASSES], (blank, f"and {len(key) - MOST_CLASSES} more")]
    return key


def _draw_quantity(ax: Axes, points: Floats, outcome: Outcome, look: dict[str, Any]) -> style.Key:
    known = np.isfinite(outcome.values)
    key: style.Key = []
    if not known.all():
        marks = ax.scatter(*points[~known].T, color=style.MUTED, marker="P", **look)
        key.append((marks, "no neighbour" if outcome.title == LLE else "unknown"))
    if known.any():
        values = outcome.values[known]
        scale = Normalize(values.min(), values.max())
        if outcome.title == LLE and values.any():
            # The lowest twentieth is skipped: flat regions have ratios of almost nothing.
            low = float(np.quantile(style.positive(values), 0.05))
            if values.max() > 10 * low:
                values, scale = np.maximum(values, low), LogNorm(low, values.max())
        # Larger values get larger markers as well as another colour.
        sized = look | {"s": look["s"] * (0.7 + 1.1 * scale(values))}
        x, y = points[known].T
        dots = ax.scatter(x, y, c=values, norm=scale, cmap=style.ramp(style.SEQUENTIAL), **sized)
        style.colour_bar(dots, ax.inset_axes((1.03, 0, 0.03, 1)), outcome.title)
    return key
