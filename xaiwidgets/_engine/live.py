"""The private copy of the model behind a study, and all that can still be asked of it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from .._basics import checks
from .._basics.cancel import check_cancelled, in_background
from .._inputs.data import Data, Floats
from .._metrics.stretch import stretch
from .._metrics.tiles import Item
from .._metrics.vectors import norms
from .._models.classes import Integers
from .._models.embedding import Embedder
from .._models.quantity import Quantity
from .._runtime.ambient import full_precision, without_caller_state
from .._runtime.executors import in_turn
from .._runtime.fingerprint import digest
from .._runtime.progress import Watch, redirected
from .._runtime.resources import Resources
from ..explainers._base import Explainer
from ..explainers._estimands.base import Estimand, has_true_gradients
from ..explainers._task import Task
from .behaviour import ChangeDetector
from .chunks import ChunkInputs, explain_all, run_chunks

# Perturbed copies of the data are explained together, up to this many numbers at a time.
_MOST_VALUES = 2**23
# Where the user's space is flat, a step is stretched to at most this many spreads of the rows.
_MOST_SPREADS = 4


class LiveModel:
    def __init__(
        self,
        task: Task,
        quantity: Quantity,
        wanted: Mapping[str, Explainer],
        settled: Mapping[str, Explainer],
        key: str | None,
        detector: ChangeDetector,
        resources: Resources,
        claims: Mapping[str, list[Estimand]],
        embedder: Embedder | None = None,
    ) -> None:
        """`wanted` are the explainers as given; `settled` those that apply, fitted to `task`."""
        self.declared, self.embedder = claims, embedder
        self.task, self.quantity, self.resources = task, quantity, resources
        self.wanted, self.explainers = wanted, settled
        self._key, self.detector = key, detector
        # Kept, so that an executor's workers get each of them once.
        self._inputs, self._model_alone = ChunkInputs(task, settled), ChunkInputs(task, {})
        self._lock = threading.RLock()
        self._latest: tuple[str, Floats] | None = None

    @contextmanager
    def held(self) -> Iterator[None]:
        """Hold the model for one thread."""
        with self._lock, full_precision.hold() if in_background() else without_caller_state():
            yield

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Hold the model, and see that it is still the one that was explained."""
        with self.held():
            yield
            self.detector.confirm()

    def cached(self, question: Any, compute: Callable[[], Floats]) -> Floats:
        """Keep what depends on the model, the data, the targets and `question` alone."""
        key = self._key and digest(self._key, self.task.targets, question)
        return self.resources.cache.array(key, compute)

    def outputs(self, values: Floats) -> Floats:
        with self.in_use():
            return self.task.model.outputs(values)

    def located(self, values: Floats) -> Data:
        """Return new rows whose `points` are in the study's own space."""
        data = self.task.data.with_points(values)
        if self.embedder is None:
            return data
        with self.held():
            vectors = self.embedder(values)[data.first_twin]
        if len(checks.unusable_rows(vectors)):
            raise ValueError("embed returns NaN or infinity for changed copies of the rows.")
        return replace(data, embedding=vectors)

    def stretches(self, rows: Integers, steps: Floats, p: float) -> Floats:
        """Return a factor for each of (copies, rows, features) steps, and how far it then goes.

        The factor gives a step its own length in the space of `embed=`, or as near below as can be.
        """
        data, embedder = self.task.data.ungrouped, self.embedder
        flat, own = steps.reshape(-1, steps.shape[-1]), np.tile(rows, len(steps))
        lengths = norms(flat, p)
        found = np.ones(len(flat)), lengths
        if embedder is not None:

            def measure(some: Integers, factors: Floats) -> Floats:
                points = data.moved(data.values[own[some]], factors[:, None] * flat[some])
                return norms(embedder(points) - embedder.vectors[own[some]], p)

            reach = _MOST_SPREADS * float(norms((data.spread / data.divisors)[None], p)[0])
            with self.held(), np.errstate(all="ignore"):
                found = stretch(measure, lengths, np.fmax(1, reach / lengths))
        return np.reshape(found, (2, *steps.shape[:2]))

    def estimands(self, label: str) -> list[Estimand]:
        """Return what an explainer was declared to compute, or else what it says of itself."""
        return (
            self.declared[label]
            if label in self.declared
            else self.wanted[label].estimands(self.task)
        )

    def caveat(self, label: str, attributions: Floats) -> str | None:
        """Return why a poor answer to those would not show it wrong. A declared claim has none."""
        declared = label in self.declared
        return None if declared else self.explainers[label].caveat(self.task, attributions)

    @cached_property
    def has_true_gradients(self) -> bool:
        def check() -> Floats:
            with self.in_use():
                return np.array(has_true_gradients(self.task), dtype=np.float64)

        return bool(self.cached(("true gradients", self.task.seed), check))

    @contextmanager
    def as_one_stretch(self, label: str, usual: int) -> Iterator[None]:
        """Show one bar for all the stretches of work within, whose number is only a guess."""
        finished = 0

        @contextmanager
        def part(_: str) -> Iterator[Watch]:
            nonlocal finished
            yield lambda done, total: watch(1 - 0.25 ** ((finished + done / total) / usual), 1)
            finished += 1

        with self.resources.report(label) as watch:
            token = redirected.set(part)
            try:
                yield
            finally:
                redirected.reset(token)

    def spread(
        self, work: Callable[[ChunkInputs, Item], Floats], items: Sequence[Item], label: str
    ) -> list[Floats]:
        """Do work that needs the model alone, on the executor if there is one."""
        mapper = self.resources.executor.mapper(in_turn)
        with self.in_use(), self.resources.report(label) as watch:
            parts = []
            for part in run_chunks(work, self._model_alone, items, mapper, check_cancelled):
                parts.append(part)
                watch(len(parts), len(items))
        return parts

    def explain(self, label: str) -> Floats:
        """Explain the study's own rows, in raw units."""
        self._latest = label, self._run(self._inputs, label, f"Explaining with {label}")
        return self._latest[1]

    def explained(self, label: str) -> Floats:
        """Do the same, unless that has just been done."""
        latest = self._latest
        return latest[1] if latest and latest[0] == label else self.explain(label)

    def run(self, inputs: ChunkInputs, label: str) -> Floats:
        """Explain the rows of another task, as `estimates` gives them. They are not cached."""
        results = self._run(inputs, label, f"Explaining with {label}", cached=False)
        return self.estimates(label, inputs, results)

    def estimates(self, label: str, inputs: ChunkInputs, results: Floats) -> Floats:
        """Return (2, rows, features) in the study's units: values, then standard errors or NaN."""
        data = inputs.task.data
        has_errors = inputs.explainers[label].has_errors
        errors = results[:, data.feature_count :] if has_errors else results * np.nan
        return np.array([self.in_study_units(label, one, data) for one in (results, errors)])

    def explain_again(
        self, label: str, explainer: Explainer, seed: int, rows: Integers | None
    ) -> Floats:
        """Explain some or all of the rows with other settings or another seed."""
        task = replace(self.task, seed=seed)
        settled = explainer.settled(task)
        if rows is not None:
            subset = task.data.with_values(task.data.values[rows])
            task = replace(
                task, elsewhere=subset, outputs=task.outputs[rows], targets=task.targets[rows]
            )
        results = self._run(
            ChunkInputs(task, {label: settled}), label, f"Explaining with {label}, seed {seed}"
        )
        return self.in_study_units(label, results)

    def explain_around(
        self, label: str, rows: Integers, copies: Floats, *, follow: bool
    ) -> tuple[Floats, Floats]:
        """Explain some rows, and (copies, rows, columns) points around them, with the same draws.

        A point takes its row's target, or with `follow` its own prediction where the rows do.
        """
        both = np.concatenate([self.task.data.values[None, rows], copies])
        found = self.explain_points(label, rows, both, follow_from=1 if follow else None)
        return found[0], found[1:]

    def explain_points(
        self, label: str, rows: Integers, copies: Floats, *, follow_from: int | None = None
    ) -> Floats:
        """Explain the points alone. From the copy `follow_from` on, they follow as above."""
        values = np.concatenate(list(copies))
        outputs, targets = self.outputs(values), np.tile(self.task.targets[rows], len(copies))
        checks.require_finite(
            "Near the data, the model returns",
            outputs.reshape(len(copies), len(rows), -1).swapaxes(0, 1).reshape(len(rows), -1),
            "Use a smaller radius, or a model that is defined there.",
        )
        if follow_from is not None and self.quantity.follows_prediction:
            targets[follow_from * len(rows) :] = outputs[follow_from * len(rows) :].argmax(axis=1)
        points = self.task.data.with_values(values)
        task = replace(
            self.task, elsewhere=points, perturbed=True, outputs=outputs, targets=targets
        )
        inputs = ChunkInputs(task, {label: self.wanted[label].settled(task)})
        results = self._run(inputs, label, f"Explaining nearby points with {label}")
        return self.in_study_units(label, results).reshape(len(copies), len(rows), -1)

    def row_groups(self, copies: int) -> list[Integers]:
        """Split the rows so that this many copies of a group fit in memory."""
        values = self.task.data.values
        size = max(values.size, self.task.outputs.size)
        count = min(len(values), 1 + (copies + 1) * size // _MOST_VALUES)
        return np.array_split(np.arange(len(values)), count)

    def in_study_units(self, label: str, results: Floats, data: Data | None = None) -> Floats:
        """Return the first columns of results: one for each feature, of the study or of `data`."""
        data = data or self.task.data
        attributions = results[:, : data.feature_count]
        scaled = data.scale and self.explainers[label].unit == "slope"
        return attributions * data.divisors if scaled else attributions

    def _run(
        self, inputs: ChunkInputs, label: str, description: str, *, cached: bool = True
    ) -> Floats:
        with self.held(), self.resources.report(description) as watch:
            results = explain_all(
                inputs,
                label,
                task_key=self._key if cached else None,
                cache=self.resources.cache,
                executor=self.resources.executor,
                watch=watch,
                confirm=self.detector.confirm,
            )
        what = "It gave" if inputs.task.elsewhere is None else f"Near the data, {label!r} gave"
        way_out = "Check it and the model around those rows, or lower sigma= if it has one."
        checks.require_finite(what, results, way_out)
        return results
