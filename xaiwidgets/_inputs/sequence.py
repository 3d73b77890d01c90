"""A plain Sequential network, run layer by layer in the ways that torch is fastest at."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import nn

from .linear_start import LinearStart
from .torch_model import TorchModel, is_plain, is_plain_sequence, softmax_of_rows

Step = Callable[[torch.Tensor], torch.Tensor]

_DO_NOTHING = (nn.Identity, nn.Dropout, nn.Flatten)  # to a matrix, in evaluation mode
# Below this many outputs, a product is about twice as fast with the rows on its long side.
_NARROW_LAYER = 16


class SequenceStart(LinearStart):
    def __init__(self, model: TorchModel, first: nn.Linear, rest: list[nn.Module]) -> None:
        super().__init__(model, first.weight, first.bias)
        # A ReLU may overwrite its input only where nothing else holds it: after a linear layer.
        self._steps = [
            torch.relu_ if _is(layer, nn.ReLU) and _is(before, nn.Linear) else _step(layer)
            for before, layer in zip([first, *rest], rest, strict=False)
        ]

    def head(self, points: torch.Tensor) -> torch.Tensor:
        for step in self._steps:
            points = step(points)
        return self.model.finish(points, len(points))


def sequence_start(model: TorchModel) -> SequenceStart | None:
    """Return this way in, if the network is a Sequential whose first real layer is linear."""
    layers = list(_layers(model.call))
    flat = len(model.row_shape) == 1
    while layers and _is(layers[0], *_DO_NOTHING):
        flat = isinstance(layers.pop(0), nn.Flatten) or flat
    if flat and layers and _is(layers[0], nn.Linear):
        return SequenceStart(model, layers[0], layers[1:])
    return None


def _layers(module: Any) -> Iterator[Any]:
    if is_plain_sequence(module):
        for layer in module:
            yield from _layers(layer)
    else:
        yield module


def _is(layer: Any, *kinds: type) -> bool:
    return type(layer) in kinds and is_plain(layer)


def _step(layer: Any) -> Step:
    if _is(layer, nn.Linear) and layer.out_features < _NARROW_LAYER and layer.bias is not None:
        return partial(_narrow_linear, layer.weight.detach(), layer.bias.detach())
    if _is(layer, nn.Softmax) and layer.dim in (1, -1):
        return partial(_softmax, layer)
    return partial(_any_layer, layer)


def _narrow_linear(weight: torch.Tensor, bias: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    if rows.ndim != 2:
        return nn.functional.linear(rows, weight, bias)
    return torch.addmm(bias[:, None], weight, rows.T).T


def _softmax(layer: Step, rows: torch.Tensor) -> torch.Tensor:
    return softmax_of_rows(rows) if rows.ndim == 2 else layer(rows)


def _any_layer(layer: Step, rows: torch.Tensor) -> torch.Tensor:
    # The user's own layer may call view, which needs the usual layout.
    return layer(rows.contiguous())
