"""The files behind the explorer's export menu."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

import numpy as np

from ..shared.codec import Payload

if TYPE_CHECKING:
    from .widget import Explorer


def file(explorer: Explorer, extension: str) -> Payload:
    study, r, lam = explorer.study, explorer.r, explorer.lam
    match extension:
        case "html":
            name, contents = "explorer", explorer._page().encode()
        case "pdf" | "svg" | "png":
            drawn = io.BytesIO()
            explorer.figure().savefig(drawn, format=extension, dpi=200)
            name, contents = "figure", drawn.getvalue()
        case "csv":
            name, contents = "scores", str(study.to_csv(r=r, lam=lam)).encode()
        case "tex":
            name, contents = "scores", str(study.to_latex(r=r, lam=lam)).encode()
        case "txt":
            name, contents = "methods", study.methods(r, lam=lam).encode()
        case _:
            raise ValueError(f"The explorer cannot export {extension!r}.")
    return {"name": f"{name}.{extension}", "bytes": np.frombuffer(contents, np.uint8)}
