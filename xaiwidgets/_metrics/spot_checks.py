"""How far an explanation is from the truth, given noisy but unbiased measurements of that truth.

A *cell* is one feature of one row. Each sampled cell is measured in several independent *runs*.
The error is ‖claims − truth‖ ÷ ‖truth‖, and the score their squared cosine. Squares come from
products of different runs, in which the noise cancels, so an exact explanation has no error.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .tables import Floats, Integers

RUNS = 8
# Standard errors in a 99% interval. A few cells can carry most of the noise, so this is Student's
# t for 15 degrees of freedom.
_REACH = 2.95
# Room for rounding and finite steps, which no run shows.
_SLACK, _ERROR_SLACK = 0.001, 0.005
# The same, as a share of a row's largest value; and the standard errors within which two cells tie.
_TIE_SLACK, _TIE_REACH = 0.005, 2.36
# A measurement's bar reaches this many standard errors to each side.
BAR_REACH = 2
# The share of the truth that must differ between rows, and the share of that which is next to none.
_VARIES, _BLIND = 0.005, 0.1


class Cells(NamedTuple):
    rows: Integers  # (k,)
    features: Integers  # (k, m)
    row_chances: Floats  # (k,): of being sampled
    chances: Floats  # (k, m): the same, given the row

    @property
    def weights(self) -> Floats:
        return 1 / (self.row_chances[:, None] * self.chances)


class Fit(NamedTuple):
    """How well one explanation fits one truth."""

    cosine: float
    deviations: Floats  # their squares sum to its variance; those of one truth pair up
    is_noisy: bool  # whether much of that is the probes' noise, and not the choice of cells

    @property
    def score(self) -> float:
        return _share(self.cosine)

    @property
    def interval(self) -> tuple[float, float]:
        reach = _reach(self.deviations) + _SLACK
        return _share(min(self.cosine, 1) - reach), _share(self.cosine + reach)

    def least_lead(self, other: Fit, *, paired: bool) -> float:
        """Return the 99% lower bound on this score less the other."""
        mine, theirs = (2 * np.clip(one.cosine, 0, 1) * one.deviations for one in (self, other))
        spread = mine - theirs if paired else np.concatenate([mine, theirs])
        return self.score - other.score - _reach(spread)


class Error(NamedTuple):
    """A relative error, with its 99% interval."""

    value: float
    low: float
    high: float
    is_noisy: bool = False  # as for a `Fit`


def _share(cosine: float) -> float:
    return float(np.clip(cosine, 0, 1) ** 2)


def _reach(deviations: Floats) -> float:
    return _REACH * float(np.linalg.norm(deviations))


def weighted_sample(
    sizes: Floats, count: int, generator: np.random.Generator
) -> tuple[Integers, Floats]:
    """Choose distinct positions, half evenly and half by size. Return them and their chances."""
    if count >= len(sizes):
        return np.arange(len(sizes)), np.ones(len(sizes))
    # Rounded, so that rescaling an explanation cannot change the choice.
    shares = 1 + np.round(sizes / (sizes.mean() or 1), 6)
    chances = np.zeros(len(sizes))
    while chances.sum() < count - 1e-6:  # what a certain position cannot take goes to the others
        sure = chances >= 1
        rest = shares * (count - sure.sum()) / shares[~sure].sum()
        chances = np.where(sure, 1, np.minimum(rest, 1))
    order = generator.permutation(len(sizes))
    marks = np.searchsorted(np.cumsum(chances[order]), np.arange(count) + generator.random())
    chosen = np.sort(order[np.minimum(marks, len(sizes) - 1)])
    return chosen, chances[chosen]


def choose_cells(
    claims: Sequence[Floats], units: Floats, outputs: Floats, rows: int, features: int, seed: int
) -> Cells:
    """Sample cells, more often where an explanation is large, so that none can hide an outlier.

    Rows with an unusual output are favoured too: the truth may be large there, and claimed by none.
    """
    generator = np.random.default_rng([seed, 3])
    scaled = [(claim, (units / (np.abs(claim).max() or 1)) ** 2) for claim in claims]
    by_row = [np.einsum("ij,ij,j->i", claim, claim, unit) for claim, unit in scaled]
    totals = [sizes.sum() or 1 for sizes in by_row]
    claimed = np.mean([sizes / total for sizes, total in zip(by_row, totals, strict=True)], axis=0)
    unusual = (outputs - np.median(outputs)) ** 2
    chosen, row_chances = weighted_sample(
        claimed + unusual / (3 * unusual.sum() or 1), rows, generator
    )

    def sizes(row: int) -> Floats:
        parts = zip(scaled, totals, strict=True)
        return np.asarray(sum(claim[row] ** 2 * unit / total for (claim, unit), total in parts))

    within = [weighted_sample(sizes(row), features, generator) for row in chosen]
    picked, chances = (np.array(part) for part in zip(*within, strict=True))
    return Cells(chosen, picked, row_chances, chances)


class Truth:
    """What the runs say of the sampled cells."""

    def __init__(self, cells: Cells, runs: Floats) -> None:
        """`runs` is (RUNS, k, m)."""
        self.cells, self.runs, self.mean = cells, runs, runs.mean(axis=0)
        self._weights, self._apart = cells.weights, runs - self.mean
        # That of one run.
        self.variance = np.einsum("rkm,rkm->km", self._apart, self._apart) / (RUNS - 1)
        spreads = np.einsum("km,rkm,rkm->rk", self._weights, self._apart, self._apart)
        self._by_spread = 2 * (spreads - spreads.mean(axis=0)) / ((RUNS - 1) * (RUNS - 2))
        self.squares, self.moves = self._squared(self.mean)
        self.size = float(self.squares.sum())

    def _squared(self, mean: Floats) -> tuple[Floats, Floats]:
        """Return unbiased squares by cell, for a mean that has the runs' noise.

        Also return (RUNS, k): how each row's sum of them moves when one run is left out.
        """
        squares = self._weights * (mean**2 - self.variance / RUNS)
        return squares, self._by_spread + 2 * self._moves_of(self._weights * mean)

    def _moves_of(self, weighted: Floats) -> Floats:
        """Return the same moves, for each row's weighted sum of the mean."""
        return np.asarray(np.einsum("km,rkm->rk", weighted, self._apart) / (1 - RUNS))

    @property
    def size_margin(self) -> float:
        """Half the width of the interval on the truth's size, as a share of that size."""
        return _reach(self.moves) / self.size if self.size > 0 else np.inf

    @property
    def noise_floor(self) -> float:
        """About how far the probes' noise could put an exact explanation from a score of 1."""
        noise = (self.cells.weights * self.variance / RUNS).sum(axis=1)
        return _reach(noise) * np.sqrt(2) / self.size if self.size > 0 else np.inf

    def favours(self, claimed: Floats) -> bool:
        """Tell whether the claims surely point the truth's way. That shows before its size does."""
        by_run = np.einsum("km,rkm->rk", self.cells.weights * claimed, self.runs)
        return bool(by_run.mean(axis=0).sum() > _reach(by_run.std(axis=0, ddof=1) / np.sqrt(RUNS)))

    def is_blind(self, claimed: Floats) -> bool:
        """Tell whether the truth differs between rows, and the claims follow next to none of that.

        They can still score well, where most of the truth is the same for every row.
        """
        cells = self.cells
        if (cells.chances < 1).any():  # the rows were measured on different features
            return False
        shares = cells.weights / cells.weights.sum(axis=0)
        apart = Truth(cells, self.runs - (shares * self.runs).sum(axis=1, keepdims=True))
        if apart.size_margin > 0.5 or apart.size < _VARIES * self.size:
            return False
        moved = claimed - claimed[0]  # exactly zero where it is constant
        return apart.read(moved - (shares * moved).sum(axis=0)).interval[1] < _BLIND

    def best_scale(self, claimed: Floats) -> float:
        """Return the factor that fits the claims best, or if none is positive, to the same size."""
        weights = self.cells.weights
        own = (weights * claimed**2).sum() or 1
        shared = (weights * claimed * self.mean).sum()
        return float(shared / own if shared > 0 else np.sqrt(self.size / own))

    def error(self, claimed: Floats) -> Error:
        """Measure the claims (k, m). The differences are squared, so a small error is precise."""
        cells, most = self.cells, 1e50 * np.abs(self.mean).max()  # so that no square overflows
        squares, moves = self._squared(self.mean - claimed.clip(-most, most))
        squared = max(float(squares.sum()) / self.size, 0)
        by_cell = (squares - squared * self.squares) / self.size
        by_run = (moves - squared * self.moves) / self.size
        # Where rows are sampled, their differences already show most of the probes' noise.
        noise, *choice = self._deviations(by_cell, by_run * np.sqrt(cells.row_chances))
        reach = _reach(np.concatenate([noise, *choice]))
        return Error(
            math.sqrt(squared),
            max(math.sqrt(max(squared - reach, 0)) - _ERROR_SLACK, 0),
            math.sqrt(squared + reach) + _ERROR_SLACK,
            _reach(by_run) > reach / 3,
        )

    def right_reasons(self, claimed: Floats, k: int) -> float:
        """Return the share of rows whose `k` largest claims are the truth's, with their signs.

        A miss must show through the truth's own error, so a tie is none.
        """
        sizes, k = np.abs(self.mean), max(1, min(k, claimed.shape[1] - 1))
        doubt = _TIE_REACH * np.sqrt(self.variance / RUNS) + _TIE_SLACK * sizes.max(axis=1)[:, None]
        named = ((-np.abs(claimed)).argsort(axis=1).argsort(axis=1) < k) & (claimed != 0)
        weakest = np.where(named, np.sign(claimed) * self.mean + doubt, np.inf).min(axis=1)
        weakest = np.where(named.sum(axis=1) < k, np.minimum(weakest, 0), weakest)
        rival = np.where(named, 0, sizes - doubt).max(axis=1).clip(0)
        return float(np.average(weakest >= rival, weights=1 / self.cells.row_chances))

    def _deviations(self, by_cell: Floats, by_run: Floats) -> list[Floats]:
        """Split a figure's variance among the runs, the choice of rows, and that of features."""
        cells = self.cells
        within = by_cell * np.sqrt(cells.row_chances[:, None] * (1 - cells.chances))
        return [
            by_run.ravel() * np.sqrt((RUNS - 1) / RUNS),
            by_cell.sum(axis=1) * np.sqrt(1 - cells.row_chances),
            within[cells.chances < 1],
        ]

    def read(self, claimed: Floats) -> Fit:
        """Score the claims (k, m) for the sampled cells."""
        claimed = claimed / (np.abs(claimed).max() or 1)
        weighted = self._weights * claimed
        own, shared = weighted * claimed, weighted * self.mean
        scale = 1 / np.sqrt((own.sum() or np.inf) * self.size)
        cosine = float(scale * shared.sum())
        # How much each cell, and each run of each row, moves the cosine.
        by_cell = scale * shared - cosine / 2 * (own / (own.sum() or 1) + self.squares / self.size)
        by_run = scale * self._moves_of(weighted) - cosine / 2 * self.moves / self.size
        parts = self._deviations(by_cell, by_run)
        deviations = np.concatenate(parts)
        return Fit(cosine, deviations, _reach(parts[0]) > _reach(deviations) / 2)


class Rounds:
    """Measurements in rounds, each three times the last, and spent where the noise is.

    A round's weight is fixed beforehand, so choosing its probes from earlier ones adds no bias.
    """

    def __init__(self, cells: Cells, probe: Callable[[Integers, int], Floats], first: int) -> None:
        """`probe(counts, round)` gives the runs, each a mean of `counts[k]` probes of row k."""
        self._probe, self._rounds, self._next = probe, 0, 3 * first
        counts = np.full(len(cells.rows), first)
        self.truth, self.probes = Truth(cells, probe(counts, 0)), first
        self._noise = self._noise_of(self.truth.runs, counts)

    def _noise_of(self, runs: Floats, counts: Integers) -> Floats:
        """Return, by row, the noise of a single probe."""
        return np.asarray(counts * (self.truth.cells.weights * runs.var(axis=0)).sum(axis=1))

    def refine(self, suspects: Floats | float = 0.0) -> None:
        """`suspects` weighs the rows that may hold what no probe has met yet."""
        need = self._noise ** (2 / 3)
        need = need / (need.sum() or 1) + suspects
        counts = np.ceil(self._next * (0.25 + 0.75 * need / (need.mean() or 1))).astype(np.int64)
        self._rounds += 1
        runs, share = self._probe(counts, self._rounds), self._next / (self._next + self.probes)
        self._noise = (self._noise + self._noise_of(runs, counts)) / 2
        self.truth = Truth(self.truth.cells, (1 - share) * self.truth.runs + share * runs)
        self.probes, self._next = self.probes + self._next, 3 * self._next
