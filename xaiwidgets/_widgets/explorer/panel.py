"""One of an explorer's panels as a widget of its own. js/src/explorer/panel.ts draws it."""

from __future__ import annotations

from collections.abc import Callable

import traitlets

from ..shared.base import WideWidget
from ..shared.page import bundled


class Panel(WideWidget):
    """It holds no data: in the browser it is one more view of its explorer."""

    _esm = bundled("panel.js")
    _explorer_id = traitlets.Unicode().tag(sync=True)
    _explorer_model = traitlets.Unicode().tag(sync=True)
    _panel = traitlets.Unicode().tag(sync=True)

    def __init__(
        self, explorer_id: str, model_id: str, name: str, show_still: Callable[[], None]
    ) -> None:
        super().__init__(_explorer_id=explorer_id, _explorer_model=model_id, _panel=name)
        self._show_still = show_still

    def __repr__(self) -> str:
        return f"<The {self._panel} panel of an explorer. Run the cell to see it.>"

    def _ipython_display_(self) -> None:
        self._show_live()
        self._show_still()
