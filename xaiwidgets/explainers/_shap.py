"""Interventional Shapley values (Lundberg and Lee, 2017)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._basics import checks
from .._basics.wording import counted
from .._inputs.data import Data, Floats
from .._inputs.results import read_reference_rows
from .._models.classes import Integers
from ._base import MOST_MULTIPLE, Explainer, sweep_counts
from ._estimands.base import Estimand
from ._estimands.shapley import Shapley
from ._sampling import REPLICATES, TOLERANCE, Budget, Sampler, pooled
from ._shapley.base import USUAL_ROWS, Estimator, Settings
from ._shapley.gradients import MultilinearSHAP
from ._shapley.kernel import ExactSHAP, KernelSHAP, RowKernelSHAP, player_noun
from ._shapley.library import LibraryKernelSHAP
from ._shapley.linear import LinearSHAP
from ._shapley.permutation import PermutationSHAP
from ._shapley.trees import SampledTreeSHAP, TreePermutationSHAP, TreeSHAP
from ._superpixels import read_segments
from ._task import Explain, NotApplicableError, Task

# The first that applies is taken. The last applies to every model.
ESTIMATORS: list[type[Estimator]] = [
    RowKernelSHAP,
    TreeSHAP,
    SampledTreeSHAP,
    LinearSHAP,
    ExactSHAP,
    TreePermutationSHAP,
    MultilinearSHAP,
    LibraryKernelSHAP,
    KernelSHAP,
    PermutationSHAP,
]


@dataclass(frozen=True, kw_only=True, eq=False)
class SHAP(Sampler):
    """Shapley values of all features, against a background of rows.

    Attributions are contributions: they sum to the output at the row less its mean over the
    background. They are exact for a sum of trees, a scikit-learn linear model's score, or a few
    features. Otherwise they are sampled, and `Study.standard_errors` gives their errors.

    Parameters
    ----------
    background : int or rows, optional
        The rows that stand in for absent features, or how many to draw from `reference`, or
        else from X. By default, all of them.
    tolerance : float
        The relative error to stop at, over all rows. With 0, it takes all of `samples`.
    samples : int, optional
        The cap on the work for each row, in coalitions, each of which calls the model 20 times,
        or once for each row of a given background. For a booster's probability it counts walks,
        for a deep forest the background rows of each tree, and for a wide torch network
        the masked points at which gradients are taken.
    shared_draws : bool
        Give every row the same draws. Without that, close pairs measure the sampler.
    backend : {"batched", "shap"}
        Exact values are the same in both. Sampled ones come from different draws. The library
        gets 20 background rows by default, and gives no errors.
    segments : int or array, optional
        Explain images by about this many superpixels, or by one (height, width) map of labels.
        Beyond 4,096 features that is the default, with nine of them and 64 coalitions. A hidden
        one shows the image's median colour, and its value is shared among its pixels. Texts are
        explained by word, with 400 coalitions. Neither takes a `background`.
    """

    background: Any = None
    tolerance: float = TOLERANCE
    samples: int | None = None
    shared_draws: bool = True
    backend: str = "batched"
    segments: Any = None

    built_in = "shap", "SHAP"
    unit = "contribution"
    independent_rows = True  # where rows have players of their own

    def __post_init__(self) -> None:
        super().__post_init__()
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
        has_errors = self.backend == "batched" and not (is_partial and len(background) == 1)  # type: ignore[arg-type]
        vars(settled).update(estimator=estimator, is_partial=is_partial, has_errors=has_errors)
        vars(settled).update(random=estimator.random or is_partial)
        return settled

    def budget(self, task: Task) -> Budget:
        least, most = self._estimator.budget(task)
        # No number of samples makes up for the rows that were not drawn.
        return Budget(least, least if vars(self)["is_partial"] and self.tolerance else most)

    def _counted(self, task: Task) -> Estimator:
        return replace(self._estimator, samples=self.count(task) or None)

    def calls_per_row(self, task: Task) -> int:
        return self._counted(task).calls_per_row(task)

    @property
    def uses_global_generators(self) -> bool:
        return self.backend == "shap"

    @property
    def shares_draws(self) -> bool:
        return self.shared_draws or not self._estimator.random

    def sampled(self, task: Task, samples: int, seed: int) -> Explain:
        estimator, width = (
            replace(self._estimator, samples=samples or None),
            task.data.feature_count,
        )
        if self.has_errors and vars(self)["is_partial"]:
            return _by_parts_of_background(estimator, task, seed)
        explain = estimator.prepare(task, seed)
        return explain if self.has_errors else lambda *asked: explain(*asked)[:, :width]

    def estimands(self, task: Task) -> list[Estimand]:
        if noun := player_noun(task.data, self.segments):
            return [Shapley(noun=noun, segments=self.segments)]
        rows = self._settings(task).rows
        # A draw stands for all the rows, so its error counts.
        return [Shapley() if rows is None else Shapley.against(rows, task.data)]

    def tunable(self, task: Task) -> dict[str, tuple[int, int]]:
        ranges = {"samples": self._estimator_for(task).sample_range(task)}
        if checks.is_integer(self.background) or (
            self.backend == "shap" and self.background is None
        ):
            ranges["background"] = 1, min(len(task.data.population), MOST_MULTIPLE * USUAL_ROWS)
        return {name: bounds for name, bounds in ranges.items() if bounds}

    def with_counts(self, **counts: int) -> Self:
        return replace(self, **counts, tolerance=0.0) if counts else self  # type: ignore[arg-type]

    def sweeps(self, task: Task) -> dict[str, dict[int, Explainer]]:
        settled, ranges = self.settled(task), self.tunable(task)
        background, sweeps = settled.background, dict[str, dict[int, Explainer]]()
        if "samples" in ranges:
            # A drawn background is held, so that only the coalitions differ between seeds.
            held = task.data.with_values(background) if "background" in ranges else self.background
            counts = sweep_counts(
                settled.count(task), min(settled.count(task), ranges["samples"][0])
            )
            same = replace(self, background=held)
            sweeps["samples"] = {n: same.with_counts(samples=n) for n in counts}
        if "background" in ranges:
            most = len(task.data.population)
            counts = sorted({min(n, most) for n in sweep_counts(len(background), 2)})
            sweeps["background"] = {n: replace(self, background=n) for n in counts}
        return sweeps

    def detail(self, task: Task) -> str:
        phrase = self._counted(task).phrase(task)
        if self.background is None:
            return phrase
        rows = counted(len(self.background), "background row")
        if not vars(self)["is_partial"]:
            return f"{rows}, {phrase}"
        phrase = phrase.replace("exact", "every coalition")
        return f"a sample of {rows} from {len(task.data.population):,}, {phrase}"

    def settings(self) -> dict[str, Any]:
        own = {k: v for k, v in super().settings().items() if v is not None}
        if self.background is None:
            return own
        own = {"background": len(self.background), **own, "samples": own["samples"] or None}
        return own | {"route": self._estimator.name}


def _by_parts_of_background(estimator: Estimator, task: Task, seed: int) -> Explain:
    """A drawn background is a sample too. Its parts show how much the draw matters."""
    generator, width = np.random.default_rng(seed), task.data.feature_count
    rows = generator.permutation(estimator.background)
    parts, drawn = np.array_split(rows, min(REPLICATES, len(rows))), len(rows)
    seeds = generator.integers(2**32, size=len(parts)).tolist()
    each = [
        replace(estimator, background=b).prepare(task, s) for b, s in zip(parts, seeds, strict=True)
    ]
    share = drawn / len(task.data.population)

    def explain(rows: Floats, targets: Integers) -> Floats:
        found = np.array([one(rows, targets) for one in each])
        values, errors = np.hsplit(pooled(found[..., :width], [len(one) for one in parts]), 2)
        within = (found[..., width:] ** 2).mean(axis=0) / len(parts)
        return np.hstack([values, np.sqrt((1 - share) * errors**2 + share * within)])

    return explain
