"""How much of an explanation is the sampler's doing."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._analysis.analysis import Analysis
from .._analysis.record import RIGHT_WITHIN
from .._basics import checks
from .._study.study import Study
from .._views import checks as views
from . import _dots as dots
from . import _style as style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SEED_SCORES = {
    "relative_to_size": "Error from\nthe seed",
    "relative_to_neighbours": "Noise ÷ change\nbetween near rows",
    "top_feature_changes": "Share whose top\nfeature changes",
}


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
    analysis = style.opened(study, ax)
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
