"""A few rows' explanations, side by side."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._basics.wording import feature_number
from .._study.analysis import Analysis
from .._study.study import Study
from .._views.inspector import Sides, of_rows, subject
from .._views.previews import Pictures, Preview, preview_of
from . import _style as style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .._data.data import Data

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

    Bars show the 12 features with the largest attributions, and their values.
    Heat maps sum over channels, and share one scale on which zero is neutral.

    Parameters
    ----------
    study : Study
    name : str, optional
        An explainer; by default the first.
    r : float, optional
        Without `rows`, the radius; by default the study's.
    rows : int or list of int, optional
        Up to six row positions. By default the worst pair: with sampled neighbourhoods, the
        worst row beside its worst point.
    ax : matplotlib Axes, optional
        By default, those of a new figure. Images go in its ``child_axes``.

    Returns
    -------
    matplotlib.axes.Axes
    """
    analysis = style.opened(study, ax)
    first = style.explainers(analysis)[0]
    name = first.name if name is None else name
    analysis.require_explainer(name)
    if rows is None:
        return draw_subject(analysis, name, r, (), ax)
    chosen = analysis.rows(np.atleast_1d(rows)).tolist()
    if len(chosen) > _MOST_ROWS:
        raise ValueError(f"rows can hold at most {_MOST_ROWS} positions; got {len(chosen):,}.")
    return _draw(analysis, name, of_rows(analysis, name, chosen), "", ax)


def draw_subject(
    analysis: Analysis, name: str, r: float | None, selection: Sequence[int], ax: Axes | None
) -> Axes:
    radius = analysis.radius(r) if selection else style.near_radius(analysis, r)
    shown = subject(analysis, name, radius, selection)
    return _draw(analysis, name, shown, "" if selection else ": the worst pair", ax)


def _draw(analysis: Analysis, name: str, shown: Sides, remark: str, ax: Axes | None) -> Axes:
    data, series = analysis.record.data, style.one_series(analysis, name)
    captions = [_caption(analysis, row) for row in shown.rows]
    ax = _BY_KIND[data.kind](ax, preview_of(data), series, shown, captions)
    style.title(ax, series.title + remark)
    return ax


def _caption(analysis: Analysis, row: int | None) -> str:
    if row is None:
        return "Its worst point"
    predicted = analysis.record.predicted_names
    label = "" if predicted is None else f": {style.short(str(predicted[row]), 18)}"
    return f"Row {style.row_name(analysis, row)}{label}"


def _draw_bars(
    ax: Axes | None, preview: Preview, series: style.Series, shown: Sides, captions: list[str]
) -> Axes:
    data, values, count = preview.data, shown.attributions, len(captions)
    largest = np.argsort(-np.abs(values).max(axis=0), kind="stable")[:_MOST_FEATURES].tolist()
    ax = style.prepared(ax, (5.6, 1.7 + len(largest) * (0.08 + 0.17 * count)))
    thickness = 0.76 / count
    key: style.Key = []
    for k, caption in enumerate(captions):
        places = np.arange(len(largest)) + (k - (count - 1) / 2) * thickness
        bars = ax.barh(
            places,
            values[k, largest],
            height=0.85 * thickness,
            facecolor="white" if k else series.colour,
            edgecolor=series.colour,
            hatch=_HATCHES[k],
            linewidth=0.8,
        )
        key.append((bars[0], caption))
        for place, feature in zip(places, largest, strict=True):
            style.side_note(ax, _value(data, feature, shown.features[k, feature]), place)
    style.note(ax, "Value", (1, 0), xycoords="axes fraction", xytext=(5, -7), va="top")
    ax.use_sticky_edges = False
    ax.axvline(0, color=style.INK, linewidth=0.8)
    ax.spines["left"].set_visible(False)
    ax.locator_params(axis="x", nbins=4)
    style.name_rows(ax, [data.feature_names[k] for k in largest])
    style.grid(ax.xaxis)
    left_out = data.feature_count > len(largest)
    style.labels(
        ax, "Attribution" + f" (largest {len(largest)} of {data.feature_count:,})" * left_out
    )
    style.legend_below(ax, key)
    return ax


def _value(data: Data, feature: int, value: float) -> str:
    levels = data.categories.get(feature)
    return style.short(levels[int(value)], 14) if levels else feature_number(value)


def _draw_images(
    ax: Axes | None, preview: Pictures, _series: style.Series, shown: Sides, captions: list[str]
) -> Axes:
    count, images, maps = (
        len(captions),
        preview.shades(shown.features),
        preview.maps(shown.attributions),
    )
    if images.shape[-1] != 3:
        images = images.mean(axis=-1)
    peak = float(np.abs(maps).max()) or 1.0
    ax = style.prepared(ax, (0.9 + 1.7 * count, 4.0))
    # In units of one image's width, with room for the captions and the colour bar's numbers.
    tall = maps.shape[1] / maps.shape[2]
    ax.set(xlim=(0, 1.06 * count + 0.4), ylim=(0, 2 * tall + 0.22), aspect="equal", anchor="NW")
    ax.set_axis_off()

    def cell(left: float, bottom: float, width: float = 1) -> Axes:
        inset = ax.inset_axes((left, bottom, width, tall), transform=ax.transData)
        inset.spines[:].set_color(style.MUTED)
        inset.set(xticks=[], yticks=[], in_layout=False)
        return inset

    for k, caption in enumerate(captions):
        above = cell(1.06 * k, tall + 0.06)
        above.imshow(images[k], cmap="gray", vmin=0, vmax=1, interpolation="nearest")
        above.set_title(caption, fontsize=style.SMALL, color=style.INK, pad=3, **style.PLAIN)
        heat = cell(1.06 * k, 0).imshow(
            maps[k], style.ramp(style.DIVERGING), vmin=-peak, vmax=peak, interpolation="nearest"
        )
    style.colour_bar(heat, cell(1.06 * count, 0, 0.06))
    return ax


_BY_KIND: dict[str, Callable[..., Axes]] = {"table": _draw_bars, "images": _draw_images}
