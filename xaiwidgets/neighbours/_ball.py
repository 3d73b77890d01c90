"""The sampled protocol: each row against points drawn uniformly from the ball around it.

A row makes one pair, with its worst point, so astuteness is the share of rows whose largest ratio
is at most λ. Each radius has points of its own.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from .._basics.names import CONTROLS, IDENTITY, MODEL, NOISE
from .._basics.wording import counted
from .._data.data import Data
from .._explaining.live import LiveModel
from .._metrics.edges import Edges, scan_edges, side_by_side
from .._metrics.perturbation import ball_offsets
from .._metrics.sums import Request
from .._metrics.tables import DistanceTable, Floats, Integers, RatioTable, quotient
from .._metrics.vectors import norms
from ..explainers import Explainer
from ._base import Neighbourhood, Pair, Words
from ._stops import rounded

# With no second row to give a distance, the default radius is this share of the row's size.
_SHARE_OF_ROW = 0.1
# Each of the slider's radii runs every explainer again.
_RADII = 6
# How many times smaller than the largest the smallest is. Past that, rounding errors take over.
_SPAN = (100, 10_000)


@dataclass
class Ball(Neighbourhood):
    kind = "ball"
    counted = "row"
    joins_rows = False
    takes_radius = True

    points: int
    radius: float | None = None  # what r=None means
    # By name and then by the radius as text: (rows, points) distances from the row's explanation.
    changes: dict[str, dict[str, Floats]] = field(default_factory=dict, compare=False)
    # With an embedding, by radius: (2, rows, points), each offset's factor and its distance.
    stretches: dict[str, Floats] = field(default_factory=dict, compare=False)

    def __deepcopy__(self, memo: Any) -> Self:
        """A copy is for another study, so it holds nothing that this one measured."""
        return self.within(self.radius)

    def within(self, radius: float | None) -> Self:
        return type(self)(self.points, radius)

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
        if data.categorical.all():
            raise ValueError("neighbours= moves numeric features, and X has none. Leave it out.")
        for label, explainer in explainers.items():
            if not explainer.reruns:
                raise ValueError(
                    f"neighbours= must explain new points, but {label!r} is a fixed array. "
                    "Pass the function that made it."
                )
        arrays = [one for by_radius in self.changes.values() for one in by_radius.values()]
        for held in arrays + [one[k] for one in self.stretches.values() for k in (0, 1)]:
            if held.shape != (len(data), self.points) or not np.isfinite(held).all():
                raise ValueError("the sampled points do not fit the rows")

    def require_radius(self, radius: float) -> None:
        if not 0 < radius < math.inf:
            raise ValueError("With sampled neighbourhoods, r must be finite and above 0.")
        if (held := self.held_radii) is not None and radius not in held:
            self._model_for(radius)

    def prepare(self, name: str, radius: float | None = None) -> None:
        self._changes(name, radius or self.default_radius)

    @property
    def default_radius(self) -> float:
        space = self.space
        size = _SHARE_OF_ROW * float(space.points.lengths(space.points.values[:1].copy())[0])
        return self.radius or space.median_distance or size or 1.0

    @property
    def held_radii(self) -> list[float] | None:
        return None if self.space.live else self.known_radii

    @property
    def known_radii(self) -> list[float]:
        """The radii at which every explainer has been run."""
        names = [name for name in self.space.names if name != MODEL] or [MODEL]
        return sorted(map(float, set.intersection(*(set(self.changes.get(n, ())) for n in names))))

    @property
    def costly_radii(self) -> list[float]:
        """The default, and round radii from the median down to below the closest real pair."""
        if held := self.held_radii:
            return held
        first = self.default_radius
        closest = self.space.overall([IDENTITY])[IDENTITY].distances.smallest
        high = max(first, self.space.median_distance)
        below_real = closest / 2 if math.isfinite(closest) else high
        low = min(first, float(np.clip(below_real, high / _SPAN[1], high / _SPAN[0])))
        radii = np.array([rounded(radius, 1) for radius in np.geomspace(low, high, _RADII)])
        radii[-1] = high
        radii[np.abs(np.log(radii / first)).argmin()] = first
        return sorted(set(radii.tolist()))

    def slider_radii(self, load: int) -> Floats:
        return np.array(self.costly_radii)

    def line_radii(self, marked: float) -> Floats:
        if len(self.known_radii) > 1:
            return np.array(self.known_radii)
        self._model_for(marked / 8)
        return np.array([marked / 8, marked / 4, marked / 2, marked])

    def edges(self, name: str, radius: float) -> Edges:
        rows = np.arange(len(self.space.data))
        worst = rows, self._worst(name, radius)
        changes, distances = self._changes(name, radius), self._distances(radius)
        return Edges(rows, rows, distances[worst], changes[worst])

    def scan(self, names: Sequence[str], request: Request) -> dict[str, RatioTable]:
        def table(name: str, radius: float, overall: RatioTable) -> RatioTable:
            self.require_radius(radius)
            at_radius = replace(request, radii=np.array([radius]))
            apart = self._distances(radius) > 0

            def mean(by_point: Floats) -> Floats:
                total = by_point.sum(axis=1, keepdims=True, where=apart)
                return np.asarray(total / apart.sum(axis=1, keepdims=True).clip(1))

            return replace(  # these two count all of a row's points
                scan_edges(self.edges(name, radius), at_radius, overall),
                row_change=mean(self._changes(name, radius)),
                row_mean=mean(self._ratios(name, radius)),
            )

        return {
            name: side_by_side([table(name, radius, overall) for radius in request.radii.tolist()])
            for name, overall in self.space.overall(names).items()
        }

    def sample_ratios(self, name: str) -> Floats:
        radius = self.default_radius
        return self._ratios(name, radius)[self._distances(radius) > 0]

    def near(self, row: int, radius: float) -> Integers:
        return np.empty(0, np.int64)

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
        if (key := repr(float(radius))) not in self.stretches:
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
        return data.moved(data.values[rows], steps)

    def _identity(self, radius: float) -> Floats:
        space, data = self.space, self.space.data
        if space.distance.has_unit and data.embedding is None:
            return self._distances(radius)
        held, key = self.changes.setdefault(IDENTITY, {}), f"within {float(radius)!r}"
        if key not in held:
            parts, size = [], (1 + self.points) * data.values.size
            for rows in np.array_split(np.arange(len(data)), min(len(data), 1 + size // 2**23)):
                both = data.with_values(np.vstack([data.values[rows], *self._points(rows, radius)]))
                ends = space.distance.of_rows(both.coordinates(space.points.p))
                others = np.arange(len(rows), len(both))
                parts.append(ends.between(others % len(rows), others).reshape(-1, len(rows)).T)
            held[key] = np.vstack(parts)
        return held[key]

    def _changes(self, name: str, radius: float) -> Floats:
        """Return (rows, points): how far each point's explanation is from its row's."""
        if name in CONTROLS:
            return self._noise() if name == NOISE else self._identity(radius)
        held, key = self.changes.setdefault(name, {}), repr(float(radius))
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
        space, numeric = self.space, ~self.space.data.categorical
        generator = np.random.default_rng([space.seed, row])
        offsets = np.zeros((self.points, len(numeric)))
        offsets[:, numeric] = ball_offsets((self.points, numeric.sum()), space.points.p, generator)
        return offsets

    def _explained(self, name: str, rows: Integers, radius: float) -> tuple[Floats, Floats, Floats]:
        """Return the points, and the explanations of the rows and of the points."""
        live, points = self._model_for(radius), self._points(rows, radius)
        if name != MODEL:
            return points, *live.explain_around(name, rows, points, follow=True)
        outputs = live.outputs(points.reshape(-1, points.shape[-1]))
        return points, live.task.outputs[rows], outputs.reshape(*points.shape[:2], -1)

    def _model_for(self, radius: float) -> LiveModel:
        if self.space.live is None:
            known = ", ".join(map(repr, self.known_radii))
            raise ValueError(
                f"Sampling at r = {radius:g} needs the model, which a saved study does not hold. "
                f"This one has r = {known}; for others, make the study again with xw.evaluate."
            )
        return self.space.live
