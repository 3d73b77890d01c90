"""LIME on a game: a linear model of its value function, fitted to masks of its players."""

from __future__ import annotations

import numpy as np

from .._inputs.data import Floats
from ._draws import stratified
from ._game import Game
from ._sampling import run_sizes
from ._surrogate import Surrogate

LEAST_EACH = 4  # samples for each player


class MaskRegression:
    """One set of masks, in which each player is `shown` with one chance, for games of one size."""

    def __init__(self, players: int, samples: int, shown: float, k: int | None, seed: int) -> None:
        self._runs: list[int] = []
        if 2 ** min(players, 30) <= samples:  # every mask, weighed by its chance
            masks = (np.arange(2**players)[:, None] >> np.arange(players) & 1) > 0
            weights = np.where(masks, shown, 1 - shown).prod(axis=1)
        else:  # a position has the same draws in every row
            self._runs = run_sizes(max(samples, LEAST_EACH * players))
            generators = [np.random.default_rng([seed, n]) for n in range(players)]
            draws = [np.hstack([stratified(n, one) for n in self._runs]) for one in generators]
            masks, weights = np.transpose(draws) < shown, np.ones(sum(self._runs))
        self._masks, self._k, self._surrogate = masks, k, Surrogate(masks.astype(float), weights)

    def __call__(self, game: Game) -> Floats:
        """Return how much higher the output is with each player than without, above its error."""
        values = game(self._masks)
        slopes = self._surrogate.slopes(values, self._k)
        errors = self._surrogate.errors(values, slopes, self._runs) if self._runs else 0 * slopes
        return np.vstack([slopes, np.abs(errors)])
