"""KernelSHAP (Lundberg and Lee, 2017): Shapley values of any game, by a weighted regression."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np

from ..._basics.wording import counted
from ..._inputs.data import Data, Floats
from ..._inputs.masker import Masker
from ..._inputs.missing import differs
from ..._models.classes import Integers
from ..._models.model import Native
from .._base import MOST_MULTIPLE, sweep_counts
from .._game import FastGame, Game, explain_each, own_masker
from .._superpixels import settle
from .._task import Explain, NotApplicableError, Task
from .base import USUAL_ROWS, Estimator, Settings, players
from .regression import Masks, ShapleySolver, choose_coalitions

# Coalitions must outnumber the features, so their matrix grows with the square of this.
_MOST_FEATURES = 4096
# Beyond this many features a trained network's values lack coalitions more than background rows.
WIDE = 256
# With few features the background is all of the error, and there are calls to spare for it.
_MOST_ROWS, _FEW_CALLS = 256, 2**12

_LEAST_EACH = 4  # coalitions for each of a row's own players


class KernelRegression:
    """One set of coalitions, and one factorisation, for every game with this many players."""

    def __init__(self, players: int, budget: int, seed: int) -> None:
        masks, weights = choose_coalitions(players, budget, np.random.default_rng(seed))
        self._solver = ShapleySolver(masks, weights)
        # The rest of the coalitions, and the empty one, are the complements of these.
        self._half = np.vstack([masks[: len(masks) // 2], np.ones(players, bool)])

    def __call__(self, game: Game, dummies: Masks | None = None) -> Floats:
        """Return (rows, players). `dummies` are known to have no effect, and are held at zero."""
        values = game.paired(self._half)
        gains = values - values[:, 1:, -1:]
        if dummies is None:
            dummies = np.zeros((len(gains), game.masker.size), bool)
        return self._solver.solve(
            gains[:, :, :-1].reshape(len(gains), -1), gains[:, 0, -1], dummies
        )


@dataclass(frozen=True, eq=False)
class KernelSHAP(Estimator):
    name = "coalitions"

    samples: int

    @classmethod
    def for_task(cls, task: Task, settings: Settings) -> Self | None:
        background = settings.background(task, _default_rows(task.data.feature_count))
        features = len(players(task, background))
        if features > _MOST_FEATURES:
            raise NotApplicableError(
                f"it handles up to {_MOST_FEATURES:,} features, and X has {features:,}"
            )
        samples = min(int(settings.samples or _default_samples(features)), 2**features - 2)
        # A coalition and its complement make one equation.
        if samples < 2 * (features - 1):
            raise ValueError(
                f"SHAP cannot tell {features:,} features apart with samples={samples:,}. "
                f"Use at least {2 * features:,}."
            )
        return cls(background, max(samples, 2))

    def _is_exact(self, task: Task) -> bool:
        return bool(self.samples >= 2 ** len(players(task, self.background)) - 2)

    def phrase(self, task: Task) -> str:
        return "exact" if self._is_exact(task) else f"{self.samples:,} coalitions"

    def sample_range(self, task: Task) -> tuple[int, int] | None:
        features = len(players(task, self.background))
        least, most = 4 * features, min(2**features - 2, MOST_MULTIPLE * 2048)
        return (least, most) if least < most else None

    def sample_counts(self, task: Task) -> list[int]:
        if self._is_exact(task):
            return []
        return sweep_counts(self.samples, min(self.samples, 4 * task.data.feature_count))

    def prepare(self, task: Task, seed: int) -> Explain:
        data, background = task.data, self.background
        playing = players(task, background)
        player_of = np.full(data.feature_count, len(playing))
        player_of[playing] = np.arange(len(playing))
        masker = Masker(player_of, data.feature_of, len(playing), background)
        regression = KernelRegression(masker.size, self.samples, seed)
        varies, kept = differs(background, background[0]).any(axis=0), dict[int, list[Native]]()

        def explain(rows: Floats, targets: Integers) -> Floats:
            dummies = ~masker.differing(varies | differs(rows, background[0]))
            dummies &= not task.perturbed  # a row and a point a hair away must be solved alike
            game = FastGame(task.model, masker, rows, targets, absent_parts=kept)
            return masker.repeated(regression(game, dummies))

        return explain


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

    def sample_counts(self, task: Task) -> list[int]:
        return sweep_counts(self.samples, 4)

    def background_range(self, task: Task, settings: Settings) -> None:
        return None

    def prepare(self, task: Task, seed: int) -> Explain:
        @lru_cache(32)
        def regression(players: int) -> KernelRegression:
            return KernelRegression(players, self._budget(players), seed)

        maskers = partial(own_masker, self.segments)
        return explain_each(task, maskers, lambda game: regression(game.masker.size)(game))


def player_noun(data: Data, segments: Any) -> str | None:
    """Return the word for a row's own players, or None if the players are the features."""
    return data.player_noun or (None if segments is None else "superpixel")


def _default_rows(features: int) -> int:
    return 8 if features > WIDE else int(np.clip(_FEW_CALLS >> features, USUAL_ROWS, _MOST_ROWS))


def _default_samples(features: int) -> int:
    usual = 2048 + 2 * features
    # The cap bounds the memory of the coalitions' matrix.
    return max(usual, min(usual + 2 * features, 8192)) if features > WIDE else usual
