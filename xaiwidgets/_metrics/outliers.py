"""Normalised astuteness divides by the largest ratio, so a few pairs can make it look good."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from .tables import Floats, Integers, RatioTable

# A score hangs on some pairs if the largest ratio would fall this many times without them...
_FALL = 2.0
# ...and they are this few, or all belong to one row...
_FEW = 5
# ...and in any case are a small share of the near pairs.
_LARGEST_SHARE = 0.2


class Outliers(NamedTuple):
    """One entry a radius."""

    pairs: Integers  # how many the score hangs on; 0 if it is sound
    row: Integers  # the row whose pairs they are, or -1 if they are the worst few
    score_without: Floats

    def at(self, stop: int) -> Outliers:
        return Outliers(self.pairs[[stop]], self.row[[stop]], self.score_without[[stop]])


def find_outliers(table: RatioTable, without_row: Callable[[int], RatioTable]) -> Outliers:
    """`without_row` compares the pairs again, and is called only if one row fills `table.worst`."""
    rescan = cache(without_row)
    stops = len(table.distances.radii)
    found = Outliers(np.zeros(stops, np.int64), np.full(stops, -1), table.normalised_astuteness)
    all_pairs, means = table.distances.pairs, table.mean_ratio
    for stop in range(stops):
        worst, pairs = table.worst_within(stop)[: table.top], int(all_pairs[stop])
        if len(worst) < 2 or worst["ratio"][0] == 0:
            continue
        ratios = worst["ratio"]
        # Each option: (pairs removed, the sum of their ratios, the largest left, their row).
        options = [
            (k, ratios[:k].sum(), ratios[k], -1) for k in range(1, min(_FEW + 1, len(ratios)))
        ]
        for row in {int(worst["i"][0]), int(worst["j"][0])}:
            removed = int(table.distances.row_pairs[row, stop])
            if removed <= _LARGEST_SHARE * pairs:
                others = ratios[(worst["i"] != row) & (worst["j"] != row)]
                left = others[0] if len(others) else rescan(row).max_ratio[stop]
                options.append((removed, table.row_sum[row, stop], left, row))
        options = [
            o for o in options if o[0] <= _LARGEST_SHARE * pairs and o[2] * _FALL <= ratios[0]
        ]
        if options:
            # The fewest pairs that leave nothing else standing out.
            lowest = min(left for _, _, left, _ in options)
            removed, total, left, row = min(o for o in options if o[2] <= _FALL * lowest)
            mean = (means[stop] * pairs - total) / (pairs - removed)
            found.pairs[stop], found.row[stop] = removed, row
            found.score_without[stop] = np.clip(1 - mean / left, 0, 1) if left else 1.0
    return found
