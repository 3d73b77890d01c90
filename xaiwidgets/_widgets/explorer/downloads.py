"""The files behind the explorer's export menu."""

from __future__ import annotations

import io
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..._report import page as review
from ..._study.study import Study, analysis_of
from ..._views.state import ViewState
from ..shared.codec import Payload

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def file(
    extension: str,
    study: Study,
    view: ViewState,
    page: Callable[[], str],
    figure: Callable[[], Figure],
    *,
    cancelled: bool,
) -> Payload:
    r, lam = view.r, view.lam
    match extension:
        case "html":
            name, contents = "explorer", page().encode()
        case "pdf" | "svg" | "png":
            drawn = io.BytesIO()
            figure().savefig(drawn, format=extension, dpi=200)
            name, contents = "figure", drawn.getvalue()
        case "csv":
            name, contents = "scores", study.to_csv(r=r, lam=lam, controls=True).encode()
        case "tex":
            name, contents = "scores", study.to_latex(r=r, lam=lam, controls=True).encode()
        case "txt":
            name, contents = "methods", study.methods(r, lam=lam).encode()
        case "report":
            name, extension = "report", "html"
            text = review.page(analysis_of(study), r, None, rows=False, cancelled=cancelled)
            contents = text.encode(errors="replace")
        case _:
            raise ValueError(f"The explorer cannot export {extension!r}.")
    return {"name": f"{name}.{extension}", "bytes": np.frombuffer(contents, np.uint8)}
