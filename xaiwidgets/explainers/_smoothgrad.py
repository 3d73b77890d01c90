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
from ._sampling import TOLERANCE, Budget, Sampler, pooled, run_sizes
from ._slopes import fold_slopes
from ._task import Explain, Task, batches

_LEAST_SAMPLES, _MOST_SAMPLES, _MOST_VALUES = 64, 1024, 2**16
# The replicates of this many numbers fit in the processor's cache.
_CACHED_VALUES = 2**15


@dataclass(frozen=True, kw_only=True, eq=False)
class SmoothGrad(Sampler):
    """The signed gradient, averaged over Gaussian noise around the row.

    Attributions are slopes: the change in output for one unit of a feature.

    Parameters
    ----------
    samples : int, optional
        Noisy copies of each row. By default as many as `tolerance` needs: from 64 to a cap of
        1,024, which falls to 64 on wide rows.
    tolerance : float
        The relative error to stop at, over all rows, where `samples` is not given.
    sigma : float
        The noise, in standard deviations of each feature. Pixels share one standard deviation.
        With 0, this is the plain gradient.
    shared_draws : bool
        Give every row the same noise. Without that, close pairs measure the sampler.
    backend : {"batched", "captum"}
        Both give the same numbers, to rounding.
    """

    samples: int | None = None
    tolerance: float = TOLERANCE
    sigma: float = 0.25
    shared_draws: bool = True
    backend: str = "batched"

    built_in = "smoothgrad", "SmoothGrad"
    theorem: ClassVar[str | None] = "4.6"
    unit = "slope"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.samples is not None:
            checks.whole_number("samples", self.samples, 1)
        checks.real_number("sigma", self.sigma, 0)
        checks.one_of("backend", self.backend, ["batched", "captum"])

    def settled(self, task: Task) -> Self:
        task.differentiable_model()
        settled = replace(self)
        vars(settled).update(has_errors=self.samples != 1)
        return settled

    def budget(self, task: Task) -> Budget:
        most = np.clip(_MOST_VALUES // task.data.feature_count, _LEAST_SAMPLES, _MOST_SAMPLES)
        rounded = int(most - most % _LEAST_SAMPLES)
        return Budget(int(self.samples or _LEAST_SAMPLES), int(self.samples or rounded))

    def calls_per_row(self, task: Task) -> int:
        return 2 * self.count(task)

    def sampled(self, task: Task, samples: int, seed: int) -> Explain:
        data, generator, sizes = task.data, np.random.default_rng(seed), run_sizes(samples)
        spread = self.sigma * data.spread[data.feature_of]
        runs = [latin_normals(count, len(spread), generator) * spread for count in sizes]
        means = (_by_captum if self.backend == "captum" else _batched)(task, runs)

        def explain_some(rows: Floats, targets: Integers) -> Floats:
            found = means(rows, targets)
            if data.groups or np.isnan(rows).any():
                found = np.array([fold_slopes(one, rows, data) for one in found])
            return pooled(found, sizes) if self.has_errors else found[0]

        def explain(rows: Floats, targets: Integers) -> Floats:
            parts = batches(len(rows), 1, max(1, _CACHED_VALUES // rows.shape[1]))
            return np.vstack([explain_some(rows[some], targets[some]) for some, _ in parts])

        return explain

    def estimands(self, task: Task) -> list[Estimand]:
        return [Slope(float(self.sigma))]

    def tunable(self, task: Task) -> dict[str, tuple[int, int]]:
        return {"samples": (1, MOST_MULTIPLE * _MOST_SAMPLES // 4)}

    def sweeps(self, task: Task) -> dict[str, dict[int, Explainer]]:
        counts = sweep_counts(self.settled(task).count(task), 1)
        return {"samples": {n: replace(self, samples=n) for n in counts}}

    def detail(self, task: Task) -> str:
        return f"{counted(self.count(task), 'sample')}, σ = {self.sigma:g} SD"


def _batched(task: Task, runs: list[Floats]) -> Explain:
    """Return what gives (runs, rows, columns): the mean gradient under each run of noise."""
    evaluator, sizes = task.differentiable_model().evaluator, np.array([len(one) for one in runs])
    offsets = evaluator.project(evaluator.native(np.vstack(runs)))
    members = evaluator.native(np.diag(1 / sizes).repeat(sizes, axis=1))

    def means(rows: Floats, targets: Integers) -> Floats:
        centres = evaluator.embed(evaluator.native(rows))
        totals = centres.new_zeros((len(rows), len(runs), centres.shape[1]))
        for some, draws in batches(len(rows), len(offsets), evaluator.gradient_capacity):
            points = evaluator.add(centres[some, None], offsets[draws])
            totals[some] += members[:, draws] @ evaluator.gradients(points, targets[some])
        found = evaluator.pull_back(totals.flatten(0, 1)).reshape(len(rows), len(runs), -1)
        return np.asarray(found.swapaxes(0, 1))

    return means


def _by_captum(task: Task, runs: list[Floats]) -> Explain:
    from ._captum import mean_gradients

    each = [mean_gradients(task, noise) for noise in runs]
    return lambda rows, targets: np.array([one(rows, targets) for one in each])
