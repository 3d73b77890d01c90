"""Torch models that take ids, such as the codes of categories for an embedding."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ..._basics import checks
from ..._inputs.data import Data, Floats
from ..._inputs.inputs import InputsForm
from ..._inputs.rows import PlainForm
from ..exported import for_any_batch
from ..model import Model
from .shortcuts import TunedModel
from .torch_model import TorchModel

_BATCH_ROWS = 2048


class CodedNetwork(Model):
    """Of one table, whose category columns hold their own numbers. It has no gradients."""

    form: PlainForm

    def __init__(self, user: Any, form: PlainForm, data: Data, like: torch.Tensor) -> None:
        self._network = TorchModel(user, for_any_batch(user), form, data.row_shape, like)
        super().__init__(user, self._network.call, form, data.values.shape[1])
        names = checks.listed(data.column_name(column) for column in data.levels)
        self.epsilon = self._network.epsilon
        self.no_gradients = f"the model has none for the categories in {names}"

    def result(self, values: Floats) -> Any:
        with torch.no_grad():
            return super().result(values)

    def scoring_call(self) -> Any:
        return self._network.scoring_call()

    def given(self, values: Floats) -> torch.Tensor:
        return self._network.given(self.form.numbers(values))

    def rows_for(self, width: int) -> int:
        return min(super().rows_for(width), self._network.rows_for(width))

    def last_operation(self, rows: Floats) -> str | None:
        self._network.readout = self.readout
        return self._network.last_operation(self.form.numbers(rows))


class NetworkWithIds(Model):
    """Of several inputs, some of which are ids or lengths. Floats take the dtype of `like`."""

    form: InputsForm

    def __init__(
        self, user: Any, call: Callable[[Any], Any], form: InputsForm, width: int, like: Any
    ) -> None:
        super().__init__(user, call, form, width)
        names = checks.listed(one.name for one in form.inputs if one.holds_ids)
        self.no_gradients = f"the model has none for the ids in {names}"
        self.most_rows, self._like = _BATCH_ROWS, like
        self._probes: Floats | None = None
        self._held: Model | None = None

    def result(self, values: Floats) -> Any:
        with torch.no_grad():
            return self._run(torch.tensor(values).to(self._like), values)

    def _run(self, flat: torch.Tensor, codes: Floats | None = None) -> Any:
        given = self.form.restore(checks.as_numpy(flat) if codes is None else codes)
        own = given.values() if self.form.named else given
        parts = [
            torch.as_tensor(ids, device=flat.device) if one.holds_ids else floats.contiguous()
            for one, ids, floats in zip(self.form.inputs, own, self.form.split(flat), strict=True)
        ]
        return self.call(self.form.packed(parts))

    def tune(self, points: Floats) -> None:
        self._probes = points

    def drop_shortcut(self) -> None:
        self._held = None

    def with_ids_held(self) -> Model:
        has_floats = not all(one.holds_ids for one in self.form.inputs)
        # Half precision cannot tell the codes of many ids apart.
        if self._held is None and has_floats and self._like.itemsize >= np.float32().itemsize:
            held = TunedModel(self.user, self._run, self.form, (self.width,), self._like)
            held.readout, held.conversion = self.readout, self.conversion
            held.output_count = self.output_count
            assert self._probes is not None
            held.tune(self._probes)
            self._held = held
        return self._held or self
