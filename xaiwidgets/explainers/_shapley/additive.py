"""An additive stand-in for the model, whose walks cost next to nothing.

It is a sum of one curve for each column, under a sigmoid if the model gives probabilities. As a
control variate it adds no bias however badly it fits, and where it fits it takes most of the noise.
"""

from __future__ import annotations

from weakref import WeakKeyDictionary

import numpy as np
import scipy.linalg
from scipy.special import expit

from ..._inputs.data import Data, Floats
from ..._inputs.masker import Masker
from ..._metrics.compiled import compiled
from ..._models.model import Model
from ..._runtime.fingerprint import digest
from .._trees.ensemble import Indices

_MOST_COLUMNS = 1024
# The fit costs the square of the knots, so these are shared out among the columns.
_NUMBER_KNOTS, _CATEGORY_KNOTS = 256, 512
_POINTS_EACH, _LEAST_POINTS = 6, 4096
_RIDGE, _NEWTON_STEPS = 0.02, 8
# The odds along a walk must stay within what a float holds.
_LARGEST_SCORE = 300


class AdditiveModel:
    def __init__(self, model: Model, data: Data, masker: Masker) -> None:
        """It is fitted to mixes of the reference and the background, as walks meet them."""
        self._masker, known, generator = masker, data.population.values, np.random.default_rng(0)
        self._knots = _knots(np.vstack([known[:: 1 + len(known) // 4096], masker.background]), data)
        self._starts = np.cumsum([0, *(len(own) + 1 for own in self._knots)])
        count = max(_LEAST_POINTS, _POINTS_EACH * sum(len(own) - 1 for own in self._knots))
        kept = generator.random((count, masker.size)) < generator.random((count, 1))
        rows, others = (generator.choice(one, count) for one in (known, masker.background))
        points = np.where(masker.columns(kept), rows, others)
        outputs = model.outputs(points)
        usable = np.isfinite(outputs).all(axis=1)
        self._points, self._outputs = points[usable], outputs[usable]
        self.is_sigmoid = bool(((self._outputs >= 0) & (self._outputs <= 1)).all())
        self._fits: dict[int, Floats] = {}

    def parts(self, rows: Floats, target: int) -> Floats:
        """Return (rows, players + 1): each player's term of the score, and then the rest of it."""
        if target not in self._fits:
            self._fits[target] = self._fitted(self._outputs[:, target])
        weights, (lower, share) = self._fits[target], self._places(rows)
        by_column = weights[lower] * (1 - share) + weights[lower + (share > 0)] * share
        parts = np.zeros((len(rows), self._masker.size + 1))
        np.add.at(parts.T, self._masker.of_column, by_column.T)
        return parts

    def walk(self, own: Floats, others: Floats, picks: Indices, orders: Indices) -> Floats:
        """Return (rows, players): the mean step, from `parts` of the rows and the background."""
        if not self.is_sigmoid:
            return np.asarray(own[:, :-1] - others[picks, :-1].mean(axis=0))
        steps = np.zeros((own.shape[1] - 1, len(own)))
        starts = np.exp(others[picks]) if len(picks) < len(others) else np.exp(others)[picks]
        _walk(np.ascontiguousarray(np.exp(-own.T)), starts, orders, steps)
        return steps.T / len(orders)

    def _places(self, rows: Floats) -> tuple[Indices, Floats]:
        """Return each value's knot, and how far on it is to the next. The last is for missing."""
        at = np.column_stack(
            [
                np.where(np.isnan(column), len(knots), np.interp(column, knots, range(len(knots))))
                for column, knots in zip(rows.T, self._knots, strict=True)
            ]
        )
        return at.astype(np.intp) + self._starts[:-1], at % 1

    def _fitted(self, outputs: Floats) -> Floats:
        lower, share = self._places(self._points)
        design = np.zeros((len(lower), self._starts[-1]))
        np.put_along_axis(design, lower + (share > 0), share, axis=1)
        np.put_along_axis(design, lower, 1 - share, axis=1)
        # Every curve but the first starts at 0, since one constant is enough.
        free = np.asarray(design.any(axis=0))
        free[self._starts[1:-1]] = False
        found = np.zeros(len(free))
        found[free] = self._regression(design[:, free], outputs)
        largest = np.maximum.reduceat(np.abs(found), self._starts[:-1]).sum()
        return found / max(1, self.is_sigmoid * largest / _LARGEST_SCORE)

    def _regression(self, design: Floats, outputs: Floats) -> Floats:
        weights, identity = np.zeros(design.shape[1]), np.eye(design.shape[1])
        if not self.is_sigmoid:
            centred = outputs - np.median(outputs) if len(outputs) else outputs
            return _solved(design.T @ design + 1e-8 * identity, design.T @ centred)
        for _ in range(_NEWTON_STEPS):
            fitted = expit(design @ weights)
            rooted = design * np.sqrt(fitted * (1 - fitted))[:, None]
            slope = design.T @ (outputs - fitted) - _RIDGE * weights
            weights += _solved(rooted.T @ rooted + _RIDGE * identity, slope)
        return weights


# The latest for each model, which a pilot, the run and reruns with other seeds all share.
_fitted: WeakKeyDictionary[Model, tuple[str, AdditiveModel]] = WeakKeyDictionary()


def additive_model(model: Model, data: Data, masker: Masker) -> AdditiveModel | None:
    """Return None for rows that are too wide to fit one quickly."""
    if masker.background.shape[1] > _MOST_COLUMNS:
        return None
    key = digest(data.population.values, masker)
    if model not in _fitted or _fitted[model][0] != key:
        _fitted[model] = key, AdditiveModel(model, data, masker)
    return _fitted[model][1]


def _solved(gram: Floats, moments: Floats) -> Floats:
    return np.asarray(scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram), moments))


def _knots(rows: Floats, data: Data) -> list[Floats]:
    numbers = rows.shape[1] - len(data.levels)
    found = []
    for column, values in enumerate(rows.T):
        most = np.clip(_NUMBER_KNOTS // max(1, numbers), 2, 6)
        if column in data.levels:
            most = np.clip(_CATEGORY_KNOTS // len(data.levels), 2, 32)
        present = values[~np.isnan(values)]
        knots = np.unique(present)
        if len(knots) > most:
            knots = np.unique(np.quantile(present, np.linspace(0, 1, most), method="nearest"))
        found.append(knots if len(knots) else np.zeros(1))
    return found


@compiled
def _walk(own: Floats, others: Floats, orders: Indices, steps: Floats) -> None:
    """`own` holds e to the minus each term, by player and row; `others` e to each, by walk."""
    odds, before = np.empty(own.shape[1]), np.empty(own.shape[1])
    for walk in range(len(orders)):
        start = 1.0
        for player in range(len(steps)):
            start /= others[walk, player]
        for row in range(len(odds)):
            odds[row] = start * own[-1, row]
            before[row] = 1 / (1 + odds[row])
        for player in orders[walk]:
            other, terms, total = others[walk, player], own[player], steps[player]
            for row in range(len(odds)):
                odds[row] *= terms[row] * other
                after = 1 / (1 + odds[row])
                total[row] += after - before[row]
                before[row] = after
