"""A study's model as a sum of trees, checked against the model's own outputs."""

from __future__ import annotations

import weakref
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import xxhash

from ..._inputs.data import Data, Floats
from ..._inputs.frames import FrameForm
from ..._models.estimators import EstimatorCall
from ..._models.meta_estimators import last_step, members, owner, steps
from ..._models.model import Model
from .._task import Task
from .blocks import Blocks
from .ensemble import Ensemble, UnreadableError
from .inputs import Direct, Inputs, Preprocessed, telling_rows
from .libraries import reader_for
from .link import Link, candidates
from .patterns import PatternCounts

_CHECKED_ROWS = 256

_read_models: weakref.WeakKeyDictionary[Model, tuple[Any, TreeModel | str]] = (
    weakref.WeakKeyDictionary()
)


@dataclass(frozen=True, eq=False)
class TreeModel:
    ensemble: Ensemble
    inputs: Inputs
    link: Link
    players: int
    _counted: dict[int, PatternCounts | None] = field(default_factory=dict)

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(self.ensemble, self.inputs.player_of, self.players)

    def counts(self, background: Floats) -> PatternCounts | None:
        """Return None if the trees are too deep for it. The latest answer is kept."""
        key = xxhash.xxh3_128_intdigest(np.ascontiguousarray(background).data)
        if key not in self._counted:
            self._counted.clear()
            inputs = self.inputs(background)
            self._counted[key] = PatternCounts.of(self.ensemble, self.inputs.player_of, inputs)
        return self._counted[key]


def is_made_of_trees(model: Model) -> bool:
    return reader_for(last_step(estimator_call(model).estimator)) is not None


def estimator_call(model: Model) -> EstimatorCall:
    """A method such as `model.predict` gets the rows as they are. Ids have no sum behind them."""
    call = model.call if model.readout.ids is None else None
    return call if isinstance(call, EstimatorCall) else EstimatorCall(owner(call), "", None)


def _chain(model: Any) -> list[Any]:
    """Return the steps that rows pass through, the trees last."""
    if model is last_step(model):
        return [model]
    *before, last = steps(model) or members(model)
    return [*before, *_chain(last)]


def read_trees(task: Task) -> TreeModel | str:
    """For a model made of trees, return them, or a clause that says why they cannot be read."""
    model = task.model
    state = model.form, model.call, model.readout, model.conversion
    if model not in _read_models or _read_models[model][0] != state:
        try:
            found: TreeModel | str = _read(model, task.data)
        except UnreadableError as why:
            found = str(why)
        except Exception:  # noqa: BLE001  # each library has errors of its own for a format not known
            found = "its trees could not be read"
        _read_models[model] = state, found
    return _read_models[model][1]


def _read(model: Model, data: Data) -> TreeModel:
    call, form = estimator_call(model), model.form
    *before, last = _chain(call.estimator)

    def give(values: Floats) -> Any:  # it must not hold the model, which is the key to it
        rows = call.arranged(form.restore(values))
        for step in before:
            rows = step.transform(rows) if hasattr(step, "transform") else rows
        return rows

    rows, reader = telling_rows(data), reader_for(last)
    assert reader is not None
    parsed = reader(last, give(rows))
    ensemble = Ensemble(parsed.trees)
    used = ensemble.drop_unused_columns()
    parsed.trees.clear()  # the ensemble has its own copy

    order = np.arange(data.values.shape[1])
    if isinstance(form, FrameForm) and call.columns is not None:
        order = np.array([form.columns.index(name) for name in call.columns])
    inputs: Inputs | None = None
    if parsed.keeps_columns and not before:
        with suppress(UnreadableError):
            inputs = Direct(parsed, used, order, data, rows, give(rows))
    inputs = inputs or Preprocessed(parsed, used, give, data, rows)
    link = _verified_link(model, data, ensemble, inputs, rows)
    return TreeModel(ensemble, inputs, link, data.feature_count)


def _verified_link(
    model: Model, data: Data, ensemble: Ensemble, inputs: Inputs, telling: Floats
) -> Link:
    """Fit it to the population, so that X has no part in it. Check it on mixed rows too."""
    generator, population = np.random.default_rng(0), data.population.values
    fitted = population[generator.permutation(len(population))[:_CHECKED_ROWS]]
    own = np.vstack([telling, data.values[generator.integers(len(data), size=_CHECKED_ROWS)]])
    others = fitted[generator.integers(len(fitted), size=len(own))]
    kept = generator.random((len(own), data.feature_count)) < 0.5
    numbers = inputs(own)
    mixed = np.where(kept[:, inputs.player_of], numbers, inputs(others))
    sums = ensemble.sums(np.vstack([inputs(fitted), numbers, mixed]))
    outputs = model.outputs(np.vstack([fitted, own, data.mixed(own, others, kept)]))
    for count in (len(fitted), len(sums)):  # a few rows may not show the link
        for link in candidates(sums[:count], outputs[:count]):
            if link.reproduces(sums, outputs):
                return link
    raise UnreadableError("its output is no sum of its trees")
