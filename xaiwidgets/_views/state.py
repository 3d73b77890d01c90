"""All that a user has set in an explorer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._basics import checks
from .._study.analysis import Analysis
from .colouring import LLE, outcomes
from .plane import sides_at


@dataclass(frozen=True)
class ViewState:
    r: float
    lam: float
    selection: Sequence[int] = ()
    focus: str = ""  # by default the first explainer
    beside: str | None = None  # a second explainer, in the vectors
    normalised: bool = False
    colour: str | None = None  # the title of an outcome, or LLE
    plane: Sequence[int] | None = None  # two positions among the projections, then the features
    window: Sequence[float] | None = None  # x_low, x_high, y_low, y_high
    checks: Mapping[str, Mapping[str, Any]] | None = None  # the options of those run; None for all

    def checked(self, analysis: Analysis) -> ViewState:
        """Refuse what this study cannot show, and fill in the focus."""
        record = analysis.record
        analysis.names([name for name in (self.focus, self.beside) if name] or None)
        checks.one_of("colour", self.colour, [*outcomes(record), LLE, None])
        if len(record.data) > 1:
            sides_at(record.data, self.plane)
        if self.window is not None:
            ends = checks.as_floats("window", self.window)
            if ends.shape != (4,) or not (ends[1::2] - ends[::2] > 0).all() or np.isinf(ends).any():
                raise ValueError(f"window must be [x_low, x_high, y_low, y_high]; got {ends}.")
        return replace(
            self,
            r=analysis.radius(self.r),
            lam=checks.real_number("lam", self.lam, 0),
            selection=analysis.rows(self.selection).tolist() if len(self.selection) else [],
            focus=self.focus or analysis.space.names[0],
        )

    def options(self, check: str) -> Mapping[str, Any] | None:
        """Return what a check was run with, or None if it was not."""
        return {} if self.checks is None else self.checks.get(check)
