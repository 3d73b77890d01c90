"""LIME on a game: a linear model of its value function, fitted to masks of its players."""

from __future__ import annotations

import numpy as np

from .._inputs.data import Floats
from ._game import Game
from ._surrogate import Surrogate

LEAST_EACH = 4  # samples for each player


class MaskRegression:
    """One set of masks, in which each player is `shown` with one chance, for games of one size."""

    def __init__(self, players: int, samples: int, shown: float, k: int | None, seed: int) -> None:
        if 2 ** min(players, 30) <= samples:  # every mask, weighed by its chance
            masks = (np.arange(2**players)[:, None] >> np.arange(players) & 1) > 0
            weights = np.where(masks, shown, 1 - shown).prod(axis=1)
        else:  # a position has the same draws in every row
            samples = max(samples, LEAST_EACH * players)
            draws = [np.random.default_rng([seed, n]).permutation(samples) for n in range(players)]
            masks, weights = np.transpose(draws) < shown * samples, np.ones(samples)
        self._masks, self._k, self._surrogate = masks, k, Surrogate(masks.astype(float), weights)

    def __call__(self, game: Game) -> Floats:
        """Return (rows, players): how much higher the output is with a player than without."""
        return self._surrogate.slopes(game(self._masks), self._k)
