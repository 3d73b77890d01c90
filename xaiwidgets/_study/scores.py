"""The paper's scores of a study. `Study` adds the checks that build on them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from .._basics import checks
from .._explaining.live import LiveModel
from .._metrics.tables import Floats, RatioTable
from . import frames
from .pairs import Pairs
from .record import CONTROLS, MODEL, Record


class Scores:
    _record: Record
    _pairs: Pairs
    _live: LiveModel | None = None  # absent from a study that was loaded, or made from arrays

    def __repr__(self) -> str:
        record = self._record
        parts = [
            f"{len(record.data):,} rows",
            f"{record.data.feature_count:,} features",
            ", ".join(record.attributions) or "no explainers",
            *([record.explained] if record.explained else []),
            f"p = {record.p:g}",
            *([f"{record.neighbours} sampled neighbours a row"] if record.neighbours else []),
        ]
        return f"<Study: {' · '.join(parts)}>"

    @property
    def attributions(self) -> Mapping[str, Floats]:
        """Each explainer's attributions, as a read-only array of X's shape."""
        shape = (len(self._record.data), *self._record.data.feature_shape)
        flat = self._record.attributions
        return MappingProxyType({name: array.reshape(shape) for name, array in flat.items()})

    @property
    def skipped(self) -> Mapping[str, str]:
        """The explainers that did not apply, failed or were cancelled, each with the reason."""
        return MappingProxyType(self._record.skipped)

    @property
    def median_distance(self) -> float:
        """The median distance over all pairs of rows.

        It is what ``r=None`` means, unless `evaluate` was given ``neighbours=`` and ``r=``.
        """
        return self._pairs.median_distance

    @overload
    def astuteness(self, name: str, lam: float, r: float | None = None) -> float: ...
    @overload
    def astuteness(self, name: str, lam: ArrayLike, r: float | None = None) -> Any: ...
    def astuteness(self, name: str, lam: ArrayLike, r: float | None = None) -> Any:
        """Return the share of near pairs whose ratio is at most `lam`, which may be an array.

        For ``"model"`` this is its probabilistic Lipschitzness.
        """
        self._require(name)
        lams = read_lams(lam)
        stops, places = np.unique(lams.ravel(), return_inverse=True)
        table = self._pairs.tables([name], [self._radius(r)], stops)[name]
        _warn_if_empty(table)
        shares = table.astuteness[0, places].reshape(lams.shape)
        return shares if shares.ndim else float(shares)

    def curve(self, name: str, r: float | None = None, *, normalised: bool = False) -> pd.DataFrame:
        """Return exact points of the astuteness curve, in the columns ``lam`` and ``astuteness``.

        They run from 0 to the largest ratio, which `normalised` scales to 1.
        """
        largest = self._table(name, r).max_ratio[0]
        # Evenly spaced, and denser near zero, where the curve rises if one pair is an outlier.
        shares = np.union1d(np.linspace(0, 1, 401), np.geomspace(1e-6, 1, 241))
        lams = shares * (largest if largest > 0 else 1.0)
        found = np.nan if np.isnan(largest) else self.astuteness(name, lams, r)
        return pd.DataFrame({"lam": shares if normalised else lams, "astuteness": found})

    def normalised_astuteness(self, name: str, r: float | None = None) -> float:
        """Return the area under the normalised curve: 1 - mean ratio / largest ratio.

        One outlying pair raises it, so read it beside the other columns of `summary`.
        """
        return float(self._table(name, r).normalised_astuteness[0])

    def local_lipschitz(self, name: str, r: float | None = None) -> Floats:
        """Return each row's largest ratio over its near pairs, or NaN if it has none."""
        return self._table(name, r).local_lipschitz[:, 0]

    def average_sensitivity(self, name: str, r: float | None = None) -> Floats:
        """Return each row's mean ratio over its near pairs, or NaN if it has none."""
        return self._table(name, r).average_sensitivity[:, 0]

    def worst_pairs(self, name: str, r: float | None = None, *, k: int = 10) -> pd.DataFrame:
        """Return the `k` near pairs with the largest ratios; ``i`` and ``j`` are row positions."""
        k = checks.whole_number("k", k, 1)
        table = self._table(name, r)
        k = min(k, int(table.distances.pairs[0]))
        if table.top < k:
            table = self._pairs.tables([name], table.distances.radii, top=k)[name]
        return frames.worst_pairs(table.worst[:k], self._record)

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
        names = [*self._names(names), *(CONTROLS if controls else ())]
        if np.asarray(r).ndim == 0:
            return frames.summary(self._tables(names, r), self._pairs).droplevel("r")
        radii = np.unique([self._radius(one) for one in np.ravel(np.asarray(r)).tolist()])
        if not len(radii):
            raise ValueError(
                "r is an empty list. Give at least one radius, or None for the median."
            )
        tables = self._pairs.tables(names, radii)
        _warn_if_empty(tables[names[0]])
        return frames.summary(tables, self._pairs)

    def _names(self, names: Sequence[str] | None) -> list[str]:
        if names is None:
            return list(self._record.attributions) or [MODEL]
        chosen = [names] if isinstance(names, str) else list(names)
        if not chosen:
            raise ValueError("names is empty. Name at least one explainer, or leave it out.")
        for name in chosen:
            self._require(name)
        return chosen

    def _rows(self, rows: Any) -> NDArray[np.intp]:
        """Read row positions, or a mask with one entry a row."""
        chosen = checks.positions(
            "rows", np.atleast_1d(checks.as_numpy(rows)), len(self._record.data)
        )
        if not chosen:
            raise ValueError("rows must hold at least one position.")
        return np.sort(chosen).astype(np.intp)

    def _live_model(self, purpose: str) -> LiveModel:
        if self._live is None:
            raise ValueError(
                f"{purpose} needs the model, which this study does not hold: it was loaded from a "
                "file or made from arrays. Make the study with xw.evaluate."
            )
        return self._live

    def _require(self, name: str) -> None:
        if isinstance(name, str) and name in self._record.skipped:
            raise ValueError(f"{name!r} has no results. {self._record.skipped[name]}")
        if name == MODEL and self._record.outputs is None:
            raise ValueError("This study has no model outputs. Pass outputs= to Study.")
        if name not in CONTROLS:
            checks.one_of("name", name, self._pairs.names)

    def _require_explainer(self, name: str) -> None:
        self._require(name)
        checks.one_of("name", name, list(self._record.attributions))

    def _radius(self, r: Any) -> float:
        return (
            self._pairs.default_radius
            if r is None
            else checks.real_number("r", r, 0, infinite=True)
        )

    def _has_pairs(self, r: float | None) -> bool:
        """Ask without the warning that a score gives, which from a thread lands in any cell."""
        tables = self._pairs.at_radius(self._names(None), self._radius(r))
        return bool(next(iter(tables.values())).distances.pairs[0])

    def _table(self, name: str, r: float | None) -> RatioTable:
        return self._tables([name], r)[name]

    def _tables(self, names: Sequence[str], r: Any) -> dict[str, RatioTable]:
        for name in names:
            self._require(name)
        tables = self._pairs.at_radius(names, self._radius(r))
        for name in names[:1]:
            _warn_if_empty(tables[name])
        return tables


def read_lams(lam: Any) -> Floats:
    lams = checks.as_floats("lam", lam)
    if not (lams >= 0).all():
        raise ValueError(f"lam must be at least 0, and not NaN; got {lam!r}.")
    return lams


def _warn_if_empty(table: RatioTable) -> None:
    distances = table.distances
    if not distances.pairs[0]:
        checks.warn(
            f"No two distinct rows are within r = {distances.radii[0]:g}, so the scores are NaN. "
            f"The smallest distance is {distances.smallest:.10g}: choose an r at least that large."
        )
