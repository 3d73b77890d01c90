"""The rows that a large study draws. No score depends on them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...._views.plane import spread_rows
from ...shared.codec import Payload, with_gaps

# An explainer takes some 30 bytes a row, and more points than these only blacken the plot.
_MOST_WHOLE_ROWS, _DRAWN_ROWS = 100_000, 50_000


class Thinning:
    def __init__(self, rows: int) -> None:
        self._count = rows
        self.drawn = (
            spread_rows(rows, _DRAWN_ROWS).astype(np.uint32) if rows > _MOST_WHOLE_ROWS else None
        )

    @property
    def notes(self) -> list[str]:
        if self.drawn is None:
            return []
        shown = f"{len(self.drawn):,} of the {self._count:,} rows, chosen at random"
        rest = "Scores, curves and worst pairs are over all rows."
        return [f"The scatter plot and the histograms show {shown}. {rest}"]

    def taken(self, by_row: NDArray[Any]) -> NDArray[Any]:
        return by_row if self.drawn is None else by_row[self.drawn]

    def placed(self, taken: NDArray[Any]) -> NDArray[Any] | Payload:
        """Return what the browser reads as a value for each row, zero for those not drawn."""
        return taken if self.drawn is None else with_gaps(taken, self.drawn, self._count)
