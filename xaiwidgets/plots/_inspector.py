"""A few rows' explanations, side by side."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from unicodedata import east_asian_width

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb

from .._analysis.analysis import Analysis
from .._inputs.missing import differs
from .._metrics.tables import Floats
from .._study.study import Study
from .._views.difference import Difference, edges_of, features_of
from .._views.inspector import MARK, Sides, margins, of_rows, subject, unit
from .._views.previews import Drawn, Pictures, Preview, Traces, preview_of
from . import _style as style

_MOST_ROWS = 6
_MOST_FEATURES, _MOST_CHANNELS = 12, 6
_LINE = 64  # characters
_DASHES = ["-", "--", ":", "-.", (0, (5, 1)), (0, (1, 3))]
_HATCHES = ["", "////", "....", "xxxx", "\\\\\\\\", "||||"]
_CHANGE = "Change in the explanation"
_MOST_LABELLED_NODES = 40
_DEPTH = 0.28  # the ends of the ramp are too dark to read a word on


class _Shown(NamedTuple):
    """The sides, with their attributions in one unit."""

    captions: list[str]
    features: Floats
    attributions: Floats
    margins: Floats  # of 95% intervals; 0 where there is none
    unit: str
    colour: str

    @property
    def is_pair(self) -> bool:
        return len(self.captions) == 2

    @property
    def with_change(self) -> Floats:
        values = self.attributions
        return np.vstack([values, values[1] - values[0]]) if self.is_pair else values


def inspector(
    study: Study,
    name: str | None = None,
    r: float | None = None,
    *,
    rows: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw some rows' explanations: bars, heat maps, coloured words, traces or graphs.

    Of two rows, what differs in the input is marked in violet, and the change in the explanation
    is drawn. Bars show the 12 features with the largest attributions, with 95% intervals where
    they are sampled, and a slope counts for one standard deviation. Heat maps sum over channels,
    and share one scale on which zero is neutral.

    Parameters
    ----------
    name : str, optional
        An explainer; by default the first.
    r : float, optional
        Without `rows`, the radius; by default the study's.
    rows : int or list of int, optional
        Up to six row positions. By default the worst pair: with sampled neighbourhoods, the
        worst row beside its worst point.
    ax : matplotlib Axes, optional
        By default, those of a new figure. Images go in its ``child_axes``.
    """
    analysis = style.checked_analysis(study, ax)
    name = style.one_explainer(analysis, name).name
    if rows is None:
        return draw_subject(analysis, name, r, (), ax)
    chosen = analysis.rows(np.atleast_1d(rows)).tolist()
    if len(chosen) > _MOST_ROWS:
        raise ValueError(f"rows can hold at most {_MOST_ROWS} positions; got {len(chosen):,}.")
    return _draw(analysis, name, of_rows(analysis, name, chosen), "", ax)


def draw_subject(
    analysis: Analysis,
    name: str,
    r: float | None,
    selection: Sequence[int],
    ax: Axes | None,
    copy: Sequence[Any] | None = None,
) -> Axes:
    radius = analysis.radius(r) if selection else style.near_radius(analysis, r)
    sides = subject(analysis, name, radius, selection, copy)
    return _draw(analysis, name, sides, "" if selection else ": the worst pair", ax)


def _draw(analysis: Analysis, name: str, sides: Sides, remark: str, ax: Axes | None) -> Axes:
    record, series = analysis.record, style.one_series(analysis, name)
    preview = preview_of(record.data)
    title, weights = unit(record, name, preview)
    reach, rows = np.zeros(sides.attributions.shape), [k for k in sides.rows if k is not None]
    if (known := margins(record, name, rows)) is not None:
        reach[: len(rows)] = np.nan_to_num(known)
    scale = 1 if weights is None else weights
    captions = [sides.point if row is None else _caption(analysis, row) for row in sides.rows]
    shown = _Shown(
        captions, sides.features, sides.attributions * scale, reach * scale, title, series.colour
    )
    ax = _BY_VIEW[preview.view](ax, preview, shown)
    style.title(ax, series.title + remark)
    return ax


def _caption(analysis: Analysis, row: int) -> str:
    predicted = analysis.record.predicted_names
    label = "" if predicted is None else f": {style.short(str(predicted[row]), 18)}"
    return f"Row {style.row_name(analysis, row)}{label}"


def _draw_bars(ax: Axes | None, preview: Preview, shown: _Shown) -> Axes:
    data, values = preview.data, shown.with_change
    count, marked = len(values), differs(*shown.features) if shown.is_pair else None
    largest = np.argsort(-np.abs(values).max(axis=0), kind="stable")[:_MOST_FEATURES].tolist()
    ax = style.prepared(ax, (5.6, 1.7 + len(largest) * (0.08 + 0.14 * count)))
    thickness = 0.8 / count
    key: style.Key = []
    for k, caption in enumerate([*shown.captions, "Change"][:count]):
        places = np.arange(len(largest)) + (k - (count - 1) / 2) * thickness
        is_change = k == len(shown.captions)
        bars = ax.barh(
            places,
            values[k, largest],
            height=0.85 * thickness,
            facecolor=style.MUTED if is_change else "white" if k else shown.colour,
            edgecolor=style.MUTED if is_change else shown.colour,
            hatch="" if is_change else _HATCHES[k],
            linewidth=0.8,
        )
        key.append((bars[0], caption))
        if is_change:
            continue
        if (reach := shown.margins[k, largest]).any():
            ends = values[k, largest] - reach, values[k, largest] + reach
            whiskers = ax.hlines(places, *ends, color=style.INK, linewidth=1)
            key += [(whiskers, "95% interval")] * (k == 0)
        for place, feature in zip(places, largest, strict=True):
            if marked is None or k == 0 or marked[feature]:
                look = {"color": MARK, "weight": "bold"} if marked is not None and k else {}
                value = data.value_text(feature, shown.features[k, feature])
                text = "→ " * bool(look) + style.short(
                    value, 14 if feature in data.categories else 20
                )
                style.note(ax, text, (1, place), xycoords=ax.get_yaxis_transform(), **look)
    style.note(ax, "Value", (1, 0), xycoords="axes fraction", xytext=(5, -7), va="top")
    ax.use_sticky_edges = False
    ax.axvline(0, color=style.INK, linewidth=0.8)
    ax.spines["left"].set_visible(False)
    ax.locator_params(axis="x", nbins=4)
    style.name_rows(ax, [data.feature_names[k] for k in largest])
    style.grid(ax.xaxis)
    left_out = data.feature_count > len(largest)
    style.labels(ax, shown.unit + f" ({len(largest)} of {data.feature_count:,})" * left_out)
    style.legend_below(ax, key)
    return ax


def _draw_images(ax: Axes | None, preview: Pictures, shown: _Shown) -> Axes:
    shades, maps = preview.shades(shown.features), preview.maps(shown.with_change)
    images = [one if one.shape[-1] == 3 else one.mean(axis=-1) for one in shades]
    captions = [textwrap.fill(style.short(one, 48), 24) for one in shown.captions]
    if shown.is_pair:
        moved = np.abs(shades[1] - shades[0]).max(axis=-1, keepdims=True)
        share, ghost = moved / (moved.max() or 1), 1 - 0.2 * shades[0].mean(axis=-1, keepdims=True)
        images.append((ghost * (1 - share) + share * to_rgb(MARK)).clip(0, 1))
        captions.append(f"Change, by up to\n{moved.max():.0%} of the range")
    count, peak = len(captions), float(np.abs(maps).max()) or 1.0
    ax = style.prepared(ax, (0.9 + 1.7 * count, 4.2))
    # In units of one image's width, with room for the captions and the colour bar's numbers.
    tall = maps.shape[1] / maps.shape[2]
    ax.set(xlim=(0, 1.06 * count + 0.4), ylim=(0, 2 * tall + 0.32), aspect="equal", anchor="NW")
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


def _drawn(preview: Drawn, shown: _Shown) -> tuple[list[Any], list[Floats], Difference | None]:
    """Return each side's picture, and its attributions. Those of a pair end with their change."""
    pictures = [preview.picture_of(row) for row in shown.features]
    values = [own[features_of(one)] for own, one in zip(shown.attributions, pictures, strict=True)]
    found = preview.difference(shown.features) if shown.is_pair else None
    return pictures, [*values, found.change(*values)] if found else values, found


def _peak(values: list[Floats]) -> float:
    return float(np.abs(np.concatenate(values)).max(initial=0)) or 1.0


def _draw_words(ax: Axes | None, preview: Drawn, shown: _Shown) -> Axes:
    pictures, values, found = _drawn(preview, shown)
    peak, ramp = _peak(values), style.ramp(style.DIVERGING)
    placed: list[tuple[float, float, str, dict[str, Any]]] = []
    line, columns = 0.0, list(map(features_of, pictures))

    def run_on(words: Sequence[str], colours: Sequence[Any], marked: Sequence[int]) -> None:
        nonlocal line
        column = 0
        for k, (word, colour) in enumerate(zip(words, colours, strict=True)):
            width = sum(1 + (east_asian_width(letter) in "WF") for letter in word)
            column, line = (0, line + 1) if column and column + width > _LINE else (column, line)
            edge = MARK if k in marked else "none"
            box = {"facecolor": colour, "edgecolor": edge, "linewidth": 1.3, "pad": 1.2}
            placed.append((column, line, word, {"bbox": box, "family": "monospace"}))
            column += width + 1
        line += 1

    def block(caption: str, side: int, labels: Sequence[str], marked: Sequence[int]) -> None:
        nonlocal line
        placed.append((0, line, caption, {"weight": "bold"}))
        line += 1
        for k, (title, text) in enumerate(pictures[side].heading if side < len(pictures) else ()):
            words, own = [f"{title}:", *text.split(" ")], found.heading[side][k] if found else []
            run_on(words, ["none"] * len(words), [place + 1 for place in own])
        colours = ramp(0.5 + _DEPTH * values[side] / peak).tolist()
        if pictures[0].passages:
            for k, label in enumerate(labels):
                reach = shown.margins[side, columns[side][k]] if side < len(pictures) else 0
                value = f"{values[side][k]:+.2g}" + f" ± {reach:.2g}" * bool(reach)
                for piece in textwrap.wrap(f"{value}  {label}", _LINE):
                    run_on([piece], [colours[k]], [0] * (k in marked))
                line += 0.2
        else:
            run_on([label.strip() for label in labels], colours, marked)
        line += 0.6

    for side, caption in enumerate(shown.captions):
        block(caption, side, pictures[side].labels, found.marked[side] if found else [])
    if found:
        first, second = (one.labels for one in pictures)
        labels = [first[a] if b < 0 else second[b] for a, b in found.places]
        ours, theirs = found.marked
        marked = [k for k, (a, b) in enumerate(found.places) if a in ours or b in theirs]
        block(_CHANGE, 2, labels, marked)
    ax = style.prepared(ax, (5.6, 0.9 + 0.24 * line))
    ax.set(xlim=(-0.5, _LINE + 1), ylim=(line + bool(found), -1))
    ax.set_axis_off()
    for column, down, word, look in placed:
        ax.text(column, down, word, size=9, va="center", color=style.INK, **look, **style.PLAIN)
    _key(ax, peak, found)
    return ax


def _key(ax: Axes, peak: float, found: Difference | None) -> None:
    text = f"Orange raises the output and blue lowers it, by up to {peak:.2g}"
    style.note(ax, text, (0, 0), xycoords="axes fraction", xytext=(0, 0))
    if found:
        summary = textwrap.fill(found.summary, 80)
        look = {"xytext": (0, 7), "color": MARK, "va": "bottom"}
        style.note(ax, summary, (0, 0), xycoords="axes fraction", **look)


def _draw_graphs(ax: Axes | None, preview: Drawn, shown: _Shown) -> Axes:
    graphs, values, found = _drawn(preview, shown)
    spots = [np.column_stack([one.x, one.y]).astype(np.float64) for one in graphs]
    low, span = np.vstack(spots).min(axis=0), np.ptp(np.vstack(spots), axis=0)
    spots = [0.5 + 0.8 * (own - low - span / 2) / (span.max() or 1) for own in spots]
    edges = [
        own[np.array(edges_of(one), np.intp).reshape(-1, 2)]
        for own, one in zip(spots, graphs, strict=True)
    ]
    labels, captions, peak = [one.labels for one in graphs], shown.captions, _peak(values)
    unmarked: list[list[int]] = [[] for _ in graphs]
    nodes, links = (found.marked, found.edges) if found else (unmarked, unmarked)
    if found:
        ends = [(0, a) if b < 0 else (1, b) for a, b in found.places]
        spots.append(np.array([spots[side][k] for side, k in ends]))
        labels.append([labels[side][k] for side, k in ends])
        edges.append(edges[1])
        marked = [place for place, (side, k) in enumerate(ends) if k in nodes[side]]
        captions, nodes, links = [*captions, _CHANGE], [*nodes, marked], [*links, links[1]]
    ax = style.prepared(ax, (0.4 + 2.2 * len(captions), 3.2))
    ax.set(xlim=(0, len(captions)), ylim=(-0.2, 1.1), aspect="equal", anchor="NW")
    ax.set_axis_off()
    for side, caption in enumerate(captions):
        at, lines = spots[side] + (side, 0), edges[side] + (side, 0)
        style.note(ax, style.short(caption, 28), (side + 0.5, 1.03), ha="center", xytext=(0, 0))
        own = np.isin(np.arange(len(lines)), links[side])
        colours, widths = np.where(own, MARK, style.MUTED).tolist(), np.where(own, 2.2, 0.8)
        ax.add_collection(LineCollection(list(lines), colors=colours, linewidths=widths, zorder=1))
        for (start, end), colour in zip(lines * graphs[0].directed, colours, strict=True):
            if (start != end).any():
                arrow = {"arrowstyle": "-|>", "color": colour, "linewidth": 0}
                ax.annotate("", 0.4 * start + 0.6 * end, start, arrowprops=arrow, zorder=1)
        own = np.isin(np.arange(len(at)), nodes[side])
        ax.scatter(
            at[:, 0],
            at[:, 1],
            s=min(200, 3000 / max(1, len(at))),
            c=style.ramp(style.DIVERGING)(0.5 + _DEPTH * values[side] / peak),
            edgecolors=np.where(own, MARK, style.MUTED).tolist(),
            linewidths=np.where(own, 2.2, 0.8).tolist(),
            zorder=2,
        )
        if len(at) <= _MOST_LABELLED_NODES:
            for (x, y), label in zip(at, labels[side], strict=True):
                ax.text(
                    x, y, style.short(label, 8), size=7, ha="center", va="center", **style.PLAIN
                )
    _key(ax, peak, found)
    return ax


def _draw_traces(ax: Axes | None, preview: Traces, shown: _Shown) -> Axes:
    """Each channel has a band, with a strip of attributions under it for each row."""
    traces, values = preview.data.traces(shown.features), preview.data.traces(shown.with_change)
    channels = np.sort(np.argsort(-np.abs(values).sum(axis=(0, 2)), kind="stable")[:_MOST_CHANNELS])
    peak, steps, strip = float(np.abs(values).max()) or 1.0, traces.shape[2], 0.33 / len(values)
    ax = style.prepared(ax, (5.6, 1.6 + 1.1 * len(channels)))
    key: style.Key = []
    for band, channel in enumerate(channels):
        own = np.ma.masked_invalid(traces[:, channel])
        heights = band + 0.58 - 0.55 * (own - own.min()) / (np.ma.ptp(own) or 1)
        for k, caption in enumerate(shown.captions):
            (line,) = ax.plot(heights[k], color=style.INK, linewidth=1, linestyle=_DASHES[k])
            key += [(line, caption)] * (band == 0)
        if shown.is_pair:
            gap = ax.fill_between(np.arange(steps), *heights, color=MARK, alpha=0.45, linewidth=0)
            key += [(gap, "What differs")] * (band == 0)
        for k, name in enumerate([*shown.captions, "Change"][: len(values)]):
            edges = band + 0.62 + strip * np.array([k, k + 0.9])
            heat = ax.pcolormesh(
                np.arange(steps + 1) - 0.5,
                edges,
                values[k, channel][None],
                cmap=style.ramp(style.DIVERGING),
                vmin=-peak,
                vmax=peak,
            )
            look = {"xytext": (-4, 0), "ha": "right", "fontsize": 7}
            style.note(
                ax, style.short(name, 16), (-0.5, edges.mean()), **look, annotation_clip=False
            )
    ax.set(ylim=(len(channels), 0), xlim=(-0.5, steps - 0.5))
    names = [style.short(preview.data.channel_names[k], 16) for k in channels]
    ax.set_yticks(np.arange(len(channels)) + 0.3, names, **style.PLAIN)
    style.labels(ax, "Step")
    style.colour_bar(heat, ax.inset_axes((1.02, 0, 0.025, 1)), shown.unit)
    style.legend_below(ax, key)
    return ax


_BY_VIEW: dict[str, Callable[..., Axes]] = {
    "table": _draw_bars,
    "images": _draw_images,
    "text": _draw_words,
    "series": _draw_traces,
    "graph": _draw_graphs,
}
