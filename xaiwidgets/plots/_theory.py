"""What the theorems promise, and the network layer by layer."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .._basics import checks
from .._study.study import Study
from .._views.checks import certified_bounds
from . import _dots as dots
from . import _style as style

# These marks stand for no explainer, so they keep out of the explainers' colours.
_DARK, _PALE = style.INK, style.CLASSES[-1]
_PROMISES = [
    style.Series("needed", "λ needed", _DARK, "o"),
    style.Series("published", "λ published", _DARK, ">"),
    style.Series("certified", "λ certified", style.MUTED, "s"),
]
_RANKS = [
    style.Series("stable_rank", "embedding", _DARK, "o"),
    style.Series("stable_rank_centred", "centred", style.CLASSES[2], "^"),
    style.Series("weight_stable_rank", "weights", style.CLASSES[1], "s"),
]
_BOUNDS = [
    style.Series("lipschitz_lower", "lower", style.CLASSES[2], "D"),
    style.Series("lipschitz_lower_by_rank", "lower, by rank", style.CLASSES[1], "^"),
    style.Series("max_ratio", "measured", _DARK, "o"),
    style.Series("lipschitz_upper", "upper", _PALE, "s"),
]
_SMALLEST_SHARE = 1e-3


def guarantees(
    study: Study, r: float | None = None, *, alpha: float = 0.05, ax: Axes | None = None
) -> Axes:
    """Draw the λ that each theorem promises, beside the λ that the explainer needs.

    LIME's theorem is about its surrogates' predictions, so its row shows those.

    Parameters
    ----------
    r : float, optional
        The radius; by default the study's.
    alpha : float
        The share of near pairs that may break λ.
    """
    analysis = style.checked_analysis(study, ax)
    style.explainers(analysis)
    r = style.near_radius(analysis, r)
    table = certified_bounds(study.bounds(r, alpha=alpha))
    chosen = style.chosen_series(analysis, list(table.index))
    names = [
        series.title + "\n(its predictions)" * on_surrogates
        for series, on_surrogates in zip(chosen, table["on_surrogates"], strict=True)
    ]
    ax, constant = dots.striped(ax, names), float(table["lipschitz"].iloc[0])
    values = table[[mark.name for mark in _PROMISES]].to_numpy(np.float64)
    key = dots.draw(ax, _PROMISES, values, log=True, spread=0)
    colours = [series.colour for series in chosen]
    ax.hlines(range(len(table)), *values.T[:2], color=colours, linewidth=3, zorder=1.8)
    if constant > 0:
        rule = ax.axvline(constant, color=style.MUTED, linewidth=1, linestyle="--")
        key.append((rule, f"model's L = {style.number(constant)}"))
        style.log_scale(ax.xaxis, [*ax.get_xlim(), constant / 1.8, constant * 1.8])
    for row, (slack, held) in enumerate(zip(table["slack"], table["held"], strict=True)):
        margin = f", × {style.number(slack)}" if np.isfinite(slack) else ""
        style.side_note(ax, f"held{margin}" if held else "broken", row)
    return style.finish(ax, f"Guarantees at α = {alpha:g}, r = {r:.5g}", "λ (log scale)", key=key)


def layers(study: Study, *, show: str = "ranks", ax: Axes | None = None) -> Axes:
    """Draw a torch model's layers, from `Study.layers`.

    Parameters
    ----------
    study : Study
        It needs the model, or to have been saved with it.
    show : {"ranks", "bounds", "spectra"}
        Each layer's stable ranks; the interval that holds the Lipschitz constant from the input
        to that layer; or the singular values of its embedding.
    """
    style.checked_analysis(study, ax)
    checks.one_of("show", show, ["ranks", "bounds", "spectra"])
    table = study.layers()
    if show == "spectra":
        return _draw_spectra(table, style.prepared(ax))
    ax = dots.striped(ax, [f"{layer} {kind}" for layer, kind in table["kind"].items()], 0.3)
    marks = _RANKS if show == "ranks" else _BOUNDS
    values = table[[mark.name for mark in marks]].to_numpy(np.float64)
    key = dots.draw(ax, marks, values, log=show == "bounds", spread=0.45 * (show == "ranks"))
    if show == "ranks":
        return style.finish(ax, "Stable rank by layer", "Stable rank", key=key)
    ax.hlines(range(len(table)), *values.T[2:], color=style.MUTED, linewidth=3, zorder=1.8)
    across = "Lipschitz constant from the input (log scale)"
    return style.finish(ax, "The interval that holds L", across, key=key)


def _draw_spectra(table: pd.DataFrame, ax: Axes) -> Axes:
    key: dict[bool, style.Key] = {}
    for layer, values, headline in zip(
        table.index, table["singular_values"], table["headline"], strict=True
    ):
        shares = values / (values.max(initial=0) or 1)
        colour, width = (style.INK, 2) if headline else (style.MUTED, 0.8)
        ranks = np.arange(1, len(shares) + 1)
        (line,) = ax.plot(ranks, shares, color=colour, linewidth=width, zorder=2 + headline)
        key[headline] = [(line, f"layer {style.short(layer)}" if headline else "other layers")]
    style.log_scale(ax.xaxis, [1, 2, *map(len, table["singular_values"])])
    style.log_scale(ax.yaxis, [_SMALLEST_SHARE, 1.2])
    style.grid(ax.yaxis)
    return style.finish(
        ax,
        "Spectra of the embeddings",
        "Singular value, in order (log scale)",
        "÷ the largest (log scale)",
        key=[*key.get(True, []), *key.get(False, [])],
    )
