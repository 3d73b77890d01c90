"""Interventional Shapley values, by their definition: players join in a random order."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..._inputs.data import Data, Floats, Positions
from ..._inputs.masker import Masker
from ..._inputs.missing import differs
from .._game import Game, own_masker
from .base import Estimand, Probes


@dataclass(frozen=True, eq=False)
class Shapley(Estimand):
    uses_gradients = False

    background: Floats | None = None  # None for the whole population
    noun: str | None = None  # the word for a player, if each row has its own, and no background
    segments: Any = None

    @classmethod
    def against(cls, background: Floats, data: Data) -> Shapley:
        is_all = np.array_equal(background, data.population.values, equal_nan=True)
        return cls(None if is_all else background)

    @property
    def use(self) -> str:  # type: ignore[override]
        return f"what each {self.noun or 'feature'} adds"

    @property
    def title(self) -> str:
        if self.noun:
            return f"Shapley values of {self.noun}s"
        return "Shapley values" + ("" if self.background is None else " against a given background")

    def calls(self, data: Data, features: int, *, by_gradient: bool) -> int:
        if self.noun:
            return 2 * data.usual_players(self.segments)
        some = data.features[:64]
        share = np.mean(differs(some, np.roll(some, 1, axis=0))) or 1  # equal ones cost no call
        return 2 + int(2 * share * min(2 * features, data.feature_count))

    def measure(self, probes: Probes) -> Floats:
        task, data = probes.task, probes.task.data
        if self.noun is None:
            background = data.population.values if self.background is None else self.background
            masker = Masker.of(np.arange(data.feature_count), data.feature_of, background)
            game = Game(task.model, masker, probes.own, task.targets[probes.rows])
            everyone = np.arange(len(probes.rows))
            return _marginals(probes, everyone, game, everyone)
        found = np.zeros(probes.features.shape)
        for mine, game in probes.games(partial(own_masker, self.segments)):
            found[mine] = _marginals(probes, mine, game, 0 * mine)
        return found


def _marginals(probes: Probes, mine: Positions, game: Game, rows: Positions) -> Floats:
    """Return each wanted feature's share of what its player adds on joining.

    `mine` are some of the probes, and `rows` the place of each one's row in the game.
    """
    masker, size = game.masker, game.masker.size
    absent = (probes.shares[mine] * len(masker.background)).astype(np.intp)
    unequal = masker.differing(differs(game.rows[rows], masker.background[absent]))
    times = np.where(unequal, probes.generator.random(unequal.shape), np.inf)
    turns = times.argsort(axis=1).argsort(axis=1)
    # An order and its reverse together get every interaction of two players exactly.
    reverse = np.where(unequal, unequal.sum(axis=1, keepdims=True) - 1 - turns, turns)
    wanted = masker.player_of[probes.features[mine]]
    playing = np.nonzero(np.take_along_axis(np.pad(unequal, ((0, 0), (0, 1))), wanted, axis=1))
    which, found = playing[0], np.zeros(wanted.shape)
    if not len(which):
        return found
    orders = np.array([turns, reverse], np.min_scalar_type(size))
    before, sides = orders[:, which, wanted[playing]], np.arange(2)[:, None]
    needed = np.zeros((2, len(mine), size + 1), dtype=bool)
    needed[sides, which, before] = needed[sides, which, before + 1] = True
    side, probe, joined = np.nonzero(needed)
    values = np.zeros(needed.shape)
    masks = orders[side, probe] < joined[:, None].astype(orders.dtype)
    values[needed] = game.at(rows[probe], masks, absent[probe])
    steps = (values[sides, which, before + 1] - values[sides, which, before]).mean(axis=0)
    found[playing] = steps / np.bincount(masker.player_of)[wanted[playing]]
    return found
