"""Weighted least squares with an intercept, for many responses on one design."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from .._inputs.data import Floats
from ._sampling import widening


class Surrogate:
    def __init__(self, design: Floats, weights: Floats) -> None:
        self.shares = weights / weights.sum()
        self.centre = self.shares @ design
        self._centred = design - self.centre
        rooted = self._centred * np.sqrt(self.shares)[:, None]
        self.gram = rooted.T @ rooted
        self._weighted = rooted * np.sqrt(self.shares)[:, None]

    def slopes(self, values: Floats, k: int | None = None) -> Floats:
        """Fit each row of (responses, samples), on all columns or by K-LASSO."""
        # Taking one value off makes the slopes of a constant response exactly zero.
        moments = (values - values[:, :1]) @ self._weighted
        if k is None or k >= len(self.gram):
            return np.asarray(moments @ self._inverse)
        slopes = np.zeros(moments.shape)
        for row, moment in zip(slopes, moments, strict=True):
            if np.isfinite(moment).all():
                chosen = self._select(moment, k)
                row[chosen] = np.linalg.lstsq(self.gram[np.ix_(chosen, chosen)], moment[chosen])[0]
            else:
                row[:] = np.nan
        return slopes

    def errors(self, values: Floats, slopes: Floats, sizes: list[int]) -> Floats:
        """Return the slopes' standard errors, if the samples come in independent runs of `sizes`.

        Each run pulls the slopes by what the fit leaves of it.
        """
        left = values - values[:, :1]
        left -= (left @ self.shares)[:, None] + slopes @ self._centred.T
        cuts, used = np.cumsum(sizes)[:-1], slopes != 0
        runs = zip(np.split(left, cuts, axis=1), np.split(self._pulls, cuts), strict=True)
        squares = sum((own @ pulls) ** 2 for own, pulls in runs)
        # A fit hides as many samples' worth of its misses as it has slopes.
        free = np.maximum(1 - used.sum(axis=1, keepdims=True) * (self.shares @ self.shares), 0.05)
        count = len(sizes)
        return np.asarray(used * widening(count) * np.sqrt(squares * count / (count - 1) / free))

    @cached_property
    def _pulls(self) -> Floats:
        return np.asarray(self._weighted @ self._inverse)

    def predict(self, values: Floats, slopes: Floats, point: Floats) -> Floats:
        """Return each fitted model's value at one point of the design."""
        return np.asarray(values @ self.shares + slopes @ (point - self.centre))

    @cached_property
    def _inverse(self) -> Floats:
        try:
            factor = scipy.linalg.cho_factor(self.gram)
            return np.asarray(scipy.linalg.cho_solve(factor, np.eye(len(self.gram))))
        except np.linalg.LinAlgError:  # so few samples that some column never changes
            return np.asarray(np.linalg.pinv(self.gram, hermitian=True))

    def _select(self, moment: Floats, k: int) -> NDArray[np.intp]:
        """Return the columns at the last point of the lasso path before it passes k."""
        from sklearn.linear_model import lars_path_gram

        size = np.abs(moment).max()
        if size == 0:
            return np.empty(0, dtype=np.intp)
        # The path stops at a fixed small penalty, so give it a problem of size one.
        path = lars_path_gram(
            moment / size, self.gram, n_samples=1, method="lasso", max_iter=2 * k + 10
        )[2]
        too_many = np.count_nonzero(path, axis=0) > k
        return np.flatnonzero(path[:, too_many.argmax() - 1 if too_many.any() else -1])
