"""The checks: scores by part, faithfulness, the field's other metrics, and the seed's noise."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._analysis.analysis import Analysis
from .._analysis.record import RIGHT_WITHIN
from .._basics import checks
from .._basics.wording import counted
from .._metrics.scores import SCORES
from .._study.study import Study
from .._views import checks as views
from .._views.state import PART_SCORES
from . import _dots as dots
from . import _style as style

_SPLITS = {"class": "By class", "label": "By label", "border": "At class borders"}
_MOST_PARTS = 20
_FIELD_METRICS = {
    "max_sensitivity": "Max-sensitivity",
    "avg_sensitivity": "Average sensitivity",
    "relative_input_stability": "Relative input\nstability",
    "relative_output_stability": "Relative output\nstability",
    "relative_representation_stability": "Relative representation\nstability",
}
_SEED_SCORES = {
    "relative_to_size": "Error from\nthe seed",
    "relative_to_neighbours": "Noise ÷ change\nbetween near rows",
    "top_feature_changes": "Share whose top\nfeature changes",
}


def breakdown(
    study: Study,
    r: float | None = None,
    *,
    by: Any = "class",
    score: str = "locality",
    ax: Axes | None = None,
) -> Axes:
    """Draw each explainer's score in each part of the data, or in the 20 largest parts.

    Parameters
    ----------
    r : float, optional
        The radius; by default the study's.
    by : {"class", "label", "border"}, a column's name, Series or row positions
        As in `Study.breakdown`.
    score : {"locality", "mean_ratio", "max_ratio", "mean_lle"}
    """
    analysis = style.checked_analysis(study, ax)
    chosen = style.chosen_series(analysis, analysis.names(None))
    checks.one_of("score", score, PART_SCORES)
    table = study.breakdown(by, style.near_radius(analysis, r))
    parts = table.index.get_level_values("part")[:: len(chosen)]
    sizes = table["rows"].to_numpy()[:: len(chosen)]
    shown = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_PARTS])
    values = table[score].to_numpy().reshape(len(parts), len(chosen))[shown]
    ax = dots.striped(ax, [str(part) for part in parts[shown]])
    log = score != "locality"
    key = dots.draw(ax, chosen, values, log=log)
    for row, size in enumerate(sizes[shown]):
        style.side_note(ax, counted(size, "row") if size else "no near pair", row)
    scale = " (log scale)" if log else f" ({SCORES[score].hint})"
    named = by if isinstance(by, str) else getattr(by, "name", None) or "segment"
    split = "By selection" if parts[0] == "selected" else f"By {style.short(str(named))}"
    split = _SPLITS.get(by, split) if isinstance(by, str) else split
    cut = f" (largest {len(shown)} of {len(parts):,})" if len(shown) < len(parts) else ""
    heading = f"{split}{cut}, r = {analysis.radius(r):.5g}"
    return style.finish(ax, heading, SCORES[score].title + scale, key=key)


def faithfulness(study: Study, *, ax: Axes | None = None) -> Axes:
    """Draw each explainer's faithfulness with its 95% interval, and the level of chance.

    The study needs the model, or to have been saved with it.
    """
    analysis = style.checked_analysis(study, ax)
    chosen, table = style.explainers(analysis), study.faithfulness()
    columns = ["faithfulness", "faithfulness_low", "faithfulness_high", "chance"]
    scores, lows, highs, chance = table[columns].to_numpy(np.float64).T
    ax = dots.striped(ax, [series.title for series in chosen], 0.3)
    rows = np.arange(len(chosen))
    bars = ax.hlines(rows, lows, highs, color=style.INK, linewidth=1.2)
    (ticks,) = ax.plot(chance, rows, "|", color=style.INK, markersize=12, markeredgewidth=1.4)
    for row, (series, faithful) in enumerate(zip(chosen, table["faithful"], strict=True)):
        style.line(ax, series, [scores[row]], [row], markevery=None, markersize=7)
        style.side_note(ax, f"{scores[row]:.3f}" + ("" if faithful else ", not above chance"), row)
    ax.set_xlim(np.nan_to_num([lows, chance]).min(initial=0) - 0.04, 1.04)
    heading, across = "Predicting the model's changes", "Faithfulness (1 is a perfect prediction)"
    return style.finish(ax, heading, across, key=[(bars, "95% interval"), (ticks, "chance")])


def field_metrics(
    study: Study, *, samples: int = 20, noise: float = 0.2, ax: Axes | None = None
) -> Axes:
    """Draw the metrics of `Study.field_metrics`, which explains noisy copies of every row.

    `samples` and `noise` are as there. The study needs the model.
    """
    analysis = style.checked_analysis(study, ax)
    style.explainers(analysis)
    table = study.field_metrics(samples=samples, noise=noise)
    table = table[list(_FIELD_METRICS)].dropna(axis="columns", how="all")
    ax = dots.striped(ax, [_FIELD_METRICS[metric] for metric in table.columns])
    # The metrics differ by many powers of ten, so no one axis could hold them.
    shares = (table / table.max().replace(0, 1)).to_numpy().T
    key = dots.draw(ax, style.chosen_series(analysis, list(table.index)), shares, log=False)
    for row, largest in enumerate(table.max()):
        style.side_note(ax, f"of {style.number(largest)}", row)
    heading = f"{samples} noisy copies of each row, ±{noise:g}"
    return style.finish(ax, heading, "Share of the largest (lower is steadier)", key=key)


def noise(
    study: Study,
    r: float | None = None,
    *,
    show: str = "seeds",
    rows: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how much the random explainers change with the seed. It runs them again.

    Parameters
    ----------
    study : Study
        It needs the model.
    r : float, optional
        The radius, for the change between near rows; by default the study's.
    show : {"seeds", "sweep"}
        The table of `Study.sampling_noise`, or the noise against the number of samples from
        `Study.sample_sweep`.
    rows : list of int, optional
        The rows to explain again; by default all.
    """
    analysis = style.checked_analysis(study, ax)
    style.explainers(analysis)
    checks.one_of("show", show, ["seeds", "sweep"])
    if show == "sweep":
        return _draw_sweep(analysis, rows, ax)
    table = views.noise(analysis, style.near_radius(analysis, r), rows)
    ax = dots.striped(ax, list(_SEED_SCORES.values()))
    values = table[list(_SEED_SCORES)].to_numpy().T
    key = dots.draw(ax, style.chosen_series(analysis, list(table.index)), values, log=False)
    heading = f"Sampling noise on {table['rows'].iloc[0]:,} rows"
    return style.finish(ax, heading, "Change with the seed alone", key=key)


def _draw_sweep(analysis: Analysis, rows: Any, ax: Axes | None) -> Axes:
    table = views.sweep(analysis, rows)["table"].reset_index()
    ax = style.prepared(ax)
    key = []
    for (name, setting), sweep in table.groupby(["explainer", "setting"], sort=False):
        series, background = style.one_series(analysis, str(name)), setting == "background"
        series = series._replace(dashes="--" if background else "-")
        line = style.line(ax, series, sweep["count"], sweep["noise"], markevery=None)
        key.append((line, series.title + ", background" * background))
    used = table[table["in_use"]]
    rings = style.rings(ax, used[["count", "noise"]].to_numpy(), 120, style.INK)
    limit = ax.axhline(RIGHT_WITHIN, color=style.MUTED, linewidth=1, linestyle=":")
    style.log_scale(ax.xaxis, table["count"], 1.4)
    style.log_scale(ax.yaxis, [*table["noise"], RIGHT_WITHIN], 1.5)
    style.grid(ax.yaxis)
    return style.finish(
        ax,
        "How many samples are enough",
        "Samples (log scale)",
        "Error from the seed (log scale)",
        key=[*key, (rings, "in use"), (limit, f"tolerance {RIGHT_WITHIN:.0%}")],
    )
