"""Searching around rows for the step with the largest ratio, given few chances to measure one.

Arrays run over steps, then rows, then features. All rows are searched together, each by itself.
A round turns the best step so far in several ways, since no one way suits every explainer.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .tables import Floats
from .vectors import norms

# In radii, with room for rounding, and for a step in an embedding to fall a little short.
SHORTEST, LONGEST = 0.506, 0.999
REMEMBERED = 20
ROUNDS = 20
_FIRST_STEPS = 10
_ANCHOR_DRAWS = 64
_HALVINGS = 6


class SearchSpace(Protocol):
    """The model around some rows. Steps are in radii, and asking about them explains nothing."""

    @property
    def p(self) -> float: ...

    @property
    def movable(self) -> NDArray[np.bool_]:
        """(rows, features)."""

    @property
    def positions(self) -> Floats:
        """(rows, features): the step from zero to each row."""

    def allows(self, steps: Floats) -> NDArray[np.bool_]: ...

    def slopes(self, steps: Floats) -> Floats | None:
        """Return the model's gradient after (rows, features) steps, if it has one."""


class Candidates(NamedTuple):
    steps: Floats
    ratios: Floats
    responses: Floats  # how the explanation moved
    results: Floats  # whatever the caller wants back of the best step

    def best_with(self, more: Candidates | None) -> Candidates:
        both = (
            self if more is None else Candidates(*map(np.concatenate, zip(more, self, strict=True)))
        )
        order = np.argsort(-both.ratios, axis=0, kind="stable")[:REMEMBERED]
        return Candidates(*(part[order, np.arange(order.shape[1])] for part in both))


class Search:
    def __init__(self, space: SearchSpace, generator: np.random.Generator) -> None:
        self._space, self._generator = space, generator
        self._rows = len(space.movable)

    def anchors(self) -> Floats:
        """Return an allowed step for each row, or zeros where none was found."""
        found = np.zeros(self._space.movable.shape)
        slopes = self._space.slopes(found)
        uphill = [] if slopes is None else [slopes, -slopes]
        for direction in itertools.chain(uphill, (self._random() for _ in range(_ANCHOR_DRAWS))):
            steps = self._step(direction, SHORTEST)
            fresh = self._space.allows(steps[None])[0] & ~found.any(axis=1)
            found[fresh] = steps[fresh]
            if (found.any(axis=1) | ~self._space.movable.any(axis=1)).all():
                break
        return found

    def run(
        self, anchors: Floats, budget: int, measure: Callable[[Floats], Candidates]
    ) -> Candidates:
        """Measure `budget` allowed steps for each row, and return the best few, the best first."""
        spent = min(_FIRST_STEPS, (budget + 1) // 2)
        steps = np.array([self._first(k) for k in range(spent)])
        tried = measure(self._allowed(steps, anchors)).best_with(None)
        ways = [self._along_response, self._where_it_moves, self._uphill]
        if self._space.slopes(anchors) is None:
            ways += [self._by_linear_fit]
        else:
            by_gradient = [self._along_slope, self._along_border, self._along_curvature]
            ways = [*by_gradient, *ways, self._uphill]
        turns = itertools.cycle(ways + [self._to_corners] * (self._space.p != 2))
        while spent < budget:
            count = min(-(-budget // ROUNDS), budget - spent)
            steps = np.array(
                [self._turned(tried, next(turns), spent / budget) for _ in range(count)]
            )
            tried = measure(self._allowed(steps, tried.steps[0])).best_with(tried)
            spent += count
        return tried

    def _first(self, k: int) -> Floats:
        """Start along the model's gradient, at the row and then at points towards zero."""
        inwards = self._random() - self._uniform(0, 1) * self._space.positions
        slopes = self._space.slopes(inwards * (k > 1))
        direction = self._random() if slopes is None else (-1) ** k * self._unit(slopes)
        return self._step(direction, LONGEST if k % 4 == 3 else SHORTEST)

    def _turned(
        self, tried: Candidates, way: Callable[[Candidates], Floats], progress: float
    ) -> Floats:
        best = tried.steps[0]
        angle = np.exp(self._uniform(-1.2, 0) - 0.6 * progress)
        stretch = np.exp(self._uniform(-0.7, 0.7) * (self._uniform(0, 1) < 0.25))
        direction = self._unit(best) + angle * self._unit(way(tried))
        return self._step(direction, self._lengths(best) * stretch)

    def _allowed(self, steps: Floats, safe: Floats) -> Floats:
        """Draw each step back towards a safe one. Explanations change most at a class's border."""
        allowed = self._space.allows(steps)[..., None]
        found, refused = np.where(allowed, steps, safe), steps
        for _ in range(0 if allowed.all() else _HALVINGS):
            middle = (found + refused) / 2
            middle = self._step(middle, self._lengths(middle))
            fits = self._space.allows(middle)[..., None]
            found = np.where(fits & ~allowed, middle, found)
            refused = np.where(fits, refused, middle)
        return found

    def _along_response(self, tried: Candidates) -> Floats:
        """Power iteration, which suits a gradient: its own derivative is symmetric."""
        return self._sign() * self._response(tried)

    def _where_it_moves(self, tried: Candidates) -> Floats:
        return np.abs(self._response(tried)) * self._random()

    def _uphill(self, tried: Candidates) -> Floats:
        """Fit the ratio's own gradient to the steps so far, trusting the nearer ones more."""
        units = self._unit(tried.steps)
        offsets = (units - units[0]).swapaxes(0, 1)
        products = offsets @ offsets.swapaxes(1, 2)
        squares = np.einsum("nkk->nk", products)
        doubts = np.eye(len(units)) * (squares**2 + 0.01 * squares + 1e-9)[:, None]
        weights = np.linalg.solve(products + doubts, (tried.ratios - tried.ratios[0]).T[..., None])
        return _across((weights * offsets).sum(axis=1), units[0])

    def _by_linear_fit(self, tried: Candidates) -> Floats:
        """Head for the top singular vector of the linear map that fits the steps so far."""
        steps, responses = tried.steps.swapaxes(0, 1), tried.responses.swapaxes(0, 1)
        sizes, axes = np.linalg.eigh(steps @ steps.swapaxes(1, 2))
        whitening = axes / np.sqrt(np.abs(sizes) + 1e-3 * sizes[:, -1:])[:, None]
        mapped = whitening.swapaxes(1, 2) @ responses
        weights = whitening @ np.linalg.eigh(mapped @ mapped.swapaxes(1, 2))[1][..., -1:]
        top = (weights * steps).sum(axis=1)
        return np.asarray(top * np.sign((top * tried.steps[0]).sum(axis=1, keepdims=True)))

    def _along_slope(self, tried: Candidates) -> Floats:
        return self._sign() * self._slopes(self._on_the_way(tried.steps[0]))

    def _along_border(self, tried: Candidates) -> Floats:
        """Follow a gradient from elsewhere, and leave the output about as it is."""
        elsewhere = self._slopes(self._on_the_way(tried.steps[0]) + self._random() / 2)
        return self._sign() * _across(elsewhere, self._unit(self._slopes(tried.steps[0])))

    def _along_curvature(self, tried: Candidates) -> Floats:
        """Apply the model's Hessian to the response, read as that of a slope or a contribution."""
        best, as_slope = tried.steps[0], self._uniform(0, 1) < 0.5
        weights = np.where(as_slope, 1, self._space.positions + best)
        at, aside = self._on_the_way(best), self._unit(self._response(tried) * weights) / 2
        return self._slopes(at + aside) - self._slopes(at - aside)

    def _to_corners(self, tried: Candidates) -> Floats:
        """Past p = 2 the ball reaches farthest on its diagonals, and below it on its axes."""
        best = self._unit(tried.steps[0])
        return self._unit(np.sign(best) if self._space.p > 2 else best**5) - best

    def _on_the_way(self, steps: Floats) -> Floats:
        """Return the steps' ends, or points between those and zero, where path methods look."""
        positions = self._space.positions
        return np.asarray((positions + steps) * self._uniform(0, 1.5).clip(max=1) - positions)

    def _slopes(self, steps: Floats) -> Floats:
        slopes = self._space.slopes(steps)
        assert slopes is not None
        return slopes * self._space.movable

    def _response(self, tried: Candidates) -> Floats:
        """A model's outputs, unlike attributions, point to no features."""
        response = tried.responses[0]
        return response if response.shape == tried.steps.shape[1:] else self._random()

    def _step(self, directions: Floats, lengths: Floats | float) -> Floats:
        units = self._unit(directions)
        units = np.where(units.any(axis=-1, keepdims=True), units, self._random())
        sizes = self._lengths(units)
        return np.asarray(units * np.clip(lengths, SHORTEST, LONGEST) / np.where(sizes, sizes, 1))

    def _lengths(self, steps: Floats) -> Floats:
        flat = steps.reshape(-1, steps.shape[-1])
        return norms(flat, self._space.p).reshape(*steps.shape[:-1], 1)

    def _unit(self, directions: Floats) -> Floats:
        free = directions * self._space.movable
        sizes = np.linalg.norm(free, axis=-1, keepdims=True)
        return np.asarray(free / np.where(sizes, sizes, np.inf))

    def _random(self) -> Floats:
        return self._unit(self._generator.standard_normal(self._space.movable.shape))

    def _uniform(self, low: float, high: float) -> Floats:
        return self._generator.uniform(low, high, (self._rows, 1))

    def _sign(self) -> Floats:
        return np.sign(self._uniform(-1, 1))


def _across(directions: Floats, units: Floats) -> Floats:
    return np.asarray(directions - units * (directions * units).sum(axis=-1, keepdims=True))
