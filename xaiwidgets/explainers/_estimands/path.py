"""Each feature's part in the change of output along a straight line to the row."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..._inputs.data import Data, Floats
from ..._inputs.missing import jump_effects, line_between
from .base import Estimand, Probes, UnanswerableError

# Without autograd a line is cut into at least this many pieces, and more if it is long.
_FEWEST_PIECES, _PIECES_PER_SPREAD = 50, 10
# The same for the gradient at its end.
_FINER = 50


@dataclass(frozen=True, eq=False)
class Path(Estimand):
    baselines: Floats | None  # (count, columns), each equally likely; None for the population
    source: str  # the words for them
    at_row: bool = False  # whether the gradient is taken at the line's end alone

    @classmethod
    def from_row(cls, baseline: Floats, data: Data) -> Path:
        is_mean = np.array_equal(baseline[0], data.mean_row)
        source = "the mean" if is_mean else "a given baseline" if baseline.any() else "zero"
        return cls(baseline + 0.0, source)

    @property
    def title(self) -> str:
        return "input × gradient" if self.at_row else f"path from {self.source}"

    def is_certain(self, data: Data, *, by_gradient: bool) -> bool:
        return self.at_row and by_gradient

    def measure(self, probes: Probes) -> Floats:
        data, own = probes.task.data, probes.own
        if data.levels:
            raise UnanswerableError("a line between two categories passes through no real one")
        baselines = data.population.values if self.baselines is None else self.baselines
        start = baselines[probes.generator.integers(len(baselines), size=len(own))]
        jumps = np.zeros(own.shape) if self.at_row else jump_effects(probes.outputs, start, own)
        return self._along(probes, *line_between(start, own)) + probes.picked(data.fold(jumps))

    def _along(self, probes: Probes, start: Floats, line: Floats) -> Floats:
        data, own = probes.task.data, probes.own
        point = own if self.at_row else start + probes.shares[:, None] * line
        if probes.by_gradient:
            return probes.picked(data.fold(line * probes.gradients(point)))
        spread = data.spread[data.feature_of]
        length = np.abs(line / np.where(spread > 0, spread, np.inf)).max(axis=1, keepdims=True)
        pieces = np.ceil(np.maximum(_FEWEST_PIECES, _PIECES_PER_SPREAD * length))
        if self.at_row:  # widths that vary turn rounding into noise, which cancels
            pieces *= _FINER / (0.5 + probes.shares[:, None])
            first = own - line / pieces / 2
        else:  # a feature crosses the piece that the point is in, so no step leaves the line
            first = start + np.floor(probes.shares[:, None] * pieces) / pieces * line
        ends = first + line / pieces, first
        return np.asarray(probes.differences(point, ends, True) * pieces)
