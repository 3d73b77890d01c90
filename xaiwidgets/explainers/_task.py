"""What an explainer is asked to explain."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._inputs.data import Data, Floats
from .._inputs.images import Images
from .._inputs.missing import jump_effects, where_present
from .._inputs.picture import Picture
from .._models.classes import Integers
from .._models.model import Model
from .._models.quantity import Quantity
from .._runtime.cache import Cache
from .._runtime.fingerprint import digest, whole_digest

if TYPE_CHECKING:
    from .._models.networks.torch_model import TorchModel

# Takes rows (k, columns) and their target outputs (k,), and gives attributions (k, features).
# Their errors, and a surrogate's prediction, may follow as more columns: see `Explainer`.
Explain = Callable[[Floats, Integers], Floats]


class NotApplicableError(ValueError):
    """The method cannot explain this model or data. Its text is a clause that says why."""


@dataclass(frozen=True, eq=False)
class TrialCache:
    """Keeps the results of pilot runs, which depend on one model and its data alone."""

    model: Model
    data: Data
    cache: Cache
    key: str  # their digest
    confirm: Callable[[], None]  # raises if the model has changed since

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()  # a worker gets none

    def array(self, question: Any, trial: Callable[[], ArrayLike]) -> NDArray[Any]:
        def confirmed() -> ArrayLike:
            result = trial()
            self.confirm()
            return result

        asked = whole_digest(question)
        return self.cache.array(asked and digest(self.key, asked), confirmed)


@dataclass(frozen=True, eq=False)
class Task:
    model: Model
    data: Data
    outputs: Floats
    targets: Integers
    seed: int
    # Whether each row has a target of its own, such as its predicted class.
    by_row: bool = False
    # Some of the rows, or points near them, to explain instead; outputs and targets are theirs.
    elsewhere: Data | None = None
    # Whether those were perturbed, so that a feature constant in the data may vary among them.
    perturbed: bool = False
    trials: TrialCache | None = None

    @classmethod
    def of(cls, model: Model, data: Data, quantity: Quantity, seed: int) -> Task:
        by_row = quantity.follows_prediction or bool(np.ptp(quantity.targets))
        return cls(model, data, quantity.outputs, quantity.targets, seed, by_row)

    @property
    def rows(self) -> Data:
        """What is explained. Noise scales, backgrounds and donors come from `data.population`."""
        return self.elsewhere or self.data

    @cached_property
    def explained(self) -> Floats:
        """Each row's explained output."""
        return self.outputs[np.arange(len(self.outputs)), self.targets]

    @cached_property
    def rounding(self) -> float:
        """About the smallest change that the explained output can show."""
        single = np.array_equal(self.explained, self.explained.astype(np.float32))
        return float(np.finfo(np.float32 if single else float).eps * np.abs(self.explained).max())

    def tried(self, question: Any, trial: Callable[[], ArrayLike]) -> NDArray[Any]:
        """Return the result of a pilot run, from the cache if it is there."""
        kept = self.trials
        if kept and kept.model is self.model and kept.data is self.data:
            return kept.array(question, trial)
        return np.asarray(trial())

    def differentiable_model(self) -> TorchModel:
        if self.model.no_gradients:
            raise NotApplicableError(f"it needs gradients, and {self.model.no_gradients}")
        return cast("TorchModel", self.model)

    def require_own_columns(self) -> None:
        """For a method that takes the model's raw output, and the number of a column in it."""
        readout = self.model.readout
        if readout.computes or readout.name is not None:
            raise NotApplicableError(
                "it takes a column of the model's own output, and target= asks for something "
                "else; build the explainer on a wrapper of the model that returns that"
            )

    def picture(self) -> Picture:
        """For a method that explains images alone."""
        if not isinstance(self.data, Images):
            raise NotApplicableError(
                "it needs images of shape (H, W), (C, H, W) or (H, W, C), and the rows of X have "
                f"shape {self.data.row_shape}"
            )
        return self.data.picture

    def gradients(self, rows: Floats, targets: Integers) -> Floats:
        evaluator, parts = self.differentiable_model().evaluator, []
        for some, _ in batches(len(rows), 1, evaluator.capacity):
            points = evaluator.embed(evaluator.native(rows[some]))[:, None]
            parts.append(evaluator.pull_back(evaluator.gradients(points, targets[some])[:, 0]))
        return where_present(np.vstack(parts), rows)

    def jumps(self, starts: Floats, rows: Floats, targets: Integers) -> Floats:
        """Return, by column, the effect of each number that only one end of a line has."""
        return jump_effects(lambda at, some: self.model.chosen(at, targets[some]), starts, rows)


def batches(rows: int, draws: int, capacity: int) -> Iterator[tuple[slice, slice]]:
    """Cover rows × draws with even pieces of at most `capacity` points."""
    pieces = -(-draws // max(capacity, 1))
    draw_step, row_step = -(-draws // pieces), max(1, capacity // draws)
    for first_draw in range(0, draws, draw_step):
        for first_row in range(0, rows, row_step):
            yield slice(first_row, first_row + row_step), slice(first_draw, first_draw + draw_step)
