"""KernelSHAP (Lundberg and Lee, 2017): Shapley values of any game, by a weighted regression."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np

from ..._basics.wording import counted
from ..._inputs.data import Data, Floats, row_digests
from ..._inputs.missing import differs
from ..._models.classes import Integers
from ..._models.model import Native
from .._base import MOST_MULTIPLE
from .._game import FastGame, Game, explain_each, own_masker
from .._sampling import Budget
from .._superpixels import settle
from .._task import Explain, NotApplicableError, Task
from .base import USUAL_ROWS, WIDE, Estimator, Settings, masker_of, players, require_few_features
from .regression import Masks, ShapleySolver, choose_coalitions

# By default, every coalition is tried against the whole reference up to this many calls a row.
_FEW_CALLS = 2**13
# A tolerance may raise the usual number of coalitions this many times.
_MOST_RAISED = 4

_LEAST_EACH = 4  # coalitions for each of a row's own players


class KernelRegression:
    """One set of coalitions, and one factorisation, for every game with this many players."""

    def __init__(self, players: int, budget: int, seed: int) -> None:
        masks, *rest = choose_coalitions(players, budget, np.random.default_rng(seed))
        self._solver = ShapleySolver(masks, *rest)
        # The rest of the coalitions, and the empty one, are the complements of these.
        self._half = np.vstack([masks[: len(masks) // 2], np.ones(players, bool)])

    def __call__(self, game: Game, dummies: Masks | None = None) -> Floats:
        """Return lines of values for the rows, then of errors. `dummies` are held at zero."""
        values = game.paired(self._half)
        gains = values - values[:, 1:, -1:]
        if dummies is None:
            dummies = np.zeros((len(gains), game.masker.size), bool)
        by_coalition = gains[:, :, :-1].reshape(len(gains), -1)
        found = self._solver.solve(by_coalition, gains[:, 0, -1], dummies)
        return np.vstack([found, self._solver.errors(by_coalition, found) * ~dummies])


@dataclass(frozen=True, eq=False)
class KernelSHAP(Estimator):
    """Each coalition meets the whole background, which suits a small or a given one."""

    name = "coalitions"

    samples: int
    players: int

    @classmethod
    def for_task(cls, task: Task, settings: Settings) -> Self | None:
        background = settings.whole_background(task)
        suits = settings.is_chosen or len(background) <= USUAL_ROWS
        return cls.against(task, background, settings.samples) if suits else None

    @classmethod
    def against(cls, task: Task, background: Floats, samples: int | None) -> Self:
        count = require_few_features(len(players(task, background)), samples)
        usual = _usual_samples(count) * (1 if count > WIDE else _MOST_RAISED)
        return cls(background, max(2, min(int(samples or usual), 2**count - 2)), count)

    @property
    def random(self) -> bool:  # type: ignore[override]
        return bool(self.samples < 2**self.players - 2)

    @property
    def _distinct(self) -> tuple[Floats, Floats | None]:
        """The background's rows, with weights if some repeat, as weighted ones do."""
        digests = np.array(list(row_digests(self.background)), dtype=object)
        _, first, counts = np.unique(digests, return_index=True, return_counts=True)
        if len(first) == len(self.background):
            return self.background, None
        return self.background[first], counts / counts.sum()

    def calls_per_row(self, task: Task) -> int:
        return self.samples * len(self._distinct[0])

    def budget(self, task: Task) -> Budget:
        least = min(self.samples, _usual_samples(self.players)) if self.random else self.samples
        return Budget(least, self.samples)

    def phrase(self, task: Task) -> str:
        return f"{self.samples:,} coalitions" if self.random else "exact"

    def sample_range(self, task: Task) -> tuple[int, int] | None:
        least, most = 4 * self.players, min(2**self.players - 2, MOST_MULTIPLE * 2048)
        return (least, most) if self.random and least < most else None

    def prepare(self, task: Task, seed: int) -> Explain:
        background, weights = self._distinct
        masker = masker_of(task, background, players(task, background))
        regression = KernelRegression(masker.size, self.samples, seed)
        varies, kept = differs(background, background[0]).any(axis=0), dict[int, list[Native]]()

        def explain(rows: Floats, targets: Integers) -> Floats:
            dummies = ~masker.differing(varies | differs(rows, background[0]))
            dummies &= not task.perturbed  # a row and a point a hair away must be solved alike
            game = FastGame(task.model, masker, rows, targets, weights=weights, absent_parts=kept)
            return np.hstack(np.split(masker.repeated(regression(game, dummies)), 2))

        return explain


@dataclass(frozen=True, eq=False)
class ExactSHAP(KernelSHAP):
    """Every coalition, where the features and the background's rows are few."""

    @classmethod
    def for_task(cls, task: Task, settings: Settings) -> Self | None:
        background = settings.whole_background(task)
        coalitions = 2 ** len(players(task, background)) - 2
        is_small = settings.is_chosen or len(background) <= USUAL_ROWS
        usual = 2048 if is_small else _FEW_CALLS // len(background)
        given = settings.samples and (
            settings.samples if is_small else min(usual, settings.samples)
        )
        if settings.backend != "batched" or coalitions > (given or usual):
            return None
        return cls.against(task, background, max(2, coalitions))


@dataclass(frozen=True, eq=False)
class RowKernelSHAP(Estimator):
    """For rows that have players of their own, such as words or superpixels, and no background."""

    name = "players"

    samples: int
    segments: Any

    @classmethod
    def for_task(cls, task: Task, settings: Settings) -> Self | None:
        if (noun := player_noun(task.data, settings.segments)) is None:
            return None
        if settings.is_chosen:
            raise NotApplicableError(
                f"it hides {noun}s here, and so takes no background; leave that out"
            )
        if settings.segments is not None:
            settle(task.picture(), settings.segments, "median")
        if settings.backend != "batched":
            raise NotApplicableError(f"the library takes no {noun}s; leave out backend=")
        samples = int(settings.samples or task.data.coalitions)
        return cls(task.data.values[:0], samples, settings.segments)

    def _budget(self, players: int) -> int:
        return int(min(max(self.samples, _LEAST_EACH * players), 2 ** min(players, 30)))

    def calls_per_row(self, task: Task) -> int:
        return self._budget(task.data.usual_players(self.segments))

    def phrase(self, task: Task) -> str:
        data = task.data
        count = counted(data.usual_players(self.segments), player_noun(data, self.segments) or "")
        hidden = ", each hidden by its channel's mean" if data.hides_with_mean else ""
        return (
            f"about {count} in a {data.noun}{hidden}, up to {self.calls_per_row(task):,} coalitions"
        )

    def sample_range(self, task: Task) -> tuple[int, int]:
        return _LEAST_EACH * task.data.usual_players(self.segments), MOST_MULTIPLE * Data.coalitions

    def prepare(self, task: Task, seed: int) -> Explain:
        @lru_cache(32)
        def regression(players: int) -> KernelRegression:
            return KernelRegression(players, self._budget(players), seed)

        maskers = partial(own_masker, self.segments)
        return explain_each(task, maskers, lambda game: regression(game.masker.size)(game))


def player_noun(data: Data, segments: Any) -> str | None:
    """Return the word for a row's own players, or None if the players are the features."""
    return data.player_noun or (None if segments is None else "superpixel")


def _usual_samples(features: int) -> int:
    usual = 2048 + 2 * features
    # The cap bounds the memory of the coalitions' matrix.
    return max(usual, min(usual + 2 * features, 8192)) if features > WIDE else usual
