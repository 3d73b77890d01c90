"""What the engine needs of an explanation method."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, is_dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np

from .._data.data import Data, Floats
from .._models.classes import Integers
from .._models.model import Model

if TYPE_CHECKING:
    from .._models.networks.torch_model import TorchModel

# Takes rows (k, columns) and their target outputs (k,), and gives attributions (k, features).
Explain = Callable[[Floats, Integers], Floats]


class NotApplicableError(ValueError):
    """The method cannot explain this model or data. Its text is a clause that says why."""


@dataclass(frozen=True, eq=False)
class Task:
    model: Model
    data: Data
    outputs: Floats
    targets: Integers
    seed: int
    # Some of the rows, or points near them, to explain instead; outputs and targets are theirs.
    elsewhere: Data | None = None
    # Whether those were perturbed, so that a feature constant in the data may vary among them.
    perturbed: bool = False

    @property
    def rows(self) -> Data:
        """What is explained. Noise scales, backgrounds and donors always come from `data`."""
        return self.elsewhere or self.data

    def differentiable_model(self) -> TorchModel:
        if self.model.no_gradients:
            raise NotApplicableError(f"it needs gradients, and {self.model.no_gradients}")
        return cast("TorchModel", self.model)


class Explainer(ABC):
    """Members are private, so that a method's public face is its constructor alone."""

    name: ClassVar[str]  # its label in a list
    title: ClassVar[str]
    # "slope" is output per unit of a feature; "contribution" is a part of the output.
    unit: str | None = None
    # Whether the seed can change the result.
    random = False
    # Whether it can be run again, on other points or with another seed.
    reruns = True
    # Whether its result has one more column: the surrogate's prediction at the row.
    predicts = False

    def settled(self, task: Task) -> Self:
        """Check the settings against the task, and return a copy with no default left open."""
        return self

    @abstractmethod
    def prepare(self, task: Task, seed: int) -> Explain:
        """Make the random draws, and do the work that all rows share."""

    def calls_per_row(self, task: Task) -> int | None:
        """Return the model evaluations for one row, or None if all rows must go in one call."""
        return None

    @property
    def shares_draws(self) -> bool:
        return bool(getattr(self, "shared_draws", True))

    @property
    def uses_global_generators(self) -> bool:
        return False

    def identity(self) -> Any:
        """Return all that decides the results besides the task, or None if that is unknown."""
        return self

    def efforts(self, task: Task) -> dict[str, dict[int, Explainer]]:
        """For each setting that counts draws, return this explainer with fewer and with more."""
        return {}

    def detail(self, task: Task) -> str:
        return ""

    def settings(self) -> dict[str, Any]:
        """Return the settings that can be written as JSON."""
        given: dict[str, Any] = vars(self) if is_dataclass(self) else {}
        return {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in given.items()
            if value is None or np.isscalar(value)
        }

    def review(self, task: Task, attributions: Floats) -> tuple[dict[str, Any], str | None]:
        """Return measurements of the finished attributions, and a warning if one is due."""
        return {}, None


def sweep_counts(count: int, least: int) -> list[int]:
    """Return the counts of a sweep: a sixteenth, a quarter, the count itself and four times it."""
    return sorted(
        {value for value in (count // 16, count // 4, count, 4 * count) if value >= least}
    )


def batches(rows: int, draws: int, capacity: int) -> Iterator[tuple[slice, slice]]:
    """Cover rows × draws with even pieces of at most `capacity` points."""
    pieces = -(-draws // max(capacity, 1))
    draw_step, row_step = -(-draws // pieces), max(1, capacity // draws)
    for first_draw in range(0, draws, draw_step):
        for first_row in range(0, rows, row_step):
            yield slice(first_row, first_row + row_step), slice(first_draw, first_draw + draw_step)
