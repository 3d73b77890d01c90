"""Explanations compared by their k largest attributions: the share, with signs, that differs."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..compiled import compiled
from ..tables import Floats, Integers
from ..vectors import TileSide, Vectors
from .base import Distance

# Rounding leaves up to this share of a row's largest attribution on a feature with no effect.
ROUNDING = 1e-6


@dataclass(frozen=True)
class Top(Distance):
    kind = "top-k"

    k: int

    @classmethod
    def named(cls, name: str) -> Self | None:
        found = re.fullmatch(r"top-([1-9][0-9]{0,17})", name)
        return cls(int(found[1])) if found else None

    @property
    def name(self) -> str:
        return f"top-{self.k}"

    @property
    def phrase(self) -> str:
        return "their top reason" if self.k == 1 else f"their top {self.k} reasons"

    @property
    def definition(self) -> str:
        return (
            f"{self.phrase} (the largest magnitudes, with their signs), as the share that differs"
        )

    @property
    def label(self) -> str:
        return f"share of the top {self.k} that differs"

    def require_width(self, features: int) -> None:
        if type(self.k) is not int or not 1 <= self.k <= features:
            raise ValueError(
                f'distance="{self.name}" asks for more reasons than there are features: X has '
                f'{features:,}. Choose from "top-1" to "top-{features}".'
            )

    def vectors(self, explanations: Vectors) -> Vectors:
        values = explanations.values
        signs, step = np.zeros((len(values), values.shape[1] + 1)), max(1, 2**16 // values.shape[1])
        for start in range(0, len(values), step):
            part, own = values[start : start + step], signs[start : start + step]
            chosen = top_k(magnitudes(part), self.k, share_ties=False)
            counts = chosen.sum(axis=1)
            own[:, :-1], own[:, -1] = np.sign(part) * chosen, counts == 0
            own *= 0.5 / counts.clip(1)[:, None]
        return _Reasons(signs, 1)

    def in_words(self, change: float) -> tuple[str, str]:
        if self.k == 1:
            return "{} of neighbours share their top reason", f"{1 - change:z.0%}"
        return f"neighbours share {{}} of {self.phrase}", f"{self.k * (1 - change):z.1f}"

    def caveat(self, explanations: Floats) -> tuple[int, str]:
        ending = (
            f"too few attributions other than 0 to fill the top {self.k}. A pair's share is of its "
            "longer list"
        )
        return int(np.count_nonzero(np.count_nonzero(explanations, axis=1) < self.k)), ending


def magnitudes(values: Floats, floor: float = 0.0) -> Floats:
    """Return absolute values, with 0 for what is only rounding or at most `floor`."""
    sizes = np.abs(values)
    return np.where(
        sizes > np.maximum(ROUNDING * sizes.max(axis=1, keepdims=True), floor), sizes, 0
    )


def top_k(sizes: Floats, k: int, *, share_ties: bool) -> Floats:
    """Return 1 for each row's `k` largest sizes above 0, and 0 for the rest.

    The last places go to the earliest of equal sizes, or are shared by those equal within rounding.
    """
    k = min(k, sizes.shape[1])
    last = np.partition(sizes, -k, axis=1)[:, [-k]]
    tied = (np.abs(sizes - last) <= ROUNDING * last if share_ties else sizes == last) & (sizes > 0)
    above = (sizes > last) & ~tied
    room = k - above.sum(axis=1, keepdims=True)
    if share_ties:
        return np.asarray(above + tied * room / tied.sum(axis=1, keepdims=True).clip(1))
    return np.asarray(above | (tied & (tied.cumsum(axis=1) <= room)), np.float64)


class _Reasons(Vectors):
    """A row with m reasons has ±1/2m for each, and one with none has 1/2 in a last column.

    So the L1 distance is 1 - shared / the longer list's length, which needs only those places.
    """

    def tile_side(self, span: slice, centre: Floats) -> TileSide:
        return _ReasonSide(self.values[span])


class _ReasonSide(TileSide):
    def __init__(self, rows: Floats) -> None:
        self.starts = np.zeros(len(rows) + 1, np.int64)
        # Each feature makes two reasons, one for either sign.
        self.holders = np.zeros((2 * rows.shape[1], len(rows)), np.uint8)
        self.reasons = _list_reasons(rows, self.starts, self.holders)

    def distances(self, right: Any, out: Floats) -> Floats:
        shape = len(self.starts) - 1, len(right.starts) - 1
        tile = out[: shape[0] * shape[1]].reshape(shape)
        _unshared(tile, self.starts, self.reasons, np.diff(right.starts), right.holders)
        return tile


@compiled
def _list_reasons(rows: Floats, starts: Integers, holders: NDArray[np.uint8]) -> Integers:
    """Return all rows' reasons, one row after another."""
    reasons, count = np.empty(rows.size, np.int64), 0
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            if rows[i, j] != 0:
                reasons[count] = 2 * j + (rows[i, j] < 0)
                holders[reasons[count], i] = 1
                count += 1
        starts[i + 1] = count
    return reasons[:count].copy()


@compiled
def _unshared(
    tile: Floats,
    starts: Integers,
    reasons: Integers,
    counts: Integers,
    holders: NDArray[np.uint8],
) -> None:
    shared, totals = np.empty(tile.shape[1], np.uint8), counts.astype(np.float64)
    for i in range(tile.shape[0]):
        row, own = tile[i], reasons[starts[i] : starts[i + 1]]
        row[:] = 0
        # Bytes add many at a time, and hold up to 255.
        for first in range(0, len(own), 255):
            shared[:] = 0
            for reason in own[first : first + 255]:
                held = holders[reason]
                for j in range(len(row)):
                    shared[j] += held[j]
            for j in range(len(row)):
                row[j] += shared[j]
        for j in range(len(row)):
            row[j] = 1 - row[j] / max(totals[j], len(own))
