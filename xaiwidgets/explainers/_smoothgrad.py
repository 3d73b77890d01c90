"""SmoothGrad (Smilkov and others, 2017)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from .._basics import checks
from .._basics.wording import counted
from .._inputs.data import Floats
from .._models.classes import Integers
from ._base import MOST_MULTIPLE, Explainer, sweep_counts
from ._draws import latin_normals
from ._estimands.base import Estimand
from ._estimands.slope import Slope
from ._slopes import fold_slopes
from ._task import Explain, Task, batches


@dataclass(frozen=True, kw_only=True, eq=False)
class SmoothGrad(Explainer):
    """The signed gradient, averaged over Gaussian noise around the row.

    Attributions are slopes: the change in output for one unit of a feature.

    Parameters
    ----------
    samples : int
        Noisy copies of each row.
    sigma : float
        The noise, in standard deviations of each feature. Pixels share one standard deviation.
        With 0, this is the plain gradient.
    shared_draws : bool
        Give every row the same noise. Without that, close pairs measure the sampler.
    backend : {"batched", "captum"}
        Both give the same numbers, to rounding.
    """

    samples: int = 64
    sigma: float = 0.25
    shared_draws: bool = True
    backend: str = "batched"

    built_in = "smoothgrad", "SmoothGrad"
    theorem: ClassVar[str | None] = "4.6"
    unit = "slope"

    def __post_init__(self) -> None:
        checks.whole_number("samples", self.samples, 1)
        checks.real_number("sigma", self.sigma, 0)
        checks.one_of("backend", self.backend, ["batched", "captum"])

    def settled(self, task: Task) -> Self:
        task.differentiable_model()
        return self

    def calls_per_row(self, task: Task) -> int:
        return 2 * self.samples

    def prepare(self, task: Task, seed: int) -> Explain:
        data, evaluator = task.data, task.differentiable_model().evaluator
        noise = latin_normals(int(self.samples), len(data.feature_of), np.random.default_rng(seed))
        noise *= self.sigma * data.spread[data.feature_of]
        if self.backend == "captum":
            from ._captum import mean_gradients

            by_column = mean_gradients(task, noise)
            return lambda rows, targets: fold_slopes(by_column(rows, targets), rows, data)
        offsets = evaluator.project(evaluator.native(noise))

        def explain(rows: Floats, targets: Integers) -> Floats:
            centres = evaluator.embed(evaluator.native(rows))
            total = centres.new_zeros(centres.shape)
            for some, draws in batches(len(rows), self.samples, evaluator.gradient_capacity):
                points = evaluator.add(centres[some, None], offsets[draws])
                total[some] += evaluator.gradients(points, targets[some]).sum(dim=1)
            return fold_slopes(evaluator.pull_back(total) / self.samples, rows, data)

        return explain

    def estimands(self, task: Task) -> list[Estimand]:
        return [Slope(float(self.sigma))]

    def tunable(self, task: Task) -> dict[str, tuple[int, int]]:
        return {"samples": (1, MOST_MULTIPLE * SmoothGrad.samples)}

    def sweeps(self, task: Task) -> dict[str, dict[int, Explainer]]:
        return {"samples": {n: replace(self, samples=n) for n in sweep_counts(self.samples, 1)}}

    def detail(self, task: Task) -> str:
        return f"{counted(self.samples, 'sample')}, σ = {self.sigma:g} SD"
