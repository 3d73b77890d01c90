"""What the model uses: importance, dependence, interactions, and one row's waterfall."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._basics import checks
from .._basics.wording import feature_number
from .._checks.features import importance as sizes
from .._checks.features.interactions import partner_of, strongest
from .._checks.features.names import column_at, require_table, row_at
from .._checks.features.what_if import edited
from .._checks.outcomes import explained_output
from .._checks.scores import worst_pairs
from .._metrics.tables import Floats
from .._study.study import Study
from .._views import features as views
from .._views.plane import with_missing_lane
from . import _style as style

# These are as in js/src/explorer/features.
_WORST_PAIRS, _MOST_LINKS = 200, 20
_LOWERS, _RAISES = style.DIVERGING[0], style.DIVERGING[-1]
_MOST_NAMED_LEVELS = 30


def _bars(ax: Axes, places: Any, ends: Any, colour: str, height: float = 0.62) -> Any:
    """`ends` holds the lengths, and the low and high ends of their intervals."""
    ax.hlines(places, ends[1], np.where(np.isinf(ends[2]), ends[1], ends[2]), style.INK, lw=1)
    style.grid(ax.xaxis)
    ax.locator_params(axis="x", nbins=5)
    return ax.barh(places, ends[0], height, color=colour)


def importance(
    study: Study, name: str | None = None, *, k: int = 12, rows: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw the `k` most important features, with 95% intervals on their sizes and ranks.

    With `rows`, given as positions or a mask, it draws those against the rest.
    """
    analysis = style.checked_analysis(study, ax)
    series, record = style.one_explainer(analysis, name), analysis.record
    table = sizes.importance(record, series.name).head(checks.whole_number("k", k, 1))
    chosen = None if rows is None else np.isin(np.arange(len(record.data)), analysis.rows(rows))
    ax, places, key = style.prepared(ax), np.arange(len(table)), []
    if chosen is None or chosen.all():
        _bars(ax, places, table[["importance", "low", "high"]].to_numpy().T, series.colour)
        for place, ranks in enumerate(table[["rank_low", "rank_high"]].to_numpy().tolist()):
            style.side_note(ax, f"rank {views.rank_text(*ranks)}", place)
    else:
        own, rest = views.selected_importance(record, series.name, chosen, k)
        key = [
            (_bars(ax, places - 0.2, own, series.colour, 0.38), f"{chosen.sum():,} selected"),
            (_bars(ax, places + 0.2, rest, style.MUTED, 0.38), f"{(~chosen).sum():,} other"),
        ]
    style.name_rows(ax, table.index.tolist())
    title = views.importance_title(record, series.name)
    return style.finish(ax, f"Importance: {series.title}", title, key=key)


def dependence(
    study: Study,
    feature: str | int | None = None,
    name: str | None = None,
    *,
    r: float | None = None,
    lam: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a feature's attributions against its values. By default it is the most important one.

    Where the study has its model, the feature that it interacts with most gives the colours. With
    `lam`, red lines join the pairs that break it and part furthest in this feature.
    """
    analysis = style.checked_analysis(study, ax)
    series = style.one_explainer(analysis, name)
    record, data = analysis.record, analysis.record.data
    require_table(data, "Dependence")
    own = int(sizes.leading(record, series.name)[0])
    if feature is not None:
        own = int(data.feature_of[data.ungrouped.first_columns[column_at(data, feature)]])
    lam = None if lam is None else checks.real_number("lam", lam, 0)
    drawn, partner = views.scatter(record, series.name, own), None
    with suppress(ValueError):  # there is no model
        partner = partner_of(strongest(analysis, series.name), own)
    ax, y = style.prepared(ax), drawn.attributions
    x = _placed(ax, drawn)
    look: dict[str, Any] = {"s": 14 if len(x) < 500 else 6, "lw": 0, "alpha": 0.75}
    look["rasterized"] = len(x) > style.MOST_SHAPES
    key: style.Key = []
    heading = f"Dependence: {series.title}"
    if partner is None:
        ax.scatter(x, y, color=series.colour, **look)
    else:
        shades = views.shades(record, drawn, partner)
        ramp = style.ramp(style.SEQUENTIAL)(np.linspace(0, 1, shades.coloured))
        colours = [*(ramp if shades.ordered else style.CLASSES[: shades.coloured]), style.MUTED]
        ax.scatter(x, y, color=[colours[k] for k in shades.codes.tolist()], **look)
        heading += f", by {style.short(shades.title.partition(', from lowest')[0], 24)}"
        named = zip(colours, shades.labels, strict=False)
        key += [(ax.scatter([], [], 20, color=one), style.short(text)) for one, text in named]
    ax.plot(*drawn.trend, "_" if drawn.levels else "-", color=style.INK, linewidth=1.2)
    if lam is not None and analysis.has_pairs(r):
        worst = worst_pairs(analysis, series.name, r, _WORST_PAIRS)
        ends = worst.loc[worst["ratio"] > lam, ["i", "j"]].to_numpy(np.intp)
        ends = ends[np.argsort(-np.ptp(y[ends], axis=1), kind="stable")[:_MOST_LINKS]].T
        ax.plot(x[ends], y[ends], "o-", color=style.ALARM, lw=0.7, mfc="none", ms=4, alpha=0.7)
        key += [(ax.plot([], [], color=style.ALARM)[0], f"over λ = {lam:g}")] * bool(ends.size)
    style.grid(ax.yaxis)
    titles = style.short(drawn.title), views.axis_title(record, series.name)
    return style.finish(ax, heading, *titles, key=key)


def _placed(ax: Axes, drawn: views.Scatter) -> Floats:
    """Spread categories out, and give missing numbers a strip of their own."""
    x = drawn.values
    if drawn.levels:
        step = -(-len(drawn.levels) // _MOST_NAMED_LEVELS)
        names = [style.short(one, 18) for one in drawn.levels[::step]]
        ax.set_xticks(range(0, len(drawn.levels), step), names, **style.PLAIN)
        for label in ax.get_xticklabels() if len(names) > 4 else ():
            label.set(rotation=55, ha="right", rotation_mode="anchor")
        return np.asarray(x + np.random.default_rng(0).uniform(-0.3, 0.3, len(x)))
    if drawn.dates:
        ax.set_xticks(range(len(drawn.dates)), drawn.dates)
    placed, lane = with_missing_lane(x)
    if lane:
        low, high = (0, 0) if np.isnan(x).all() else (np.nanmin(x), np.nanmax(x))
        offered = ax.xaxis.get_major_locator().tick_values(low, high)
        ticks = [one for one in offered if low <= one <= high]
        ax.set_xticks([lane.at, *ticks], ["missing", *map(feature_number, ticks)])
    return placed


def interactions(
    study: Study, name: str | None = None, *, k: int = 10, ax: Axes | None = None
) -> Axes:
    """Draw the `k` pairs of features that interact most, with 95% intervals."""
    analysis = style.checked_analysis(study, ax)
    series = style.one_explainer(analysis, name)
    table, ax = study.interactions(series.name, k), style.prepared(ax)
    if table.empty:
        ax.text(0.5, 0.5, "No pair interacts", ha="center", color=style.INK, transform=ax.transAxes)
        ax.set(xticks=[], yticks=[])
    else:
        _bars(ax, range(len(table)), table[["strength", "low", "high"]].to_numpy().T, series.colour)
        pairs = table[["first", "second"]].to_numpy()
        style.name_rows(ax, ["\n× ".join(style.short(one, 24) for one in two) for two in pairs])
    how = "exact" if table.attrs["exact"] else "sampled"
    return style.finish(ax, f"Interactions, {how}", "Mean size of the joint effect")


def what_if(
    study: Study,
    row: int = 0,
    changes: Mapping[Any, Any] | None = None,
    name: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw one row's waterfall from the baseline to its output, with 95% error bars.

    With `changes`, it draws the changed row, and outlines the bars that it had. Attributions that
    do not add up to the output all start from zero.
    """
    analysis = style.checked_analysis(study, ax)
    series = style.one_explainer(analysis, name)
    record, data = analysis.record, analysis.record.data
    require_table(data, "A waterfall")
    row = row_at(data, row)
    heading, outputs = f"Row {style.row_name(analysis, row)}", explained_output(record)
    if outputs is not None:
        heading += f": output {style.number(outputs[row])}"
    edits, after = edited(analysis, series.name, row, changes) if changes else ([], None)
    if after:
        heading += f" → {style.number(after.output)}" + ", off the data" * bool(after.doubt)
    drawn = views.waterfall(record, series.name, row, edits, after)
    steps, starts, places = drawn.steps, drawn.starts, np.arange(len(drawn.steps))
    ax, title = style.prepared(ax), views.axis_title(record, series.name)
    if drawn.end is not None:
        title = f"From the baseline, {style.number(starts[0])}"
        ax.axvline(drawn.end, color=style.INK, linewidth=0.8)
    ax.use_sticky_edges = False
    ax.barh(places, steps, 0.62, starts, color=np.where(steps > 0, _RAISES, _LOWERS).tolist())
    if edits:
        ax.barh(places, drawn.old, 0.8, starts, fill=False, edgecolor=style.INK, lw=0.6, ls=":")
    if (reach := drawn.margins) is not None:
        tips = (starts + steps)[: len(reach)]
        ax.hlines(places[: len(reach)], tips - reach, tips + reach, style.INK, lw=1)
    for place, step in enumerate(steps.tolist()):
        style.side_note(ax, "+" * (step > 0) + feature_number(step, 3), place)
    ax.axvline(starts[0], color=style.MUTED, linewidth=0.8)
    ax.locator_params(axis="x", nbins=4)
    style.name_rows(ax, [" = ".join(style.short(one, 20) for one in own) for own in drawn.labels])
    return style.finish(ax, heading, title)
