"""Slopes along the embeddings of words or the features of nodes, where the model has them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._inputs.data import Data, Floats
from .base import Estimand, Probes, UnanswerableError


@dataclass(frozen=True, eq=False)
class AlongEmbeddings(Estimand):
    """The slope as a player's numbers leave their start: on the way, or around the row."""

    uses_gradients = False

    noun: str
    sigma: float | None  # None for the way
    start: str = ""

    @property
    def use(self) -> str:  # type: ignore[override]
        return f"what each {self.noun} adds" if self.sigma is None else "what a change would do"

    @property
    def title(self) -> str:
        on_the_way = f"path from {self.start}"
        return on_the_way if self.sigma is None else f"slope over {self.sigma:.2g} SD"

    def calls(self, data: Data, features: int, *, by_gradient: bool) -> int:
        return 4

    def measure(self, probes: Probes) -> Floats:
        found = np.zeros(probes.features.shape)
        for row in np.unique(probes.rows).tolist():
            mine = np.flatnonzero(probes.rows == row)
            if probes.task.data.present(probes.task.data.values[[row]]).any():
                by_column = self._of_row(probes, row, probes.shares[mine])
                found[mine] = np.take_along_axis(by_column, probes.features[mine], axis=1)
        return found

    def _of_row(self, probes: Probes, row: int, shares: Floats) -> Floats:
        task, parts = probes.task, []
        model: Any = task.model
        if model.no_path:
            raise UnanswerableError(f"that needs gradients, and {model.no_path}")
        line = model.line(task.data.values[row])
        for some in line.batches(len(shares)):
            if self.sigma is None:
                offsets = line.native(shares[some, None, None]) * line.move
            else:
                noise = probes.generator.standard_normal((len(shares[some]), *line.move.shape))
                offsets = line.move + self.sigma * line.spread * line.native(noise)
            parts.append(line.slopes(line.start + offsets, task.targets[row]))
        return np.vstack(parts)
