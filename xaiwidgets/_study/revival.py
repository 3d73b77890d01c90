"""Giving a loaded study its model back, once that is seen to be the same one."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from .._basics import checks
from .._data.data import Data, Floats, OwnForm
from .._data.own_form import own_rows
from .._data.probes import probe_points
from .._data.rows import Form, read_rows
from .._explaining.behaviour import ChangeDetector, ModelChangedError, answers
from .._explaining.live import LiveModel
from .._models.dmatrix import taking_tables
from .._models.quantity import Quantity, choose_quantity
from .._models.wrapping import require_model, wrap_model
from .._runtime.ambient import caller_set_aside
from .._runtime.resources import Resources
from ..explainers._base import Explainer
from ..explainers._choice import from_recipe, suited
from ..explainers._given import Given
from ..explainers._task import Task
from .analysis import Analysis
from .record import Record
from .storage.forms import packed, unpacked

# As a share of the outputs' size: another machine may add in another order.
_SAME_OUTPUTS, _SAME_ATTRIBUTIONS = 1e-4, 1e-3
_ROWS_EXPLAINED = 2
_WAY_OUT = "Pass the model that was studied, or study this one with xw.evaluate."


def revivable(analysis: Analysis) -> Record:
    """Return the record with what it takes to know its model again."""
    record, live = analysis.record, analysis.live
    if live is None:
        return record
    model, probed = live.task.model, None
    with suppress(ModelChangedError), live.in_use():
        probed = answers(model, probe_points(live.task.data, thorough=False))
    form = None if isinstance(model.form, OwnForm) else packed(model.form)
    return replace(record, form=form, probed=probed)


def revived(record: Record, model: Any) -> Analysis:
    require_model(model)
    if record.outputs is None or record.targets is None:
        raise ValueError(
            "This study was made from arrays, so it has no explainers for a model to run. Make "
            "one with xw.evaluate."
        )
    form, data = _form(record), replace(record.data, embedding=None)
    X = form.restore(data.values, data.index)
    with caller_set_aside():
        wrapped = wrap_model(taking_tables(model, X), X, data, form)
        quantity = _quantity(wrapped, data, record)
        _require_same(quantity.outputs, record.outputs, "for {} of the study's rows")
        probes = probe_points(data, thorough=False)
        if record.probed is not None:
            _require_same(answers(wrapped, probes), record.probed, "at {} points near the rows")
        wrapped.tune(probes)
        detector = ChangeDetector(wrapped, data.values, probes)
    task = Task(wrapped, data, quantity.outputs, quantity.targets, record.seed)
    wanted: dict[str, Explainer] = {}
    settled: dict[str, Explainer] = {}
    live = LiveModel(task, quantity, wanted, settled, None, detector, Resources(), {})
    for label, method in record.methods.items():
        if explainer := from_recipe(method.recipe or method.settings, data):
            wanted[label] = suited(explainer, data)
            settled[label] = wanted[label].settled(task)
        if not (explainer and _gives_the_same(live, label, record)):
            wanted[label] = settled[label] = Given(label, record.attributions[label])
    return Analysis(record, live.resources, live)


def _form(record: Record) -> Form:
    if record.data.form is not None:
        return record.data.form
    if record.form is not None:
        return unpacked(record.form, record.data)
    data = record.data  # a file of version 1 has only the rows to go by
    return read_rows(own_rows(data, np.arange(len(data))), pairs_needed=False)[1]


def _quantity(model: Any, data: Data, record: Record) -> Quantity:
    found, name = choose_quantity(model, data, record.y, None, None), record.provenance["output"]
    if found.name != name and name in ("probability", "logit"):
        found = choose_quantity(model, data, record.y, None, name)
    assert record.targets is not None
    fixed = replace(found, targets=record.targets, follows_prediction=False)
    following = replace(fixed, follows_prediction=True)
    return following if following.phrase == record.explained else fixed


def _require_same(now: Floats | None, then: Floats, where: str) -> None:
    if now is None or now.shape != then.shape:
        raise ValueError(
            f"model is not the one that was studied, which gave {then.shape[1]:,} outputs for each "
            f"row and for points near it. {_WAY_OUT}"
        )
    slack = _SAME_OUTPUTS * np.abs(then[np.isfinite(then)]).max(initial=0)
    differing = ~np.isclose(now, then, rtol=0, atol=slack, equal_nan=True).all(axis=1)
    if differing.any():
        raise ValueError(
            "model is not the one that was studied: its outputs differ "
            f"{where.format(f'{differing.sum():,}')}, by up to "
            f"{np.nanmax(np.abs(now - then)):.3g}. {_WAY_OUT}"
        )


def _gives_the_same(live: LiveModel, label: str, record: Record) -> bool:
    held = record.attributions[label]
    rows = np.sort(np.argsort(-np.abs(held).sum(axis=1))[:_ROWS_EXPLAINED])
    if not live.explainers[label].shares_draws and record.data.reference is None:
        rows = np.arange(len(rows))  # its draws go by a row's place
    again = live.explain_again(label, live.wanted[label], record.seed, rows)
    same = np.allclose(again, held[rows], rtol=0, atol=_SAME_ATTRIBUTIONS * np.abs(held).max())
    if not same:
        checks.warn(
            f"{label!r} no longer gives the values that the file holds, so it will not explain new "
            "rows. Another version may have made them: study the model again with xw.evaluate."
        )
    return same
