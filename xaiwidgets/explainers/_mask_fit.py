"""K-LASSO on masks of superpixels, with the path that it chooses from."""

from __future__ import annotations

import numpy as np

from .._inputs.data import Floats
from .._inputs.masker import Masks
from .._inputs.superpixels import Superpixels
from ._surrogate import Surrogate

# Keeps the path going where a narrow kernel leaves fewer samples than superpixels.
_RIDGE = 1e-9


class MaskFit:
    """The surrogate of one output, for any K up to `most` and for all superpixels.

    A superpixel that looks the same when hidden is left out, so that its weight is exactly 0.
    """

    def __init__(
        self, cut: Superpixels, masks: Masks, values: Floats, sigma: float, most: int | None
    ) -> None:
        self.masks, self.values = masks, values
        self.distances = cut.distances(masks)
        with np.errstate(over="ignore", under="ignore"):
            self.proximities = np.exp(-((self.distances / sigma) ** 2))
        self._used = np.flatnonzero(cut.costs)
        self._surrogate = Surrogate(masks[:, self._used].astype(float), self.proximities)
        self.penalties, self.path = np.zeros(1), np.zeros((cut.count, 1))
        # Taking one value off makes the slopes of a constant response exactly zero.
        centred = masks[:, self._used] - self._surrogate.centre
        self._moment = (self._surrogate.shares * (values - values[0])) @ centred
        if most is not None and np.isfinite(self._moment).all() and self._moment.any():
            self._trace_path(most)

    @property
    def effective_samples(self) -> float:
        """Kish's count: how many equally weighted samples would tell as much."""
        return float(1 / (self._surrogate.shares**2).sum())

    def knot(self, k: int) -> int:
        """Return the last point of the path before it holds more than k superpixels."""
        too_many = np.count_nonzero(self.path, axis=0) > k
        return int(too_many.argmax() if too_many.any() else len(too_many)) - 1

    def weights(self, k: int | None) -> Floats:
        weights = np.zeros(len(self.path))
        if not np.isfinite(self._moment).all():
            return weights + np.nan
        if k is None or k >= len(self._used):
            chosen = np.arange(len(self._used))
        else:
            chosen = np.flatnonzero(self.path[self._used, self.knot(k)])
        gram = self._surrogate.gram[np.ix_(chosen, chosen)]
        weights[self._used[chosen]] = np.linalg.lstsq(gram, self._moment[chosen])[0]
        return weights

    def regions(self, k: int) -> list[int]:
        """Return the chosen superpixels, the one with the largest absolute weight first."""
        weights = self.weights(k)
        return sorted(weights.nonzero()[0].tolist(), key=lambda region: -abs(weights[region]))

    def intercept(self, weights: Floats) -> float:
        nothing_kept = np.zeros(len(self._used))
        return float(self._surrogate.predict(self.values, weights[self._used], nothing_kept))

    def r_squared(self, weights: Floats) -> float:
        """Return the weighted share of the variance that is explained; NaN if there is none."""
        shares, changes = self._surrogate.shares, self.values - self.values[0]
        variance = shares @ (changes - shares @ changes) ** 2
        # At a least-squares fit, the explained variance is the weights times their moments.
        explained = weights[self._used] @ self._moment
        return float(np.clip(explained / variance, 0, 1)) if variance > 0 else np.nan

    def _trace_path(self, most: int) -> None:
        from sklearn.linear_model import lars_path_gram

        # The solver's tolerances are fixed, so give it a problem of size one.
        size, spread = np.abs(self._moment).max(), self._surrogate.gram.diagonal().max()
        if min(size, spread) < np.sqrt(np.finfo(float).tiny):
            return
        gram = self._surrogate.gram / spread + _RIDGE * np.eye(len(self._used))
        penalties, _, path = lars_path_gram(
            self._moment / size, gram, n_samples=1, method="lasso", max_iter=2 * most + 10
        )
        # A weight that leaves the path can stop a rounding error short of zero.
        path[np.abs(path) < 1e-12] = 0
        self.penalties = penalties * size
        self.path = np.zeros((len(self.path), len(penalties)))
        self.path[self._used] = path * (size / spread)
