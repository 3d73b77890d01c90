"""The Study: attributions of some rows, and every question about their robustness."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._engine.executors import Workers
from .._inputs import checks
from .._metrics.tables import Floats, RatioTable
from . import exports, frames, storage
from .given import record_from_arrays
from .pairs import Pairs, Resources
from .record import MODEL, Record


class Study:
    """How much explanations change between nearby rows, exactly, over all pairs.

    `evaluate` makes a study from a model. Make one yourself from attributions that you have.

    A pair of rows is *near* when its distance is above 0 and at most the radius ``r``, which
    defaults to `median_distance`. Its *ratio* is the distance between the two explanations over
    the distance between the two rows. Wherever a method takes a name, ``"model"`` scores the
    model's own output.

    Parameters
    ----------
    X : array, tensor or DataFrame
        One row an instance.
    attributions : mapping
        For each explainer's name, an array of X's shape, a DataFrame or a ``shap.Explanation``.
    y : array, optional
        Labels, used for colours and for scores by class.
    outputs : array, optional
        The model's outputs for X.
    p : float
        The norm of all distances: at least 1, or ``inf``.
    scale : {None, "standard"}
        ``"standard"`` divides each numeric feature by its standard deviation before taking
        distances. The attributions are used as they are.
    groups : mapping, optional
        For each categorical feature, its one-hot columns. Their attributions are summed.
    executor : dask.distributed.Client or concurrent.futures.Executor, optional
        Where to compare the pairs.
    """

    def __init__(
        self,
        X: Any,
        attributions: Mapping[str, Any],
        *,
        y: Any = None,
        outputs: Any = None,
        p: float = 2,
        scale: str | None = None,
        groups: Mapping[str, Sequence[Any]] | None = None,
        executor: Any = None,
    ) -> None:
        workers = Workers(executor)
        self._record = record_from_arrays(X, attributions, y, outputs, p, scale, groups, workers)
        self._pairs = Pairs(self._record, Resources(workers))

    @classmethod
    def _of(cls, record: Record, resources: Resources, earlier: Study | None = None) -> Study:
        study = cls.__new__(cls)
        study._record = record
        study._pairs = Pairs(record, resources, earlier._pairs if earlier else None)
        return study

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, (self._record,)

    def __repr__(self) -> str:
        record = self._record
        parts = [
            f"{len(record.data):,} rows",
            f"{record.data.feature_count:,} features",
            ", ".join(record.attributions) or "no explainers",
            *([record.explained] if record.explained else []),
            f"p = {record.p:g}",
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
        """The median distance over all pairs of rows: what ``r=None`` means."""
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
        lams = checks.as_floats("lam", lam)
        if not (lams >= 0).all():
            raise ValueError(f"lam must be at least 0, and not NaN; got {lam!r}.")
        stops, places = np.unique(lams.ravel(), return_inverse=True)
        table = self._pairs.tables([name], [self._radius(r)], stops, top=0)[name]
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
        if len(table.worst) < k:
            table = self._pairs.tables([name], table.distances.radii, top=k)[name]
        return frames.worst_pairs(table.worst[:k], self._record)

    def summary(
        self, r: float | None = None, *, names: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Return every score, with a row for each explainer, or for each of `names`."""
        if names is None:
            names = list(self._record.attributions) or [MODEL]
        return frames.summary(self._tables([names] if isinstance(names, str) else names, r))

    def to_frame(self, name: str) -> pd.DataFrame:
        """Return one explainer's attributions, with X's index and a column for each feature."""
        self._require_explainer(name)
        return exports.attribution_frame(self._record, name)

    def to_shap(self, name: str) -> Any:
        """Return one explainer's attributions as a ``shap.Explanation``, for shap's plots."""
        self._require_explainer(name)
        return exports.shap_explanation(self._record, name)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that `load` opens without the model. A failure keeps the old file."""
        storage.write(self._record, path)

    def _require(self, name: str) -> None:
        if isinstance(name, str) and name in self._record.skipped:
            raise ValueError(f"{name!r} has no results. {self._record.skipped[name]}")
        if name == MODEL and self._record.outputs is None:
            raise ValueError("This study has no model outputs. Pass outputs= to Study.")
        checks.one_of("name", name, self._pairs.names)

    def _require_explainer(self, name: str) -> None:
        self._require(name)
        checks.one_of("name", name, list(self._record.attributions))

    def _radius(self, r: float | None) -> float:
        return self.median_distance if r is None else checks.real_number("r", r, 0, infinite=True)

    def _table(self, name: str, r: float | None) -> RatioTable:
        return self._tables([name], r)[name]

    def _tables(self, names: Sequence[str], r: float | None) -> dict[str, RatioTable]:
        for name in names:
            self._require(name)
        tables = self._pairs.at_radius(names, self._radius(r))
        for name in names[:1]:
            _warn_if_empty(tables[name])
        return tables


def _warn_if_empty(table: RatioTable) -> None:
    distances = table.distances
    if not distances.pairs[0]:
        checks.warn(
            f"No two distinct rows are within r = {distances.radii[0]:g}, so the scores are NaN. "
            f"The smallest distance is {distances.smallest:.10g}: choose an r at least that large."
        )


def _reopened(record: Record) -> Study:
    return Study._of(record, Resources())


def load(path: str | os.PathLike[str]) -> Study:
    """Open a file that `Study.save` wrote. It needs no model, and runs no code from the file."""
    return _reopened(storage.read(path))
