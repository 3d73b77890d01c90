"""Rows of numbers and the distances between them, each right to a relative 1e-10."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .compiled import compiled
from .tables import Floats, Integers

# Up to this width, subtracting directly is faster than a matrix product.
_NARROW = 8

# A tenth of the tolerance for ties, so that rounding cannot move a tie to the wrong side.
_RELATIVE_ERROR = 1e-10


class Vectors(NamedTuple):
    """Rows, and the norm in which they are compared."""

    values: Floats  # (n, width)
    p: float
    codes: int = 0  # this many last columns hold categories, which differ by one or not at all
    gaps: int = 0  # this many columns before those may hold NaN, which differs from nothing

    @property
    def gap_columns(self) -> slice:
        end = self.values.shape[1] - self.codes
        return slice(end - self.gaps, end)

    def filled(self) -> Vectors:
        """Return these rows with each NaN at its column's mean. No distance gets shorter."""
        if not self.gaps:
            return self
        values = self.values.copy()
        part = values[:, self.gap_columns]
        np.copyto(part, means_of_present(part), where=np.isnan(part))
        return self._replace(values=values, gaps=0)

    def diameter_bound(self) -> float:
        """Return a length that no distance exceeds. The triangle inequality needs full rows."""
        return 2 * float(self.filled().from_row(0).max())

    def lengths(self, differences: Floats) -> Floats:
        """Return the distances that these differences of rows stand for. It may change them."""
        if self.gaps:
            part = differences[:, self.gap_columns]
            part[np.isnan(part)] = 0
        if self.codes:
            differences[:, -self.codes :] = differences[:, -self.codes :] != 0
        return norms(differences, self.p)

    def between(self, first: Integers, second: Integers) -> Floats:
        """Return the distance from row ``first[k]`` to row ``second[k]``, for each k."""
        step = max(1, 2**14 // self.values.shape[1])  # so that the copies stay in the cache
        parts = [
            self.lengths(self.values[first[k : k + step]] - self.values[second[k : k + step]])
            for k in range(0, len(first), step)
        ]
        return np.concatenate(parts) if parts else np.empty(0)

    def from_row(self, row: int) -> Floats:
        parts = np.array_split(self.values, 1 + self.values.size // 2**20)
        return np.concatenate([self.lengths(part - self.values[row]) for part in parts])

    def tile_side(self, span: slice, centre: Floats) -> TileSide:
        """Lay out some rows for the pass over all pairs. A subclass may know a faster way."""
        return TileSide(self, span, centre)

    def condensed(self) -> Floats:
        """Return every pair's distance, in the order of scipy's `pdist`. For a few rows."""
        rows, side = len(self.values), self.tile_side(slice(None), self.values.mean(axis=0))
        return side.distances(side, np.empty(rows * rows))[np.triu_indices(rows, 1)]


class TileSide:
    """The rows along one side of a tile of distances. Sides that meet must share their `centre`."""

    def __init__(self, vectors: Vectors, span: slice, centre: Floats) -> None:
        gaps = vectors.gap_columns
        numbers = gaps.start
        rows, self.p = vectors.values[span, :numbers], float(vectors.p)
        self.gaps = np.array(vectors.values[span, gaps].T, order="C")
        self.codes = np.array(vectors.values[span, gaps.stop :].T, order="C")
        # Always read-only, so that numba compiles each loop for one array type only.
        self.rows = np.ascontiguousarray(rows).view()
        self.rows.flags.writeable = False
        self.by_product = self.p == 2 and rows.shape[1] > _NARROW
        if self.by_product:
            self.centred = rows - centre[:numbers]
            self.squares = np.einsum("ij,ij->i", self.centred, self.centred)
        else:
            self.columns = np.array(rows.T, order="C")

    def distances(self, right: TileSide, out: Floats) -> Floats:
        """Return the matrix of distances, written into the flat buffer `out`."""
        tile = out[: len(self.rows) * len(right.rows)].reshape(len(self.rows), -1)
        if self.by_product:
            np.matmul(self.centred, right.centred.T, out=tile)
            # The worst error of |a|² + |b|² - 2a·b, centring included, per unit of |a|² + |b|².
            error = (self.rows.shape[1] + 8) * float(np.finfo(np.float64).eps)
            trusted = error / (2 * _RELATIVE_ERROR)
            _from_products(tile, self.squares, right.squares, self.rows, right.rows, trusted)
        elif self.p == 2:
            _euclidean(tile, self.rows, right.columns)
        else:
            _minkowski(tile, self.rows, right.columns, self.p)
        if len(self.gaps):
            _add_present(tile, self.gaps, right.gaps, self.p)
        if len(self.codes):
            _add_mismatches(tile, self.codes, right.codes, self.p)
        return tile


def means_of_present(rows: Floats) -> Floats:
    """Return each column's mean without its NaN, or zero if it holds nothing else."""
    present = ~np.isnan(rows)
    return np.asarray(rows.sum(axis=0, where=present) / np.maximum(present.sum(axis=0), 1))


def norms(differences: Floats, p: float) -> Floats:
    """Return the p-norm of each row, without overflow at large p."""
    if p == 2:
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", differences, differences)))
    sizes = np.abs(differences)
    if p in (1, np.inf):
        return np.asarray(np.linalg.norm(sizes, ord=p, axis=1))
    largest = sizes.max(axis=1, keepdims=True)
    np.divide(sizes, largest, out=sizes, where=largest > 0)
    return np.asarray(largest[:, 0] * np.linalg.norm(sizes, ord=p, axis=1))


@compiled
def _from_products(
    tile: Floats,
    left_squares: Floats,
    right_squares: Floats,
    left: Floats,
    right: Floats,
    trusted: float,
) -> None:
    for i in range(tile.shape[0]):
        row = tile[i]
        doubtful = 0
        for j in range(len(row)):
            size = left_squares[i] + right_squares[j]
            row[j] = size - 2 * row[j]
            doubtful += row[j] <= trusted * size
        if doubtful:
            # The product cancels for the closest pairs, which are those with the largest ratios.
            for j in range(len(row)):
                if row[j] <= trusted * (left_squares[i] + right_squares[j]):
                    total = 0.0
                    for k in range(left.shape[1]):
                        total += (left[i, k] - right[j, k]) ** 2
                    row[j] = total
        for j in range(len(row)):
            row[j] = np.sqrt(row[j])


@compiled
def _euclidean(tile: Floats, left: Floats, columns: Floats) -> None:
    for i in range(tile.shape[0]):
        row = tile[i]
        for j in range(len(row)):
            row[j] = 0.0
        for k in range(left.shape[1]):
            value, column = left[i, k], columns[k]
            for j in range(len(row)):
                row[j] += (value - column[j]) ** 2
        for j in range(len(row)):
            row[j] = np.sqrt(row[j])


@compiled
def _add_present(tile: Floats, left: Floats, right: Floats, p: float) -> None:
    """Lengthen each distance by the differences in those columns that both rows have."""
    steps = np.empty(tile.shape[1])
    for i in range(tile.shape[0]):
        row = tile[i]
        if p == 2:
            row *= row
        for k in range(len(left)):
            for j in range(len(row)):
                step = abs(left[k, i] - right[k, j])
                steps[j] = step if step > 0 else 0.0
            if p == 2:
                for j in range(len(row)):
                    row[j] += steps[j] ** 2
            elif p == 1:
                row += steps
            else:
                for j in range(len(row)):
                    short, long = min(row[j], steps[j]), max(row[j], steps[j])
                    grows = short > 0 and p < np.inf
                    row[j] = long * (1 + (short / long) ** p) ** (1 / p) if grows else long
        if p == 2:
            np.sqrt(row, row)


@compiled
def _add_mismatches(tile: Floats, left: Floats, right: Floats, p: float) -> None:
    """Lengthen each distance by a step of one for each category that differs."""
    steps = np.empty(tile.shape[1])
    for i in range(tile.shape[0]):
        row = tile[i]
        steps[:] = 0.0
        for k in range(len(left)):
            for j in range(len(row)):
                steps[j] += left[k, i] != right[k, j]
        if p == 2:
            for j in range(len(row)):
                row[j] = np.sqrt(row[j] ** 2 + steps[j])
            continue
        for j in range(len(row)):
            if steps[j]:
                longest = max(row[j], 1.0)
                row[j] = longest * ((row[j] / longest) ** p + steps[j] / longest**p) ** (1 / p)


@compiled
def _minkowski(tile: Floats, left: Floats, columns: Floats, p: float) -> None:
    sums = np.empty(tile.shape[1])
    for i in range(tile.shape[0]):
        row = tile[i]
        for j in range(len(row)):
            row[j] = sums[j] = 0.0
        for k in range(left.shape[1]):
            value, column = left[i, k], columns[k]
            if p == 1:
                for j in range(len(row)):
                    row[j] += abs(value - column[j])
            else:
                for j in range(len(row)):
                    row[j] = max(row[j], abs(value - column[j]))
        if p in (1.0, np.inf):
            continue
        # Powers of shares of the largest difference neither overflow nor all vanish.
        for k in range(left.shape[1]):
            for j in range(len(row)):
                difference = abs(left[i, k] - columns[k, j])
                if difference > 0:
                    sums[j] += (difference / row[j]) ** p
        for j in range(len(row)):
            row[j] *= sums[j] ** (1 / p)
