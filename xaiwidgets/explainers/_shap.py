"""Interventional Shapley values (Lundberg and Lee, 2017)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._basics import checks
from .._basics.wording import counted
from .._inputs.results import read_reference_rows
from ._base import Explainer, sweep_counts
from ._questions.base import Question
from ._questions.shapley import Shapley
from ._shapley.base import Request, Route
from ._shapley.coalitions import Coalitions
from ._shapley.gradients import Gradients
from ._shapley.library import KernelLibrary
from ._shapley.linear import Linear
from ._shapley.trees import DeepTrees, Trees
from ._shapley.walks import Walks
from ._superpixels import read_segments
from ._task import Explain, NotApplicableError, Task

# The first that applies is taken. The last applies to every model.
ROUTES: list[type[Route]] = [Trees, DeepTrees, Walks, Linear, Gradients, KernelLibrary, Coalitions]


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

    def __post_init__(self) -> None:
        object.__setattr__(self, "segments", read_segments(self.segments))
        if np.isscalar(self.background):
            checks.whole_number("background, if it is not rows,", self.background, 1)
        if self.samples is not None:
            checks.whole_number("samples", self.samples, 2)
        checks.one_of("backend", self.backend, ["batched", "shap"])

    def _request(self, task: Task) -> Request:
        count = int(self.background) if checks.is_integer(self.background) else None
        rows = None
        if self.background is not None and count is None:
            rows = read_reference_rows("background", self.background, task.data)
        return Request(rows, count, self.samples, self.backend)

    def _route_for(self, task: Task) -> Route:
        request = self._request(task)
        if request.rows is None and len(task.data.population) == 1:
            raise NotApplicableError("a single row is no background; give SHAP(background=rows)")
        return next(route for kind in ROUTES if (route := kind.take(task, request)))

    @property
    def _route(self) -> Route:
        """Only a settled copy has one."""
        route: Route = vars(self)["route"]
        return route

    def settled(self, task: Task) -> Self:
        route = self._route_for(task)
        settled = replace(self, background=route.background, samples=route.samples)
        is_drawn = self._request(task).rows is None
        is_partial = is_drawn and len(route.background) < len(task.data.population)
        vars(settled).update(route=route, random=route.random or is_partial)
        return settled

    def calls_per_row(self, task: Task) -> int:
        return self._route.calls_per_row(task)

    @property
    def uses_global_generators(self) -> bool:
        return self.backend == "shap"

    @property
    def shares_draws(self) -> bool:
        return self.shared_draws or not self._route.random

    def prepare(self, task: Task, seed: int) -> Explain:
        return self._route.prepare(task, seed)

    def questions(self, task: Task) -> list[Question]:
        rows = self._request(task).rows
        # A draw stands for all the rows, so its error counts.
        return [Shapley() if rows is None else Shapley.against(rows, task.data)]

    def dials(self, task: Task) -> dict[str, tuple[int, int]]:
        request, route = self._request(task), self._route_for(task)
        dials = {"samples": route.sample_range(task)}
        if request.rows is None:
            dials["background"] = route.background_range(task, request)
        return {name: bounds for name, bounds in dials.items() if bounds}

    def efforts(self, task: Task) -> dict[str, dict[int, Explainer]]:
        request, route = self._request(task), self._route_for(task)
        efforts: dict[str, dict[int, Explainer]] = {}
        if counts := route.sample_counts(task):
            # The background is held, so that only the coalitions differ between seeds.
            held = task.data.with_values(route.background)
            efforts["samples"] = {n: replace(self, background=held, samples=n) for n in counts}
        if request.rows is None and route.background_range(task, request):
            drawn, most = request.count or len(route.background), len(task.data.population)
            counts = sorted({min(n, most) for n in sweep_counts(drawn, 2)})
            efforts["background"] = {n: replace(self, background=n) for n in counts}
        return efforts

    def detail(self, task: Task) -> str:
        return f"{counted(len(self.background), 'background row')}, {self._route.phrase(task)}"

    def settings(self) -> dict[str, Any]:
        own = {
            name: value
            for name, value in super().settings().items()
            if name not in ("random", "segments")
        }
        return {"background": len(self.background), **own, "route": self._route.name}
