"""A table drawn as dots: a line for each row, and a marker for each column."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._metrics.tables import Floats
from . import _style as style

_STRIPE = "#f4f5f7"


def striped(ax: Axes | None, names: Sequence[str], row_inches: float = 0.42) -> Axes:
    ax = style.prepared(ax, (5.6, 1.7 + row_inches * max(2, len(names))))
    for row in range(0, len(names), 2):
        ax.axhspan(row - 0.5, row + 0.5, color=_STRIPE, linewidth=0, zorder=0)
    style.name_rows(ax, names)
    ax.spines["left"].set_visible(False)
    style.grid(ax.xaxis)
    return ax


def draw(
    ax: Axes, columns: Sequence[style.Series], values: Floats, *, log: bool, spread: float = 0.6
) -> style.Key:
    """`values` is (rows, columns). Each column is set off within its row, by up to `spread`."""
    if log:
        style.log_scale(ax.xaxis, values, 1.8)
        values = np.maximum(values, ax.get_xlim()[0])  # zero sits on the edge
    else:
        ax.set_xlim(0, 1.08 * style.positive(values).max())
        ax.locator_params(axis="x", nbins=5)
    offsets = (np.arange(len(columns)) - (len(columns) - 1) / 2) * spread / max(3, len(columns) - 1)
    look: dict[str, Any] = {"linestyle": "", "markevery": None, "markersize": 7, "clip_on": False}
    key = []
    for series, column, offset in zip(columns, values.T, offsets, strict=True):
        if np.isfinite(column).any():
            rows = np.arange(len(column)) + offset
            marks = style.line(ax, series, column, rows, marker=series.marker or "o", **look)
            marks.set_in_layout(False)
            key.append((marks, series.title))
    return key
