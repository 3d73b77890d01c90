"""The sampled protocol: each row against points drawn uniformly from the ball around it.

A row makes one pair, with its worst point, so astuteness is the share of rows whose largest ratio
is at most λ.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from .._basics.names import CONTROLS, IDENTITY, MODEL, NOISE
from .._basics.wording import counted
from .._inputs.data import Data
from .._metrics.edges import Edges
from .._metrics.perturbation import ball_offsets
from .._metrics.scan import Request
from .._metrics.tables import DistanceTable, Floats, Integers, RatioTable, quotient
from .._metrics.vectors import norms
from ..explainers import Explainer
from ._around import Around
from ._base import Pair, Words


@dataclass
class Ball(Around):
    kind = "ball"

    points: int
    radius: float | None = None  # what r=None means
    # By name and then by the radius as text: (rows, points) distances from the row's explanation.
    changes: dict[str, dict[str, Floats]] = field(default_factory=dict, compare=False)
    # With an embedding, by radius: (2, rows, points), each offset's factor and its distance.
    stretches: dict[str, Floats] = field(default_factory=dict, compare=False)

    def within(self, radius: float | None) -> Self:
        return type(self)(self.points, radius)

    def measured_radii(self, name: str) -> Iterable[str]:
        return list(self.changes.get(name, ()))

    @property
    def phrase(self) -> str:
        return f"{self.points} sampled neighbours a row"

    @property
    def words(self) -> Words:
        return Words(
            protocol=f"{counted(self.points, 'point')} sampled around each row",
            heading=f"{self.points} samples a row",
            introduction="sampled neighbourhoods. Each row is compared with points drawn within r "
            f"of it, {self.points} a row, and makes one pair with the worst of them.",
            near="row",
            extent=f" against the worst of {self.points:,} points sampled within r.",
            basis="Each row counts as one pair, with its worst sampled point.",
            share="rows whose largest",
            dot="a row and its worst sampled point",
            breaks="Red rings mark rows that break λ.",
            chosen="The most sensitive selected row",
            partner="worst sampled point",
            unknown=". Its worst sampled point needs the model",
            awaited="Explaining the points around this row…",
        )

    def basis(self, pairs: int) -> str:
        return f"{self.points} sampled points a row"

    def sentence(self, within: str, distances: DistanceTable) -> str:
        if self.space.data.embedding is not None:
            return (
                f"Each row was compared with {counted(self.points, 'point')} in random directions "
                f"from it, within {within} in the embedding, and scored by its worst point."
            )
        return (
            f"Each row was compared with {counted(self.points, 'point')} drawn uniformly "
            f"from the ball of radius {within} around it, and scored by its worst point."
        )

    def require_usable(self, data: Data, explainers: Mapping[str, Explainer]) -> None:
        super().require_usable(data, explainers)
        arrays = [one for by_radius in self.changes.values() for one in by_radius.values()]
        for held in arrays + [one[k] for one in self.stretches.values() for k in (0, 1)]:
            if held.shape != (len(data), self.points) or not np.isfinite(held).all():
                raise ValueError("the sampled points do not fit the rows")

    def prepare(self, name: str, radius: float | None = None) -> None:
        self._changes(name, radius or self.default_radius)

    def edges(self, name: str, radius: float) -> Edges:
        rows = np.arange(len(self.space.data))
        worst = rows, self._worst(name, radius)
        changes, distances = self._changes(name, radius), self._distances(radius)
        return Edges(rows, rows, distances[worst], changes[worst])

    def _table(self, name: str, request: Request, overall: RatioTable) -> RatioTable:
        radius = float(request.radii[0])
        apart = self._distances(radius) > 0

        def mean(by_point: Floats) -> Floats:
            total = by_point.sum(axis=1, keepdims=True, where=apart)
            return np.asarray(total / apart.sum(axis=1, keepdims=True).clip(1))

        return replace(  # these two count all of a row's points
            super()._table(name, request, overall),
            row_change=mean(self._changes(name, radius)),
            row_mean=mean(self._ratios(name, radius)),
        )

    def sample_ratios(self, name: str) -> Floats:
        radius = self.default_radius
        return self._ratios(name, radius)[self._distances(radius) > 0]

    def neighbour_counts(self, table: RatioTable) -> Integers:
        return np.full(len(self.space.data), self.points)

    def pair(self, name: str, row: int, other: int, radius: float) -> Pair:
        """Explain the row's points again, to show the worst."""
        ratios, data = self._ratios(name, radius)[row], self.space.data
        k, live = int(self._worst(name, radius)[row]), self._model_for(radius)
        points, own, around = self._explained(name, np.array([row]), radius)
        return Pair(
            row,
            None,
            data.with_values(np.vstack([data.values[row], points[k]])).features,
            np.vstack([own, around[k]]),
            np.vstack([live.task.outputs[row], live.outputs(points[k])]),
            float(self._distances(radius)[row, k]),
            float(ratios[k]),
        )

    def worst_pair(self, name: str, row: int, radius: float) -> Pair | None:
        return self.pair(name, row, row, radius) if self.space.live else None

    def _ratios(self, name: str, radius: float) -> Floats:
        return quotient(self._changes(name, radius), self._distances(radius))

    def _worst(self, name: str, radius: float) -> Integers:
        return np.asarray(np.nan_to_num(self._ratios(name, radius), nan=-1).argmax(axis=1))

    def _distances(self, radius: float) -> Floats:
        if self.space.data.embedding is None:
            return radius * self._lengths()
        return np.asarray(self._stretched(radius)[1])

    def _stretched(self, radius: float) -> Floats:
        if (key := self.key(radius)) not in self.stretches:
            live, p = self._model_for(radius), self.space.points.p
            groups = live.row_groups(self.points)
            parts = [live.stretches(rows, self._steps(rows, radius), p) for rows in groups]
            self.stretches[key] = np.concatenate(parts, axis=2).swapaxes(1, 2)
        return self.stretches[key]

    def _steps(self, rows: Integers, radius: float) -> Floats:
        return radius * np.stack([self._offsets(int(row)) for row in rows], axis=1)

    def _points(self, rows: Integers, radius: float) -> Floats:
        """Return (points, rows, columns)."""
        data, steps = self.space.data, self._steps(rows, radius)
        if data.embedding is not None:
            steps *= self._stretched(radius)[0, rows].T[..., None]
        return data.ungrouped.moved(data.values[rows], steps)

    def _identity(self, radius: float) -> Floats:
        space, data = self.space, self.space.data
        if space.distance.has_unit and data.embedding is None:
            return self._distances(radius)
        held, key = self.changes.setdefault(IDENTITY, {}), f"within {float(radius)!r}"
        if key not in held:
            parts, size = [], (1 + self.points) * data.values.size
            for rows in np.array_split(np.arange(len(data)), min(len(data), 1 + size // 2**23)):
                both = data.with_points(np.vstack([data.values[rows], *self._points(rows, radius)]))
                ends = space.distance.of_rows(both.coordinates(space.points.p))
                others = np.arange(len(rows), len(both))
                parts.append(ends.between(others % len(rows), others).reshape(-1, len(rows)).T)
            held[key] = np.vstack(parts)
        return held[key]

    def _changes(self, name: str, radius: float) -> Floats:
        """Return (rows, points): how far each point's explanation is from its row's."""
        if name in CONTROLS:
            return self._noise() if name == NOISE else self._identity(radius)
        held, key = self.changes.setdefault(name, {}), self.key(radius)
        if key not in held:
            groups = self._model_for(radius).row_groups(self.points)
            self._lengths()
            if name != MODEL:  # so that a saved study has the model at every radius that it holds
                self._changes(MODEL, radius)
            parts = (self._explained(name, rows, radius)[1:] for rows in groups)
            held[key] = np.vstack([self.space.changes(name, *part) for part in parts])
        return held[key]

    def _noise(self) -> Floats:
        own, generator = self.space.channel(NOISE), np.random.default_rng(1)
        draws = (generator.standard_normal(own.shape) for _ in range(self.points))
        return self.space.changes(NOISE, own, draws)

    def _lengths(self) -> Floats:
        """Return the distances in the unit ball. They are held: another NumPy may draw others."""
        held = self.changes.setdefault(IDENTITY, {})
        if "1.0" not in held:
            rows, p = range(len(self.space.data)), self.space.points.p
            held["1.0"] = np.array([norms(self._offsets(row), p) for row in rows])
        return held["1.0"]

    def _offsets(self, row: int) -> Floats:
        """Return (points, features) in the unit ball; the same for every radius."""
        space = self.space
        data = space.data.ungrouped
        numeric = ~data.categorical & ~np.isnan(data.features[row])
        generator = np.random.default_rng([space.seed, row])
        offsets = np.zeros((self.points, len(numeric)))
        if count := int(numeric.sum()):
            offsets[:, numeric] = ball_offsets((self.points, count), space.points.p, generator)
        return offsets

    def _explained(self, name: str, rows: Integers, radius: float) -> tuple[Floats, Floats, Floats]:
        """Return the points, and the explanations of the rows and of the points."""
        live, points = self._model_for(radius), self._points(rows, radius)
        if name != MODEL:
            return points, *live.explain_around(name, rows, points, follow=True)
        outputs = live.outputs(points.reshape(-1, points.shape[-1]))
        return points, live.task.outputs[rows], outputs.reshape(*points.shape[:2], -1)
