"""Shapley values as a weighted regression on coalitions of features (Lundberg and Lee, 2017)."""

from __future__ import annotations

import itertools
import math

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from ..._inputs.data import Floats

Masks = NDArray[np.bool_]


def choose_coalitions(
    features: int, budget: int, generator: np.random.Generator
) -> tuple[Masks, Floats]:
    """Return coalitions and their weights: all of them if the budget allows, which is exact.

    The second half are the complements of the first. The sizes that weigh most are taken whole
    while their share of the budget covers them, and the rest are drawn.
    """
    sizes = np.arange(1, features // 2 + 1)
    weights = np.where(2 * sizes == features, 1, 2) / (sizes * (features - sizes))
    pairs_left = budget // 2
    exact = budget >= 2**features - 2
    masks, mask_weights = [np.empty((0, features), dtype=bool)], [np.empty(0)]
    while len(sizes):
        count = _pair_count(features, int(sizes[0]))
        if not exact and count > pairs_left * weights[0] / weights.sum():
            break
        masks.append(_all_of_size(features, int(sizes[0])))
        mask_weights.append(np.full(count, weights[0] / count))
        sizes, weights, pairs_left = sizes[1:], weights[1:], pairs_left - count
    if len(sizes):
        # Evenly spaced draws give each size its due, to within one.
        reached = np.floor(np.cumsum(weights) / weights.sum() * pairs_left + generator.random())
        for size, count in zip(sizes, np.diff(reached, prepend=0).astype(int), strict=True):
            masks.append(_some_of_size(features, int(size), count, generator))
            mask_weights.append(np.full(len(masks[-1]), weights.sum() / pairs_left))
    half = np.concatenate(masks)
    return np.concatenate([half, ~half]), np.tile(np.concatenate(mask_weights), 2)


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

    def __init__(self, masks: Masks, weights: Floats) -> None:
        features = masks.shape[1]
        self._shares = masks.mean(axis=1)
        # Values that must sum to a given total differ from equal parts by a vector that sums to
        # zero, which centred coalitions fit. The constant pins the direction that they leave free.
        centred = masks - self._shares[:, None]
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
