"""Astuteness against λ, and any score against r."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._analysis.analysis import Analysis
from .._basics import checks
from .._basics.names import MODEL
from .._checks.scores import curve
from .._checks.uncertainty import intervals
from .._metrics.tables import Floats
from .._study.study import Study
from .._views.scores import log_lams, read_score, unit_of, with_interval
from . import _style as style

# A band costs a count for each row at each of its points.
_BAND_POINTS = 100


def curves(
    study: Study,
    r: float | None = None,
    *,
    names: Sequence[str] | None = None,
    normalised: bool = False,
    lam: float | None = None,
    band: bool = False,
    controls: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw the share of near pairs that keep to λ, for each explainer.

    Parameters
    ----------
    r : float, optional
        The radius; by default the study's.
    names : list of str, optional
        By default every explainer, and ``"model"``.
    normalised : bool
        Divide each curve's λ by its largest ratio, and give the area under it in the key.
        Otherwise λ is on a log axis, and the key names the units if they differ, since only
        curves of one unit can be compared.
    lam : float, optional
        Mark this λ, and give each astuteness there in the key. Only on curves not normalised.
    band : bool
        Shade each explainer's pointwise 95% interval.
    controls : bool
        Add the curves of pure noise, and of the rows themselves as explanations.
    """
    analysis = style.checked_analysis(study, ax)
    chosen = style.chosen_series(analysis, names, controls)
    if lam is not None:
        lam = checks.real_number("lam", lam, 0)
        if normalised:
            raise ValueError("Normalised curves each have their own λ scale. Leave out lam.")
    r = style.near_radius(analysis, r)
    ax = style.prepared(ax)
    if normalised:
        key = _draw_normalised(ax, analysis, r, chosen, band)
    else:
        key = _draw_raw(ax, analysis, r, chosen, band, lam)
    ax.set_ylim(-0.01, 1.03)
    style.grid(ax.yaxis)
    score = "Normalised astuteness" if normalised else "Astuteness"
    across = "λ ÷ largest ratio" if normalised else "λ (log scale)"
    return style.finish(
        ax, f"{score}, {style.protocol(analysis, r)}", across, "Astuteness", key=key
    )


def _draw_raw(
    ax: Axes,
    analysis: Analysis,
    r: float,
    chosen: list[style.Series],
    band: bool,
    lam: float | None,
) -> style.Key:
    names = [series.name for series in chosen]
    lams = log_lams(analysis, names, r, lam)
    stops = np.union1d(lams, [] if lam is None else [lam])
    tables = analysis.pairs.tables(names, [r], stops, top=0)
    record, key = analysis.record, []
    units = {one.name: unit_of(record, one.name) for one in chosen if one.name in record.methods}
    units_differ = len(set(units.values())) > 1
    for place, series in enumerate(chosen):
        shares = tables[series.name].astuteness[0]
        score = "" if lam is None else f"  {shares[np.searchsorted(stops, lam)]:.3f}"
        line = style.line(ax, series, stops[stops > 0], shares[stops > 0], place)
        unit = f" ({units[series.name]})" if units_differ and series.name in units else ""
        key.append((line, series.title + unit + score))
    if band:
        _draw_bands(ax, analysis, r, chosen, lams)
    style.log_scale(ax.xaxis, lams)
    if lam is not None:
        key.append((ax.axvline(lam or lams[0], color=style.MUTED, linewidth=1), f"λ = {lam:g}"))
    return key


def _draw_normalised(
    ax: Axes, analysis: Analysis, r: float, chosen: list[style.Series], band: bool
) -> style.Key:
    key = []
    for place, series in enumerate(chosen):
        x, y = curve(analysis, series.name, r, normalised=True).to_numpy().T
        table = analysis.table(series.name, r)
        label = f"{series.title}  {table.normalised_astuteness[0]:.3f}"
        key.append((style.line(ax, series, x, y, place), label))
        if band and (largest := table.max_ratio[0]):
            _draw_bands(ax, analysis, r, [series], x * largest, unit=largest)
    ax.set_xlim(0, 1)
    return key


def _draw_bands(
    ax: Axes,
    analysis: Analysis,
    r: float,
    chosen: list[style.Series],
    lams: Floats,
    unit: float = 1,
) -> None:
    explainers = analysis.record.attributions
    banded = [one for one in chosen if one.marker or (one.name == MODEL and not explainers)]
    if not banded:
        return
    some = lams[np.linspace(0, len(lams) - 1, _BAND_POINTS).round().astype(int)]
    table = intervals(analysis, some, r, [series.name for series in banded])
    for series in banded:
        own = table.loc[series.name]
        # At 0 and 1 there is no interval, and the band closes on the curve.
        low, high = (own[f"astuteness_{end}"].fillna(own["astuteness"]) for end in ("low", "high"))
        style.band(ax, series, some / unit, low, high)


def radius(
    study: Study,
    r: float | None = None,
    *,
    score: str = "locality",
    lam: float | None = None,
    radii: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    band: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw a score against the radius. Where lines cross, the ranking depends on r.

    Parameters
    ----------
    r : float, optional
        The radius to mark; by default the study's.
    score : str
        As in `scores`.
    lam : float, optional
        The λ of ``"astuteness"``.
    radii : list of float, optional
        By default 30 that span the distances. With sampled neighbourhoods, where each new radius
        runs the explainers again: those already sampled, or else r, r / 2, r / 4 and r / 8.
    names : list of str, optional
        By default every explainer.
    band : bool
        Shade the pointwise 95% intervals of locality or mean ratio.
    """
    analysis = style.checked_analysis(study, ax)
    chosen = style.chosen_series(analysis, analysis.names(names))
    scored, label = read_score(score, lam)
    r = analysis.radius(r)
    stops = analysis.pairs.line_radii(r) if radii is None else _read_radii(radii)
    lams = [] if lam is None else [lam]
    tables = analysis.pairs.tables([series.name for series in chosen], stops, lams, top=0)
    if np.count_nonzero(tables[chosen[0].name].distances.pairs) < 2:
        raise ValueError(
            "A line needs two radii that hold near pairs. Give more, or larger, radii."
        )
    found = [with_interval(scored, tables[series.name]) for series in chosen]
    ax = style.prepared(ax)
    key = []
    for place, (series, (values, low, high)) in enumerate(zip(chosen, found, strict=True)):
        every = 1 if len(stops) < 10 else (place % 5, 5)
        key.append((style.line(ax, series, stops, values, markevery=every), series.title))
        if band:
            style.band(ax, series, stops, low, high)
    if stops[0] <= r <= stops[-1]:
        key.append((ax.axvline(r, color=style.MUTED, linewidth=1), f"r = {r:.5g}"))
    _scale_axes(ax, stops, _extent(np.array(found), band), scored.unitless, label)
    style.grid(ax.yaxis)
    style.title(ax, f"Score as r varies ({scored.hint})")
    style.legend_below(ax, key)
    return ax


def _extent(found: Floats, band: bool) -> Floats:
    """Return the values to fit in. Few pairs give intervals too wide to be among them."""
    scores = found[:, :1]
    return np.clip(found, scores / 1.3, scores * 1.3) if band else scores


def _scale_axes(ax: Axes, radii: Floats, values: Floats, unitless: bool, label: str) -> None:
    crowded = np.median(radii) < radii[-1] / 8
    if crowded:
        style.log_scale(ax.xaxis, radii, 1.1)
    else:
        ax.set_xlim(0, 1.03 * radii[-1])
        ax.locator_params(axis="x", nbins=5)
    if unitless:
        ax.set_ylim(0, 1.05 * max(1, style.positive(values).max()))
    else:
        style.log_scale(ax.yaxis, values, 1.3)
        label += " (log scale)"
    style.labels(ax, "Radius r" + " (log scale)" * bool(crowded), label)


def _read_radii(radii: ArrayLike) -> Floats:
    given = checks.as_floats("radii", radii).ravel().tolist()
    stops = np.unique([checks.positive_number("Each of radii", one) for one in given])
    if len(stops) < 2:
        raise ValueError(f"radii must hold at least two different values; got {radii!r}.")
    return stops
