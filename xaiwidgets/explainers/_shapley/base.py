"""What an estimator of Shapley values provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..._inputs.data import Floats
from ..._inputs.missing import differs
from .._base import MOST_MULTIPLE, sweep_counts
from .._task import Explain, Task

USUAL_ROWS = 20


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

    @property
    def is_chosen(self) -> bool:
        return self.rows is not None or self.count is not None

    def whole_range(self, task: Task) -> tuple[int, int] | None:
        """Return the `background_range` of an estimator that by default takes every row."""
        return None if self.count is None else (1, len(task.data.population))


@dataclass(frozen=True, eq=False)
class Estimator(ABC):
    """A method with every setting fixed for one task. Its fields go into the cache key."""

    name: ClassVar[str]
    # Whether the seed can change the values, for a given background.
    random: ClassVar[bool] = True

    background: Floats
    samples: int | None

    @classmethod
    @abstractmethod
    def for_task(cls, task: Task, settings: Settings) -> Estimator | None:
        """Return the estimator with its defaults filled in, or None if it does not apply."""

    @abstractmethod
    def prepare(self, task: Task, seed: int) -> Explain: ...

    @abstractmethod
    def phrase(self, task: Task) -> str:
        """Return what follows "20 background rows, "."""

    def calls_per_row(self, task: Task) -> int:
        """Return the model evaluations for one row, or as many as would take as long."""
        return (self.samples or 0) * len(self.background)

    def sample_range(self, task: Task) -> tuple[int, int] | None:
        """Return the least and the most `samples` worth trying, or None if they change nothing."""
        return None

    def sample_counts(self, task: Task) -> list[int]:
        """Return the `samples` of a sweep."""
        bounds = self.sample_range(task)
        if bounds is None or self.samples is None:
            return []
        return sweep_counts(self.samples, min(self.samples, bounds[0]))

    def background_range(self, task: Task, settings: Settings) -> tuple[int, int] | None:
        """Return the least and the most rows worth drawing, or None if that is no choice."""
        return 1, min(len(task.data.population), MOST_MULTIPLE * USUAL_ROWS)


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
