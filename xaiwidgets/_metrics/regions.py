"""Subgroup discovery: short rules that pick out the rows where some number is high.

A beam search joins up to three conditions. It uses all the rows, since half of a small group is too
few to find it, and allows for that by a Bonferroni bound over every rule that it could have chosen.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import ndtri

from .tables import Floats

Mask = NDArray[np.bool_]

_DEPTH = 3
_MOST_REGIONS = 6
_QUANTILES = 100
_FALSE_ALARMS = 0.05
# A few rows that happen to be low must not make a region of all the others.
_LARGEST_SHARE = 0.8
# A longer rule must set its rows apart this many times as well.
_WORTH_A_CONDITION = 1.1
# The beam narrows on large tables, so that one step reads about this many cells.
_WIDEST_BEAM, _NARROWEST_BEAM, _CELLS = 48, 2, 2**23


class Column(NamedTuple):
    values: Floats  # NaN where missing
    categorical: bool = False


class Condition(NamedTuple):
    column: int
    test: str  # "<", ">=", "==" or "!="
    value: float  # NaN, with "==" or "!=", stands for missing

    def holds(self, columns: Sequence[Column]) -> Mask:
        values = columns[self.column].values
        if self.test in ("<", ">="):
            return values < self.value if self.test == "<" else values >= self.value
        equal = np.isnan(values) if math.isnan(self.value) else values == self.value
        return equal if self.test == "==" else ~equal


class Bar(NamedTuple):
    """What a mean must reach to matter."""

    least: float  # in a region
    times: float  # in a region, as a multiple of the mean elsewhere
    overall: float = math.inf  # over all the rows


class Region(NamedTuple):
    conditions: tuple[Condition, ...]  # none for the whole table
    mask: Mask
    reach: float  # standard errors in half a 95% interval that allows for the search

    def interval(self, values: Floats) -> tuple[float, float, float]:
        """Return the mean of its rows, and the ends of the interval."""
        own = values[self.mask & ~np.isnan(values)]
        half = self.reach * own.std() / math.sqrt(max(1, len(own) - 1))
        return float(own.mean()), float(own.mean() - half), float(own.mean() + half)


class Search:
    """The conditions that some columns offer. No region, nor its rest, has under `fewest` rows."""

    def __init__(self, columns: Sequence[Column], rows: int, fewest: int) -> None:
        self._columns, self._fewest = columns, fewest
        self._conditions: list[Condition] = []
        # Rows fall in bins. A condition holds in a run of them, or in all but a run.
        bins, runs, count = np.empty((rows, len(columns)), np.int64), [], 0
        for place, column in enumerate(columns):
            codes, width, offered = _binned(column, fewest)
            bins[:, place] = count + codes
            for test, value, start, end in offered:
                self._conditions.append(Condition(place, test, value))
                runs.append((count + start, count + end, test == "!="))
            count += width
        starts = np.arange(rows + 1) * len(columns)
        self._bins = csr_array((np.ones(bins.size), bins.ravel(), starts), (rows, count))
        self._starts, self._ends, self._negated = np.array(runs, np.int64).reshape(-1, 3).T
        self._sides = np.array([2 * one.column + (one.test == "<") for one in self._conditions])
        cells = max(1, bins.size, 8 * len(runs))
        self._beam = int(np.clip(_CELLS // cells, _NARROWEST_BEAM, _WIDEST_BEAM))

    def regions(self, values: Floats, bar: Bar) -> list[Region]:
        """Return the regions where `values` clear the bar. Rows with NaN are not counted."""
        left = ~np.isnan(values)
        found: list[Region] = []
        while len(found) < _MOST_REGIONS and (rule := self._best(values, left, bar)):
            conditions = tuple(self._conditions[one] for one in sorted(rule))
            found.append(Region(conditions, self._mask(rule), self._reach(len(rule))))
            left = left & ~found[-1].mask
        # The whole table counts only if the regions do not account for its mean.
        if left.any() and Region((), left, self._reach(0)).interval(values)[1] > bar.overall:
            found.append(Region((), np.ones(len(values), bool), self._reach(0)))
        return found

    def _best(self, values: Floats, rows: Mask, bar: Bar) -> tuple[int, ...]:
        if not self._conditions or rows.sum() < 2 * self._fewest or values[rows].max() < bar.least:
            return ()
        powers = np.where(rows[:, None], np.vander(values, 3, increasing=True), 0.0)
        best: tuple[int, ...] = ()
        parents: list[tuple[int, ...]] = [()]
        record = 0.0
        for depth in range(1, _DEPTH + 1):
            scores, passes = self._extended(parents, powers, bar)
            rule, score = _top(parents, scores * passes)
            # A condition that was chosen first may fit better once the others are known.
            for _ in range(2 * (depth > 1 and score > 0)):
                shorter = [rule[:k] + rule[k + 1 :] for k in range(depth)]
                rule, score = _top(shorter, np.multiply(*self._extended(shorter, powers, bar)))
            if score > _WORTH_A_CONDITION * record:
                best, record = rule, score
            parents = self._promising(parents, scores)
            if not parents:
                break
        return best

    def _extended(
        self, parents: list[tuple[int, ...]], powers: Floats, bar: Bar
    ) -> tuple[Floats, Mask]:
        """Return how well each parent with each condition sets rows apart, and if that passes."""
        masks = np.array([self._mask(one) for one in parents])
        count, total, squares = (self._sums(masks * power) for power in powers.T)
        rows, grand, grand_squares = powers.sum(axis=0)
        # Three conditions can fence in any handful of rows, so they must hold for twice as many.
        fewest = self._fewest * max(1, len(parents[0]))
        allowed = (count >= fewest) & (count <= min(rows - self._fewest, _LARGEST_SHARE * rows))
        inside, outside = np.maximum(count, 2), np.maximum(rows - count, 2)
        mean, rest = total / inside, (grand - total) / outside
        variance = np.maximum(squares / inside - mean**2, 0)
        rest_variance = np.maximum((grand_squares - squares) / outside - rest**2, 0)
        # A few rows can be alike by chance, so they are taken to vary as much as the others.
        error = np.sqrt(np.maximum(variance, rest_variance) / (inside - 1))
        gap_error = np.sqrt(error**2 + rest_variance / (outside - 1))
        is_real = mean - rest > self._reach(len(parents[0]) + 1) * gap_error
        matters = mean - self._reach(0) * error > np.maximum(bar.least, bar.times * rest)
        return allowed * (mean - rest) * np.sqrt(inside * outside / rows), is_real & matters

    def _sums(self, weights: Floats) -> Floats:
        """Sum each line of weights over the rows where each condition holds."""
        running = np.pad(np.asarray(weights @ self._bins).cumsum(axis=1), ((0, 0), (1, 0)))
        within = running[:, self._ends] - running[:, self._starts]
        rest = weights.sum(axis=1, keepdims=True) - within
        return np.asarray(np.where(self._negated, rest, within))

    def _promising(self, parents: list[tuple[int, ...]], scores: Floats) -> list[tuple[int, ...]]:
        """Return the best rules, with just one for each way of using the columns."""
        edges = np.flatnonzero(np.diff(self._sides, prepend=-1, append=-1))
        peaks = np.maximum.reduceat(scores, edges[:-1], axis=1)
        found: dict[frozenset[int], tuple[int, ...]] = {}
        for flat in np.argsort(-peaks, axis=None, kind="stable").tolist():
            parent, side = divmod(flat, peaks.shape[1])
            if len(found) == self._beam or peaks[parent, side] <= 0:
                break
            start, end = edges[side : side + 2]
            rule = (*parents[parent], int(start + scores[parent, start:end].argmax()))
            found.setdefault(frozenset(self._sides[list(rule)].tolist()), rule)
        return list(found.values())

    def _mask(self, rule: tuple[int, ...]) -> Mask:
        mask = np.ones(self._bins.shape[0], bool)
        for one in rule:
            mask &= self._conditions[one].holds(self._columns)
        return mask

    def _reach(self, depth: int) -> float:
        rules = max(1, math.comb(len(self._conditions), depth))
        return float(-ndtri(_FALSE_ALARMS / 2 / rules))


def _top(parents: list[tuple[int, ...]], scores: Floats) -> tuple[tuple[int, ...], float]:
    parent, condition = divmod(int(scores.argmax()), scores.shape[1])
    return (*parents[parent], condition), float(scores[parent, condition])


def _binned(
    column: Column, fewest: int
) -> tuple[NDArray[np.intp], int, list[tuple[str, float, int, int]]]:
    """Return each row's bin, the number of bins, and each condition with its run of bins."""
    values, missing = column.values, np.isnan(column.values)
    if column.categorical:
        levels, codes = np.unique(values, return_inverse=True)
        named, offered = dict(enumerate(levels.tolist())), []
        width = len(levels)
    else:
        cuts = _cuts(values[~missing])
        last = len(cuts) + 1
        codes = np.where(missing, last, np.searchsorted(cuts, values, side="right"))
        offered = [("<", cut, 0, k) for k, cut in enumerate(cuts, 1)]
        offered += [(">=", cut, k, last) for k, cut in enumerate(cuts, 1)]
        named, width = {last: math.nan}, last + 1
    sizes = np.bincount(codes, minlength=width)
    common = [k for k in named if sizes[k] >= fewest]
    offered += [(test, named[k], k, k + 1) for test in ("==", "!=") for k in common]
    return codes, width, offered


def _cuts(values: Floats) -> list[float]:
    """Return round numbers near the percentiles, and more of them in the tails."""
    marks = np.unique(values)
    if len(marks) > _QUANTILES:
        tail = np.geomspace(1, len(values) / 20, _QUANTILES // 3)
        ranks = np.r_[np.linspace(0, len(values) - 1, _QUANTILES), tail, len(values) - tail]
        marks = np.unique(np.sort(values)[ranks.astype(np.intp)])
    steps = 10 ** np.floor(np.log10(np.diff(marks)) + 1e-9)
    return sorted({float(f"{cut:.14g}") for cut in np.floor(marks[1:] / steps + 1e-9) * steps})
