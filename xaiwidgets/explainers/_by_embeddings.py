"""Gradient methods for words and nodes, through their embeddings or features, summed over those.

Each has the name of the one that it stands for.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np
from scipy.special import roots_legendre

from .._basics.wording import counted
from .._inputs.data import Floats
from .._models.classes import Integers
from . import _integrated_gradients, _smoothgrad
from ._base import Explainer
from ._estimands.base import Estimand
from ._estimands.embeddings import AlongEmbeddings
from ._sampling import Budget, pooled
from ._task import Explain, NotApplicableError, Task

if TYPE_CHECKING:
    from .._models.networks.embedding_path import EmbeddingPath
    from .._models.texts import RaggedModel


class _OnEmbeddings(Explainer):
    independent_rows = True
    theorem: ClassVar[str | None] = None

    def settled(self, task: Task) -> Self:
        if why := _model(task).no_path:
            raise NotApplicableError(f"it needs gradients, and {why}")
        baseline = getattr(self, "baseline", 0)
        if getattr(self, "backend", "") != "batched" or np.ndim(baseline) or baseline:
            start = f"{task.data.noun} starts from {_model(task).path_start}"
            raise NotApplicableError(f"a {start}; leave out baseline= and backend=")
        return self

    def start(self, task: Task) -> None:
        return None


def _model(task: Task) -> RaggedModel:
    return cast("RaggedModel", task.model)


def _by_row(
    task: Task, explain_one: Callable[[EmbeddingPath, int], Floats], lines: int = 1
) -> Explain:
    model: Any = task.model

    def explain(rows: Floats, targets: Integers) -> Floats:
        found = np.zeros((len(rows), lines * rows.shape[1]))
        for k in np.flatnonzero(rows.any(axis=1)).tolist():
            found[k] = explain_one(model.line(rows[k]), int(targets[k]))
        return found

    return explain


class IntegratedGradients(_OnEmbeddings, _integrated_gradients.IntegratedGradients):  # type: ignore[misc]
    def prepare(self, task: Task, seed: int) -> Explain:
        nodes, widths = roots_legendre(self._steps)

        def explain_one(line: EmbeddingPath, target: int) -> Floats:
            shares = line.native((nodes[:, None, None] + 1) / 2)
            points = (line.start + shares[some] * line.move for some in line.batches(self._steps))
            return np.asarray(widths / 2 @ np.vstack([line.slopes(one, target) for one in points]))

        return _by_row(task, explain_one)

    def estimands(self, task: Task) -> list[Estimand]:
        return [AlongEmbeddings(str(task.data.player_noun), None, _model(task).path_start)]

    def detail(self, task: Task) -> str:
        model = _model(task)
        return f"{model.path_phrase}, from {model.path_start}, {counted(self._steps, 'step')}"

    def review(self, task: Task, attributions: Floats) -> tuple[dict[str, Any], str | None]:
        return {}, None


class SmoothGrad(_OnEmbeddings, _smoothgrad.SmoothGrad):
    def settled(self, task: Task) -> Self:
        settled = replace(super().settled(task))
        vars(settled).update(has_errors=self.samples != 1)
        return settled

    def budget(self, task: Task) -> Budget:
        """Each sample runs a transformer, so the count stays at its least."""
        least = super().budget(task).least
        return Budget(least, least)

    def sampled(self, task: Task, samples: int, seed: int) -> Explain:
        def explain_one(line: EmbeddingPath, target: int) -> Floats:
            tokens, width = line.move.shape
            # A position has the same draws in every text.
            streams = [np.random.default_rng([seed, k]) for k in range(tokens)]
            slopes = []
            for some in line.batches(samples):
                noise = [one.standard_normal((some.stop - some.start, width)) for one in streams]
                offsets = self.sigma * line.spread * line.native(np.stack(noise, axis=1))
                slopes.append(line.slopes(line.start + line.move + offsets, target))
            each = np.vstack(slopes)
            return (pooled(each[:, None]) if self.has_errors else each)[0]  # type: ignore[no-any-return]

        return _by_row(task, explain_one, 1 + self.has_errors)

    def estimands(self, task: Task) -> list[Estimand]:
        return [AlongEmbeddings(str(task.data.player_noun), float(self.sigma))]

    def detail(self, task: Task) -> str:
        return f"{_model(task).path_phrase}, {super().detail(task)}"
