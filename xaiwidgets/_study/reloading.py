"""`load(path, model=...)`: checking that the model is the same, and rebuilding the explainers."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._analysis.analysis import Analysis
from .._analysis.record import Record
from .._basics import checks
from .._engine.behaviour import ChangeDetector, ModelChangedError, answers
from .._engine.live import LiveModel
from .._inputs.data import Data, Floats, OwnForm
from .._inputs.own_form import own_rows
from .._inputs.probe_points import probe_points
from .._inputs.results import Labels
from .._inputs.rows import Form, read_rows
from .._models.fidelity import differing_rows
from .._models.model import Model
from .._models.quantity import Quantity, choose_quantity
from .._models.wrapping import require_model, wrap_model
from .._runtime.ambient import without_caller_state
from .._runtime.resources import Resources
from ..explainers._adapters.arrays import Given
from ..explainers._base import Explainer
from ..explainers._choice import from_recipe, suited
from ..explainers._sampling import Sampler
from ..explainers._task import Task
from .storage import reference
from .storage.forms import packed, unpacked

# As a share of a row's largest: another machine may add in another order.
_SAME_ATTRIBUTIONS = 1e-3
# How `Quantity.phrase` says that each row has a target of its own.
_FOLLOWING = ("of the predicted class", "each row's largest output", "the row's own id")
_ROWS_EXPLAINED = 2
_WAY_OUT = "Pass the model that was studied, or study this one with xw.evaluate."


def with_model_outputs(analysis: Analysis) -> Record:
    """Return the record with what it takes to know its model again."""
    record, live = analysis.record, analysis.live
    if live is None:
        return record
    model, probed = live.task.model, None
    with suppress(ModelChangedError), live.in_use():
        probed = answers(model, probe_points(live.task.data, thorough=False))
    form = None if isinstance(model.form, OwnForm) else packed(model.form)
    return replace(record, form=form, probed=probed)


def with_model(record: Record, model: Any, target: Any = None) -> Analysis:
    require_model(model)
    if record.outputs is None or record.targets is None:
        raise ValueError(
            "This study was made from arrays, so it has no explainers for a model to run. Make "
            "one with xw.evaluate."
        )
    if record.data.withheld:
        raise ValueError(
            "The model explains rows against the study's reference, which the file does not hold. "
            + reference.WAY_OUT
        )
    form, data = _form(record), replace(record.data, embedding=None)
    X = form.restore(data.values, data.index)
    with without_caller_state():
        wrapped = wrap_model(model, X, data, form, _readout_target(record, target))
        quantity = _quantity(wrapped, data, record)
        _require_same(wrapped, quantity.outputs, record.outputs, "for {} of the study's rows")
        probes = probe_points(data, thorough=False)
        if record.probed is not None:
            near = answers(wrapped, probes)
            _require_same(wrapped, near, record.probed, "at {} points near the rows")
        wrapped.tune_near(probes, data.values)
        detector = ChangeDetector(wrapped, data.values, probes)
    task = Task.of(wrapped, data, quantity, record.seed)
    wanted: dict[str, Explainer] = {}
    settled: dict[str, Explainer] = {}
    live = LiveModel(task, quantity, wanted, settled, None, detector, Resources(), {})
    for label, method in record.methods.items():
        if (recipe := reference.whole_recipe(method, data)) is None:
            checks.warn(
                f"{label!r} will not explain new rows, as the file does not hold its background. "
                "Keep that in the file with save(path, reference=True)."
            )
        if explainer := from_recipe(recipe or {}, data):
            wanted[label] = suited(explainer, data)
            settled[label] = wanted[label].settled(task)
        if not (explainer and _can_explain_more(live, label, record)):
            wanted[label] = settled[label] = Given(label, record.attributions[label])
    return Analysis(record, live.resources, live)


def _form(record: Record) -> Form:
    if record.data.form is not None:
        return record.data.form
    if record.form is not None:
        return unpacked(record.form, record.data)
    data = record.data  # a file of version 1 has only the rows to go by
    return read_rows(own_rows(data, np.arange(len(data))))[1]


def _readout_target(record: Record, target: Any) -> Any:
    """Return the function or the name that picked what was explained from the model's output."""
    readout = record.provenance.get("readout", {})
    if readout.get("function") and not callable(target):
        raise ValueError(
            "This study explains a function of the model's output, which a file cannot hold. Pass "
            "it again, as xw.load(path, model=model, target=function)."
        )
    if callable(target) and not readout.get("function"):
        raise ValueError(
            f"This study explains {record.explained}, not a function. Leave target out."
        )
    return target if callable(target) else readout.get("name")


def _quantity(model: Model, data: Data, record: Record) -> Quantity:
    axis = record.provenance.get("readout", {}).get("class_axis")
    model.readout = replace(model.readout, class_axis=axis)
    y, rivals = None if record.y is None else Labels(record.y), record.predicted is not None
    choose = partial(choose_quantity, model, data, y, None, needs_target=False, rivals=rivals)
    found, name = choose(None), record.provenance["output"]
    if found.name != name and name in ("probability", "logit"):
        found = choose(name)
    assert record.targets is not None
    follows = any(words in (record.explained or "") for words in _FOLLOWING)
    return replace(found, targets=record.targets, follows_prediction=follows)


def _require_same(model: Model, now: Floats | None, then: Floats, where: str) -> None:
    if now is None or now.shape != then.shape:
        raise ValueError(
            f"model is not the one that was studied, which gave {then.shape[1]:,} outputs for each "
            f"row and for points near it. {_WAY_OUT}"
        )
    if len(rows := differing_rows(now, then, epsilon=model.epsilon)):
        raise ValueError(
            f"model is not the one that was studied: its outputs differ {where.format(len(rows))}, "
            f"by up to {np.nanmax(np.abs(now - then)[rows]):.3g}. {_WAY_OUT}"
        )


def _can_explain_more(live: LiveModel, label: str, record: Record) -> bool:
    held = record.attributions[label]
    rows = np.sort(np.argsort(-np.abs(held).sum(axis=1))[:_ROWS_EXPLAINED])
    if not live.explainers[label].shares_draws and record.data.reference is None:
        rows = np.arange(len(rows))  # its draws go by a row's place
    again = live.explain_again(label, live.wanted[label], record.seed, rows)
    sizes = np.abs(held[rows]).max(axis=1, keepdims=True)
    same = bool((np.abs(again - held[rows]) <= _SAME_ATTRIBUTIONS * sizes).all())
    is_sampled = isinstance(live.explainers[label], Sampler)
    if not same and is_sampled:
        checks.warn(
            f"{label!r} keeps the values that the file holds, and explains new rows with today's "
            "estimator, which differs. To make them alike, study the model again with xw.evaluate."
        )
    elif not same:
        checks.warn(
            f"{label!r} no longer gives the values that the file holds, so it will not explain new "
            "rows. Another version may have made them: study the model again with xw.evaluate."
        )
    return same or is_sampled
