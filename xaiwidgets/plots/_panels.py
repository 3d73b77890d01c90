"""What each of the explorer's panels draws on a sheet."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .._basics import checks
from .._basics.names import MODEL
from .._study.colouring import outcomes
from .._study.study import Study
from . import _colouring as colouring
from . import _style as style
from ._checks import breakdown, faithfulness, field_metrics
from ._curves import curves
from ._inspector import inspector
from ._noise import noise
from ._pairs import pairs
from ._radius import radius
from ._scores import distributions, scores, worst_pairs
from ._theory import guarantees, layers
from ._vectors import draw_field, plane

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    # Takes ax=, and raises ValueError where it does not apply.
    Plot = Callable[..., Axes]

# These explain rows again, so a widget lists only those that were run, each with its options.
_EVERY_CHECK: dict[str, dict[str, Any]] = {"noise": {}, "sweep": {}, "field_metrics": {}}


class Panels:
    """The plots of a study in one state of the explorer. All of that state is checked at once."""

    def __init__(
        self, study: Study, r: float, lam: float, selection: Sequence[int], view: Mapping[str, Any]
    ) -> None:
        style.require_study(study)
        self.study, self.r, self.lam = (
            study,
            study._analysis.radius(r),
            checks.real_number("lam", lam, 0),
        )
        self._rows = study._analysis.rows(selection) if len(selection) else None
        self._focus = style.one_series(study, view.get("focus"))
        self._normalised, self._colour = bool(view.get("normalised")), view.get("colour")
        checks.one_of(
            "colour", self._colour, [*outcomes(study._analysis.record), colouring.LLE, None]
        )
        beside = [style.one_series(study, view["beside"])] if view.get("beside") else []
        self._fields = [self._focus, *(one for one in beside if one != self._focus)]
        data = study._analysis.record.data
        self._sides = plane(data, view.get("plane")) if len(data) > 1 else None
        self._window = _read_window(view.get("window"))
        self._checks: Mapping[str, Mapping[str, Any]] = view.get("checks", _EVERY_CHECK)

    def plots(self) -> dict[str, list[Plot]]:
        study, r, lam, focus, rows = self.study, self.r, self.lam, self._focus.name, self._rows
        ran = self._checks
        marked = None if self._normalised else lam
        splits = [*([] if rows is None else [rows]), "border", "class"]
        return {
            "curves": [
                partial(curves, study, r, normalised=self._normalised, lam=marked, band=True)
            ],
            "vectors": [partial(self._field, series) for series in self._fields if self._sides],
            "pairs": [partial(pairs, study, focus, r, lam=lam)],
            "scores": [
                partial(scores, study, r, score="astuteness", lam=lam, controls=True),
                *(
                    partial(scores, study, r, score=score, controls=True)
                    for score in ("normalised_astuteness", "locality", "mean_ratio")
                ),
            ],
            "distributions": [partial(distributions, study, r)],
            "worst_pairs": [partial(worst_pairs, study, focus, r)],
            "inspector": [] if focus == MODEL else [self._inspector],
            "breakdown": [partial(breakdown, study, r, by=by) for by in splits],
            "radius": [partial(radius, study, r, band=True)],
            "noise": [
                partial(noise, study, r, show=show, rows=ran[kind].get("rows"))
                for kind, show in (("noise", "seeds"), ("sweep", "sweep"))
                if kind in ran
            ],
            "faithfulness": [partial(faithfulness, study)],
            "field_metrics": [partial(field_metrics, study, **ran["field_metrics"])]
            if "field_metrics" in ran
            else [],
            "guarantees": [partial(guarantees, study, r)],
            "layers": [partial(layers, study, show=one) for one in ("ranks", "bounds")],
        }

    def _field(self, series: style.Series, ax: Axes) -> Axes:
        assert self._sides
        return draw_field(
            self.study,
            series,
            self._sides,
            r=self.r,
            colour=self._colour,
            lam=self.lam,
            rows=self._rows,
            window=self._window,
            ax=ax,
        )

    def _inspector(self, ax: Axes) -> Axes:
        """Two selected rows, or else the least stable of them with its worst neighbour."""
        study, name, rows = self.study, self._focus.name, self._rows
        if rows is not None and len(rows) != 2:
            pairs = study._analysis.pairs
            largest = pairs.at_radius([name], self.r)[name].row_max[:, 0]
            rows = rows[[largest[rows].argmax()]]
            worst = pairs.worst_pair(name, rows[0], self.r) if pairs.joins_rows else None
            if worst and worst.other is not None:
                rows = np.append(rows, worst.other)
        return inspector(study, name, self.r, rows=rows, ax=ax)


def _read_window(window: Any) -> list[float] | None:
    if window is None:
        return None
    ends = checks.as_floats("window", window)
    if ends.shape != (4,) or not np.isfinite(ends).all() or not (ends[::2] < ends[1::2]).all():
        raise ValueError(f"window must be [x_low, x_high, y_low, y_high]; got {window!r}.")
    return list(ends.tolist())
