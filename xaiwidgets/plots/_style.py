"""The widgets' colours and marks, on matplotlib axes. No global setting is changed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from .._study.record import CONTROLS, MODEL
from .._study.study import Study

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.colors import Colormap

# The light theme of js/src/draw/theme.ts, and the shapes of symbols.tsx beside it.
INK, MUTED, ALARM = "#1c2330", "#9aa2af", "#d92b3a"
SERIES = ["#0072b2", "#dd8a00", "#009e73", "#b95fa0", "#3fa7dc", "#8a6a3b", "#6b5fd0", "#879400"]
CLASSES = [
    *("#463c85", "#b79a55", "#5f9ea6", "#a8678f", "#8fb2dc"),
    *("#3d7450", "#d39578", "#772a4d", "#8f9448", "#6d7685"),
]
SEQUENTIAL = ["#a8d02c", "#52bf68", "#21a585", "#2a788e", "#414487", "#440154"]
DIVERGING = ["#15508f", "#6aaed6", "#f6f6f4", "#f2a254", "#a8420a"]
MARKERS = ["o", "^", "s", "D", "P", "*", "X"]

# For any text that holds a user's words, which neither mathtext nor TeX may read.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
SMALL = "small"

_GRID = "#e9ebef"
_FIXED_SLOTS = {"ig": 0, "smoothgrad": 1, "lime": 2, "shap": 3}


class Series(NamedTuple):
    name: str
    title: str
    colour: str
    marker: str


def require_study(study: object) -> None:
    if not isinstance(study, Study):
        raise TypeError(
            f"study must be a Study; got a {type(study).__name__}. Make one with xw.evaluate, "
            "or pass explorer.study."
        )


def chosen_series(study: Study, names: Sequence[str] | None) -> list[Series]:
    """Return the named series; by default every explainer, then the model."""
    require_study(study)
    chosen = study._pairs.names if names is None else study._names(names)
    return [_series(study, name) for name in chosen]


def one_series(study: Study, name: str | None) -> Series:
    return chosen_series(study, None if name is None else [name])[0]


def _series(study: Study, name: str) -> Series:
    record = study._record
    if name == MODEL:
        return Series(name, "Model output", INK, "")
    if name in CONTROLS:
        return Series(name, name, MUTED, "")
    taken = {_FIXED_SLOTS[label] for label in record.attributions if label in _FIXED_SLOTS}
    others = [label for label in record.attributions if label not in _FIXED_SLOTS]
    free = [slot for slot in range(len(record.attributions) + len(taken)) if slot not in taken]
    slot = _FIXED_SLOTS[name] if name in _FIXED_SLOTS else free[others.index(name)]
    title = record.methods[name].title if name in record.methods else name
    return Series(name, title, SERIES[slot % len(SERIES)], MARKERS[slot % len(MARKERS)])


def prepared(ax: Axes | None, size: tuple[float, float] = (5.2, 3.8)) -> Axes:
    """Return `ax`, or the axes of a new figure, with quiet spines and ticks."""
    from matplotlib.axes import Axes

    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=size, layout="constrained")
    elif not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, or None; got a {type(ax).__name__}.")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(which="both", color=MUTED, labelcolor=INK, labelsize=SMALL)
    ax.set_axisbelow(True)
    return ax


def grid(axis: Axis) -> None:
    axis.grid(True, color=_GRID, linewidth=0.8)


def title(ax: Axes, text: str) -> None:
    ax.set_title(text, loc="left", fontsize="medium", color=INK, **PLAIN)


def protocol(study: Study, r: float | None) -> str:
    neighbours = study._record.neighbours
    compared = f"{neighbours} sampled points" if neighbours else "all pairs"
    return f"{compared} within r = {study._radius(r):.3g}"


def name_rows(ax: Axes, labels: Sequence[str]) -> None:
    """Label the positions 0, 1, ... from the top down, as in a table."""
    ax.set_yticks(range(len(labels)), labels, **PLAIN)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def log_x(ax: Axes) -> None:
    """Use a log axis with plain numbers. Call it once the limits are set."""
    from matplotlib import ticker

    low, high = ax.get_xlim()
    ax.set_xscale("log")
    ax.set_xlim(low, high)
    if high / low < 4:
        ax.xaxis.set_major_locator(ticker.MaxNLocator(5))
    else:
        steps = (1, 2, 5) if high / low < 40 else (1, 3) if high / low < 2000 else (1,)
        ax.xaxis.set_major_locator(ticker.LogLocator(subs=steps))
    ax.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
    ax.xaxis.set_minor_locator(ticker.NullLocator())


def legend_below(ax: Axes, entries: Sequence[tuple[Artist, str]]) -> None:
    """Put the key under the axis label, where it can hide no data."""
    from matplotlib.transforms import ScaledTranslation

    longest = max(len(label) for _, label in entries)
    legend = ax.legend(
        [handle for handle, _ in entries],
        [" "] * len(entries),  # matplotlib would drop a label that starts with an underscore
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=ax.transAxes + ScaledTranslation(0, -0.5, ax.figure.dpi_scale_trans),
        ncols=max(1, min(5, 52 // (longest + 6))),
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
    from matplotlib.colors import LinearSegmentedColormap

    # An odd number of steps puts zero on the middle colour.
    return LinearSegmentedColormap.from_list("xaiwidgets", list(colours), N=255)


def row_name(study: Study, row: int) -> str:
    labels = study._record.data.row_labels
    return str(row) if labels is None else labels[row]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:#.3g}".rstrip(".")
