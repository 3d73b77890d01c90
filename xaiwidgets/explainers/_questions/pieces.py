"""Questions about the words, superpixels or windows of a row."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._inputs.data import Data, Floats
from .._pieces import Pieces, typical_count
from .base import Probes, Question, UnanswerableError


@dataclass(frozen=True, eq=False)
class _ByRow(Question):
    uses_gradients = False

    piece: str

    def measure(self, probes: Probes) -> Floats:
        found = np.zeros(probes.features.shape)
        for row in np.unique(probes.rows).tolist():
            mine = np.flatnonzero(probes.rows == row)
            if probes.task.data.present(probes.task.data.values[[row]]).any():
                by_column = self._of_row(probes, row, probes.shares[mine])
                found[mine] = np.take_along_axis(by_column, probes.features[mine], axis=1)
        return found

    def _of_row(self, probes: Probes, row: int, shares: Floats) -> Floats:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class PieceShapley(_ByRow):
    """The pieces appear in a random order, and in its reverse."""

    segments: Any = None

    @property
    def use(self) -> str:  # type: ignore[override]
        return f"what each {self.piece} adds"

    @property
    def title(self) -> str:
        return f"Shapley values of {self.piece}s"

    def calls(self, data: Data, features: int, *, by_gradient: bool) -> int:
        return 2 * typical_count(data, self.segments)

    def _of_row(self, probes: Probes, row: int, shares: Floats) -> Floats:
        task = probes.task
        cut = Pieces.of(task.data, task.data.values[row], self.segments)
        turns = probes.generator.random((len(shares), cut.count)).argsort(axis=1)
        turns = np.stack([turns, cut.count - 1 - turns])
        masks = turns[..., None, :] < np.arange(cut.count + 1)[:, None]
        worth = cut.worth(task, masks.reshape(-1, cut.count), task.targets[row])
        steps = np.diff(worth.reshape(masks.shape[:3]))
        return cut.shared_out(np.take_along_axis(steps, turns, axis=2).mean(axis=0))


@dataclass(frozen=True, eq=False)
class PieceEffect(_ByRow):
    """The effect of one piece, while each other shows with a given chance."""

    shown: float

    @property
    def use(self) -> str:  # type: ignore[override]
        return f"what leaving a {self.piece} out would do"

    @property
    def title(self) -> str:
        others = f", with {1 - self.shown:.0%} of the others" * (self.shown < 1)
        return f"effect of hiding a {self.piece}{others}"

    def calls(self, data: Data, features: int, *, by_gradient: bool) -> int:
        return 1 + typical_count(data)

    def is_certain(self, data: Data, *, by_gradient: bool) -> bool:
        return self.shown == 1

    def _of_row(self, probes: Probes, row: int, shares: Floats) -> Floats:
        task = probes.task
        cut = Pieces.of(task.data, task.data.values[row])
        shown = probes.generator.random((len(shares), 1, cut.count)) < self.shown
        masks = shown ^ np.eye(cut.count + 1, cut.count, dtype=bool)
        worth = cut.worth(task, masks.reshape(-1, cut.count), task.targets[row])
        worth = worth.reshape(len(shares), -1)
        return cut.shared_out(np.where(shown[:, 0], 1, -1) * (worth[:, -1:] - worth[:, :-1]))


@dataclass(frozen=True, eq=False)
class AlongEmbeddings(_ByRow):
    """The slope as a word's embedding leaves that of padding: on the way, or around the text."""

    sigma: float | None  # None for the way

    @property
    def use(self) -> str:  # type: ignore[override]
        return "what each word adds" if self.sigma is None else "what a change would do"

    @property
    def title(self) -> str:
        return "path from padding" if self.sigma is None else f"slope over {self.sigma:.2g} SD"

    def calls(self, data: Data, features: int, *, by_gradient: bool) -> int:
        return 4

    def _of_row(self, probes: Probes, row: int, shares: Floats) -> Floats:
        task, parts = probes.task, []
        if not hasattr(task.model, "line"):
            raise UnanswerableError("that needs the embeddings of a transformers pipeline")
        line = task.model.line(task.data.values[row])
        for some in line.batches(len(shares)):
            if self.sigma is None:
                offsets = line.native(shares[some, None, None]) * line.move
            else:
                noise = probes.generator.standard_normal((len(shares[some]), *line.move.shape))
                offsets = line.move + self.sigma * line.spread * line.native(noise)
            parts.append(line.slopes(line.start + offsets, task.targets[row]))
        return np.vstack(parts)
