"""Several panels laid out as one figure. It uses no pyplot, so any thread can make one."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._analysis.analysis import Analysis
from .._basics import checks
from .._checks.verdict import verdict
from .._views.panels import PANELS
from .._views.state import ViewState, figure_heading
from . import _panels
from . import _style as style
from ._correctness import draw_answers
from ._panels import Plot

_COLUMN_INCHES = 5.0
_PLOT_INCHES = 4.5
_GAP_INCHES = 0.14
_TEXT_POINTS = 10
_LINE_INCHES = 0.19
_LETTERS_PER_COLUMN = 64


class _Row(NamedTuple):
    axes: list[Axes]
    inches: float
    full: bool  # whether it is closed to other plots


def sheet(analysis: Analysis, view: ViewState, panels: Sequence[str]) -> Figure:
    """Draw the explorer's `panels`, in order and two abreast, but for those that do not apply."""
    view = view.checked(analysis)
    plots, has_pairs = _panels.plots(analysis, view), analysis.has_pairs(view.r)
    for name in panels:
        checks.one_of("Each of panels", name, list(PANELS))
    figure = Figure(facecolor="white")
    obstacles: list[str] = []
    drawn = {name: _draw(figure, plots.get(name, []), obstacles) for name in dict.fromkeys(panels)}
    count = sum(map(len, drawn.values()))
    columns = 1 if count == 1 and "verdict" not in drawn else 2
    rows = [_text(figure, figure_heading(analysis.record, view), columns, weight="bold")]
    if not has_pairs:
        rows.append(
            _text(figure, f"No two distinct {analysis.pairs.words.rows} are within r.", columns)
        )
    elif not count and obstacles:
        rows.append(_text(figure, obstacles[0], columns))
    for name, axes in drawn.items():
        if name == "verdict" and analysis.record.attributions and has_pairs:
            rows.append(_text(figure, " ".join(verdict(analysis, view.r).sentences), columns))
            if analysis.record.findings.correctness:
                rows.append(_answers(figure, analysis, view.r))
        elif name == "scores" and axes:
            rows += [_score_table(axes[k : k + 4]) for k in range(0, len(axes), 4)]
        else:
            _flow(rows, axes, abreast=name == "vectors")
    _arrange(figure, rows, columns)
    return figure


def _draw(figure: Figure, plots: list[Plot], obstacles: list[str]) -> list[Axes]:
    drawn = []
    for plot in plots:
        ax = figure.add_subplot()
        try:
            drawn.append(plot(ax=ax))
        except ValueError as error:
            obstacles.append(str(error))
            ax.remove()
    return drawn


def _text(figure: Figure, text: str, columns: int, weight: str = "normal") -> _Row:
    letters = columns * _LETTERS_PER_COLUMN * (0.88 if weight == "bold" else 1)
    lines = textwrap.wrap(text, int(letters))
    ax = figure.add_subplot()
    ax.set_axis_off()
    look: dict[str, Any] = {"fontsize": _TEXT_POINTS, "weight": weight, "linespacing": 1.35}
    ax.text(
        0, 1, "\n".join(lines), va="top", color=style.INK, in_layout=False, **look, **style.PLAIN
    )
    return _Row([ax], 0.1 + _LINE_INCHES * len(lines), full=True)


def _answers(figure: Figure, analysis: Analysis, r: float) -> _Row:
    chosen = style.explainers(analysis)
    ax = draw_answers(analysis, chosen, r, figure.add_subplot())
    return _Row([ax], 0.7 + 0.52 * len(chosen), full=True)


def _score_table(axes: list[Axes]) -> _Row:
    for ax in axes:
        style.title(ax, "Scores" if ax is axes[0] else "")
        ax.tick_params(labelleft=ax is axes[0])
        ax.xaxis.label.set_fontsize(style.SMALL)
    return _Row(axes, 1.1 + 0.27 * len(axes[0].get_yticks()), full=True)


def _flow(rows: list[_Row], axes: list[Axes], *, abreast: bool) -> None:
    """Fill the last row's gap, unless two plots belong `abreast`; then start new rows."""
    for k, ax in enumerate(axes):
        last = rows[-1]
        if last.full or len(last.axes) == 2 or (abreast and len(axes) == 2 and k == 0):
            rows.append(_Row([ax], _inches(ax), full=False))
        else:
            rows[-1] = _Row([*last.axes, ax], max(last.inches, _inches(ax)), full=False)


def _inches(ax: Axes) -> float:
    """A plot that lists rows from the top down is as tall as its list."""
    if not ax.yaxis_inverted():
        return _PLOT_INCHES
    rows = len(ax.get_yticks())
    return min(1.7 + 0.42 * max(3, rows), max(_PLOT_INCHES, 1.7 + 0.36 * rows))


def _arrange(figure: Figure, rows: list[_Row], columns: int) -> None:
    # Empty rows part the others, since a layout's own spacing does not reach into nested grids.
    heights = [inches for row in rows for inches in (_GAP_INCHES, row.inches)][1:]
    figure.set_size_inches(columns * _COLUMN_INCHES, sum(heights))
    figure.set_layout_engine("constrained", w_pad=0.1, h_pad=0.06, hspace=0, wspace=0)
    grid = figure.add_gridspec(len(heights), 1, height_ratios=heights)
    for k, row in enumerate(rows):
        cells = grid[2 * k].subgridspec(1, len(row.axes))
        for place, ax in enumerate(row.axes):
            # A grid to itself keeps one plot's long labels from squeezing its neighbour.
            ax.set_subplotspec(cells[place] if row.full else cells[place].subgridspec(1, 1)[0])
