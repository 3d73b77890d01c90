"""Panels with a line for each explainer or pair: scores, distributions and the worst pairs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._inputs import checks
from .._study.study import Study
from . import _style as style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .._metrics.tables import Floats

_SCORES = {
    "locality": "Locality (lower is steadier; noise scores 1)",
    "normalised_astuteness": "Normalised astuteness (shape, not size)",
    "mean_ratio": "Mean ratio",
    "max_ratio": "Largest ratio",
    "mean_lle": "Mean local Lipschitz estimate",
    "mean_as": "Mean average sensitivity",
}
_BY_ROW = {"lle": "Local Lipschitz estimate", "as": "Average sensitivity"}
_BINS = 48


def scores(
    study: Study,
    r: float | None = None,
    *,
    measure: str = "locality",
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one score of each explainer as a bar, with its 95% interval where it has one.

    Parameters
    ----------
    study : Study
    r : float, optional
        The radius; by default the study's.
    measure : str
        ``"locality"``, ``"normalised_astuteness"``, ``"mean_ratio"``, ``"max_ratio"``,
        ``"mean_lle"`` or ``"mean_as"``. The last four compare only explainers of one unit.
    names : list of str, optional
        By default every explainer, and ``"model"``.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    chosen = style.chosen_series(study, names)
    checks.one_of("measure", measure, list(_SCORES))
    names = [series.name for series in chosen]
    table = study.summary(study._radius(r), names=names).loc[names]
    values = table[measure].to_numpy()
    ax = style.prepared(ax, (5.6, _height(len(chosen))))
    ends = values
    if f"{measure}_low" in table:
        ends = table[f"{measure}_high"].to_numpy()
        ax.hlines(range(len(chosen)), table[f"{measure}_low"], ends, color=style.INK, zorder=3)
    # Ink would hide the model's interval.
    colours = [series.colour if series.marker else style.MUTED for series in chosen]
    _bars(ax, [series.title for series in chosen], values, ends, colours)
    ax.set_xlabel(_SCORES[measure])
    style.title(ax, style.protocol(study, r).capitalize())
    return ax


def worst_pairs(
    study: Study,
    name: str | None = None,
    r: float | None = None,
    *,
    k: int = 10,
    ax: Axes | None = None,
) -> Axes:
    """Draw the ratios of the near pairs whose explanations differ most for their distance.

    Parameters
    ----------
    study : Study
    name : str, optional
        An explainer, or ``"model"``; by default the first.
    r : float, optional
        The radius; by default the study's.
    k : int
        How many pairs.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    series = style.one_series(study, name)
    pairs = study.worst_pairs(series.name, r, k=k)
    labels = [
        " and ".join(style.row_name(study, row) for row in dict.fromkeys(pair))
        for pair in zip(pairs["i"], pairs["j"], strict=True)
    ]
    ratios = pairs["ratio"].to_numpy()
    ax = style.prepared(ax, (5.6, _height(len(pairs))))
    _bars(ax, labels, ratios, ratios, series.colour)
    ax.set_xlabel("Ratio: change in explanation ÷ distance", **style.PLAIN)
    ax.set_ylabel("Row" if study._record.neighbours else "Rows")
    style.title(ax, f"{series.title}, {style.protocol(study, r)}")
    return ax


def distributions(
    study: Study,
    r: float | None = None,
    *,
    measure: str = "lle",
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a histogram over rows for each explainer, on one log axis, with a mark at its mean.

    The axis spans at most five decades, and the first bar holds all that is smaller.

    Parameters
    ----------
    study : Study
    r : float, optional
        The radius; by default the study's.
    measure : {"lle", "as"}
        Each row's local Lipschitz estimate, or its average sensitivity.
    names : list of str, optional
        By default every explainer, and ``"model"``.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    chosen = style.chosen_series(study, names)
    checks.one_of("measure", measure, list(_BY_ROW))
    read = study.local_lipschitz if measure == "lle" else study.average_sensitivity
    found = [row[~np.isnan(row)] for row in (read(series.name, r) for series in chosen)]
    edges = _log_edges(np.concatenate(found))
    ax = style.prepared(ax, (5.6, 1.2 + 0.6 * len(chosen)))
    for position, (series, values) in enumerate(zip(chosen, found, strict=True)):
        if not len(values):
            continue
        counts, _ = np.histogram(np.maximum(values, edges[0]), edges)
        base, mean = position + 0.3, values.mean()
        ax.stairs(
            base - 0.72 * counts / counts.max(), edges, baseline=base, fill=True, color=series.colour
        )
        ax.axhline(base, color=style.MUTED, linewidth=0.6)
        ax.plot(max(mean, edges[0]), base + 0.09, "^", color=style.INK, markersize=4, clip_on=False)
        _note(ax, f"mean {style.number(mean)}", (1, position), xycoords=ax.get_yaxis_transform())
    ax.set_xlim(edges[0], edges[-1])
    style.log_x(ax)
    style.name_rows(ax, [series.title for series in chosen])
    ax.spines["left"].set_visible(False)
    ax.set_xlabel(f"{_BY_ROW[measure]} of a row (log scale)")
    style.title(ax, style.protocol(study, r).capitalize())
    return ax


def _log_edges(values: Floats) -> Floats:
    positive = values[values > 0] if (values > 0).any() else np.ones(1)
    lowest = max(positive.min(), positive.max() / 1e5)
    return np.geomspace(lowest / 1.2, positive.max() * 1.2, _BINS + 1)


def _height(bars: int) -> float:
    return 1.2 + 0.3 * max(2, bars)


def _bars(ax: Axes, labels: list[str], values: Floats, ends: Floats, colour: Any) -> None:
    """Draw bars, each with its value written past its end."""
    ends = np.nan_to_num(np.where(np.isfinite(ends), ends, values))
    ax.barh(range(len(values)), np.nan_to_num(values), height=0.62, color=colour)
    for position, (value, end) in enumerate(zip(values, ends, strict=True)):
        _note(ax, "undefined" if np.isnan(value) else style.number(value), (end, position))
    style.name_rows(ax, labels or ["no near pair"])
    ax.set_xlim(0, 1.15 * (ends.max(initial=0) or 1))
    style.grid(ax.xaxis)


def _note(ax: Axes, text: str, place: tuple[float, float], **options: Any) -> None:
    ax.annotate(
        text,
        place,
        xytext=(5, 0),
        textcoords="offset points",
        va="center",
        fontsize=style.SMALL,
        color=style.INK,
        **options,
    )
