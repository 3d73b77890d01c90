"""The same rows, explained again each time that the model has changed."""

from __future__ import annotations

import math
import warnings
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..._analysis.analysis import Analysis
from ..._analysis.record import Findings, Record
from ..._basics import checks
from ..._basics.names import MODEL
from ..._checks.layers import headline_layer
from ..._engine.chunks import ChunkInputs, explain_all
from ..._inputs.data import Data, Floats
from ..._inputs.datasets import unloaded
from ..._inputs.nudges import nudged
from ..._inputs.own_form import own_rows
from ..._inputs.probe_points import probe_points
from ..._inputs.results import read_labels
from ..._metrics.perturbation import row_changes
from ..._metrics.stable_rank import lower_bounds, rank_of, singular_values, spread
from ..._models.binding import bind
from ..._models.model import Model
from ..._models.object_graph import is_module
from ..._models.other_tables import taking_tables
from ..._models.quantity import choose_quantity
from ..._models.wrapping import AdapterFinder
from ..._runtime.ambient import without_caller_state
from ...explainers import LIME, IntegratedGradients
from ...explainers._task import Task
from ..evaluate import evaluate
from ..study import Study, analysis_of, study_of
from ..surface import decision_surface

_FEWEST_ROWS, _MOST_ROWS, _MOST_VALUES = 32, 500, 2**16
_NUDGES, _NUDGED_ROWS = 2, 200
_IG_STEPS, _LIME_SAMPLES = 32, 128
_MOST_LAYERS, _MOST_ACTIVATIONS = 16, 2**23


class DivergedError(ValueError):
    """The model's outputs or explanations are no longer finite."""


@dataclass(frozen=True)
class Network:
    """The part of `Study.layers` that is cheap enough for every step."""

    stable_rank: float = math.nan  # of the last hidden layer, or of an autoencoder's output
    lipschitz_lower: float = math.nan
    lipschitz_upper: float = math.nan
    layers: dict[str, float] = field(default_factory=dict)  # the stable rank of each


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """The model at one step. Where it could not be measured, there is only `problem`."""

    step: int
    numbers: dict[str, float]  # the user's own
    record: Record | None = None
    model: Any = None  # a private copy, if one could be made
    changes: dict[str, float] = field(default_factory=dict)  # by explainer
    ranks: dict[str, float] = field(default_factory=dict)  # of each explainer's attributions
    network: Network = field(default_factory=Network)
    diverged: bool = False
    problem: str = ""


class Gauge:
    """Reads and checks everything once, as `evaluate` does. Only the model is copied anew."""

    def __init__(self, model: Any, X: Any, explainers: Any, y: Any, options: dict[str, Any]):
        X, y = unloaded("X", X, y)
        reading: dict[str, Any] = {name: options.get(name) for name in ("target", "groups", "axes")}
        with without_caller_state():
            wrapped, data = bind(model, X, **reading)
            rows = _watched_rows(data)
            _require_finite(wrapped.outputs(data.values[rows]))
            wrapped.tune(data.values[rows])
        labels = read_labels(y, data)
        self.all_rows, self._model, self._options = len(data), taking_tables(model, X), options
        self._X = own_rows(data, rows)
        self._y = labels and labels._replace(values=labels.values[rows])
        explainers = _cheap_explainers(wrapped, data) if explainers is None else explainers
        self.first = self._evaluated(self._model, explainers)
        self._live = self.first.live_model("watch")
        if fixed := [name for name, one in self._live.explainers.items() if not one.reruns]:
            raise ValueError(f"watch runs each explainer again, and {fixed[0]!r} is an array.")
        if not self._live.explainers:
            raise ValueError("watch needs an explainer. Leave explainers out for the usual ones.")
        self.names = list(self._live.explainers)
        data = self._live.task.data
        if data.distance_warning:
            checks.warn(data.distance_warning)
        generator = np.random.default_rng([self.first.record.seed, 1])
        self._order = generator.permutation(len(data))
        self._moved = self._order[:_NUDGED_ROWS]
        copies = nudged(data.ungrouped, self._moved, _NUDGES, generator)
        self._points = data.with_points(np.vstack([data.values, *copies]))
        self._probes = probe_points(data, thorough=False)

    def measure(self, step: int, numbers: dict[str, float]) -> Checkpoint:
        with without_caller_state(), np.errstate(all="ignore"):
            model, record = self._copied(), self.first.record
            data, first = record.data, self._live.quantity
            _require_finite(model.outputs(data.values))
            rivals = True if first.labels and first.rivals else None
            target, output = self._options.get("target"), self._options.get("output")
            quantity = choose_quantity(model, data, self._y, target, output, rivals=rivals)
            model.tune_near(self._probes, data.values)
            task = Task(model, data, quantity.outputs, quantity.targets, record.seed)
            found = {name: self._explain(task, name) for name in self.names}
            attributions = {name: own for name, (own, _) in found.items()}
            record = replace(
                record,
                attributions=attributions,
                methods={
                    name: replace(one, surrogate=None, errors=None)
                    for name, one in record.methods.items()
                },
                notes=[],
                probed=None,
                outputs=quantity.outputs,
                class_names=quantity.labels and [str(label) for label in quantity.labels],
                predicted=quantity.predict(quantity.outputs),
                targets=quantity.targets,
                explained=quantity.phrase,
                surface=decision_surface(model, data, quantity),
                findings=Findings(),
            )
            changes = {name: change for name, (_, change) in found.items()}
            ranks = {name: rank_of(singular_values(own)) for name, own in attributions.items()}
            copy = model.user if model.is_private else None
            network = _measure_network(model, record)
        return Checkpoint(step, numbers, record, copy, changes, ranks, network)

    def study(self, checkpoint: Checkpoint) -> Study:
        """Return a study with the checkpoint's attributions, and its model if that was copied."""
        record = checkpoint.record
        assert record is not None
        assert record.outputs is not None
        if checkpoint.model is not None:
            # A copy may still read something that training has changed since.
            with suppress(ValueError):
                again = self._evaluated(checkpoint.model, self._live.wanted)
                now = again.record.channels
                alike = np.allclose(now[MODEL], record.outputs, rtol=1e-5, atol=1e-7)
                if alike and now.keys() == record.channels.keys():
                    record = replace(again.record, attributions=record.attributions)
                    return study_of(Analysis(record, again.resources, again.live))
        return study_of(Analysis(record, self.first.resources))

    def _evaluated(self, model: Any, explainers: Any) -> Analysis:
        options = {"y": self._y, "cache": False, "progress": False, **self._options}
        # Doubts about a half-trained model would be false alarms. A study's notes still hold them.
        with warnings.catch_warnings(action="ignore"):
            return analysis_of(evaluate(model, self._X, explainers, **options))

    def _copied(self) -> Model:
        first, data = self._live.task.model, self._live.task.data
        adapter = AdapterFinder(self._model, self._X, data, first.form, self._options.get("target"))
        model = adapter.fitting(data, first.form)
        # Confirming a copy runs the user's own object, so it is done only where it once failed.
        return model if first.is_private else adapter.confirmed(model, data, first.form)

    def _explain(self, task: Task, name: str) -> tuple[Floats, float]:
        """Explain the rows and their nudged copies with the same draws. Return the change too."""
        rows = len(task.data)
        outputs = np.vstack([task.outputs, task.model.outputs(self._points.values[rows:])])
        targets = np.concatenate([task.targets, *[task.targets[self._moved]] * _NUDGES])
        both = replace(
            task, elsewhere=self._points, perturbed=True, outputs=outputs, targets=targets
        )
        results = explain_all(
            ChunkInputs(both, {name: self._live.wanted[name].settled(both)}),
            name,
            task_key=None,
            cache=self.first.resources.cache,
            executor=self.first.resources.executor,
            watch=lambda *_: None,
            confirm=lambda: None,
        )
        _require_finite(results)
        own, nearby = np.split(self._live.in_study_units(name, results), [rows])
        moves = nearby.reshape(_NUDGES, len(self._moved), -1) - own[self._moved]
        changes = row_changes(own[self._order], moves)
        return own.copy(), float(changes.mean())


def _watched_rows(data: Data) -> np.typing.NDArray[np.intp]:
    if data.form is not None:
        raise ValueError(
            f"watch nudges tables, series and images, and X was read as {data.kind!r}. Call "
            "xw.evaluate after each epoch, and xw.compare on the studies."
        )
    most = int(np.clip(_MOST_VALUES // data.values.shape[1], _FEWEST_ROWS, _MOST_ROWS))
    return np.sort(np.random.default_rng(0).permutation(len(data))[:most])


def _cheap_explainers(model: Model, data: Data) -> dict[str, Any]:
    if not model.no_gradients:
        return {"ig": IntegratedGradients(steps=_IG_STEPS), "saliency": "saliency"}
    lime = {"lime": LIME(samples=max(_LIME_SAMPLES, 4 * data.feature_count))}
    return (lime if data.has_columns else {}) | {"occlusion": "occlusion"}


def _require_finite(values: Floats) -> None:
    if len(checks.unusable_rows(values)):
        raise DivergedError("Its outputs or explanations hold NaN or infinity.")


def _measure_network(model: Model, record: Record) -> Network:
    """Any model has a lower bound, but only a torch module has the rest."""
    data, outputs = record.data.ungrouped, record.outputs
    assert outputs is not None
    numeric = not (data.categories or data.incomplete.any())
    lower = lower_bounds(spread(data.scaled_features), spread(outputs))[0] if numeric else math.nan
    if not is_module(model.call):
        return Network(lipschitz_lower=lower)
    from ..._models.networks.activations import embeddings
    from ..._models.networks.lipschitz import trace_layers

    with suppress(ValueError, RuntimeError):  # its layers cannot be read
        traced = trace_layers(model, data.values[:2], float(data.divisors.max()))
        headline = headline_layer(record, traced)
        small = [one for one in traced if one.width * len(data) <= _MOST_ACTIVATIONS]
        some = small[:: 1 + len(small) // (_MOST_LAYERS + 1)]
        chosen = [one for one in traced if one in some or one is headline]
        found = embeddings(model, data.values, [one.call for one in chosen])
        ranks = {
            one.name: rank_of(singular_values(own)) if np.isfinite(own).all() else math.nan
            for one, own in zip(chosen, found, strict=True)
        }
        upper = traced[-1].upper if numeric else math.nan
        return Network(ranks[headline.name], lower, upper, ranks)
    return Network(lipschitz_lower=lower)
