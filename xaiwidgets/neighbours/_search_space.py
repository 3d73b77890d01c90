"""Where a search may step from some of a study's rows, and what the model is like there."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._engine.live import LiveModel
from .._metrics.tables import Floats, Integers
from ._new_points import keeps_class


@dataclass(frozen=True, eq=False)
class ModelSearchSpace:
    """Steps are (steps, rows, features), in radii."""

    live: LiveModel
    rows: Integers
    radius: float
    p: float

    @cached_property
    def movable(self) -> NDArray[np.bool_]:
        data = self.live.task.data.ungrouped
        return np.asarray(~data.categorical & ~np.isnan(data.features[self.rows]))

    @cached_property
    def positions(self) -> Floats:
        scaled = self.live.task.data.ungrouped.scaled_features[self.rows]
        return np.where(self.movable, scaled / self.radius, 0)

    def reached(self, steps: Floats) -> tuple[Floats, Floats]:
        """Return the points, and their distances from the rows."""
        data, steps = self.live.task.data.ungrouped, steps * self.radius
        factors, distances = self.live.stretches(self.rows, steps, self.p)
        return data.moved(data.values[self.rows], steps * factors[..., None]), distances

    def outputs(self, points: Floats) -> Floats:
        flat = self.live.outputs(points.reshape(-1, points.shape[-1]))
        return flat.reshape(*points.shape[:2], -1)

    def allows(self, steps: Floats) -> NDArray[np.bool_]:
        points, distances = self.reached(steps)
        after = self.outputs(points).reshape(distances.size, -1)
        before = np.tile(self.live.task.outputs[self.rows], (len(steps), 1))
        usable = np.asarray(np.isfinite(after).all(axis=1))
        kept = keeps_class(self.live, before, np.where(usable[:, None], after, before))
        return np.asarray((usable & kept).reshape(distances.shape) & (distances >= self.radius / 2))

    def slopes(self, steps: Floats) -> Floats | None:
        task = self.live.task
        if task.model.no_gradients:
            return None
        data = task.data.ungrouped
        points = data.moved(data.values[self.rows], steps * self.radius)
        with self.live.in_use():
            found = task.gradients(points, task.targets[self.rows])
        return np.asarray(np.nan_to_num(data.fold(found), posinf=0, neginf=0) * data.divisors)
