"""How much lower the output is with one player absent."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..._inputs.data import Data, Floats
from ..._inputs.masker import Masker
from .._game import Maskers, own_masker
from .base import Estimand, Probes


@dataclass(frozen=True, eq=False)
class OcclusionEffect(Estimand):
    uses_gradients = False

    maskers: Maskers
    noun: str  # the word for a player
    count: int  # about how many there are
    # The chance that each other player is present meanwhile.
    shown: float | Callable[[Masker, Floats], Floats] = 1.0
    use: str = Estimand.use  # type: ignore[misc]

    @classmethod
    def one_at_a_time(cls, masker: Masker, noun: str | None = None) -> OcclusionEffect:
        if noun:
            return cls(masker, noun, masker.size, use=f"what each {noun} adds")
        return cls(
            masker, "feature" if masker.size == len(masker.player_of) else "part", masker.size
        )

    @classmethod
    def of_own_players(cls, data: Data, shown: float) -> OcclusionEffect:
        noun = str(data.player_noun)
        use = f"what leaving a {noun} out would do"
        return cls(partial(own_masker, None), noun, data.usual_players(), shown, use)

    @property
    def title(self) -> str:
        absent = 0 if callable(self.shown) else 1 - self.shown
        return f"effect of hiding a {self.noun}" + f", with {absent:.0%} of the others" * (
            absent > 0
        )

    def calls(self, data: Data, features: int, *, by_gradient: bool) -> int:
        return min(features, self.count) + 1

    def is_certain(self, data: Data, *, by_gradient: bool) -> bool:
        return self.shown == 1

    def measure(self, probes: Probes) -> Floats:
        found = np.zeros(probes.features.shape)
        for mine, game in probes.games(self.maskers):
            masker, size = game.masker, game.masker.size
            chances = self.shown(masker, game.rows[0]) if callable(self.shown) else self.shown
            wanted = masker.player_of[probes.features[mine[0]]]
            tried = np.unique(wanted[wanted < size])
            shown = probes.generator.random((len(mine), 1, size)) < chances
            # Each player is switched in turn; the last mask switches none.
            masks = shown ^ (np.append(tried, -1)[:, None] == np.arange(size))
            values = game(masks.reshape(-1, size)).reshape(len(mine), -1)
            effects = np.zeros((len(mine), size + 1))
            signs = np.where(shown[:, 0, tried], 1, -1)
            effects[:, tried] = signs * (values[:, -1:] - values[:, :-1])
            found[mine] = effects[:, wanted]
        return found * probes.picked(probes.task.data.present(probes.own).astype(float))
