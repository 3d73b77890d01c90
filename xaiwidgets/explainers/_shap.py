"""Interventional Shapley values (Lundberg and Lee, 2017)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._basics import checks
from .._basics.wording import counted
from .._data.data import Floats
from .._data.results import read_reference_rows
from .._models.classes import Integers
from .._models.model import Native
from ._base import MOST_EFFORT, Explainer, sweep_counts
from ._coalitions import ShapleySolver, choose_coalitions
from ._questions.base import Question
from ._questions.shapley import Shapley
from ._task import Explain, NotApplicableError, Task, batches
from ._trees import is_tree, tree_explain

# Coalitions must outnumber the features, so their matrix grows with the square of this.
_MOST_FEATURES = 4096
# The background's part of every point is kept between rows, up to this many numbers.
_MOST_KEPT_VALUES = 2**25
# Beyond this many features a trained network's values lack coalitions more than background rows.
_WIDE = 256
# With few features the background is all of the error, and there are calls to spare for it.
_USUAL_ROWS, _MOST_ROWS, _FEW_CALLS = 20, 256, 2**12


@dataclass(frozen=True, kw_only=True, eq=False)
class SHAP(Explainer):
    """Shapley values of all features, against a background of rows.

    Attributions are contributions: they sum to the output at the row less its mean over the
    background. Tree models use shap's TreeExplainer wherever its values have that sum.

    Parameters
    ----------
    background : int or rows, optional
        The rows that stand in for absent features, or how many of X's to draw. By default 20; but
        unless the model is made of trees, up to 256 below 8 features, and 8 beyond 256.
    samples : int, optional
        Coalitions for each row; by default 2,048 and two for each feature, or up to four beyond
        256 features. The values are exact where that covers them all, which by default is up to
        11 features.
    shared_draws : bool
        Give every row the same coalitions. Without that, close pairs measure the sampler.
    backend : {"batched", "shap"}
        Exact values are the same in both. Sampled ones come from different draws.
    """

    background: Any = None
    samples: int | None = None
    shared_draws: bool = True
    backend: str = "batched"

    built_in = "shap", "SHAP"
    unit = "contribution"

    def __post_init__(self) -> None:
        if np.isscalar(self.background):
            checks.whole_number("background, if it is not rows,", self.background, 1)
        if self.samples is not None:
            checks.whole_number("samples", self.samples, 2)
        checks.one_of("backend", self.backend, ["batched", "shap"])

    def settled(self, task: Task) -> Self:
        data, drawn = task.data, self._drawn_rows(task)
        if drawn:
            background = drawn_background(task, drawn)
        else:
            background = read_reference_rows("background", self.background, data)
        features = len(players(task, background))
        if len(data) == 1 and drawn:
            raise NotApplicableError("a single row is no background; give SHAP(background=rows)")
        if features > _MOST_FEATURES:
            raise NotApplicableError(
                f"it handles up to {_MOST_FEATURES:,} features, and X has {features:,}"
            )
        samples = min(int(self.samples or _default_samples(features)), 2**features - 2)
        # A coalition and its complement make one equation.
        if samples < 2 * (features - 1):
            raise ValueError(
                f"SHAP cannot tell {features:,} features apart with samples={samples:,}. "
                f"Use at least {2 * features:,}."
            )
        return replace(self, background=background, samples=max(samples, 2))

    def _drawn_rows(self, task: Task) -> int | None:
        """Return how many background rows to draw, or None if the user gave the rows."""
        if self.background is None:
            features = task.data.feature_count
            if is_tree(task) or features > _WIDE:
                return _USUAL_ROWS if is_tree(task) else 8
            return int(np.clip(_FEW_CALLS >> features, _USUAL_ROWS, _MOST_ROWS))
        return int(self.background) if checks.is_integer(self.background) else None

    def calls_per_row(self, task: Task) -> int:
        return (self.samples or 0) * len(self.background)

    @property
    def uses_global_generators(self) -> bool:
        return self.backend == "shap"

    def is_exact(self, task: Task) -> bool:
        return bool((self.samples or 0) >= 2 ** len(players(task, self.background)) - 2)

    def prepare(self, task: Task, seed: int) -> Explain:
        samples = self.samples or 0

        @cache
        def by_coalitions() -> Explain:
            if self.backend == "shap":
                from ._shap_library import kernel_explain

                return kernel_explain(task, self.background, samples, seed)
            return _batched(task, self.background, samples, seed)

        by_tree = tree_explain(task, self.background, by_coalitions, self.is_exact(task))
        return by_tree or by_coalitions()

    def questions(self, task: Task) -> list[Question]:
        if self._drawn_rows(task):  # a draw stands for all the rows, so its error counts
            return [Shapley()]
        return [
            Shapley.against(
                read_reference_rows("background", self.background, task.data), task.data
            )
        ]

    def dials(self, task: Task) -> dict[str, tuple[int, int]]:
        settled, dials = self.settled(task), {}
        features, exact = len(players(task, settled.background)), settled.is_exact(task)
        least, most = 4 * features, min(2**features - 2, MOST_EFFORT * 2048)
        if least < most and not tree_explain(task, settled.background, None, exact):
            dials["samples"] = least, most
        if self._drawn_rows(task):
            dials["background"] = 1, min(len(task.data), MOST_EFFORT * 20)
        return dials

    def efforts(self, task: Task) -> dict[str, dict[int, Explainer]]:
        settled, efforts = self.settled(task), {}
        exact = settled.is_exact(task)
        if not exact and not tree_explain(task, settled.background, None, exact):
            # The background is held, so that only the coalitions differ between seeds.
            samples = settled.samples or 0
            counts = sweep_counts(samples, min(samples, 4 * task.data.feature_count))
            efforts["samples"] = {n: replace(settled, samples=n) for n in counts}
        if drawn := self._drawn_rows(task):
            counts = sorted({min(n, len(task.data)) for n in sweep_counts(drawn, 2)})
            efforts["background"] = {n: replace(self, background=n) for n in counts}
        return {name: dict(variants) for name, variants in efforts.items()}

    def detail(self, task: Task) -> str:
        background = counted(len(self.background), "background row")
        if tree_explain(task, self.background, None, self.is_exact(task)):
            return f"{background}, by TreeExplainer"
        return f"{background}, " + (
            "exact" if self.is_exact(task) else f"{self.samples:,} coalitions"
        )

    def settings(self) -> dict[str, Any]:
        return {"background": len(self.background), **super().settings()}


def _default_samples(features: int) -> int:
    usual = 2048 + 2 * features
    # The cap bounds the memory of the coalitions' matrix.
    return max(usual, min(usual + 2 * features, 8192)) if features > _WIDE else usual


def drawn_background(task: Task, count: int) -> Floats:
    chosen = np.random.default_rng(task.seed).permutation(len(task.data))[:count]
    return task.data.values[np.sort(chosen)]


def players(task: Task, background: Floats) -> NDArray[np.intp]:
    """Return the features that differ anywhere; the others' values are zero."""
    data = task.data
    if task.perturbed:  # the same for every batch of points, to share the draws
        return np.arange(data.feature_count)
    highest = np.maximum(data.values.max(axis=0), background.max(axis=0))
    lowest = np.minimum(data.values.min(axis=0), background.min(axis=0))
    return np.unique(data.feature_of[highest > lowest])


def _batched(task: Task, background: Floats, samples: int, seed: int) -> Explain:
    data, evaluator = task.data, task.model.evaluator
    playing = players(task, background)
    masks, weights = choose_coalitions(len(playing), samples, np.random.default_rng(seed))
    solver = ShapleySolver(masks, weights)
    # The first half of the coalitions, and the whole row. The second half are their complements.
    by_feature = np.ones((len(masks) // 2 + 1, data.feature_count), dtype=bool)
    by_feature[:-1, playing] = masks[: len(masks) // 2]
    present = evaluator.native(by_feature[:, data.feature_of])
    others = evaluator.native(background)
    expected = task.model.outputs(background).mean(axis=0)
    lowest, highest = background.min(axis=0), background.max(axis=0)
    kept: dict[int, list[Native]] = {}
    width = evaluator.embed(others).shape[1]

    def absent_parts(draws: slice) -> list[Native]:
        if draws.start in kept:
            return kept[draws.start]
        parts = [
            evaluator.embed(mask[:, None] * others) for mask in (1 - present[draws], present[draws])
        ]
        if 2 * draws.stop * len(others) * width <= _MOST_KEPT_VALUES:
            kept[draws.start] = parts
        return parts

    def explain(rows: Floats, targets: Integers) -> Floats:
        means, own = np.empty((len(rows), 2, len(present))), evaluator.native(rows)[:, None]
        whole, current, absent = evaluator.project(own), None, []
        for some, draws in batches(
            len(rows), len(present), max(1, evaluator.capacity // len(others))
        ):
            if draws != current:
                current, absent = draws, absent_parts(draws)
            part = evaluator.project(own[some] * present[draws])
            for side, own_part in enumerate((part, whole[some] - part)):
                points = evaluator.add(own_part[:, :, None], absent[side])
                values = evaluator.values(points.reshape(len(points), -1, width), targets[some])
                means[some, side, draws] = values.reshape(points.shape[:3]).mean(2, np.float64)
        gains = means - expected[targets, None, None]
        idle = data.fold(((rows != lowest) | (rows != highest)).astype(float))[:, playing] == 0
        idle &= not task.perturbed  # a row and a point a hair away must be solved alike
        by_coalition = gains[:, :, :-1].reshape(len(rows), len(masks))
        attributions = np.zeros((len(rows), data.feature_count))
        attributions[:, playing] = solver.solve(by_coalition, gains[:, 0, -1], idle)
        return attributions

    return explain
