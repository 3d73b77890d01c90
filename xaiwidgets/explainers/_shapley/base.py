"""What an estimator of Shapley values provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..._inputs.data import Floats
from ..._inputs.masker import Masker
from ..._inputs.missing import differs
from .._sampling import Budget
from .._task import Explain, NotApplicableError, Task

USUAL_ROWS = 20
# Beyond this many features a call is dear, so the default caps are lower.
WIDE = 256
# Coalitions must outnumber the features, so their matrix grows with the square of this.
_MOST_FEATURES = 4096


@dataclass(frozen=True, eq=False)
class Settings:
    """What the user set. None leaves the choice to the estimator."""

    rows: Floats | None  # the background itself
    count: int | None  # or how many rows to draw for it
    samples: int | None
    backend: str
    segments: Any = None

    def background(self, task: Task, default_count: int) -> Floats:
        if self.rows is not None:
            return self.rows
        return drawn_background(task, self.count or default_count)

    def whole_background(self, task: Task) -> Floats:
        return self.background(task, len(task.data.population))

    @property
    def is_chosen(self) -> bool:
        return self.rows is not None or self.count is not None


@dataclass(frozen=True, eq=False)
class Estimator(ABC):
    """A method with every setting fixed for one task. Its fields go into the cache key."""

    name: ClassVar[str]
    # Whether the seed can change the values, for a given background.
    random: ClassVar[bool] = True

    background: Floats
    samples: int | None  # the most that it may take

    @classmethod
    @abstractmethod
    def for_task(cls, task: Task, settings: Settings) -> Estimator | None:
        """Return the estimator with its defaults filled in, or None if it does not apply."""

    @abstractmethod
    def prepare(self, task: Task, seed: int) -> Explain:
        """Its result has the values, and then their standard errors."""

    @abstractmethod
    def phrase(self, task: Task) -> str:
        """Return what follows "20 background rows, "."""

    def calls_per_row(self, task: Task) -> int:
        """Return the model evaluations for one row, or as many as would take as long."""
        return (self.samples or 0) * len(self.background)

    def budget(self, task: Task) -> Budget:
        return Budget(self.samples or 0, self.samples or 0)

    def sample_range(self, task: Task) -> tuple[int, int] | None:
        """Return the least and the most `samples` worth trying, or None if they change nothing."""
        return None


def drawn_background(task: Task, count: int) -> Floats:
    population = task.data.population
    if count >= len(population):
        return population.values
    chosen = np.random.default_rng(task.seed).permutation(len(population))[:count]
    return population.values[np.sort(chosen)]


def players(task: Task, background: Floats) -> NDArray[np.intp]:
    """Return the features that can differ between a row and the background."""
    data = task.data
    # Which rows are explained together must not change the draws.
    if task.perturbed or data.population is not data:
        return np.arange(data.feature_count)
    first = background[0]
    varies = differs(data.values, first).any(axis=0) | differs(background, first).any(axis=0)
    return np.unique(data.feature_of[varies])


def masker_of(task: Task, background: Floats, playing: NDArray[np.intp]) -> Masker:
    player_of = np.full(task.data.feature_count, len(playing))
    player_of[playing] = np.arange(len(playing))
    return Masker(player_of, task.data.feature_of, len(playing), background)


def require_few_features(features: int, samples: int | None) -> int:
    if features > _MOST_FEATURES:
        raise NotApplicableError(
            f"it handles up to {_MOST_FEATURES:,} features, and X has {features:,}"
        )
    # A coalition and its complement make one equation.
    if samples is not None and samples < 2 * (features - 1):
        raise ValueError(
            f"SHAP cannot tell {features:,} features apart with samples={samples:,}. "
            f"Use at least {2 * features:,}."
        )
    return features
