"""Interventional Shapley values, by their definition: features join in a random order."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..._inputs.data import Data, Floats
from ..._inputs.missing import differs
from .base import Probes, Question


@dataclass(frozen=True, eq=False)
class Shapley(Question):
    uses_gradients = False

    background: Floats | None = None  # None for the whole population

    @classmethod
    def against(cls, background: Floats, data: Data) -> Shapley:
        is_all = np.array_equal(background, data.population.values, equal_nan=True)
        return cls(None if is_all else background)

    @property
    def title(self) -> str:
        return "Shapley values" + ("" if self.background is None else " against a given background")

    def calls(self, data: Data, features: int, *, by_gradient: bool) -> int:
        some = data.features[:64]
        share = np.mean(differs(some, np.roll(some, 1, axis=0))) or 1  # equal ones cost no call
        return 2 + int(2 * share * min(2 * features, data.feature_count))

    def measure(self, probes: Probes) -> Floats:
        data, own = probes.task.data, probes.own
        background = data.population.values if self.background is None else self.background
        absent = background[(probes.shares * len(background)).astype(np.intp)]
        unequal = data.fold(differs(own, absent).astype(float)) > 0
        times = np.where(unequal, probes.generator.random(unequal.shape), np.inf)
        turns = times.argsort(axis=1).argsort(axis=1)
        # An order and its reverse together get every interaction of two features exactly.
        reverse = np.where(unequal, unequal.sum(axis=1, keepdims=True) - 1 - turns, turns)
        playing = np.nonzero(np.take_along_axis(unequal, probes.features, axis=1))
        which, found = playing[0], np.zeros(probes.features.shape)
        for order in (turns.astype(np.int32), reverse.astype(np.int32)):
            before = order[which, probes.features[playing]]
            needed = np.zeros((len(own), data.feature_count + 1), dtype=bool)
            needed[which, before] = needed[which, before + 1] = True
            probe, joined = np.nonzero(needed)
            points = data.mixed(own[probe], absent[probe], order[probe] < joined[:, None])
            worth = np.zeros(needed.shape)
            worth[needed] = probes.outputs(points, probe)
            found[playing] += (worth[which, before + 1] - worth[which, before]) / 2
        return found
