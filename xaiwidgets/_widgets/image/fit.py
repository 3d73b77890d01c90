"""One output's surrogate, with its lasso path, so that the widget can show it at any K."""

from __future__ import annotations

import numpy as np

from ..._inputs.data import Floats
from ..._inputs.masker import Masks
from ..._inputs.superpixels import Superpixels
from ...explainers._lime.images import proximities, surrogate_on
from ...explainers._lime.surrogate import knot


class LassoFit:
    def __init__(
        self, cut: Superpixels, masks: Masks, values: Floats, sigma: float, most: int
    ) -> None:
        self.masks, self.values, self.distances = masks, values, cut.distances(masks)
        self.proximities = proximities(cut, masks, sigma)
        self.surrogate = surrogate_on(cut, masks, self.proximities)
        self._moment = self.surrogate.moments(values)
        self.penalties, self.path = self.surrogate.path(self._moment, most)

    def knot(self, k: int) -> int:
        return knot(self.path, k)

    def weights(self, k: int) -> Floats:
        return self.surrogate.k_lasso(self._moment, self.path, k)

    def regions(self, k: int) -> list[int]:
        """Return the chosen superpixels, the one with the largest absolute weight first."""
        weights = self.weights(k)
        return sorted(weights.nonzero()[0].tolist(), key=lambda region: -abs(weights[region]))

    def intercept(self, weights: Floats) -> float:
        return float(self.surrogate.predict(self.values, weights, np.zeros(len(weights))))

    def r_squared(self, weights: Floats) -> float:
        """Return the weighted share of the variance that is explained; NaN if there is none."""
        shares, changes = self.surrogate.shares, self.values - self.values[0]
        variance = shares @ (changes - shares @ changes) ** 2
        # At a least-squares fit, the explained variance is the weights times their moments.
        return float(np.clip(weights @ self._moment / variance, 0, 1)) if variance > 0 else np.nan
