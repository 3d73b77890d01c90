"""The sampled protocol: each row against points drawn uniformly from the ball around it.

A row counts as one pair, itself with its worst point, so astuteness is the share of rows whose
largest ratio is at most λ. The tables have the usual shape, but a larger radius draws other
points, so nothing in them is cumulative.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from .._data.data import Data
from .._explaining.live import LiveModel
from .._metrics.distances import norms
from .._metrics.perturbation import ball_offsets
from .._metrics.scan import Request
from .._metrics.tables import (
    WORST_PAIR,
    DistanceTable,
    Floats,
    Integers,
    RatioTable,
    quotient,
    widened,
)
from .._runtime.resources import Resources
from ..explainers._base import Explainer
from .pairs import Pairs
from .record import IDENTITY, MODEL, NOISE, Record

# With no second row to give a distance, the default radius is this share of the row's size.
_SHARE_OF_ROW = 0.1


def require_samplable(data: Data, explainers: Mapping[str, Explainer]) -> None:
    if data.categorical.all():
        raise ValueError("neighbours= moves numeric features, and X has none. Leave it out.")
    for label, explainer in explainers.items():
        if not explainer.reruns:
            raise ValueError(
                f"neighbours= must explain new points, but {label!r} is a fixed array. "
                "Pass the function that made it."
            )


class _OneEnded(DistanceTable):
    ends = 1


@dataclass(frozen=True)
class SampledTable(RatioTable):
    row_mean: Floats = field(default_factory=lambda: np.empty(0))  # over all of a row's points
    worst_stop: Integers = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def average_sensitivity(self) -> Floats:
        return np.minimum(self.row_mean, self.row_max)

    def worst_within(self, stop: int) -> np.typing.NDArray[np.void]:
        """Here ``i`` and ``j`` are both the row, and the distance is to its worst point."""
        return np.compress(self.worst_stop == stop, self.worst)

    def at(self, stop: int) -> SampledTable:
        single = super().at(stop)
        assert isinstance(single, SampledTable)
        stops = np.zeros(len(single.worst), np.int64)
        return replace(single, row_mean=self.row_mean[:, [stop]], worst_stop=stops)


class Point(NamedTuple):
    """A row's worst point."""

    features: Floats
    outputs: Floats
    attributions: Floats
    own_attributions: Floats  # the row's, from the same draws
    distance: float
    ratio: float


class SampledPairs(Pairs):
    def __init__(
        self, record: Record, resources: Resources, live: LiveModel | None, earlier: Pairs | None
    ) -> None:
        super().__init__(record, resources, earlier)
        self._live, self._count = live, record.neighbours or 0

    @property
    def default_radius(self) -> float:
        size = _SHARE_OF_ROW * float(norms(self._points[:1], self._p)[0])
        return self._record.radius or self.median_distance or size or 1.0

    @property
    def known_radii(self) -> list[float]:
        """The radii at which every explainer has been run."""
        keys = [
            key.split("/", 2) for key in list(self._record.extras) if key.startswith("sampled/")
        ]
        each = [
            {float(r) for _, r, own in keys if own == name}
            for name in self._record.attributions or [MODEL]
        ]
        return sorted(set.intersection(*each))

    @property
    def can_sample(self) -> bool:
        return self._live is not None

    def find_median(self) -> float:
        return super().find_median() if len(self._points) > 1 else 0.0

    def changes(self, name: str, radius: float) -> Floats:
        """Return (rows, points): how far each point's explanation is from its row's."""
        if name == IDENTITY:
            return radius * self._lengths()
        if name == NOISE:
            own, generator = self.channel(NOISE), np.random.default_rng(1)
            draws = (generator.standard_normal(own.shape) for _ in range(self._count))
            return np.column_stack([norms(draw - own, self._p) for draw in draws])
        extras, key = self._record.extras, f"sampled/{float(radius)!r}/{name}"
        if key not in extras:
            live = self._model_for(radius)
            self._lengths()  # saved too, since another NumPy may draw other points
            if name != MODEL:  # so that a saved study has the model at every radius that it holds
                self.changes(MODEL, radius)
            parts = [
                self._explained(name, rows, radius)[1:] for rows in live.row_groups(self._count)
            ]
            extras[key] = np.vstack([self._gaps(own, around) for own, around in parts])
        return extras[key]

    def worst_points(self, name: str, radius: float) -> tuple[Floats, Floats]:
        """Return the distance to each row's worst point, and the change there."""
        changes, distances = self.changes(name, radius), radius * self._lengths()
        worst = np.arange(len(changes)), quotient(changes, distances).argmax(axis=1)
        return distances[worst], changes[worst]

    def worst_point(self, name: str, row: int, radius: float) -> Point:
        """Explain one row's points again, to show the worst."""
        changes, distances = self.changes(name, radius)[row], radius * self._lengths()[row]
        k = int(np.argmax(changes / distances))
        points, own, around = self._explained(name, np.array([row]), radius)
        features = self._record.data.with_values(points[k]).features[0]
        outputs = self._model_for(radius).outputs(points[k])[0]
        ratio = float(changes[k] / distances[k])
        return Point(features, outputs, around[k, 0], own[0], float(distances[k]), ratio)

    def sample_distances(self) -> Floats:
        return super().sample_distances() if len(self._points) > 1 else np.empty(0)

    def sample_ratios(self, name: str) -> Floats:
        radius = self.default_radius
        return np.ravel(self.changes(name, radius) / (radius * self._lengths()))

    def scan(self, names: Sequence[str], request: Request) -> dict[str, RatioTable]:
        if not ((request.radii > 0) & np.isfinite(request.radii)).all():
            raise ValueError("With sampled neighbourhoods, r must be finite and above 0.")
        # Locality still divides by the change between any two real rows.
        real = super().scan(names, Request(np.zeros(1), np.empty(0)))
        return {name: self._table(name, request, real[name]) for name in names}

    def _table(self, name: str, request: Request, real: RatioTable) -> SampledTable:
        changes = np.stack([self.changes(name, radius) for radius in request.radii], axis=1)
        distances = request.radii[:, None] * self._lengths()[:, None]
        ratios = quotient(changes, distances)
        counted = np.ones(ratios.shape[:2], np.int64)
        if request.labels is not None:  # only ever used to leave one row out
            counted[request.labels == 1] = 0
        largest = ratios.max(axis=2) * counted
        order = np.argsort(largest, axis=0)
        ascending, limits = np.take_along_axis(largest, order, axis=0).T, widened(request.lams)
        within = np.array([np.searchsorted(row, limits, side="right") for row in ascending])
        running = np.pad(np.cumsum(ascending, axis=1), ((0, 0), (1, 0)))
        rows = order[::-1][: request.top].T
        stops = np.indices(rows.shape)[0].ravel()
        worst = np.empty(rows.size, WORST_PAIR)
        worst["i"] = worst["j"] = rows.ravel()
        worst["ratio"] = largest[worst["i"], stops]
        worst["distance"] = distances[worst["i"], stops, ratios.argmax(axis=2)[worst["i"], stops]]
        inside = largest[:, :1] <= limits if request.by_row else None
        return SampledTable(
            distances=replace(
                _OneEnded(**vars(real.distances)), radii=request.radii, row_pairs=counted
            ),
            lams=request.lams,
            within=within,
            within_sum=np.take_along_axis(running, within, axis=1),
            row_max=largest,
            row_sum=largest,
            row_change=changes.mean(axis=2),
            row_change_all=real.row_change_all,
            differing_duplicates=real.differing_duplicates,
            worst=worst,
            top=request.top,
            row_within=None
            if inside is None
            else np.stack([inside, inside * largest[:, :1]], axis=2),
            row_mean=ratios.mean(axis=2),
            worst_stop=stops,
        )

    def _model_for(self, radius: float) -> LiveModel:
        if self._live is None:
            known = ", ".join(map(repr, self.known_radii))
            raise ValueError(
                f"Sampling at r = {radius:g} needs the model, which a saved study does not hold. "
                f"This one has r = {known}; for others, make the study again with xw.evaluate."
            )
        return self._live

    def _offsets(self, row: int) -> Floats:
        """Return (points, numeric features) in the unit ball; the same for every radius."""
        generator = np.random.default_rng([self._record.provenance["seed"], row])
        numeric = int(np.count_nonzero(~self._record.data.categorical))
        return ball_offsets((self._count, numeric), self._p, generator)

    def _lengths(self) -> Floats:
        extras = self._record.extras
        if "lengths" not in extras:
            rows = range(len(self._points))
            extras["lengths"] = np.array([norms(self._offsets(row), self._p) for row in rows])
        return extras["lengths"]

    def _explained(self, name: str, rows: Integers, radius: float) -> tuple[Floats, Floats, Floats]:
        """Return the points, and the explanations of the rows and of the points."""
        live, data = self._model_for(radius), self._record.data
        offsets = np.stack([self._offsets(int(row)) for row in rows], axis=1)
        points = np.repeat(data.values[None, rows], self._count, axis=0)
        points[..., ~data.categorical[data.feature_of]] += (
            radius * offsets * data.divisors[~data.categorical]
        )
        if name != MODEL:
            return points, *live.explain_around(name, rows, points, follow=True)
        outputs = live.outputs(points.reshape(-1, points.shape[-1]))
        return points, live.task.outputs[rows], outputs.reshape(*points.shape[:2], -1)

    def _gaps(self, own: Floats, around: Floats) -> Floats:
        return np.column_stack([norms(copy - own, self._p) for copy in around])
