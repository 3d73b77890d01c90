"""LIME's neighbourhood of a row, which both backends share.

A *design* has a column for each feature that varies. A numeric feature's holds standard normal
noise. A categorical feature's holds 1 to keep the row's category, and 0 to take a donor row's.
"""

from __future__ import annotations

import math

import numpy as np

from .._data.data import Data, Floats
from ._questions.slope import Slope


class LimeDesign:
    def __init__(self, data: Data, sigma: float) -> None:
        self.data, self._sigma = data, sigma
        self.varied = np.flatnonzero((data.spread > 0) | data.categorical)
        self.categorical = data.categorical[self.varied]
        self._squared_width = 0.75**2 * len(self.varied)
        self._units = np.where(self.categorical, 1.0, sigma * data.spread[self.varied])

    def donors(self, count: int, generator: np.random.Generator) -> Floats | None:
        """Draw real rows to take categories from, each about equally often."""
        if not self.categorical.any():
            return None
        rows = np.resize(generator.permutation(len(self.data)), count)
        return np.asarray(self.data.values[generator.permutation(rows)])

    def weights(self, design: Floats) -> Floats:
        """Weigh by distance from the row, with the lime package's Gaussian kernel and width."""
        moved = design - self.categorical
        return np.asarray(np.exp(-np.einsum("ij,ij->i", moved, moved) / (2 * self._squared_width)))

    def question(self, kernel_width: float | None = None) -> Slope:
        """The weights narrow the Gaussian noise, and make a swap of category rarer than even."""
        squared = kernel_width**2 if kernel_width else self._squared_width
        return Slope(
            self._sigma / math.sqrt(1 + 1 / squared), swaps=1 / (1 + math.exp(0.5 / squared))
        )

    def moves(self, design: Floats, donors: Floats | None) -> tuple[Floats, Floats | None]:
        """Return, by column, `offsets` and `kept`: the points are ``row * kept + offsets``."""
        by_feature = np.zeros((len(design), self.data.feature_count))
        by_feature[:, self.varied] = design * self._units
        if donors is None:
            return by_feature, None
        by_column = by_feature[:, self.data.feature_of]
        swappable = self.data.categorical[self.data.feature_of]
        kept = np.where(swappable, by_column, 1.0)
        return np.where(swappable, (1 - kept) * donors, by_column), kept

    def per_unit(self, slopes: Floats) -> Floats:
        """Turn slopes on the design into attributions of all features."""
        attributions = np.zeros((len(slopes), self.data.feature_count))
        attributions[:, self.varied] = slopes / self._units
        return attributions
