"""SmoothGrad (Smilkov and others, 2017)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np

from .._basics import checks
from .._basics.wording import counted
from .._inputs.data import Floats
from .._models.classes import Integers
from ._base import MOST_MULTIPLE
from ._draws import latin_normals
from ._estimands.base import Estimand
from ._estimands.slope import Slope
from ._gradient_errors import for_skew, for_unmet_jumps
from ._importance import SEARCH_POINTS, ImportanceSampler, MeanGradients
from ._sampling import TOLERANCE, Budget, Sampler, pooled, run_means, run_sizes
from ._slopes import fold_slopes
from ._task import Explain, Task, batches

_LEAST_SAMPLES, _MOST_SAMPLES, _MOST_VALUES = 64, 1024, 2**17
# The replicates of this many numbers fit in the processor's cache.
_CACHED_VALUES = 2**15


@dataclass(frozen=True, kw_only=True, eq=False)
class SmoothGrad(Sampler):
    """The signed gradient, averaged over Gaussian noise around the row.

    Attributions are slopes: the change in output for one unit of a feature, which is a standard
    deviation where the study has a `scale`. From 64 samples on, the noise is importance-sampled,
    since a few rare draws hold most of a saturated gradient.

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

    def _searches(self, samples: int) -> bool:
        return bool(samples >= _LEAST_SAMPLES and self.sigma)

    def calls_per_row(self, task: Task) -> int:
        return 2 * (self.count(task) + SEARCH_POINTS * self._searches(self.count(task)))

    def sampled(self, task: Task, samples: int, seed: int) -> Explain:
        data, generator, sizes = task.data, np.random.default_rng(seed), run_sizes(samples)
        spread = self.sigma * data.spread[data.feature_of]
        normals = np.vstack([latin_normals(count, len(spread), generator) for count in sizes])
        gradients = partial(_by_captum if self.backend == "captum" else _batched, task)
        means: ImportanceSampler | MeanGradients
        if self._searches(samples):
            means = ImportanceSampler(gradients, normals, sizes, spread, generator)
        else:
            means = gradients(normals * spread, np.zeros(samples), sizes)

        def folded(slopes: Floats, rows: Floats) -> Floats:
            is_plain = not (data.groups or np.isnan(rows).any())
            return slopes if is_plain else np.array([fold_slopes(k, rows, data) for k in slopes])

        def explain_some(rows: Floats, targets: Integers) -> Floats:
            if isinstance(means, ImportanceSampler):
                runs, wide = (folded(one, rows) for one in means(rows, targets))
            else:
                runs, wide = folded(means(rows, targets, None, None), rows), None
            if not self.has_errors:
                return np.asarray(runs[0])
            values, errors = np.hsplit(pooled(runs, sizes), 2)
            errors *= for_skew(runs, data.slope_units)
            if wide is not None:
                errors += for_unmet_jumps(values, errors, wide, samples)
            return np.hstack([values, errors])

        def explain(rows: Floats, targets: Integers) -> Floats:
            parts = batches(len(rows), 1, max(1, _CACHED_VALUES // rows.shape[1]))
            return np.vstack([explain_some(rows[some], targets[some]) for some, _ in parts])

        return explain

    def estimands(self, task: Task) -> list[Estimand]:
        return [Slope(float(self.sigma))]

    def sample_range(self, task: Task) -> tuple[int, int]:
        return 1, MOST_MULTIPLE * _MOST_SAMPLES // 4

    def detail(self, task: Task) -> str:
        return f"{counted(self.count(task), 'sample')}, σ = {self.sigma:g} SD"


def _batched(task: Task, noise: Floats, steps: Floats, sizes: list[int]) -> MeanGradients:
    evaluator = task.differentiable_model().evaluator
    offsets, shares = evaluator.project(evaluator.native(noise)), evaluator.native(steps)
    members = evaluator.native(run_means(sizes))

    def means(
        rows: Floats, targets: Integers, lines: Floats | None, weights: Floats | None
    ) -> Floats:
        centres = evaluator.embed(evaluator.native(rows))
        moves = None if lines is None else evaluator.project(evaluator.native(lines))
        totals = centres.new_zeros((len(rows), len(sizes), centres.shape[1]))
        for some, draws in batches(len(rows), len(offsets), evaluator.gradient_capacity):
            points, own = evaluator.add(centres[some, None], offsets[draws]), members[:, draws]
            if moves is not None:
                points.baddbmm_(shares[draws].expand(len(points), -1, -1), moves[some])
            if weights is not None:
                own = own * evaluator.native(weights[some, None, draws])
            totals[some] += own @ evaluator.gradients(points, targets[some])
        found = evaluator.pull_back(totals.flatten(0, 1)).reshape(len(rows), len(sizes), -1)
        return np.asarray(found.swapaxes(0, 1))

    return means


def _by_captum(task: Task, noise: Floats, steps: Floats, sizes: list[int]) -> MeanGradients:
    from ._captum_backend import mean_gradients

    return mean_gradients(task, noise, steps, sizes)
