"""A torch model some of whose columns are categories, as for an embedding."""

from __future__ import annotations

from typing import Any

import torch

from ..._basics import checks
from ..._inputs.data import Data, Floats
from ..._inputs.rows import PlainForm
from ..exported import for_any_batch
from ..model import Model
from .torch_model import TorchModel


class CodedNetwork(Model):
    """Gets each category's own number. No path leads between them, so there are no gradients."""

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
