"""Interventional Shapley values (Lundberg and Lee, 2017)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._basics import checks
from .._basics.wording import counted
from .._inputs.data import Data
from .._inputs.results import read_reference_rows
from ._base import Explainer, sweep_counts
from ._estimands.base import Estimand
from ._estimands.shapley import Shapley
from ._shapley.base import Estimator, Settings
from ._shapley.gradients import MultilinearSHAP
from ._shapley.kernel import KernelSHAP, RowKernelSHAP, player_noun
from ._shapley.library import LibraryKernelSHAP
from ._shapley.linear import LinearSHAP
from ._shapley.permutation import PermutationSHAP
from ._shapley.trees import SampledTreeSHAP, TreeSHAP
from ._superpixels import read_segments
from ._task import Explain, NotApplicableError, Task

# The first that applies is taken. The last applies to every model.
ESTIMATORS: list[type[Estimator]] = [
    RowKernelSHAP,
    TreeSHAP,
    SampledTreeSHAP,
    PermutationSHAP,
    LinearSHAP,
    MultilinearSHAP,
    LibraryKernelSHAP,
    KernelSHAP,
]


@dataclass(frozen=True, kw_only=True, eq=False)
class SHAP(Explainer):
    """Shapley values of all features, against a background of rows.

    Attributions are contributions: they sum to the output at the row less its mean over the
    background. A sum of trees, or a scikit-learn linear model's score, gets exact values against
    the whole background; a booster's probability is sampled around them.

    Parameters
    ----------
    background : int or rows, optional
        The rows that stand in for absent features, or how many to draw from `reference`, or
        else from X. By default all of them for trees and for a linear score. Other models get 20;
        up to 256 below 8 features, and 8 beyond 256.
    samples : int, optional
        Coalitions for each row; by default 2,048 and two for each feature, or up to four beyond
        256 features. The values are exact where that covers them all, which by default is up to
        11 features. A torch network with 48 features or more is explained from its gradients, and
        `samples` then counts the masked points for each row, 2,048 by default. For a booster's
        probability it counts walks, and for a deep forest the background rows of each tree.
    shared_draws : bool
        Give every row the same coalitions. Without that, close pairs measure the sampler.
    backend : {"batched", "shap"}
        Exact values are the same in both. Sampled ones come from different draws.
    segments : int or array, optional
        Explain images by about this many superpixels, or by one (height, width) map of labels.
        Beyond 4,096 features that is the default, with nine of them and 64 coalitions. A hidden
        one shows the image's median colour, and its value is shared among its pixels. Texts are
        explained by word, with 400 coalitions. Neither takes a `background`.
    """

    background: Any = None
    samples: int | None = None
    shared_draws: bool = True
    backend: str = "batched"
    segments: Any = None

    built_in = "shap", "SHAP"
    unit = "contribution"
    independent_rows = True  # where rows have players of their own

    def __post_init__(self) -> None:
        object.__setattr__(self, "segments", read_segments(self.segments))
        if np.isscalar(self.background):
            checks.whole_number("background, if it is not rows,", self.background, 1)
        if self.samples is not None:
            checks.whole_number("samples", self.samples, 2)
        checks.one_of("backend", self.backend, ["batched", "shap"])

    def _settings(self, task: Task) -> Settings:
        count = int(self.background) if checks.is_integer(self.background) else None
        rows = None
        if self.background is not None and player_noun(task.data, self.segments):
            count = 1  # it will be refused, and could not be read
        elif self.background is not None and count is None:
            rows = read_reference_rows("background", self.background, task.data)
        return Settings(rows, count, self.samples, self.backend, self.segments)

    def _draws_background(self, data: Data) -> bool:
        return self.own_background is None and not player_noun(data, self.segments)

    def uses_population(self, data: Data) -> bool:
        return self._draws_background(data)

    def _estimator_for(self, task: Task) -> Estimator:
        settings = self._settings(task)
        if self._draws_background(task.data) and len(task.data.population) == 1:
            raise NotApplicableError("a single row is no background; give SHAP(background=rows)")
        return next(
            estimator for kind in ESTIMATORS if (estimator := kind.for_task(task, settings))
        )

    @property
    def _estimator(self) -> Estimator:
        """Only a settled copy has one."""
        estimator: Estimator = vars(self)["estimator"]
        return estimator

    def settled(self, task: Task) -> Self:
        estimator = self._estimator_for(task)
        background = estimator.background if len(estimator.background) else None
        settled = replace(self, background=background, samples=estimator.samples)
        is_drawn = self._draws_background(task.data)
        is_partial = is_drawn and len(estimator.background) < len(task.data.population)
        vars(settled).update(estimator=estimator, random=estimator.random or is_partial)
        return settled

    def calls_per_row(self, task: Task) -> int:
        return self._estimator.calls_per_row(task)

    @property
    def uses_global_generators(self) -> bool:
        return self.backend == "shap"

    @property
    def shares_draws(self) -> bool:
        return self.shared_draws or not self._estimator.random

    def prepare(self, task: Task, seed: int) -> Explain:
        return self._estimator.prepare(task, seed)

    def estimands(self, task: Task) -> list[Estimand]:
        if noun := player_noun(task.data, self.segments):
            return [Shapley(noun=noun, segments=self.segments)]
        rows = self._settings(task).rows
        # A draw stands for all the rows, so its error counts.
        return [Shapley() if rows is None else Shapley.against(rows, task.data)]

    def tunable(self, task: Task) -> dict[str, tuple[int, int]]:
        settings, estimator = self._settings(task), self._estimator_for(task)
        ranges = {"samples": estimator.sample_range(task)}
        if settings.rows is None:
            ranges["background"] = estimator.background_range(task, settings)
        return {name: bounds for name, bounds in ranges.items() if bounds}

    def sweeps(self, task: Task) -> dict[str, dict[int, Explainer]]:
        settings, estimator = self._settings(task), self._estimator_for(task)
        sweeps: dict[str, dict[int, Explainer]] = {}
        if counts := estimator.sample_counts(task):
            # The background is held, so that only the coalitions differ between seeds.
            held = (
                task.data.with_values(estimator.background) if len(estimator.background) else None
            )
            sweeps["samples"] = {n: replace(self, background=held, samples=n) for n in counts}
        if settings.rows is None and estimator.background_range(task, settings):
            drawn, most = settings.count or len(estimator.background), len(task.data.population)
            counts = sorted({min(n, most) for n in sweep_counts(drawn, 2)})
            sweeps["background"] = {n: replace(self, background=n) for n in counts}
        return sweeps

    def detail(self, task: Task) -> str:
        if self.background is None:
            return self._estimator.phrase(task)
        return f"{counted(len(self.background), 'background row')}, {self._estimator.phrase(task)}"

    def settings(self) -> dict[str, Any]:
        own = {k: v for k, v in super().settings().items() if k != "random" and v is not None}
        if self.background is None:
            return own
        own = {"background": len(self.background), "samples": self.samples, **own}
        return own | {"route": self._estimator.name}
