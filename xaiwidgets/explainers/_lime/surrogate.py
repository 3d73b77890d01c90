"""LIME's surrogate: weighted least squares with an intercept, for many responses on one design."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import scipy.linalg

from ..._inputs.data import Floats
from .._sampling import widening

# Keeps the lasso path going where a narrow kernel leaves fewer samples than columns.
_RIDGE = 1e-9
# A response that varies in fewer samples than this may have jumps that no sample met.
_FEW_SAMPLES = 20


class Surrogate:
    """A column of zeros gets a slope of exactly 0."""

    def __init__(self, design: Floats, weights: Floats, runs: Sequence[int] = ()) -> None:
        """The samples come in independent `runs` of these sizes, unless they are all there are."""
        self.shares, self._runs = weights / weights.sum(), runs
        self._centre = self.shares @ design
        self._centred = design - self._centre
        rooted = self._centred * np.sqrt(self.shares)[:, None]
        self._gram = rooted.T @ rooted
        self._weighted = rooted * np.sqrt(self.shares)[:, None]
        self._varied = np.flatnonzero(design.any(axis=0))

    @property
    def effective_samples(self) -> float:
        """Kish's count: how many equally weighted samples would tell as much."""
        return float(1 / (self.shares @ self.shares))

    def fit(self, values: Floats, k: int | None, jumps: Floats | None = None) -> Floats:
        """Fit each row of (responses, samples). Return lines of slopes, and then of their errors.

        `jumps` is how far each response could be from its samples, in a place that they missed.
        """
        moments = self.moments(values)
        if k is None or k >= len(self._varied):
            slopes = moments @ self._inverse
        else:
            slopes = np.array([self.k_lasso(one, self.path(one, k)[1], k) for one in moments])
        errors = self._errors(values, slopes) if self._runs else np.zeros(slopes.shape)
        if jumps is not None:
            unseen = (jumps * _rarity(values))[:, None] * self._usual_pulls
            errors = np.hypot(errors, unseen * (k is None or slopes != 0))
        return np.vstack([slopes, errors])

    def moments(self, values: Floats) -> Floats:
        # Taking one value off makes the slopes of a constant response exactly zero.
        return np.asarray((values - values[..., :1]) @ self._weighted)

    def predict(self, values: Floats, slopes: Floats, point: Floats) -> Floats:
        """Return each fitted model's value at one point of the design."""
        return np.asarray(values @ self.shares + slopes @ (point - self._centre))

    def path(self, moment: Floats, most: int) -> tuple[Floats, Floats]:
        """Return the lasso's penalties and its (columns, knots) slopes, past `most` columns."""
        from sklearn.linear_model import lars_path_gram

        size, spread = np.abs(moment).max(), self._gram.diagonal().max()
        if not (np.isfinite(size) and min(size, spread) > np.sqrt(np.finfo(float).tiny)):
            return np.zeros(1), np.zeros((len(moment), 1))
        # The solver's tolerances are fixed, so give it a problem of size one.
        gram = self._gram / spread + _RIDGE * np.eye(len(moment))
        penalties, _, path = lars_path_gram(
            moment / size, gram, n_samples=1, method="lasso", max_iter=2 * most + 10
        )
        # A slope that leaves the path can stop a rounding error short of zero.
        return penalties * size, np.where(np.abs(path) < 1e-12, 0, path * (size / spread))

    def k_lasso(self, moment: Floats, path: Floats, k: int) -> Floats:
        """Return the least-squares slopes of the first k columns that enter the path."""
        slopes = np.zeros(len(moment))
        if not np.isfinite(moment).all():
            return slopes + np.nan
        chosen = self._varied if k >= len(self._varied) else np.flatnonzero(path[:, knot(path, k)])
        slopes[chosen] = np.linalg.lstsq(self._gram[np.ix_(chosen, chosen)], moment[chosen])[0]
        return slopes

    def _errors(self, values: Floats, slopes: Floats) -> Floats:
        """Each run pulls the slopes by what the fit leaves of it."""
        left = values - values[:, :1]
        left -= (left @ self.shares)[:, None] + slopes @ self._centred.T
        cuts, used = np.cumsum(self._runs)[:-1], slopes != 0
        runs = zip(np.split(left, cuts, axis=1), np.split(self._pulls, cuts), strict=True)
        squares = sum((own @ pulls) ** 2 for own, pulls in runs)
        # A fit hides as many samples' worth of its misses as it has slopes.
        free = np.maximum(1 - used.sum(axis=1, keepdims=True) / self.effective_samples, 0.05)
        count = len(self._runs)
        return np.asarray(used * widening(count) * np.sqrt(squares * count / (count - 1) / free))

    @cached_property
    def _pulls(self) -> Floats:
        """(samples, columns): how far a unit of each sample's value moves each slope."""
        return np.asarray(self._weighted @ self._inverse)

    @cached_property
    def _usual_pulls(self) -> Floats:
        return np.sqrt(np.einsum("sc,sc->c", self._pulls, self._pulls) / len(self._pulls))  # type: ignore[no-any-return]

    @cached_property
    def _inverse(self) -> Floats:
        block, inverse = np.ix_(self._varied, self._varied), np.zeros(self._gram.shape)
        gram = self._gram[block]
        factor, fails = scipy.linalg.lapack.dpotrf(gram) if gram.size else (gram, True)
        # Few samples, or a narrow kernel, may not tell all the columns apart.
        if fails or factor.diagonal().min() ** 2 < 1e-10 * gram.diagonal().max():
            inverse[block] = np.linalg.pinv(gram, hermitian=True)
        else:
            inverse[block] = scipy.linalg.cho_solve((factor, False), np.eye(len(gram)))
        return inverse


def knot(path: Floats, k: int) -> int:
    """Return the last point of a lasso path before it holds more than k columns."""
    too_many = np.count_nonzero(path, axis=0) > k
    return int(too_many.argmax() if too_many.any() else len(too_many)) - 1


def _rarity(values: Floats) -> Floats:
    """Return 1 for a flat response, falling to 0 as more of its samples share its variance."""
    squares = values - values.mean(axis=1, keepdims=True)
    squares *= squares
    counts = squares.sum(axis=1) ** 2 / (np.einsum("rs,rs->r", squares, squares) + 1e-300)
    return np.where(np.ptp(values, axis=1) > 0, 1 - counts / _FEW_SAMPLES, 1).clip(0)
