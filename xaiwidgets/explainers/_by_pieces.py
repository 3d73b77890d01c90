"""SHAP and LIME for rows explained in pieces. Each has the name of the one it stands for."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import Any, Self

import numpy as np

from .._basics.wording import counted
from .._inputs.data import Floats
from .._inputs.images import Images
from .._models.classes import Integers
from . import _lime, _shap
from ._base import MOST_EFFORT, Explainer, sweep_counts
from ._pieces import Pieces, typical_count
from ._questions.base import Question
from ._questions.pieces import PieceEffect, PieceShapley
from ._shapley.regression import ShapleySolver, choose_coalitions
from ._superpixels import settle
from ._surrogate import Surrogate
from ._task import Explain, NotApplicableError, Task

_USUAL_SAMPLES, _IMAGE_SAMPLES = 400, 64
_LEAST_EACH = 4  # samples for each piece


class _Sampled(Explainer):
    by_pieces = True

    samples: Any
    segments: Any = None

    @property
    def uses_population(self) -> bool:
        return False

    def _with_samples(self, task: Task) -> Self:
        if getattr(self, "backend", "") != "batched":
            raise NotApplicableError(f"the library takes no {_piece(task)}s; leave out backend=")
        usual = _IMAGE_SAMPLES if isinstance(task.data, Images) else _USUAL_SAMPLES
        return replace(self, samples=int(self.samples or usual))  # type: ignore[type-var]

    def calls_per_row(self, task: Task) -> int:
        count = typical_count(task.data, self.segments)
        return int(min(max(self.samples, _LEAST_EACH * count), 2 ** min(count, 30)))

    def dials(self, task: Task) -> dict[str, tuple[int, int]]:
        least = _LEAST_EACH * typical_count(task.data, self.segments)
        return {"samples": (least, MOST_EFFORT * _USUAL_SAMPLES)}

    def efforts(self, task: Task) -> dict[str, dict[int, Explainer]]:
        counts = sweep_counts(self.settled(task).samples, 4)
        return {"samples": {n: replace(self, samples=n) for n in counts}}  # type: ignore[type-var]

    def settings(self) -> dict[str, Any]:
        return {name: one for name, one in Explainer.settings(self).items() if one is not None}

    def _by_row(self, task: Task, values_of: Any) -> Explain:
        def explain(rows: Floats, targets: Integers) -> Floats:
            found = np.zeros(rows.shape)
            for own, row, target in zip(found, rows, targets.tolist(), strict=True):
                cut = Pieces.of(task.data, row, self.segments)
                if cut.count:
                    own[:] = cut.shared_out(values_of(cut, target))
            return found

        return explain


class SHAP(_Sampled, _shap.SHAP):
    """An absent word is left out, and an absent superpixel shows the image's median colour."""

    shares_draws = Explainer.shares_draws

    def settled(self, task: Task) -> Self:
        if self.background is not None:
            raise NotApplicableError(
                f"it hides {_piece(task)}s here, and so takes no background; leave that out"
            )
        if self.segments is not None:
            settle(task.picture(), self.segments, "median")
        return self._with_samples(task)

    def prepare(self, task: Task, seed: int) -> Explain:
        @lru_cache(32)
        def design(count: int) -> tuple[Any, ShapleySolver]:
            budget = min(max(self.samples, _LEAST_EACH * count), 2**count - 2)
            masks, weights = choose_coalitions(count, budget, np.random.default_rng(seed))
            ends = np.array([[False], [True]]).repeat(count, axis=1)
            return np.vstack([ends, masks]), ShapleySolver(masks, weights)

        def values_of(cut: Pieces, target: int) -> Floats:
            masks, solver = design(cut.count)
            worth = cut.worth(task, masks, target)
            gains = worth - worth[0]
            return np.asarray(solver.solve(gains[None, 2:], gains[1:2], masks[:1])[0])

        return self._by_row(task, values_of)

    def questions(self, task: Task) -> list[Question]:
        return [PieceShapley(_piece(task), self.segments)]

    def detail(self, task: Task) -> str:
        pieces = counted(typical_count(task.data, self.segments), _piece(task))
        hidden = ", each hidden by its channel's mean" if task.data.piece == "window" else ""
        return (
            f"about {pieces} in a {task.data.noun}{hidden}, "
            f"up to {self.calls_per_row(task):,} coalitions"
        )


class LIME(_Sampled, _lime.LIME):
    """A word's attribution is how much higher the output is with it than without."""

    unit = "contribution"
    theorem = None
    predicts = False

    @property
    def _shown(self) -> float:
        """At the default width, a sample keeps three words in four."""
        return 3 / (3 + self.sigma**2)

    def settled(self, task: Task) -> Self:
        return self._with_samples(task)

    def prepare(self, task: Task, seed: int) -> Explain:
        @lru_cache(32)
        def design(count: int) -> tuple[Any, Surrogate]:
            if 2 ** min(count, 30) <= self.samples:  # every mask, weighed by its chance
                masks = (np.arange(2**count)[:, None] >> np.arange(count) & 1) > 0
                weights = np.where(masks, self._shown, 1 - self._shown).prod(axis=1)
            else:  # a position has the same draws in every text
                samples = max(self.samples, _LEAST_EACH * count)
                draws = [
                    np.random.default_rng([seed, k]).permutation(samples) for k in range(count)
                ]
                masks, weights = np.transpose(draws) < self._shown * samples, np.ones(samples)
            return masks, Surrogate(masks.astype(float), weights)

        def values_of(cut: Pieces, target: int) -> Floats:
            masks, surrogate = design(cut.count)
            return np.asarray(surrogate.slopes(cut.worth(task, masks, target)[None], self.k)[0])

        return self._by_row(task, values_of)

    def questions(self, task: Task) -> list[Question]:
        return [PieceEffect(_piece(task), self._shown)]

    def detail(self, task: Task) -> str:
        kept = f", at most {self.k} kept" if self.k else ""
        return f"{self.samples:,} samples, each without {1 - self._shown:.0%} of the words{kept}"


def _piece(task: Task) -> str:
    return task.data.piece or "superpixel"
