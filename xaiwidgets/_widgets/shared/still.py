"""What a saved notebook shows where widgets cannot run: a picture, a table and some text.

It is an output of its own, since JupyterLab shows an error for a widget that it cannot restore
and never falls back on that output's other forms. A running widget hides it.
"""

from __future__ import annotations

import base64
import html
import io
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DOTS_PER_INCH = 100
_CAPTION = "This is a still picture of a widget. Run the cell to move its controls."


class Still(NamedTuple):
    figure: Figure | None
    table: pd.DataFrame | None
    text: str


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
    from IPython.core.getipython import get_ipython

    kernel = getattr(get_ipython(), "kernel", None)
    return bool(getattr(kernel, "_allow_stdin", False))
