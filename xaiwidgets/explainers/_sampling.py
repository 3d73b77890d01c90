"""What sampled methods share: standard errors from replicates, and enough samples for a tolerance.

A *replicate* is an estimate from draws of its own. Their spread gives the error of their mean,
however cleverly each one's draws are balanced.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from .._basics import checks
from .._inputs.data import Floats
from ._base import Explainer, sweep_counts
from ._task import Explain, Task

REPLICATES = 8
TOLERANCE = 0.05

_PILOT_ROWS = 24


class Budget(NamedTuple):
    least: int
    most: int


def run_sizes(samples: int) -> list[int]:
    """Share the samples out among the replicates."""
    return [len(run) for run in np.array_split(np.arange(samples), min(REPLICATES, samples))]


def run_means(sizes: list[int]) -> Floats:
    """Return the (runs, samples) matrix that takes the mean of each run."""
    return np.diag(1 / np.array(sizes)).repeat(sizes, axis=1)


def widening(replicates: int) -> float:
    """Return the factor with which ±1.96 errors from so few replicates are a 95% interval."""
    return float(stdtrit(replicates - 1, 0.975) / ndtri(0.975))


def pooled(replicates: Floats, weights: Any = None) -> Floats:
    """Turn (replicates, rows, features) into their mean, beside its standard errors."""
    count = len(replicates)
    shares = np.full(count, 1 / count) if weights is None else np.divide(weights, sum(weights))
    mean = np.einsum("k,krf->rf", shares, replicates)
    apart = replicates - mean
    variance = np.einsum("krf,krf->rf", apart, apart) / (count * (count - 1))
    return np.hstack([mean, widening(count) * np.sqrt(variance)])


def exactly(values: Floats) -> Floats:
    """Return values beside errors of zero."""
    return np.hstack([values, np.zeros(values.shape)])


def relative_error(values: Floats, errors: Floats, units: Floats) -> float:
    """Return the size of the errors over that of the values, over all rows."""
    # Not `np.linalg.norm`, whose BLAS threads would go on spinning, and slow torch's.
    size, error = (math.sqrt(np.square(one * units).sum()) for one in (values, errors))
    return error / size if size else 0.0


class Sampler(Explainer):
    """A dataclass that draws as many samples as its `tolerance` needs, within a budget.

    The count comes from a pilot on the reference, so it is the same for any rows and any seed.
    """

    tolerance: float
    samples: int | None
    has_errors = True

    def __post_init__(self) -> None:
        if not checks.real_number("tolerance", self.tolerance, 0) < 1:
            raise ValueError(
                f"tolerance is a relative error below 1, such as 0.05; got {self.tolerance!r}."
            )

    def budget(self, task: Task) -> Budget:
        raise NotImplementedError

    def sample_range(self, task: Task) -> tuple[int, int]:
        """Return the least and the most `samples` that tuning may try."""
        raise NotImplementedError

    def sampled(self, task: Task, samples: int, seed: int) -> Explain:
        raise NotImplementedError

    def prepare(self, task: Task, seed: int) -> Explain:
        return self.sampled(task, self.count(task), seed)

    def tunable(self, task: Task) -> dict[str, tuple[int, int]]:
        return {"samples": self.sample_range(task)}

    def sweeps(self, task: Task) -> dict[str, dict[int, Explainer]]:
        count = self.settled(task).count(task)
        counts = sweep_counts(count, min(count, self.sample_range(task)[0]))
        return {"samples": {n: self.with_counts(samples=n) for n in counts}}

    def count(self, task: Task) -> int:
        """Only a settled copy may be asked. The pilot waits until then, as it calls the model."""
        if "counted" not in vars(self):
            least, most = self.budget(task)
            needed = most
            if least < most and self.tolerance:
                question = "pilot", self.identity(), None if task.by_row else int(task.targets[0])
                error = task.tried(question, lambda: self._pilot_error(task, least))
                multiple = (float(error) / self.tolerance) ** 2
                needed = least * max(1, math.ceil(multiple)) if math.isfinite(multiple) else least
            vars(self)["counted"] = min(needed, most)
        return int(vars(self)["counted"])

    def _pilot_error(self, task: Task, samples: int) -> float:
        known, width = task.data.population.values, task.data.feature_count
        rows = known[np.random.default_rng(0).permutation(len(known))[:_PILOT_ROWS]]
        outputs = task.model.outputs(rows)
        targets = outputs.argmax(axis=1) if task.by_row else np.full(len(rows), task.targets[0])
        pilot = replace(task, elsewhere=None, perturbed=False)
        found = self.sampled(pilot, samples, 0)(rows, targets)
        return self.error_of(task, found[:, :width], found[:, width : 2 * width])

    def error_of(self, task: Task, values: Floats, errors: Floats) -> float:
        units = task.data.slope_units if self.unit == "slope" else np.ones(1)
        return relative_error(values, errors, units)

    def is_capped(self, task: Task, values: Floats, errors: Floats) -> bool:
        is_short = 0 < self.tolerance < self.error_of(task, values, errors) / widening(REPLICATES)
        return is_short and self.count(task) >= self.budget(task).most

    def settings(self) -> dict[str, Any]:
        own = super().settings()
        fields = {name: own[name] for name in self.__dataclass_fields__ if name in own}  # type: ignore[attr-defined]
        return fields | {"samples": own.get("counted", self.samples)}
