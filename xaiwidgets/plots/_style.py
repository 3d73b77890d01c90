"""The widgets' colours and marks, on matplotlib axes. No global setting is changed."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, LinearSegmentedColormap
from matplotlib.transforms import ScaledTranslation

from .._analysis.analysis import Analysis
from .._basics.names import CONTROLS, IDENTITY, MODEL, NOISE
from .._metrics.tables import Floats
from .._study.study import Study, analysis_of
from .._views.colouring import colour_slots

Key = list[tuple[Artist, str]]

# The light theme of js/src/shared/draw/theme.ts, and the shapes of symbols.tsx beside it.
INK, MUTED, ALARM = "#1c2330", "#9aa2af", "#d92b3a"
SERIES = ["#0072b2", "#dd8a00", "#009e73", "#b95fa0", "#3fa7dc", "#8a6a3b", "#6b5fd0", "#879400"]
CLASSES = [
    *("#463c85", "#b79a55", "#5f9ea6", "#a8678f", "#8fb2dc"),
    *("#3d7450", "#d39578", "#772a4d", "#8f9448", "#6d7685"),
]
SEQUENTIAL = ["#a8d02c", "#52bf68", "#21a585", "#2a788e", "#414487", "#440154"]
DIVERGING = ["#15508f", "#6aaed6", "#f6f6f4", "#f2a254", "#a8420a"]
# matplotlib's own three-armed marker cannot be filled.
_WYE = [
    (reach * math.sin(math.radians(arm + turn)), -reach * math.cos(math.radians(arm + turn)))
    for arm in (0, 120, 240, 360)
    for turn, reach in ((-21, 1.0), (21, 1.0), (60, 0.41))
][:10]
MARKERS: list[Any] = ["o", "^", "s", "D", "P", "*", _WYE]

# For any text that holds a user's words, which neither mathtext nor TeX may read.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
SMALL = "small"
# More dots than this are kept as pixels in PDF and SVG, which viewers would be slow to draw.
MOST_SHAPES = 3000

_GRID = "#e9ebef"
_LONGEST_LABEL = 36
_LONGEST_LINE = 28


class Series(NamedTuple):
    name: str
    title: str
    colour: str
    marker: Any = ""  # the model and the controls have none
    dashes: str = "-"

    @property
    def changing(self) -> str:
        return "output" if self.name == MODEL else "explanation"


_REFERENCES = {
    MODEL: Series(MODEL, "Model output", INK, dashes="--"),
    NOISE: Series(NOISE, "Control: noise", MUTED, dashes=":"),
    IDENTITY: Series(IDENTITY, "Control: ψ = x", MUTED, dashes="-."),
}


def checked_analysis(study: Study, ax: Axes | None) -> Analysis:
    """Check what every plot is given, before any long work."""
    if not isinstance(study, Study):
        raise TypeError(
            f"study must be a Study; got a {type(study).__name__}. Make one with xw.evaluate, "
            "or pass explorer.study."
        )
    if ax is not None and not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, or None; got a {type(ax).__name__}.")
    return analysis_of(study)


def chosen_series(
    analysis: Analysis, names: Sequence[str] | None, controls: bool = False
) -> list[Series]:
    """Return the named series; by default every explainer, then the model."""
    chosen = analysis.space.names if names is None else analysis.names(names)
    return [_series(analysis, name) for name in [*chosen, *CONTROLS * controls]]


def one_series(analysis: Analysis, name: str | None) -> Series:
    return chosen_series(analysis, None if name is None else [name])[0]


def explainers(analysis: Analysis) -> list[Series]:
    if not analysis.record.attributions:
        raise ValueError("This plot needs an explainer, and the study has only model outputs.")
    return chosen_series(analysis, list(analysis.record.attributions))


def one_explainer(analysis: Analysis, name: str | None) -> Series:
    """Return the named explainer; by default the first."""
    if name is None:
        return explainers(analysis)[0]
    analysis.require_explainer(name)
    return _series(analysis, name)


def _series(analysis: Analysis, name: str) -> Series:
    record = analysis.record
    if name in _REFERENCES:
        return _REFERENCES[name]
    slot = colour_slots(list(record.attributions))[name]
    return numbered(name, slot)._replace(title=short(record.methods[name].title))


def numbered(name: str, slot: int) -> Series:
    """Seven shapes and eight colours tell 56 series apart."""
    return Series(name, name, SERIES[slot % len(SERIES)], MARKERS[slot % len(MARKERS)])


def near_radius(analysis: Analysis, r: float | None) -> float:
    """Return the radius that `r` means, provided that some pair is within it."""
    radius, name = analysis.radius(r), analysis.names(None)[0]
    if not analysis.has_pairs(radius):
        smallest = analysis.pairs.at_radius([name], radius)[name].distances.smallest
        raise ValueError(
            f"No two distinct {analysis.pairs.words.rows} are within r = {radius:g}, "
            "so there is nothing to draw. "
            f"The smallest distance is {smallest:.10g}: choose an r at least that large."
        )
    return radius


def prepared(ax: Axes | None, size: tuple[float, float] = (5.2, 3.8)) -> Axes:
    """Return `ax`, or the axes of a new figure, with quiet spines and ticks."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=size, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(which="both", color=MUTED, labelcolor=INK, labelsize=SMALL)
    ax.set_axisbelow(True)
    return ax


def grid(axis: Axis) -> None:
    axis.grid(True, color=_GRID, linewidth=0.8)


def title(ax: Axes, text: str) -> None:
    # A fixed height spares matplotlib a measurement of every tick, on every draw.
    ax.set_title(text, loc="left", y=1, fontsize="medium", color=INK, **PLAIN)


def labels(ax: Axes, x: str, y: str = "") -> None:
    ax.set_xlabel(x, color=INK, **PLAIN)
    ax.set_ylabel(y, color=INK, **PLAIN)


def finish(ax: Axes, heading: str, x: str, y: str = "", *, key: Key | None = None) -> Axes:
    labels(ax, x, y)
    title(ax, heading)
    if key:
        legend_below(ax, key)
    return ax


def protocol(analysis: Analysis, r: float | None) -> str:
    distance = analysis.record.distance
    named = f", {distance.name} distance" if distance.phrase else ""
    return f"{analysis.pairs.words.heading} within r = {analysis.radius(r):.5g}{named}"


def own_distance(analysis: Analysis, series: Series) -> str | None:
    """Name the series' distance, if it is no norm. The model's outputs always have one."""
    return None if series.name == MODEL else analysis.record.distance.label


def line(ax: Axes, series: Series, x: Any, y: Any, place: int = 0, **options: Any) -> Artist:
    """Draw a series' line. Its markers are staggered by `place`, for lines that coincide."""
    look: dict[str, Any] = {
        "color": series.colour,
        "linestyle": series.dashes,
        "linewidth": 1.8 if series.marker else 1.2,
        "marker": series.marker,
        "markevery": (0.04 + 0.05 * (place % 5), 0.25),
        "markersize": 6,
        "markeredgecolor": "white",
        "markeredgewidth": 0.6,
        "label": series.title,
    }
    return ax.plot(x, y, **(look | options))[0]


def band(ax: Axes, series: Series, x: Any, low: Any, high: Any) -> None:
    ax.fill_between(x, low, high, color=series.colour, alpha=0.15, linewidth=0)


def rings(ax: Axes, points: Floats, area: float, colour: str) -> Artist:
    return ax.scatter(points[:, 0], points[:, 1], area, "none", edgecolors=colour, zorder=4)


def note(ax: Axes, text: str, place: tuple[float, float], **options: Any) -> None:
    """Write just to the right of a place."""
    look: dict[str, Any] = {"xytext": (5, 0), "va": "center", "color": INK, "fontsize": SMALL}
    ax.annotate(text, place, textcoords="offset points", **(look | PLAIN | options))


def side_note(ax: Axes, text: str, row: float) -> None:
    note(ax, text, (1, row), xycoords=ax.get_yaxis_transform())


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Label the positions 0, 1, ... from the top down, as in a table."""
    ax.set_yticks(range(len(names)), [_folded(name) for name in names], **PLAIN)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def _folded(name: str) -> str:
    """Put a long name on two lines, which leaves more of the width to the plot."""
    if len(name) <= _LONGEST_LINE or "\n" in name:
        return name
    first = textwrap.wrap(name, _LONGEST_LINE - 6)[0]
    return f"{first}\n{short(name.removeprefix(first).strip(), _LONGEST_LINE - 6)}"


def log_scale(axis: Axis, values: Any, pad: float = 1.0) -> None:
    """Span the positive values on a log axis with plain numbers."""
    drawn = positive(values)
    low, high = drawn.min() / pad, drawn.max() * pad
    side = "x" if axis is axis.axes.xaxis else "y"
    axis.axes.set(**{f"{side}lim": (low, high)})
    axis.axes.set(**{f"{side}scale": "log"})
    log_ticks(axis, low, high)


def log_ticks(axis: Axis, low: float, high: float) -> None:
    if high / low < 4:
        axis.set_major_locator(ticker.MaxNLocator(5))
    else:
        steps = (1, 2, 5) if high / low < 40 else (1, 3) if high / low < 500 else (1,)
        axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=6))
    axis.set_major_formatter(ticker.FuncFormatter(_tick))
    axis.set_minor_locator(ticker.NullLocator())


def _tick(value: float, _position: int | None = None) -> str:
    if 1e-4 <= value < 1e5 or value <= 0:
        return f"{value:,g}"
    digits, exponent = f"{value:.2e}".split("e")
    return f"{float(digits):g}e{int(exponent)}".replace("-", "−")


def positive(values: Any) -> Floats:
    """Return what a log axis can show of the values, or else 1."""
    flat = np.ravel(np.asarray(values, dtype=np.float64))
    kept = flat[np.isfinite(flat) & (flat > 0)]
    return kept if len(kept) else np.ones(1)


def legend_below(ax: Axes, entries: Sequence[tuple[Artist, str]]) -> None:
    """Put the key under the axis label, where it can hide no data."""
    letters = 44 if ax.yaxis_inverted() else 64  # the names of rows take some of the width
    widths = sorted((len(label) + 6 for _, label in entries), reverse=True)
    drop = 3.5 * ax.xaxis.label.get_fontproperties().get_size_in_points() / 72
    legend = ax.legend(
        [handle for handle, _ in entries],
        [" "] * len(entries),  # matplotlib would drop a label that starts with an underscore
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=ax.transAxes + ScaledTranslation(0, -drop, ax.figure.dpi_scale_trans),
        ncols=max(1, int(np.count_nonzero(np.cumsum(widths) <= letters))),
        frameon=False,
        fontsize=SMALL,
        borderaxespad=0,
        borderpad=0,
        columnspacing=1.2,
        handletextpad=0.5,
    )
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=label, color=INK, **PLAIN)


def ramp(colours: Sequence[str]) -> Colormap:
    # An odd number of steps puts zero on the middle colour.
    return LinearSegmentedColormap.from_list("xaiwidgets", list(colours), N=255)


def colour_bar(marks: ScalarMappable, place: Axes, text: str = "") -> None:
    bar = place.figure.colorbar(marks, cax=place)
    bar.set_label(text, color=INK, fontsize=SMALL, **PLAIN)
    if place.get_yscale() == "log":
        log_ticks(place.yaxis, *place.get_ylim())
    place.spines[:].set_visible(False)
    place.tick_params(which="both", color=MUTED, labelcolor=INK, labelsize=SMALL)


def row_name(analysis: Analysis, row: int) -> str:
    names = analysis.record.data.row_labels
    return str(row) if names is None else short(names[row], _LONGEST_LABEL // 2)


def short(text: str, most: int = _LONGEST_LABEL) -> str:
    """Cut out the middle, since long names often differ only at their ends."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def number(value: float) -> str:
    if math.isnan(value):
        return "undefined"
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e6 else f"{value:#.3g}".rstrip(".")
