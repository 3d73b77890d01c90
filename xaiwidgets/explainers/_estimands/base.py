"""An estimand is what an explainer claims to compute. Probes measure it with no help from one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..._inputs.data import Data, Floats
from ..._inputs.missing import differs, where_present
from ..._models.classes import Integers
from .._game import Game, Maskers, row_games
from .._task import Task

# The lines along which gradients are held to the change in output, and the steps on each.
_LINES, _STEPS = 32, 256
_MOST_VALUES = 2**22
_GRADIENT_ERROR = 0.1


class UnanswerableError(ValueError):
    """Its text is a clause that says why."""


class Probes(NamedTuple):
    """A batch of k probes, each of one row and m of its features."""

    task: Task
    rows: Integers  # (k,)
    features: Integers  # (k, m)
    shares: Floats  # (k,): uniform on 0 to 1, and evenly spread over the probes of one run
    generator: np.random.Generator
    by_gradient: bool  # whether the model's gradients can stand in for small steps

    @property
    def own(self) -> Floats:
        return self.task.data.values[self.rows]

    def outputs(self, points: Floats, probes: Integers) -> Floats:
        """Return the explained output at points, each of which belongs to one of the probes."""
        return self.task.model.chosen(points, self.task.targets[self.rows[probes]])

    def gradients(self, points: Floats) -> Floats:
        """Return the gradient by column at one point for each probe."""
        return _gradients(self.task, points, self.task.targets[self.rows])

    def games(self, maskers: Maskers) -> Iterator[tuple[Integers, Game]]:
        """Yield the probes of each row that has a player, and that row's game."""
        task, rows = self.task, np.unique(self.rows)
        for k, game in row_games(task, maskers, task.data.values[rows], task.targets[rows]):
            yield np.flatnonzero(self.rows == rows[k]), game

    def picked(self, by_feature: Floats) -> Floats:
        is_all = self.features.shape == by_feature.shape  # they then come in order
        return by_feature if is_all else np.take_along_axis(by_feature, self.features, axis=1)

    def differences(self, around: Floats, ends: tuple[Floats, Floats], wanted: ArrayLike) -> Floats:
        """Return (k, m): the output at `around` with a feature from one end, less from the other.

        It is 0, and costs no call, where the ends are equal or the feature is not `wanted`.
        """
        data, result = self.task.data, np.zeros(self.features.shape)
        differ = data.fold(differs(*ends).astype(float)) * np.asarray(wanted)
        probes, places = np.nonzero(self.picked(differ))
        alone = self.features[probes, places][:, None] == np.arange(data.feature_count)
        for end, sign in zip(ends, (1, -1), strict=True):
            points = data.mixed(end[probes], around[probes], alone)
            result[probes, places] += sign * self.outputs(points, probes)
        return result


class Estimand(ABC):
    """Settings go in dataclass fields. Explainers whose questions are equal share their probes."""

    # What its answers tell a reader, to follow "for".
    use: ClassVar[str] = "what each feature adds"
    uses_gradients: ClassVar[bool] = True  # where the model has them

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def measure(self, probes: Probes) -> Floats:
        """Return (k, m) measurements, each an unbiased one of its cell."""

    def calls(self, data: Data, features: int, *, by_gradient: bool) -> int:
        """Return about how many calls of the model one probe of this many features costs."""
        return 3 if by_gradient else 2 * features

    def is_certain(self, data: Data, *, by_gradient: bool) -> bool:
        """Tell whether one probe gives the answer."""
        return False

    def units(self, data: Data) -> Floats:
        """Return what turns each feature's attribution, in the model's units, into the measured."""
        return np.ones(data.feature_count)


def has_true_gradients(task: Task) -> bool:
    """Tell whether gradients add up to the changes in output, as they do not across a step."""
    if task.model.no_gradients:
        return False
    try:
        found, due = _changes_along_lines(task)
    except Exception:  # noqa: BLE001  # if it fails where a question needs it, the probes will say so
        return False
    return bool(np.linalg.norm(found - due) <= _GRADIENT_ERROR * np.linalg.norm(due))


def _changes_along_lines(task: Task) -> tuple[Floats, Floats]:
    """Return them by the gradients, and by the outputs at the ends."""
    data, generator = task.data, np.random.default_rng([task.seed, 4])
    lines = int(np.clip(_MOST_VALUES // (_STEPS * data.values.shape[1]), 1, _LINES))
    steps = int(np.clip(_MOST_VALUES // data.values.shape[1], 32, _STEPS))
    found, due = [], []
    for first, second in generator.integers(len(data), size=(lines, 2)):
        start, targets = data.values[first], np.full(steps, task.targets[first])
        jitter = data.spread[data.feature_of] * generator.standard_normal(len(start))
        move = (data.values[second] - start + jitter / 4) * (steps / _STEPS) ** 2
        move = where_present(move, move)
        points = start + (np.arange(steps)[:, None] + 0.5) / steps * move
        found.append(_gradients(task, points, targets).mean(axis=0) @ move)
        due.append(np.diff(task.model.chosen(np.stack([start, start + move]), targets[:2]))[0])
    return np.array(found), np.array(due)


def _gradients(task: Task, points: Floats, targets: Integers) -> Floats:
    """By autograd on the whole model, with none of the shortcuts that explainers take."""
    import torch

    model, result = task.differentiable_model(), np.empty(points.shape)
    with model.gradients_allowed():
        for start in range(0, len(points), model.batch_rows):
            some = slice(start, start + model.batch_rows)
            leaf = model.tensor(points[some]).requires_grad_()
            chosen = model.forward(leaf.clone())[np.arange(len(leaf)), targets[some].copy()]
            result[some] = torch.autograd.grad(chosen.sum(), leaf)[0].float().cpu().numpy()
    return where_present(result, points)
