"""Statistics of all pairs, estimated from a sample where they are too many to compare."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .duplicates import duplicate_counts, first_duplicates
from .scan import Request, Sums
from .tables import Floats, Integers, RatioTable, quotient
from .vectors import Vectors

_FEWEST_PAIRS = 1_000_000


class PairSample(NamedTuple):
    """Random pairs, the same ones every time. Each row is in as many as any other."""

    first: Integers
    second: Integers
    distances: Floats
    twins: Integers  # for each row, the first one identical to it

    @staticmethod
    def size(rows: int) -> int:
        return rows * min(max(2, -(-_FEWEST_PAIRS // rows)), (rows - 1) // 2)

    @classmethod
    def of(cls, points: Vectors) -> PairSample:
        rows = len(points.values)
        order, steps = np.random.default_rng(0).permutation(rows), cls.size(rows) // rows
        first = np.tile(order, steps)
        second = np.concatenate([np.roll(order, step + 1) for step in range(steps)])
        return cls(first, second, points.between(first, second), first_duplicates(points.values))

    def table(self, channel: Vectors) -> RatioTable:
        """Estimate the changes over all pairs. The counts of identical rows are exact."""
        rows, distinct = len(self.twins), self.distances > 0
        ends = self.first[distinct], self.second[distinct]
        changes = channel.between(*ends)
        sums = np.bincount(ends[0], changes, rows) + np.bincount(ends[1], changes, rows)
        twins = duplicate_counts(self.twins)
        row_distinct = rows - 1 - twins
        repeated = np.flatnonzero(twins)
        alike = duplicate_counts(
            self.twins[repeated] * rows + first_duplicates(channel.values[repeated])
        )
        (empty,) = Sums(0, 1, Request(np.zeros(1), np.empty(0))).tables()
        distances = replace(
            empty.distances,
            row_distinct=row_distinct,
            smallest=float(self.distances.min(where=distinct, initial=np.inf)),
            largest=float(self.distances.max()),
        )
        return replace(
            empty,
            distances=distances,
            row_change_all=np.nan_to_num(sums * quotient(row_distinct.sum(), 2 * len(changes))),
            differing_duplicates=int(twins.sum() - alike.sum()) // 2,
        )
