"""LIME for rows that have players of their own, such as words, sources or nodes."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache, partial
from typing import ClassVar, Self

import numpy as np

from ..._inputs.data import Floats
from ..._inputs.masker import Masks
from .._base import MOST_MULTIPLE
from .._draws import stratified
from .._estimands.base import Estimand
from .._estimands.occlusion import OcclusionEffect
from .._game import Game, explain_each, own_masker
from .._sampling import Budget, run_sizes
from .._task import Explain, NotApplicableError, Task
from . import tabular
from .surrogate import Surrogate

_LEAST_EACH = 4  # samples for each player


class LIME(tabular.LIME):
    """A word cannot be moved by a little, so it is left out, which gives contributions."""

    theorem: ClassVar[str | None] = None
    unit = "contribution"
    predicts = False
    independent_rows = True

    @property
    def _shown(self) -> float:
        """The share of a row's players that a mask keeps: three in four at the default width."""
        return 3 / (3 + self.sigma**2)

    def settled(self, task: Task) -> Self:
        if self.backend != "batched":
            raise NotApplicableError(
                f"the library takes no {task.data.player_noun}s; leave out backend="
            )
        return replace(self, samples=self.budget(task).most)

    def budget(self, task: Task) -> Budget:
        return Budget(*[int(self.samples or task.data.coalitions)] * 2)

    def sample_range(self, task: Task) -> tuple[int, int]:
        return _LEAST_EACH * task.data.usual_players(), MOST_MULTIPLE * task.data.coalitions

    def calls_per_row(self, task: Task) -> int:
        players = task.data.usual_players()
        return int(min(max(self.count(task), _LEAST_EACH * players), 2 ** min(players, 30)))

    def sampled(self, task: Task, samples: int, seed: int) -> Explain:
        design = lru_cache(32)(partial(_design, samples, self._shown, seed))

        def estimate(game: Game) -> Floats:
            masks, surrogate = design(game.masker.size)
            return surrogate.fit(game(masks), self.k)

        return explain_each(task, partial(own_masker, None), estimate)

    def estimands(self, task: Task) -> list[Estimand]:
        return [OcclusionEffect.of_own_players(task.data, self._shown)]

    def detail(self, task: Task) -> str:
        left_out = f"each without {1 - self._shown:.0%} of the {task.data.player_noun}s"
        kept = f", at most {self.k} kept" if self.k else ""
        return f"{self.samples:,} samples, {left_out}{kept}"


def _design(samples: int, shown: float, seed: int, players: int) -> tuple[Masks, Surrogate]:
    """Return masks in which each player is `shown` with one chance, and the surrogate on them."""
    if 2 ** min(players, 30) <= samples:  # every mask, weighed by its chance
        masks = (np.arange(2**players)[:, None] >> np.arange(players) & 1) > 0
        return masks, Surrogate(masks.astype(float), np.where(masks, shown, 1 - shown).prod(axis=1))
    # A position has the same draws in every row.
    runs = run_sizes(max(samples, _LEAST_EACH * players))
    generators = [np.random.default_rng([seed, n]) for n in range(players)]
    masks = (
        np.transpose([np.hstack([stratified(n, one) for n in runs]) for one in generators]) < shown
    )
    return masks, Surrogate(masks.astype(float), np.ones(len(masks)), runs)
