"""What a saved notebook shows where widgets cannot run: a picture, a table and some text.

It is an output of its own, since JupyterLab shows an error for a widget that it cannot restore
and never falls back on that output's other forms. A running widget hides it.
"""

from __future__ import annotations

import base64
import html
import io
import threading
import time
import uuid
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import display, update_display

from ..._basics.cancel import check_cancelled
from ..._runtime.jobs import JobRunner

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DOTS_PER_INCH = 100
_CAPTION = "This is a still picture of a widget. Run the cell to move its controls."
# Drawing takes a second or so, which a slider must not cause at every step.
_REST_SECONDS, _LOOK_SECONDS = 0.5, 0.1


class Still(NamedTuple):
    figure: Figure | None
    table: pd.DataFrame | None
    text: str


_UNFINISHED = Still(None, None, "This widget was still at work. Run the cell to see it.")
_CHANGING = Still(None, None, "This widget had just been changed. Run the cell to see it.")


def mime_bundle(still: Still, widget_id: str) -> dict[str, str]:
    bundle = {"text/plain": still.text}
    markup = [f"<p>{html.escape(still.text)}</p>"]
    if still.figure is not None:
        picture = io.BytesIO()
        still.figure.savefig(picture, format="png", dpi=_DOTS_PER_INCH, facecolor="white")
        bundle["image/png"] = encoded = base64.b64encode(picture.getvalue()).decode()
        markup.insert(0, f"<p><i>{_CAPTION}</i></p>")
        markup.append(
            f'<img alt="A still picture of the widget" style="max-width: 100%" '
            f'src="data:image/png;base64,{encoded}">'
        )
    if still.table is not None:
        bundle["text/plain"] += "\n\n" + still.table.to_string(float_format="{:.4g}".format)
        markup.append(still.table.to_html(float_format="{:.4g}".format, na_rep="–", border=0))
    # The last two classes keep MathJax from reading a label's dollar signs.
    classes = f"xw-still-{widget_id} tex2jax_ignore mathjax_ignore"
    return bundle | {"text/html": f'<div class="{classes}">{"".join(markup)}</div>'}


def someone_is_watching() -> bool:
    """Tell a live notebook from nbconvert and its kin, which may stop at the end of any cell."""
    kernel = getattr(get_ipython(), "kernel", None)
    return bool(getattr(kernel, "_allow_stdin", False))


class Stills:
    """Keeps each still picture of a widget in step with it."""

    def __init__(self, widget_id: str) -> None:
        self._widget_id, self._drawing = widget_id, JobRunner("still")
        self._places: list[tuple[str, Callable[[], Still]]] = []
        self._stale = threading.Event()
        self._watched = True

    def show(self, draw: Callable[[], Still]) -> None:
        """Add a still to the cell that is running. `draw` may wait for the work to end."""
        place, self._watched = uuid.uuid4().hex, someone_is_watching()
        first = mime_bundle(_UNFINISHED, self._widget_id) if self._watched else self._bundle(draw)
        display(first, raw=True, display_id=place)
        if not (self._watched or self._places) and (shell := get_ipython()):
            shell.events.register("post_execute", self._after_a_cell)
        self._places.append((place, draw))
        if self._watched:
            self._drawing.submit(lambda: self._update(place, draw))

    def outdate(self) -> None:
        if self._places:
            self._stale.set()
            if self._watched:
                self._drawing.stop(only_waiting=True)
                self._drawing.submit(self._after_a_rest)

    def close(self) -> None:
        self._drawing.close()
        if self._places and not self._watched and (shell := get_ipython()):
            shell.events.unregister("post_execute", self._after_a_cell)
        self._places = []

    def _after_a_rest(self) -> None:
        if not self._stale.is_set():
            return
        # A notebook that is saved meanwhile must not keep the picture of an earlier state.
        for place, _ in self._places:
            update_display(mime_bundle(_CHANGING, self._widget_id), raw=True, display_id=place)
        rested = 0.0
        while rested < _REST_SECONDS:
            if self._stale.is_set():
                self._stale.clear()
                rested = 0.0
            time.sleep(_LOOK_SECONDS)
            check_cancelled()
            rested += _LOOK_SECONDS
        for place, draw in self._places:
            self._update(place, draw)

    def _after_a_cell(self) -> None:
        """nbconvert and its kin may stop after any cell, so nothing is left to a thread."""
        if self._stale.is_set():
            self._stale.clear()
            for place, draw in self._places:
                self._update(place, draw)

    def _update(self, place: str, draw: Callable[[], Still]) -> None:
        bundle = self._bundle(draw)
        if not (self._watched and self._stale.is_set()):  # or another is on its way
            update_display(bundle, raw=True, display_id=place)

    def _bundle(self, draw: Callable[[], Still]) -> dict[str, str]:
        try:
            return mime_bundle(draw(), self._widget_id)
        except Exception as error:  # noqa: BLE001  # the widget itself reports a failed run
            text = f"There is no picture of this widget. {type(error).__name__}: {error}"
            return mime_bundle(Still(None, None, text), self._widget_id)
