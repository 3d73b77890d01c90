"""LIME on Gaussian samples around the row."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import ClassVar, Self

import numpy as np
from scipy.special import ndtri

from ..._basics import checks
from ..._inputs.data import Floats
from ..._inputs.missing import by_pattern
from ..._models.classes import Integers
from .._base import MOST_MULTIPLE
from .._draws import sobol_uniforms
from .._estimands.base import Estimand
from .._sampling import TOLERANCE, Budget, Sampler, run_sizes
from .._task import Explain, NotApplicableError, Task, batches
from .._trees.reading import is_made_of_trees
from .design import LimeDesign
from .surrogate import Surrogate

# Samples must outnumber the features, so the design matrix grows with the square of this.
_MOST_FEATURES = 4096
# Rows that miss different numbers have different designs, which are kept up to this size in all.
_KEPT_VALUES = 2**22
# The range of the outputs, which bounds a jump that the samples miss, comes from this many rows.
_RANGE_ROWS = 256
_LEAST_SAMPLES, _TREE_SAMPLES, _MOST_SAMPLES, _MOST_VALUES = 1024, 2048, 8192, 2**19


@dataclass(frozen=True, kw_only=True, eq=False)
class LIME(Sampler):
    """A linear model with an intercept, fitted to Gaussian samples around the row.

    Attributions are slopes: the change in output for one unit of a feature. A categorical feature
    gets the effect of the row's own category against one drawn from the data; a constant one, 0.
    A missing number gets the same effect, divided by its column's standard deviation.

    Parameters
    ----------
    samples : int, optional
        Points around each row. By default as many as `tolerance` needs: from 1,024 to a cap of
        8,192, which is 2,048 for trees, and falls to four for each feature on wide rows.
    tolerance : float
        The relative error to stop at, over all rows, where `samples` is not given.
    k : int, optional
        Keep at most this many features, picked on the lasso path. By default, all.
    sigma : float
        How far the points spread, in standard deviations of each feature. Pixels share one.
    shared_draws : bool
        Give every row the same draws. Without that, close pairs measure the sampler.
    backend : {"batched", "lime"}
        Both estimate the same slopes, from different draws.
    """

    samples: int | None = None
    tolerance: float = TOLERANCE
    k: int | None = None
    sigma: float = 1.0
    shared_draws: bool = True
    backend: str = "batched"

    built_in = "lime", "LIME"
    theorem: ClassVar[str | None] = "4.4"
    unit = "slope"
    predicts = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.samples is not None:
            checks.whole_number("samples", self.samples, 3)
        if self.k is not None:
            checks.whole_number("k", self.k, 1)
        checks.positive_number("sigma", self.sigma)
        checks.one_of("backend", self.backend, ["batched", "lime"])

    def settled(self, task: Task) -> Self:
        features = len(LimeDesign(task.data, self.sigma).varied)
        if features > _MOST_FEATURES:
            raise NotApplicableError(
                f"it handles up to {_MOST_FEATURES:,} features, and X has {features:,}"
            )
        samples = self.budget(task).least
        fitted = min(features, self.k or features)
        if samples < fitted + 2:
            raise ValueError(
                f"LIME cannot fit {fitted:,} slopes and an intercept to samples={samples:,}. Use "
                f"at least {fitted + 2:,} samples, or keep fewer features with k=."
            )
        settled = replace(self)
        vars(settled).update(has_errors=self.backend == "batched")
        return settled

    def budget(self, task: Task) -> Budget:
        features = max(1, len(LimeDesign(task.data, self.sigma).varied))
        if self.samples or self.backend != "batched":
            return Budget(*[int(self.samples or max(2000, 4 * features))] * 2)
        most = max(4 * features, int(np.clip(_MOST_VALUES // features, 2048, _MOST_SAMPLES)))
        # A call of a few hundred trees costs ten or more of a small network.
        most = max(4 * features, _TREE_SAMPLES) if is_made_of_trees(task.model) else most
        return Budget(max(_LEAST_SAMPLES, 4 * features), most)

    def sample_range(self, task: Task) -> tuple[int, int]:
        least = 2 * min(task.data.feature_count, self.k or _MOST_FEATURES) + 2
        return least, MOST_MULTIPLE * 2000

    def calls_per_row(self, task: Task) -> int:
        return self.count(task)

    def sampled(self, task: Task, samples: int, seed: int) -> Explain:
        @cache
        def uniforms(width: int) -> Floats:
            return sobol_uniforms(run_sizes(samples), width, np.random.default_rng(seed))

        @cache
        def ranges() -> Floats:
            known = task.data.population.values
            outputs = task.model.outputs(known[:: 1 + len(known) // _RANGE_ROWS])
            return np.asarray(np.nan_to_num(np.ptp(outputs, axis=0)))

        @lru_cache(max(1, _KEPT_VALUES // (samples * len(task.data.feature_of))))
        def for_rows_missing(columns: bytes) -> Explain:
            around = LimeDesign(task.data, self.sigma, np.frombuffer(columns, bool))
            if self.backend == "lime":
                from .library import lime_explain

                return lime_explain(task, around, samples, self.k, seed)
            return _batched(task, around, uniforms(len(around.varied)), ranges(), self.k, seed)

        def explain(rows: Floats, targets: Integers) -> Floats:
            found = np.empty((len(rows), task.data.feature_count * (1 + self.has_errors) + 1))
            for missing, some in by_pattern(rows):
                found[some] = for_rows_missing(missing.tobytes())(rows[some], targets[some])
            return found

        return explain

    def estimands(self, task: Task) -> list[Estimand]:
        return [LimeDesign(task.data, self.sigma).estimand()]

    def detail(self, task: Task) -> str:
        kept = f", at most {self.k} features" if self.k else ""
        return f"{self.count(task):,} samples, σ = {self.sigma:g} SD{kept}"


def _batched(
    task: Task, around: LimeDesign, uniforms: Floats, ranges: Floats, k: int | None, seed: int
) -> Explain:
    samples, evaluator = len(uniforms), task.model.evaluator
    design = np.where(around.switches, uniforms < 0.5, ndtri(uniforms))
    surrogate = Surrogate(design, around.weights(design), run_sizes(samples))
    offsets, kept = around.moves(design, around.donors(samples, seed))
    shifts = (evaluator.project if kept is None else evaluator.embed)(evaluator.native(offsets))

    def explain(rows: Floats, targets: Integers) -> Floats:
        values = np.empty((len(rows), samples))
        centres = evaluator.embed(evaluator.native(rows)[:, None])
        for some, draws in batches(len(rows), samples, evaluator.capacity):
            start = centres[some]
            if kept is not None:
                own = np.where(kept[draws], rows[some, None], 0.0)
                start = evaluator.project(evaluator.native(own))
            points = evaluator.add(start, shifts[draws])
            values[some, draws] = evaluator.values(points, targets[some])
        slopes, errors = np.split(surrogate.fit(values, k, ranges[targets]), 2)
        at_row = surrogate.predict(values, slopes, around.switches.astype(float))
        return np.column_stack([around.per_unit(slopes), around.per_unit(errors), at_row])

    return explain
