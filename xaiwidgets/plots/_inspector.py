"""A few rows' explanations, side by side."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._metrics.tables import Floats
from .._study.study import Study
from . import _style as style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .._data.data import Data
    from .._data.picture import Picture

_MOST_ROWS = 6
_MOST_FEATURES = 12
_HATCHES = ["", "////", "....", "xxxx", "\\\\\\\\", "||||"]


class _Shown(NamedTuple):
    captions: list[str]
    features: Floats
    attributions: Floats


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
    series = style.one_explainer(study, name)
    if rows is None:
        shown = _worst(study, series.name, style.near_radius(study, r, [series]))
    else:
        chosen = study._analysis.rows(np.atleast_1d(rows)).tolist()
        if len(chosen) > _MOST_ROWS:
            raise ValueError(f"rows can hold at most {_MOST_ROWS} positions; got {len(chosen):,}.")
        shown = _of_rows(study, series.name, chosen)
    data = study._analysis.record.data
    if data.picture is None:
        ax = _draw_bars(ax, data, series, shown)
    else:
        ax = _draw_images(ax, data, shown, data.picture)
    style.title(ax, series.title + (": the worst pair" if rows is None else ""))
    return ax


def _worst(study: Study, name: str, r: float) -> _Shown:
    rows = sorted(set(study.worst_pairs(name, r, k=1)[["i", "j"]].to_numpy()[0].tolist()))
    shown, pairs = _of_rows(study, name, rows), study._analysis.pairs
    point = None if pairs.joins_rows else pairs.worst_pair(name, rows[0], r)
    if point is None:
        return shown
    return _Shown([*shown.captions, "Its worst point"], point.features, point.attributions)


def _of_rows(study: Study, name: str, rows: list[int]) -> _Shown:
    record, captions = study._analysis.record, [f"Row {style.row_name(study, row)}" for row in rows]
    if (predicted := record.predicted_names) is not None:
        classes = (style.short(str(label), 18) for label in predicted[rows])
        captions = [f"{caption}: {label}" for caption, label in zip(captions, classes, strict=True)]
    return _Shown(captions, record.data.features[rows], record.attributions[name][rows])


def _draw_bars(ax: Axes | None, data: Data, series: style.Series, shown: _Shown) -> Axes:
    values, count = shown.attributions, len(shown.captions)
    largest = np.argsort(-np.abs(values).max(axis=0), kind="stable")[:_MOST_FEATURES].tolist()
    ax = style.prepared(ax, (5.6, 1.7 + len(largest) * (0.08 + 0.17 * count)))
    thickness = 0.76 / count
    key: style.Key = []
    for k, caption in enumerate(shown.captions):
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
    return (
        style.short(levels[int(value)], 14)
        if levels
        else f"{float(f'{value:.4g}'):,g}".replace("-", "−")
    )


def _draw_images(ax: Axes | None, data: Data, shown: _Shown, picture: Picture) -> Axes:
    count = len(shown.captions)
    darkest, span = data.features.min(), np.ptp(data.features) or 1.0
    # A sampled point can lie outside the range of the rows.
    images = picture.arrange(np.clip((shown.features - darkest) / span, 0, 1))
    if images.shape[-1] != 3:
        images = images.mean(axis=-1)
    maps = picture.arrange(shown.attributions).sum(axis=-1)
    peak = float(np.abs(maps).max()) or 1.0
    ax = style.prepared(ax, (0.9 + 1.7 * count, 4.0))
    # In units of one image's width, with room for the captions and the colour bar's numbers.
    tall = picture.height / picture.width
    ax.set(xlim=(0, 1.06 * count + 0.4), ylim=(0, 2 * tall + 0.22), aspect="equal", anchor="NW")
    ax.set_axis_off()

    def cell(left: float, bottom: float, width: float = 1) -> Axes:
        inset = ax.inset_axes((left, bottom, width, tall), transform=ax.transData)
        inset.spines[:].set_color(style.MUTED)
        inset.set(xticks=[], yticks=[], in_layout=False)
        return inset

    for k, caption in enumerate(shown.captions):
        above = cell(1.06 * k, tall + 0.06)
        above.imshow(images[k], cmap="gray", vmin=0, vmax=1, interpolation="nearest")
        above.set_title(caption, fontsize=style.SMALL, color=style.INK, pad=3, **style.PLAIN)
        heat = cell(1.06 * k, 0).imshow(
            maps[k], style.ramp(style.DIVERGING), vmin=-peak, vmax=peak, interpolation="nearest"
        )
    style.colour_bar(heat, cell(1.06 * count, 0, 0.06))
    return ax
