"""What lies behind a `Study`: its record, pairs and model. Checks, views and widgets use it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._basics import checks
from .._basics.names import CONTROLS, MODEL
from .._engine.live import LiveModel
from .._engine.new_rows import NewRows
from .._metrics.tables import Floats, RatioTable
from .._runtime.limits import require_time
from .._runtime.resources import Resources
from ..neighbours._all_pairs import AllPairs
from ..neighbours._space import PairCache, Space
from .far_rows import FarRows
from .record import Record


class Analysis:
    """A record, its pairs, and the model if there is one. Its methods read users' arguments."""

    def __init__(
        self,
        record: Record,
        resources: Resources,
        live: LiveModel | None = None,
        memory: PairCache | None = None,
    ) -> None:
        """`live` is absent from a study that was loaded, or made from arrays."""
        self.record, self.resources, self.live = record, resources, live
        memory = memory or PairCache(record.data.points(record.p))
        self.space = Space(
            record.data,
            record.channels,
            memory,
            resources,
            record.distance,
            # A file holds the rows' embedding, but not the function that new points would need.
            live if record.data.embedding is None or (live and live.embedder) else None,
            record.seed,
            record.neighbourhood.quadratic,
            [name for name, method in record.methods.items() if method.unit == "slope"],
        )
        self.pairs = record.neighbourhood.over(self.space)

    def grown(self, record: Record) -> Analysis:
        """Return that of the same rows with more explainers, keeping what is known."""
        return Analysis(record, self.resources, self.live, self.space.memory)

    def all_pairs(self, channels: dict[str, Floats], p: float) -> AllPairs:
        """Return every pair of the same rows, in their own space, with other arrays to compare."""
        data = self.record.data
        if not self.pairs.quadratic:  # or else the study itself would have been refused
            widths = [one.shape[1] for one in channels.values()]
            way_out = "This check needs them all, whatever neighbours= is. Study"
            require_time(
                len(data), [data.feature_count, *widths], p, self.resources.executor, way_out
            )
        return AllPairs().over(
            Space(data, channels, PairCache(data.coordinates(p)), self.resources)
        )

    @cached_property
    def new_rows(self) -> NewRows:
        return NewRows(self.live_model("Explaining new rows"))

    @cached_property
    def far_rows(self) -> FarRows:
        return FarRows(self.record.data)

    @property
    def copies(self) -> int:
        """How many times a row is explained: itself, and each named change of it."""
        return 1 + len(getattr(self.pairs, "labels", ()))

    @property
    def notes(self) -> list[str]:
        """What a reader should know before any score."""
        own = self.pairs.doubt(self.pairs.default_radius), self.pairs.estimated
        return [*self.record.notes, *filter(None, own)]

    def names(self, names: Sequence[str] | None) -> list[str]:
        if names is None:
            return list(self.record.attributions) or [MODEL]
        chosen = [names] if isinstance(names, str) else list(names)
        if not chosen:
            raise ValueError("names is empty. Name at least one explainer, or leave it out.")
        for name in chosen:
            self.require(name)
        return chosen

    def rows(self, rows: Any) -> NDArray[np.intp]:
        """Read row positions, or a mask with one entry a row."""
        chosen = checks.positions(
            "rows", np.atleast_1d(checks.as_numpy(rows)), len(self.record.data)
        )
        if not chosen:
            raise ValueError("rows must hold at least one position.")
        return np.sort(chosen).astype(np.intp)

    def live_model(self, purpose: str) -> LiveModel:
        if self.live is None:
            raise ValueError(
                f"{purpose} needs the model, which this study does not hold: it was loaded from a "
                "file or made from arrays. Pass it as xw.load(path, model=model), or make the "
                "study with xw.evaluate."
            )
        return self.live

    def require(self, name: str) -> None:
        if not isinstance(name, str) and hasattr(name, "__len__"):
            raise ValueError(
                f"name must be one of {checks.listed(self.space.names)}; got something of type "
                f"{type(name).__name__}. Check the order of the arguments."
            )
        if name in self.record.skipped:
            raise ValueError(f"{name!r} has no results. {self.record.skipped[name]}")
        if name == MODEL and self.record.outputs is None:
            raise ValueError("This study has no model outputs. Pass outputs= to Study.")
        if name not in CONTROLS:
            checks.one_of("name", name, self.space.names)

    def require_explainer(self, name: str) -> None:
        self.require(name)
        checks.one_of("name", name, list(self.record.attributions))

    def radius(self, r: Any) -> float:
        return (
            self.pairs.default_radius if r is None else checks.real_number("r", r, 0, infinite=True)
        )

    def has_pairs(self, r: float | None) -> bool:
        """Ask without the warning that a score gives, which from a thread lands in any cell."""
        tables = self.pairs.at_radius(self.names(None), self.radius(r))
        return bool(next(iter(tables.values())).distances.pairs[0])

    def table(self, name: str, r: float | None) -> RatioTable:
        return self.tables([name], r)[name]

    def tables(self, names: Sequence[str], r: Any) -> dict[str, RatioTable]:
        for name in names:
            self.require(name)
        tables = self.pairs.at_radius(names, self.radius(r))
        for name in names[:1]:
            warn_if_empty(tables[name])
        return tables


def warn_if_empty(table: RatioTable) -> None:
    distances = table.distances
    if not distances.pairs[0]:
        remedy = (
            f"The smallest distance is {distances.smallest:.10g}: choose an r at least that large."
            if np.isfinite(distances.smallest)
            else "No r has a pair to count; verdict().notes says what was left out."
        )
        checks.warn(
            f"No two distinct rows are within r = {distances.radii[0]:g}, so the scores are NaN. "
            + remedy
        )
