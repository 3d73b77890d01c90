"""How a model's outputs follow from its sums of trees.

It is told by the outputs themselves, so it needs no list of each library's objectives, and a tree
that was misread cannot pass.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, softmax

from ..._inputs.data import Floats
from ..._models.fidelity import SINGLE_PRECISION, differing_rows
from .ensemble import UnreadableError

IDENTITY, SIGMOID, EXPONENTIAL, SOFTMAX = range(4)
# Hundreds of trees are summed in float32.
_SUM_PRECISION = 4 * SINGLE_PRECISION


@dataclass(frozen=True, eq=False)
class Link:
    """Each output is `kind` of its margin: a multiple of one sum, plus an offset."""

    kind: int
    sources: tuple[int, ...]  # by output: which sum
    scales: Floats
    offsets: Floats

    def margins(self, sums: Floats) -> Floats:
        return sums[:, self.sources] * self.scales + self.offsets

    def __call__(self, sums: Floats) -> Floats:
        margins = self.margins(sums)
        if self.kind == SOFTMAX:
            return np.asarray(softmax(margins, axis=1))
        return np.asarray((np.asarray, expit, np.exp)[self.kind](margins))

    def reproduces(self, sums: Floats, outputs: Floats) -> bool:
        return not len(differing_rows(self(sums), outputs, epsilon=_SUM_PRECISION))


def candidates(sums: Floats, outputs: Floats) -> Iterator[Link]:
    """Yield the links that fit these rows, the simplest first."""
    width = outputs.shape[1]
    if sums.shape[1] == width:
        sources, signs = tuple(range(width)), np.ones(width)
    elif (sums.shape[1], width) == (1, 2):
        sources, signs = (0, 0), np.array([-1.0, 1.0])
    else:
        raise UnreadableError("its output is no sum of its trees")
    for scaled in (False, True):
        for kind in (IDENTITY, SIGMOID, EXPONENTIAL, SOFTMAX):
            with np.errstate(all="ignore"):
                scale, offsets = _fit(kind, sums[:, sources] * signs, outputs, scaled=scaled)
                link = Link(kind, sources, scale * signs, offsets)
                fits = link.reproduces(sums, outputs)
            if fits:
                yield link


def _fit(kind: int, sums: Floats, outputs: Floats, *, scaled: bool) -> tuple[float, Floats]:
    """Regress the margins on the sums. Rounding hides the margins of saturated outputs."""
    margins = (np.asarray, logit, np.log, np.log)[kind](outputs)
    weights = (outputs * (1 - outputs)) ** 2 if kind == SIGMOID else np.ones_like(outputs)
    if kind == SOFTMAX:
        weights = weights * (outputs > 1e-30).all(axis=1, keepdims=True)
        margins, sums = (one - one.mean(axis=1, keepdims=True) for one in (margins, sums))
    margins = np.where(weights > 0, margins, 0)
    mean_margin, mean_sum = (
        (weights * one).sum(axis=0) / weights.sum(axis=0) for one in (margins, sums)
    )
    centred = weights * (sums - mean_sum)
    scale = (centred * (margins - mean_margin)).sum() / (centred * (sums - mean_sum)).sum()
    scale = float(scale) if scaled else 1.0
    return scale, mean_margin - scale * mean_sum
