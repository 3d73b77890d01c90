"""LIME's neighbourhood of a row, which both backends share.

A *design* has a column for each feature that varies. A numeric feature's holds standard normal
noise. A category, or a number that the row misses, is a *switch*: its column holds 1 to keep the
row's state, and 0 to take a donor row's.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from ..._inputs.data import Data, Floats
from .._estimands.slope import Slope
from .._sampling import run_sizes


class LimeDesign:
    def __init__(self, data: Data, sigma: float, missing: NDArray[np.bool_] | None = None) -> None:
        """`missing` are the columns in which the row has no number."""
        self.data, self._sigma = data, sigma
        absent = False if missing is None else missing[data.first_columns]
        self._swappable = data.categorical | absent
        self.varied = np.flatnonzero((data.spread > 0) | self._swappable)
        self.switches = self._swappable[self.varied]
        self._squared_width = 0.75**2 * len(self.varied)
        spread = data.spread[self.varied]
        # A missing number's effect becomes a slope over one spread, like the rest of its column.
        self._units = np.where(self.switches, np.where(spread > 0, spread, 1.0), sigma * spread)

    def donors(self, count: int, seed: int) -> Floats | None:
        """Draw real rows for the switches to take, each about equally often."""
        if not self.switches.any():
            return None
        population, generator = self.data.population, np.random.default_rng(seed)
        runs = [np.resize(generator.permutation(len(population)), n) for n in run_sizes(count)]
        return np.asarray(
            population.values[np.hstack([generator.permutation(one) for one in runs])]
        )

    def weights(self, design: Floats) -> Floats:
        """Weigh by distance from the row, with the lime package's Gaussian kernel and width."""
        moved = design - self.switches
        return np.asarray(np.exp(-np.einsum("ij,ij->i", moved, moved) / (2 * self._squared_width)))

    def estimand(self, kernel_width: float | None = None) -> Slope:
        """The weights narrow the Gaussian noise, and make a swap of category rarer than even."""
        squared = kernel_width**2 if kernel_width else self._squared_width
        return Slope(
            self._sigma / math.sqrt(1 + 1 / squared), swaps=1 / (1 + math.exp(0.5 / squared))
        )

    def moves(
        self, design: Floats, donors: Floats | None
    ) -> tuple[Floats, NDArray[np.bool_] | None]:
        """Return, by column, `offsets` and `kept`: the points are the kept row plus the offsets."""
        by_feature = np.zeros((len(design), self.data.feature_count))
        by_feature[:, self.varied] = design * self._units
        if donors is None:
            return by_feature, None
        by_column = by_feature[:, self.data.feature_of]
        swappable = self._swappable[self.data.feature_of]
        kept = ~swappable | (by_column > 0)
        return np.where(swappable, np.where(kept, 0.0, donors), by_column), kept

    def per_unit(self, slopes: Floats) -> Floats:
        """Turn slopes on the design into attributions of all features."""
        attributions = np.zeros((len(slopes), self.data.feature_count))
        attributions[:, self.varied] = slopes / self._units
        return attributions
