"""A few rows' explanations, side by side."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any
from unicodedata import east_asian_width

import numpy as np

from .._analysis.analysis import Analysis
from .._basics.wording import feature_number
from .._study.study import Study
from .._views.inspector import Sides, of_rows, subject
from .._views.previews import Pictures, Preview, Traces, Words, preview_of
from . import _style as style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .._inputs.data import Data

_MOST_ROWS = 6
_MOST_FEATURES, _MOST_CHANNELS = 12, 6
_LINE = 64  # characters
_DASHES = ["-", "--", ":", "-.", (0, (5, 1)), (0, (1, 3))]
_HATCHES = ["", "////", "....", "xxxx", "\\\\\\\\", "||||"]


def inspector(
    study: Study,
    name: str | None = None,
    r: float | None = None,
    *,
    rows: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw some rows' explanations: bars, heat maps under images, coloured words, or traces.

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
    ax = _BY_PREVIEW[data.preview](ax, preview_of(data), series, shown, captions)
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


def _draw_words(
    ax: Axes | None, preview: Words, _series: style.Series, shown: Sides, captions: list[str]
) -> Axes:
    peak, ramp = float(np.abs(shown.attributions).max()) or 1.0, style.ramp(style.DIVERGING)
    placed, line = [], 0.0
    for caption, row, values in zip(captions, shown.features, shown.attributions, strict=True):
        placed.append((0, line, caption, None))
        column, line = 0, line + 1
        for word, value in zip(preview.data.tokens(row), values, strict=False):
            width = sum(1 + (east_asian_width(letter) in "WF") for letter in word)
            column, line = (0, line + 1) if column and column + width > _LINE else (column, line)
            placed.append((column, line, word, ramp(0.5 + 0.35 * value / peak)))
            column += width + 1
        line += 1.6
    ax = style.prepared(ax, (5.6, 0.9 + 0.24 * line))
    ax.set(xlim=(-0.5, _LINE + 1), ylim=(line, -1))
    ax.set_axis_off()
    for column, down, word, colour in placed:
        box = colour and {"facecolor": colour, "edgecolor": "none", "pad": 1.2}
        family = "monospace" if colour else None
        ax.text(column, down, word, bbox=box, family=family, size=9, va="center", **style.PLAIN)
    style.note(
        ax,
        f"Red raises the output and blue lowers it, by up to {peak:.2g}",
        (0, 0),
        xycoords="axes fraction",
    )
    return ax


def _draw_traces(
    ax: Axes | None, preview: Traces, _series: style.Series, shown: Sides, captions: list[str]
) -> Axes:
    """Each channel has a band, with a strip of attributions under it for each row."""
    traces, values = preview.data.traces(shown.features), preview.data.traces(shown.attributions)
    channels = np.sort(np.argsort(-np.abs(values).sum(axis=(0, 2)), kind="stable")[:_MOST_CHANNELS])
    peak, steps, strip = float(np.abs(values).max()) or 1.0, traces.shape[2], 0.3 / len(captions)
    ax = style.prepared(ax, (5.6, 1.6 + 0.8 * len(channels)))
    key: style.Key = []
    for band, channel in enumerate(channels):
        own = np.ma.masked_invalid(traces[:, channel])
        heights = band + 0.58 - 0.55 * (own - own.min()) / (np.ma.ptp(own) or 1)
        for k, caption in enumerate(captions):
            (line,) = ax.plot(heights[k], color=style.INK, linewidth=1, linestyle=_DASHES[k])
            key += [(line, caption)] * (band == 0)
            edges = band + 0.62 + strip * np.array([k, k + 0.9])
            heat = ax.pcolormesh(
                np.arange(steps + 1) - 0.5,
                edges,
                values[k, channel][None],
                cmap=style.ramp(style.DIVERGING),
                vmin=-peak,
                vmax=peak,
            )
    ax.set(ylim=(len(channels), 0), xlim=(-0.5, steps - 0.5))
    ax.set_yticks(np.arange(len(channels)) + 0.45, [f"Channel {k}" for k in channels])
    style.labels(ax, "Step")
    style.colour_bar(heat, ax.inset_axes((1.02, 0, 0.025, 1)))
    style.legend_below(ax, key)
    return ax


_BY_PREVIEW: dict[str, Callable[..., Axes]] = {
    "bars": _draw_bars,
    "image": _draw_images,
    "tokens": _draw_words,
    "traces": _draw_traces,
}
