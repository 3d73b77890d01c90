"""A plain Sequential network, run layer by layer in the ways that torch is fastest at."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from ..._basics.cancel import check_cancelled
from .dense import ACTIVATIONS, DenseStack
from .linear_start import LinearStart
from .torch_model import TorchModel, is_plain, is_plain_sequence, softmax_of_rows

_DO_NOTHING = (nn.Identity, nn.Dropout)  # in evaluation mode


class SequenceStart(LinearStart):
    """After the first layer comes a `DenseStack`, and `head` is whatever follows that."""

    def __init__(self, model: TorchModel, first: nn.Linear, rest: list[Any]) -> None:
        super().__init__(model, first.weight, first.bias)
        pairs = []
        while len(rest) > 1 and _is(rest[0], *ACTIVATIONS) and _is(rest[1], nn.Linear):
            pairs.append((rest[0], rest[1]))
            rest = rest[2:]
        self._stack, self._rest = DenseStack(pairs), rest
        as_returned = not (model.conversion or model.readout.computes)
        self._ends_in_softmax = as_returned and len(rest) == 1 and _is_softmax(rest[0])

    def values(self, points: torch.Tensor, targets: NDArray[np.int64]) -> NDArray[np.floating]:
        result = self._stack.forward(points.flatten(0, 1))[-1]
        return super().values(result.unflatten(0, points.shape[:2]), targets)

    def values_and_gradients(
        self, points: torch.Tensor, targets: NDArray[np.int64]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        stages = self._stack.forward(points.flatten(0, 1))
        result = stages[-1].unflatten(0, points.shape[:2])
        if self._ends_in_softmax:
            values, gradients = _through_softmax(result, targets)
        else:
            values, gradients = super().values_and_gradients(result, targets)
        return values, self._stack.backward(stages, gradients.flatten(0, 1)).reshape(points.shape)

    def head(self, points: torch.Tensor) -> torch.Tensor:
        for layer in self._rest:
            if _is_softmax(layer) and points.ndim == 2:
                points = softmax_of_rows(points)
            else:  # the user's own layer may call view, which needs the usual layout
                points = layer(points.contiguous())
        return self.model.finish(points, len(points))


def _through_softmax(
    logits: torch.Tensor, targets: NDArray[np.int64]
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the target's probability p, and its gradient p × ([class is target] − p_class)."""
    check_cancelled()
    shares = softmax_of_rows(logits.flatten(0, 1)).T.unflatten(1, logits.shape[:2])
    columns = torch.tensor(targets, device=logits.device)[None, :, None]
    columns = columns.expand(1, *shares.shape[1:])
    chosen = shares.gather(0, columns)
    gradients = shares.mul_(-chosen).scatter_(0, columns, chosen * (1 - chosen))
    return chosen[0], gradients.permute(1, 2, 0)


def sequence_start(model: TorchModel) -> SequenceStart | None:
    """Return this way in, if the network is a Sequential whose first real layer is linear."""
    layers = [layer for layer in _layers(model.call) if not _is(layer, *_DO_NOTHING)]
    flat = len(model.row_shape) == 1
    while layers and _is(layers[0], nn.Flatten):
        layers, flat = layers[1:], True
    if flat and layers and _is(layers[0], nn.Linear):
        return SequenceStart(model, layers[0], layers[1:])
    return None


def _layers(module: Any) -> Iterator[Any]:
    if is_plain_sequence(module):
        for layer in module:
            yield from _layers(layer)
    else:
        yield module


def _is_softmax(layer: Any) -> bool:
    return _is(layer, nn.Softmax) and layer.dim in (1, -1)


def _is(layer: Any, *kinds: type) -> bool:
    return type(layer) in kinds and is_plain(layer)
