"""The `Plan` behind `evaluate`: it checks the arguments, then runs the explainers one by one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from .._analysis.analysis import Analysis
from .._analysis.record import Method, Record
from .._basics import checks
from .._basics.cancel import in_background
from .._checks import correctness
from .._checks.seed_noise import noise_of
from .._checks.weak_spots import weak_spots
from .._engine.behaviour import ChangeDetector, ModelChangedError, task_key
from .._engine.live import LiveModel
from .._inputs.data import Data, Floats
from .._inputs.datasets import unloaded
from .._inputs.inputs import Several
from .._inputs.own_form import own_rows
from .._inputs.own_levels import without_other_levels
from .._inputs.probe_points import probe_points
from .._inputs.results import read_labels
from .._inputs.rows import require_two_rows
from .._metrics.distances import read_distance
from .._models.binding import bind
from .._models.graph_rows import graph_rows
from .._models.quantity import Quantity, choose_quantity
from .._models.wrapping import require_model
from .._runtime import progress as reporters
from .._runtime.ambient import without_caller_state
from .._runtime.cache import Cache
from .._runtime.executors import UserExecutor
from .._runtime.limits import require_feasible
from .._runtime.remote import ExecutorError
from .._runtime.resources import Resources
from ..explainers._base import Explainer
from ..explainers._choice import (
    known_name,
    read_claims,
    read_explainers,
    recipe_of,
    suited,
    usual_explainers,
)
from ..explainers._estimands.base import Estimand
from ..explainers._sampling import Sampler
from ..explainers._task import NotApplicableError, Task, TrialCache
from ..neighbours import Perturbed
from ..neighbours._base import Neighbourhood
from . import provenance
from .cautions import cautions
from .estimate import estimate
from .from_arrays import read_embed, require_labels
from .options import DEFAULTS, Options
from .surface import decision_surface

_RANDOM_MODEL = (
    "The model answers differently each time that it is called, so the ratios of close rows "
    "measure that noise, and nothing is cached. Turn off its randomness, or seed it."
)
_BORDER_NOTE = (
    "Each row is explained for its own predicted class, so explanations jump at class borders. "
    "Choose one class (target=) to avoid that."
)


class Plan:
    """Checks everything and copies the model at once; `analyses` then does the slow work."""

    def __init__(
        self,
        model: Any,
        X: Any,
        explainers: Any = None,
        options: Options = DEFAULTS,
        *,
        background: bool = False,
    ) -> None:
        require_model(model)
        p, target, compared = options.p, options.target, read_distance(options.distance)
        X = graph_rows(model, X, options.nodes, target)
        (X, y), reference = unloaded("X", X, options.y), unloaded("reference", options.reference)[0]
        wanted = {k: one.for_model(model) for k, one in read_explainers(explainers).items()}
        require_labels(wanted)
        claimed = read_claims(options.claims, [*wanted, *["gradcam"] * (explainers is None)])
        reporter = reporters.bar if options.progress else reporters.silent
        resources = Resources(UserExecutor(options.executor), Cache(options.cache), reporter)
        backgrounds = [explainer.own_background for explainer in wanted.values()]

        def require_pairs(data: Data) -> None:
            # With a reference, even one row has attributions; a widget needs scores too.
            if _neighbourhood(options, data).joins_rows and (reference is None or background):
                require_two_rows(data)

        with without_caller_state():
            wrapped, data = bind(
                model,
                X,
                reference,
                target,
                require_pairs,
                scale=options.scale,
                groups=options.groups,
                axes=options.axes,
                backgrounds=[rows for rows in backgrounds if rows is not None],
            )
        neighbourhood = _neighbourhood(options, data)
        spared: dict[str, str] = {}
        if explainers is None:
            wanted, spared = usual_explainers(data, with_copies=neighbourhood.makes_copies)
        wanted = {label: suited(one, data) for label, one in wanted.items()}
        compared.require_width(data.feature_count)
        embedder = read_embed(
            options.embed, data, wrapped.form, new_points=not neighbourhood.joins_rows
        )
        rows = replace(data, embedding=embedder.vectors) if embedder else data
        widths, quadratic = rows.widths(len(wanted)), neighbourhood.quadratic
        require_feasible(len(data), widths, p, executor=resources.executor, quadratic=quadratic)
        y = read_labels(y, data)

        with without_caller_state():
            quantity = choose_quantity(
                wrapped, data, y, target, options.output, needs_target=bool(wanted)
            )
            labels = quantity.explained_labels(y and y.values)
            probes = probe_points(data, thorough=resources.cache.enabled)
            wrapped.tune_near(probes, data.values)
            detector = ChangeDetector(wrapped, data.values, probes)
            task = Task.of(wrapped, data, quantity, options.seed)
            is_cached = resources.cache.enabled and detector.repeatable
            if key := task_key(task, probes) if is_cached else None:
                trials = TrialCache(wrapped, data, resources.cache, key, detector.confirm)
                task = replace(task, trials=trials)
            settled, skipped = _settle(wanted, task, by_default=explainers is None)
            neighbourhood.require_usable(data, settled)
            surface = decision_surface(wrapped, data, quantity)
            doubts = cautions(task, quantity, labels, [wanted[label] for label in settled])

        questions = {
            label: _claimed(label, one and suited(one, data), task)
            for label, one in claimed.items()
        }
        self.live = LiveModel(
            task, quantity, wanted, settled, key, detector, resources, questions, embedder
        )
        self._explainers = None if explainers is None else wanted
        # The user may edit theirs.
        self.options = replace(
            options,
            y=y,
            target=wrapped.readout.function or target,
            reference=None,
            nodes=None,
            embed=embedder and embedder.user,
        )
        self._background = background
        record = replace(
            _first_record(task, rows, quantity, p, doubts, detector.repeatable),
            y=labels,
            surface=surface,
            skipped=spared | skipped,
            neighbourhood=neighbourhood,
            distance=compared,
        )
        self.first = Analysis(record, resources, self.live)
        self.first.pairs.begin()
        if options.progress and not in_background() and (wait := estimate(self.first)):
            reporters.say(wait)
        # These need the global generators, which the user's next cell may want too.
        self._outcomes = {
            label: self._explain(label)
            for label, explainer in settled.items()
            if background and (explainer.uses_global_generators or not detector.repeatable)
        }
        self._check_early(record)

    def _check_early(self, record: Record) -> None:
        """Do now those of the verdict's checks that draw on the global generators too."""
        live = self.live
        found = {k: v for k, v in self._outcomes.items() if isinstance(v, np.ndarray)}
        for label, results in found.items():
            record = self._with_result(record, label, results, warn=False)
            noise_of(live, record, label)
            with suppress(ModelChangedError):
                weak_spots(self.first.grown(record), label)
        if found and not live.detector.repeatable:
            with suppress(ModelChangedError):  # the verdict then says so
                correctness.judgements(self.first.grown(record))

    @property
    def labels(self) -> list[str]:
        return list(self.live.explainers)

    def changed(self, **options: Any) -> Plan:
        """Plan the same model, data and explainers with other options."""
        task = self.live.task
        X = own_rows(task.data, np.arange(len(task.data)))
        if task.data.reference is not None:
            options["reference"] = task.model.form.restore(task.data.reference)
        X = Several(X) if isinstance(X, tuple | dict) else X
        changed = replace(self.options, **options)
        return Plan(task.model.user, X, self._explainers, changed, background=self._background)

    def analyses(self) -> Iterator[Analysis]:
        """Yield an analysis with no explainers, and then one more complete after each.

        After a stop, another call goes on from the explainers that had finished.
        """
        analysis, failures = self.first, 0
        yield analysis
        for label in self.labels:
            record = analysis.record
            if label not in self._outcomes:
                self._outcomes[label] = self._explain(label)
            outcome = self._outcomes[label]
            if isinstance(outcome, Exception):
                failures += 1
                said = without_other_levels(_describe(outcome), record.data, quoted=False)
                reason = f"The explainer {label!r} failed. {said}"
                record = replace(record, skipped={**record.skipped, label: reason})
                if failures == len(self.labels):
                    raise ValueError(" ".join(record.skipped[k] for k in self.labels)) from outcome
                _warn(reason)
            else:
                record = self._with_result(record, label, outcome)
            analysis = analysis.grown(record)
            yield analysis

    def _explain(self, label: str) -> Floats | Exception:
        try:
            results = self.live.explain(label)
            self.first.pairs.prepare(label)
        except (ModelChangedError, ExecutorError):
            raise
        except Exception as error:  # noqa: BLE001  # one failure must not cost the others
            return error
        return results

    def _with_result(
        self, record: Record, label: str, results: Floats, *, warn: bool = True
    ) -> Record:
        task, explainer = self.live.task, self.live.explainers[label]
        attributions = np.ascontiguousarray(results[:, : task.data.feature_count])
        measured, warning = explainer.review(task, attributions)
        notes = [f"{label!r}: {warning}"] if warning else []
        for note in notes * warn:
            _warn(note)
        name, title = explainer.built_in or ("", "")
        settings = {"method": type(explainer).__name__, **explainer.settings(), **measured}
        errors, is_capped = results[:, attributions.shape[1] :], False
        is_exact = explainer.reruns and not explainer.random
        if isinstance(explainer, Sampler) and explainer.has_errors:
            errors = errors[:, : attributions.shape[1]]
            is_exact, is_capped = not errors.any(), explainer.is_capped(task, attributions, errors)
        has_errors = explainer.has_errors and not is_exact
        method = Method(
            title if known_name(label) == name else label,
            explainer.unit,
            explainer.detail(task) + ", which is the cap and short of the tolerance" * is_capped,
            settings,
            explainer.theorem,
            baseline=explainer.start(task),
            surrogate=results[:, -1].copy() if explainer.predicts else None,
            errors=np.float32(self.live.in_study_units(label, errors)) if has_errors else None,  # type: ignore[arg-type]
            is_exact=is_exact,
            is_capped=is_capped,
            recipe=recipe_of(self.live.wanted[label], explainer),
        )
        scaled = np.ascontiguousarray(self.live.in_study_units(label, results))
        return replace(
            record,
            attributions={**record.attributions, label: scaled},
            methods={**record.methods, label: method},
            notes=[*record.notes, *notes],
            provenance=provenance.with_libraries(record.provenance, settings),
        )


def _neighbourhood(options: Options, data: Data) -> Neighbourhood:
    # Few texts are near each other, so by default each meets small edits of itself.
    return options.neighbourhood(Perturbed() if data.ragged else None)


def _warn(message: str) -> None:
    # From the background a warning would land in an unrelated cell; the widget shows it.
    if not in_background():
        checks.warn(message)


def _claimed(label: str, like: Explainer | None, task: Task) -> list[Estimand]:
    try:
        return like.estimands(task) if like else []
    except ValueError as why:
        raise ValueError(f"claims[{label!r}] does not fit this study: {why}") from why


def _describe(error: Exception) -> str:
    return str(error) if type(error) is ValueError else f"{type(error).__name__}: {error}"


def _settle(
    wanted: dict[str, Explainer], task: Task, *, by_default: bool
) -> tuple[dict[str, Explainer], dict[str, str]]:
    settled, skipped = {}, {}
    for label, explainer in wanted.items():
        try:
            if task.data.form is not None and not explainer.takes_own_form:
                raise NotApplicableError(
                    f"it takes one array, and X was read as {task.data.kind!r}"
                )
            settled[label] = explainer.settled(task)
        except NotApplicableError as why:
            skipped[label] = f"The explainer {label!r} does not apply: {why}."
    if skipped and not by_default:
        offered = read_explainers([*read_explainers(None), "occlusion", "image_lime"])
        offered = {label: suited(one, task.data) for label, one in offered.items()}
        usable = _settle(offered, task, by_default=True)[0]
        options = f"use {checks.listed(usable)}, or " if usable else "use "
        raise ValueError(f"{' '.join(skipped.values())} Here you can {options}your own function.")
    return settled, skipped


def _first_record(
    task: Task, rows: Data, quantity: Quantity, p: float, doubts: list[str], repeatable: bool
) -> Record:
    warnings = [*doubts, rows.distance_warning, None if repeatable else _RANDOM_MODEL]
    notes = [note for note in warnings if note]
    for note in notes:
        checks.warn(note)
    if quantity.follows_prediction and quantity.labels and len(np.unique(task.targets)) > 1:
        notes.append(_BORDER_NOTE)
    return Record(
        rows,
        p,
        outputs=task.outputs,
        class_names=quantity.labels and [str(label) for label in quantity.labels],
        predicted=quantity.predict(task.outputs),
        targets=task.targets,
        explained=quantity.phrase,
        notes=[without_other_levels(note, rows) for note in notes],
        provenance=provenance.of_task(task, quantity),
    )
