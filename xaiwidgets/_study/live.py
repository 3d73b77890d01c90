"""The private copy of the model behind a study, and all that can still be asked of it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from .._engine.behaviour import Witness
from .._engine.explaining import Work, explain_all
from .._engine.fingerprint import digest
from .._inputs import checks
from .._inputs.ambient import caller_set_aside
from .._inputs.cancel import in_background
from .._inputs.classes import Integers
from .._inputs.data import Floats
from .._inputs.quantity import Quantity
from ..explainers._base import Explainer, Task
from .resources import Resources

# Perturbed copies of the data are explained together, up to this many numbers at a time.
_MOST_VALUES = 2**23


class LiveModel:
    def __init__(
        self,
        task: Task,
        quantity: Quantity,
        wanted: Mapping[str, Explainer],
        settled: Mapping[str, Explainer],
        key: str | None,
        witness: Witness,
        resources: Resources,
    ) -> None:
        """`wanted` are the explainers as given; `settled` those that apply, fitted to `task`."""
        self.task, self.quantity, self.resources = task, quantity, resources
        self.wanted, self.explainers = wanted, settled
        self._work, self._key, self._witness = Work(task, settled), key, witness
        self._lock = threading.RLock()

    @contextmanager
    def _held(self) -> Iterator[None]:
        with self._lock, nullcontext() if in_background() else caller_set_aside():
            yield

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Hold the model for one thread, and see that it is still the one that was explained."""
        with self._held():
            yield
            self._witness.confirm()

    def cached(self, question: Any, compute: Callable[[], Floats]) -> Floats:
        """Keep what depends on the model, the data, the targets and `question` alone."""
        key = self._key and digest(self._key, self.task.targets, question)
        return self.resources.cache.array(key, compute)

    def outputs(self, values: Floats) -> Floats:
        with self.in_use():
            return self.task.model.outputs(values)

    def explain(self, label: str) -> Floats:
        """Explain the study's own rows, in raw units."""
        return self._run(self._work, label, f"Explaining with {label}")

    def explain_again(
        self, label: str, explainer: Explainer, seed: int, rows: Integers | None
    ) -> Floats:
        """Explain some or all of the rows with other settings or another seed."""
        task = replace(self.task, seed=seed)
        settled = explainer._settled(task)
        if rows is not None:
            subset = task.data.with_values(task.data.values[rows])
            task = replace(
                task, elsewhere=subset, outputs=task.outputs[rows], targets=task.targets[rows]
            )
        results = self._run(
            Work(task, {label: settled}), label, f"Explaining with {label}, seed {seed}"
        )
        return self.in_study_units(label, results)

    def explain_around(
        self, label: str, rows: Integers, copies: Floats, *, follow: bool
    ) -> tuple[Floats, Floats]:
        """Explain some rows, and (copies, rows, columns) points around them, with the same draws.

        A point takes its row's target, or with `follow` its own prediction where the rows do.
        """
        own = self.task.data.values[rows]
        values = np.concatenate([own, *copies])
        outputs, targets = self.outputs(values), np.tile(self.task.targets[rows], len(copies) + 1)
        checks.require_finite(
            "Near the data, the model returns",
            outputs.reshape(len(copies) + 1, len(rows), -1).swapaxes(0, 1).reshape(len(rows), -1),
            "Use a smaller radius, or a model that is defined there.",
        )
        if follow and self.quantity.follows_prediction:
            targets[len(rows) :] = outputs[len(rows) :].argmax(axis=1)
        points = self.task.data.with_values(values)
        task = replace(
            self.task, elsewhere=points, perturbed=True, outputs=outputs, targets=targets
        )
        work = Work(task, {label: self.wanted[label]._settled(task)})
        results = self._run(work, label, f"Explaining nearby points with {label}")
        found = self.in_study_units(label, results).reshape(len(copies) + 1, len(rows), -1)
        return found[0], found[1:]

    def row_groups(self, copies: int) -> list[Integers]:
        """Split the rows so that this many copies of a group fit in memory."""
        values = self.task.data.values
        count = min(len(values), 1 + (copies + 1) * values.size // _MOST_VALUES)
        return np.array_split(np.arange(len(values)), count)

    def in_study_units(self, label: str, results: Floats) -> Floats:
        data = self.task.data
        attributions = results[:, : data.feature_count]
        scaled = data.scale and self.explainers[label]._unit == "slope"
        return attributions * data.divisors if scaled else attributions

    def _run(self, work: Work, label: str, description: str) -> Floats:
        with self._held(), self.resources.report(description) as watch:
            results = explain_all(
                work,
                label,
                task_key=self._key,
                cache=self.resources.cache,
                workers=self.resources.workers,
                watch=watch,
                confirm=self._witness.confirm,
            )
        what = "It gave" if work.task.elsewhere is None else f"Near the data, {label!r} gave"
        checks.require_finite(what, results, "Check it, and the model, around those rows.")
        return results
