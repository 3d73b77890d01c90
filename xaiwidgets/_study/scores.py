"""The paper's scores of a study. `Study` adds the checks that build on them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, overload

import pandas as pd
from numpy.typing import ArrayLike

from .._metrics.tables import Floats
from .analysis import Analysis
from .reports import scores


class Scores:
    _analysis: Analysis

    def __repr__(self) -> str:
        record = self._analysis.record
        parts = [
            f"{len(record.data):,} rows",
            f"{record.data.feature_count:,} features",
            ", ".join(record.attributions) or "no explainers",
            *([record.explained] if record.explained else []),
            f"p = {record.p:g}",
            *([] if record.neighbourhood.reaches_all else [record.neighbourhood.phrase]),
        ]
        return f"<Study: {' · '.join(parts)}>"

    @property
    def attributions(self) -> Mapping[str, Floats]:
        """Each explainer's attributions, as a read-only array of X's shape."""
        shape = (len(self._analysis.record.data), *self._analysis.record.data.feature_shape)
        flat = self._analysis.record.attributions
        return MappingProxyType({name: array.reshape(shape) for name, array in flat.items()})

    @property
    def skipped(self) -> Mapping[str, str]:
        """The explainers that did not apply, failed or were cancelled, each with the reason."""
        return MappingProxyType(self._analysis.record.skipped)

    @property
    def median_distance(self) -> float:
        """The median distance over all pairs of rows.

        It is what ``r=None`` means, unless `evaluate` was given ``neighbours=`` and ``r=``.
        """
        return self._analysis.space.median_distance

    @overload
    def astuteness(self, name: str, lam: float, r: float | None = None) -> float: ...
    @overload
    def astuteness(self, name: str, lam: ArrayLike, r: float | None = None) -> Any: ...
    def astuteness(self, name: str, lam: ArrayLike, r: float | None = None) -> Any:
        """Return the share of near pairs whose ratio is at most `lam`, which may be an array.

        For ``"model"`` this is its probabilistic Lipschitzness.
        """
        return scores.astuteness(self._analysis, name, lam, r)

    def curve(self, name: str, r: float | None = None, *, normalised: bool = False) -> pd.DataFrame:
        """Return exact points of the astuteness curve, in the columns ``lam`` and ``astuteness``.

        They run from 0 to the largest ratio, which `normalised` scales to 1.
        """
        return scores.curve(self._analysis, name, r, normalised)

    def normalised_astuteness(self, name: str, r: float | None = None) -> float:
        """Return the area under the normalised curve: 1 - mean ratio / largest ratio.

        One outlying pair raises it, so read it beside the other columns of `summary`.
        """
        return float(self._analysis.table(name, r).normalised_astuteness[0])

    def local_lipschitz(self, name: str, r: float | None = None) -> Floats:
        """Return each row's largest ratio over its near pairs, or NaN if it has none."""
        return self._analysis.table(name, r).local_lipschitz[:, 0]

    def average_sensitivity(self, name: str, r: float | None = None) -> Floats:
        """Return each row's mean ratio over its near pairs, or NaN if it has none."""
        return self._analysis.table(name, r).average_sensitivity[:, 0]

    def worst_pairs(self, name: str, r: float | None = None, *, k: int = 10) -> pd.DataFrame:
        """Return the `k` near pairs with the largest ratios; ``i`` and ``j`` are row positions."""
        return scores.worst_pairs(self._analysis, name, r, k)

    def summary(
        self,
        r: float | Sequence[float] | None = None,
        *,
        names: Sequence[str] | None = None,
        controls: bool = False,
    ) -> pd.DataFrame:
        """Return every score, with a row for each explainer, or for each of `names`.

        Columns that end in ``_low`` and ``_high`` bound 95% intervals. `controls` adds rows for
        pure noise and for the rows themselves as explanations. Several radii give a table indexed
        by radius and explainer, from one pass.
        """
        return scores.summary(self._analysis, r, names, controls)
