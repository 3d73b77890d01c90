"""Each feature's part in the change of output along a straight line to the row."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..._data.data import Data, Floats
from .base import Probes, Question

# Without autograd, a feature moves this share of the line to each side.
_STEP = 0.01


@dataclass(frozen=True, eq=False)
class Path(Question):
    baselines: Floats | None  # (count, columns), each equally likely; None for all the rows
    source: str  # the words for them
    at_row: bool = False  # whether the gradient is taken at the line's end alone

    @classmethod
    def from_row(cls, baseline: Floats, data: Data) -> Path:
        is_mean = np.array_equal(baseline[0], data.values.mean(axis=0))
        source = "the mean" if is_mean else "a given baseline" if baseline.any() else "zero"
        return cls(baseline + 0.0, source)

    @property
    def title(self) -> str:
        return "input × gradient" if self.at_row else f"path from {self.source}"

    def is_certain(self, data: Data, *, by_gradient: bool) -> bool:
        return self.at_row

    def measure(self, probes: Probes) -> Floats:
        data, own = probes.task.data, probes.own
        if data.levels:
            raise ValueError("a line between two categories passes through no real one")
        baselines = data.values if self.baselines is None else self.baselines
        start = baselines[probes.generator.integers(len(baselines), size=len(own))]
        line = own - start
        point = own if self.at_row else start + probes.shares[:, None] * line
        if probes.by_gradient:
            return probes.picked(data.fold(line * probes.gradients(point)))
        ends = point + _STEP * line, point - _STEP * line
        return probes.differences(point, ends, True) / (2 * _STEP)
