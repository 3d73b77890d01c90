"""A few rows' explanations, side by side."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._study.study import Study
from . import _style as style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .._inputs.picture import Picture

_MOST_ROWS = 6
_MOST_FEATURES = 12
_HATCHES = ["", "////", "....", "xxxx", "\\\\\\\\", "||||"]


def inspector(
    study: Study,
    name: str | None = None,
    r: float | None = None,
    *,
    rows: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw some rows' explanations: bars for a table, and heat maps under images.

    Bars show the 12 features with the largest attributions. Heat maps sum over channels, and
    share one scale on which zero is neutral.

    Parameters
    ----------
    study : Study
    name : str, optional
        An explainer; by default the first.
    r : float, optional
        Without `rows`, the radius; by default the study's.
    rows : int or list of int, optional
        Up to six row positions. By default, those of the worst pair.
    ax : matplotlib Axes, optional
        By default, those of a new figure. Images go in its ``child_axes``.

    Returns
    -------
    matplotlib.axes.Axes
    """
    series = style.one_series(study, name)
    study._require_explainer(series.name)
    if rows is None:
        rows = study.worst_pairs(series.name, r, k=1)[["i", "j"]].to_numpy().ravel()
        if not len(rows):
            raise ValueError("No pair is within r, so none is the worst. Give rows=, or a larger r.")
    chosen = study._rows(np.atleast_1d(rows)).tolist()
    if len(chosen) > _MOST_ROWS:
        raise ValueError(f"rows can hold at most {_MOST_ROWS} positions; got {len(chosen):,}.")
    picture = study._record.data.picture
    if picture is None:
        ax = _draw_bars(ax, study, series, chosen)
    else:
        ax = _draw_images(ax, study, series, chosen, picture)
    style.title(ax, series.title)
    return ax


def _caption(study: Study, row: int) -> str:
    predicted = study._record.predicted_names
    return f"Row {style.row_name(study, row)}" + ("" if predicted is None else f": {predicted[row]}")


def _draw_bars(ax: Axes | None, study: Study, series: style.Series, rows: list[int]) -> Axes:
    record = study._record
    values = record.attributions[series.name][rows]
    shown = np.argsort(-np.abs(values).max(axis=0), kind="stable")[:_MOST_FEATURES]
    ax = style.prepared(ax, (5.6, 1.7 + len(shown) * (0.12 + 0.14 * len(rows))))
    thickness = 0.76 / len(rows)
    entries = []
    for k, row in enumerate(rows):
        bars = ax.barh(
            np.arange(len(shown)) + (k - (len(rows) - 1) / 2) * thickness,
            values[k, shown],
            height=0.85 * thickness,
            facecolor="white" if k else series.colour,
            edgecolor=series.colour,
            hatch=_HATCHES[k],
            linewidth=0.8,
        )
        entries.append((bars[0], _caption(study, row)))
    ax.use_sticky_edges = False
    ax.axvline(0, color=style.INK, linewidth=0.8)
    ax.spines["left"].set_visible(False)
    style.name_rows(ax, [record.data.feature_names[k] for k in shown])
    style.grid(ax.xaxis)
    left_out = values.shape[1] > len(shown)
    ax.set_xlabel("Attribution" + f" (largest {len(shown)} of {values.shape[1]:,})" * left_out)
    style.legend_below(ax, entries)
    return ax


def _draw_images(
    ax: Axes | None, study: Study, series: style.Series, rows: list[int], picture: Picture
) -> Axes:
    features = study._record.data.features
    darkest, span = features.min(), np.ptp(features) or 1.0
    images = picture.arrange((features[rows] - darkest) / span)
    maps = picture.arrange(study._record.attributions[series.name][rows]).sum(axis=-1)
    peak = float(np.abs(maps).max()) or 1.0
    ax = style.prepared(ax, (0.9 + 1.7 * len(rows), 4.0))
    # In units of one image's width, with room for the captions and the colour bar.
    tall = picture.height / picture.width
    ax.set(xlim=(0, 1.06 * len(rows) + 0.1), ylim=(0, 2 * tall + 0.22), aspect="equal")
    ax.set_axis_off()

    def cell(left: float, bottom: float, width: float = 1) -> Axes:
        inset = ax.inset_axes((left, bottom, width, tall), transform=ax.transData)
        inset.spines[:].set_color(style.MUTED)
        inset.set(xticks=[], yticks=[])
        return inset

    for k, row in enumerate(rows):
        above = cell(1.06 * k, tall + 0.06)
        above.imshow(images[k], cmap="gray", vmin=0, vmax=1, interpolation="nearest")
        above.set_title(_caption(study, row), fontsize=style.SMALL, pad=3, **style.PLAIN)
        heat = cell(1.06 * k, 0).imshow(
            maps[k], style.ramp(style.DIVERGING), vmin=-peak, vmax=peak, interpolation="nearest"
        )
    bar = ax.figure.colorbar(heat, cax=cell(1.06 * len(rows), 0, 0.06))
    bar.ax.tick_params(color=style.MUTED, labelsize=style.SMALL)
    return ax
