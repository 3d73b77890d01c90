"""The slope of the output, averaged over Gaussian noise around the row."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..._inputs.data import Data, Floats
from ..._inputs.missing import where_present
from .._task import Task
from .base import Estimand, Probes

# In standard deviations: the noise over which a plain gradient is measured without autograd.
_LEAST_SIGMA = 1e-3
# It is larger, up to the second figure, if a step would span fewer roundings than the first.
_ROUNDINGS, _COARSEST_SIGMA = 100, 0.25
# The step toward an average category, as a share of the way there.
_GROUP_STEP = 0.01


@dataclass(frozen=True)
class Slope(Estimand):
    """For one standard deviation of a number. A category gets its effect against a real row's.

    So does a missing number, where there are `swaps`. Otherwise it gets zero.
    """

    use = "what a change would do"

    sigma: float
    in_spreads: bool = True  # or else `sigma` is in the features' own units
    # The chance that each other category is a real row's too. With None they stay, and a one-hot
    # group gets its gradient along the line from the average row.
    swaps: float | None = None
    signed: bool = True
    pull: float = 0.0  # the noise is centred this share of the way to the average row

    @property
    def title(self) -> str:
        width = f"{self.sigma:.2g}{' SD' if self.in_spreads else ''}"
        slope = f"slope over {width}" if self.sigma else "gradient"
        place = ", nearer the mean" if self.pull else ""
        return f"{'' if self.signed else 'size of the '}{slope}{place}"

    def units(self, data: Data) -> Floats:
        return data.slope_units

    def calls(self, data: Data, features: int, *, by_gradient: bool) -> int:
        switches = int((data.categorical | data.incomplete).sum())
        return 3 + 2 * min(features, switches) if by_gradient else 2 * features

    def is_certain(self, data: Data, *, by_gradient: bool) -> bool:
        return by_gradient and not self.sigma and not data.levels

    def measure(self, probes: Probes) -> Floats:
        data, generator, own = probes.task.data, probes.generator, probes.own
        sigma = self.sigma or (0 if probes.by_gradient else _least_sigma(probes.task))
        spread = data.spread[data.feature_of]
        reach = sigma * (spread if self.in_spreads else np.ones(len(spread)))
        if self.pull:
            own = own + self.pull * (data.mean_row - own)
        around = reach * generator.standard_normal(own.shape, np.float32)
        around += own
        switches, donors = self._switches(data, own), own
        if switches.any():
            donors = data.population.values[(probes.shares * len(data.population)).astype(np.intp)]
            if self.swaps:
                swapped = generator.random(switches.shape) < self.swaps
                around = data.mixed(donors, around, swapped & switches)
        if probes.by_gradient:
            found = probes.picked(data.fold(where_present(probes.gradients(around), own) * spread))
        else:
            # With a half-width from χ₃, a difference has the mean of the slope, even across steps.
            widths = np.sqrt(generator.chisquare(3, (len(own), data.feature_count)))
            step = widths[:, data.feature_of] * reach
            found = probes.differences(around, (own + step, own - step), data.spread)
            in_spreads = data.fold(step / np.where(spread > 0, spread, 1))
            found /= np.where(found != 0, 2 * probes.picked(in_spreads), 1)
        if switches.any():
            found += self._of_switches(probes, around, donors)
        return found if self.signed else np.abs(found)

    def _switches(self, data: Data, own: Floats) -> NDArray[np.bool_]:
        """Return (k, features): those that are held against a real row's, and have no slope."""
        missing = np.isnan(own).take(data.first_columns, axis=1)
        return np.asarray(data.categorical | (missing & (self.swaps is not None)))

    def _of_switches(self, probes: Probes, around: Floats, donors: Floats) -> Floats:
        data, own = probes.task.data, probes.own
        grouped = np.zeros(data.feature_count, dtype=bool)
        if self.swaps is None:
            grouped[[data.feature_of[columns[0]] for columns in data.groups.values()]] = True
        found = probes.differences(around, (own, donors), self._switches(data, own) & ~grouped)
        if not grouped.any():
            return found
        line = where_present(own - data.mean_row, own)
        if probes.by_gradient:
            return found + probes.picked(data.fold(probes.gradients(around) * line) * grouped)
        ends = around + _GROUP_STEP * line, around - _GROUP_STEP * line
        return found + probes.differences(around, ends, grouped) / (2 * _GROUP_STEP)


def _least_sigma(task: Task) -> float:
    needed = _ROUNDINGS * task.rounding / (task.explained.std() or np.inf)
    return float(np.clip(needed, _LEAST_SIGMA, _COARSEST_SIGMA))
