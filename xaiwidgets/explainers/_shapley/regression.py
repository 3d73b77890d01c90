"""Shapley values as a weighted regression on coalitions of features (Lundberg and Lee, 2017)."""

from __future__ import annotations

import itertools
import math
from functools import cached_property

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from ..._inputs.data import Floats
from .._sampling import widening

Masks = NDArray[np.bool_]


def choose_coalitions(
    features: int, budget: int, generator: np.random.Generator
) -> tuple[Masks, Floats, Floats]:
    """Return coalitions and their weights: all of them if the budget allows, which is exact.

    The second half are the complements of the first. The sizes that weigh most are taken whole
    while their share of the budget covers them, and the rest are drawn. For each coalition of the
    first half, the third array gives the share of those of its size that were left undrawn.
    """
    sizes = np.arange(1, features // 2 + 1)
    weights = np.where(2 * sizes == features, 1, 2) / (sizes * (features - sizes))
    pairs_left = budget // 2
    exact = budget >= 2**features - 2
    masks, mask_weights = [np.empty((0, features), dtype=bool)], [np.empty(0)]
    undrawn = [np.empty(0)]
    while len(sizes):
        count = _pair_count(features, int(sizes[0]))
        if not exact and count > pairs_left * weights[0] / weights.sum():
            break
        masks.append(_all_of_size(features, int(sizes[0])))
        mask_weights.append(np.full(count, weights[0] / count))
        undrawn.append(np.zeros(count))
        sizes, weights, pairs_left = sizes[1:], weights[1:], pairs_left - count
    if len(sizes):
        # Evenly spaced draws give each size its due, to within one.
        reached = np.floor(np.cumsum(weights) / weights.sum() * pairs_left + generator.random())
        for size, count in zip(sizes, np.diff(reached, prepend=0).astype(int), strict=True):
            masks.append(_some_of_size(features, int(size), count, generator))
            mask_weights.append(np.full(len(masks[-1]), weights.sum() / pairs_left))
            left = 1 - len(masks[-1]) / _pair_count(features, int(size))
            undrawn.append(np.full(len(masks[-1]), left))
    half = np.concatenate(masks)
    both = np.concatenate([half, ~half])
    return both, np.tile(np.concatenate(mask_weights), 2), np.concatenate(undrawn)


def _pair_count(features: int, size: int) -> int:
    return math.comb(features, size) // (2 if 2 * size == features else 1)


def _all_of_size(features: int, size: int) -> Masks:
    # Where a complement has the same size, the first half of this order holds one of each pair.
    combinations = itertools.combinations(range(features), size)
    members = np.array(list(itertools.islice(combinations, _pair_count(features, size))))
    return _as_masks(members, features)


def _some_of_size(features: int, size: int, count: int, generator: np.random.Generator) -> Masks:
    """Draw different coalitions that use every feature about equally often."""
    count = min(count, _pair_count(features, size))
    found: dict[tuple[int, ...], None] = {}
    while len(found) < count:
        order = generator.permutation(features)
        for members in order[: features - features % size].reshape(-1, size)[: count - len(found)]:
            if 2 * size < features or 0 in members:
                found[tuple(np.sort(members).tolist())] = None
    return _as_masks(np.array(list(found), dtype=np.intp).reshape(count, size), features)


def _as_masks(members: NDArray[np.intp], features: int) -> Masks:
    masks = np.zeros((len(members), features), dtype=bool)
    np.put_along_axis(masks, members, True, axis=1)
    return masks


class ShapleySolver:
    """One factorisation that serves every row."""

    def __init__(self, masks: Masks, weights: Floats, undrawn: Floats) -> None:
        features, self._undrawn = masks.shape[1], undrawn
        self._shares = masks.mean(axis=1)
        # Values that must sum to a given total differ from equal parts by a vector that sums to
        # zero, which centred coalitions fit. The constant pins the direction that they leave free.
        self._centred = centred = masks - self._shares[:, None]
        self._weighted = centred * weights[:, None]
        gram = self._weighted.T @ centred + 1 / features
        # The ridge matters only if the coalitions are too few to tell some features apart.
        gram[np.diag_indices(features)] *= 1 + 1e-13
        try:
            inverse = scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram), np.eye(features))
        except np.linalg.LinAlgError:
            inverse = np.linalg.pinv(gram, hermitian=True)
        self._inverse = inverse - 1 / features

    def solve(self, gains: Floats, totals: Floats, idle: Masks) -> Floats:
        """Return Shapley values from each row's gain over the background for each coalition.

        They sum to `totals`, and are zero where `idle`: where the row equals the whole background.
        """
        moments = (gains - totals[:, None] * self._shares) @ self._weighted
        values: Floats = moments @ self._inverse + totals[:, None] / idle.shape[1]
        for row, zero in zip(values, idle, strict=True):
            if zero.any() and not zero.all() and np.isfinite(row).all():
                # The same regression, with those values held at zero.
                columns = self._inverse[:, zero]
                row[:] -= columns @ np.linalg.solve(columns[zero], row[zero])
        values[idle] = 0
        return values

    def errors(self, gains: Floats, values: Floats) -> Floats:
        """Return the standard errors, from what the fit leaves of each drawn pair of coalitions."""
        if not self._undrawn.any():
            return np.zeros(values.shape)
        half = len(self._undrawn)
        left = gains - values.sum(axis=1, keepdims=True) * self._shares - values @ self._centred.T
        spare = max(3, int(np.count_nonzero(self._undrawn)) - len(self._inverse))
        squares = (left[:, :half] - left[:, half:]) ** 2 @ self._pulls
        return np.asarray(widening(spare) * np.sqrt(squares))

    @cached_property
    def _pulls(self) -> Floats:
        """The square of each pair's pull on each value. A fit hides some of a pair's own miss."""
        half = len(self._undrawn)
        pulls = self._weighted[:half] @ self._inverse
        hidden = np.minimum(2 * np.einsum("ij,ij->i", pulls, self._centred[:half]), 0.95)
        return np.asarray(pulls**2 * (self._undrawn / (1 - hidden))[:, None])
