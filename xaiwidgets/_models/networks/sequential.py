"""A plain Sequential network, run layer by layer in the ways that torch is fastest at."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from ..._basics.cancel import check_cancelled
from .linear_start import LinearStart
from .torch_model import Scratch, TorchModel, is_plain, is_plain_sequential, softmax_of_rows

_DO_NOTHING = (nn.Identity, nn.Dropout)  # in evaluation mode

# Below this many outputs, a product is about twice as fast with the rows on its long side.
_NARROW_LAYER = 16


class Activation(NamedTuple):
    in_place: Callable[[torch.Tensor], torch.Tensor]
    backward: str  # the ATen operator that finds the gradient from the activation's output
    arguments: tuple[float, ...] = ()


_ACTIVATIONS: dict[type, Activation] = {
    nn.ReLU: Activation(torch.relu_, "threshold_backward", (0,)),
    nn.Tanh: Activation(torch.tanh_, "tanh_backward"),
    nn.Sigmoid: Activation(torch.sigmoid_, "sigmoid_backward"),
}


class DenseStack:
    """Activations and linear layers in turn, run forwards and backwards in memory that is reused.

    On a small network, autograd's new tensors and copies cost more than the products do.
    """

    def __init__(self, pairs: list[tuple[nn.Module, nn.Linear]]) -> None:
        self._activations = [_ACTIVATIONS[type(activation)] for activation, _ in pairs]
        self._weights = [layer.weight.detach() for _, layer in pairs]
        self._biases = [
            layer.weight.new_zeros(len(layer.weight)) if layer.bias is None else layer.bias.detach()
            for _, layer in pairs
        ]
        self._scratch = Scratch()

    def forward(self, rows: torch.Tensor) -> list[torch.Tensor]:
        """Return each activation's output, the first written over `rows`, and then the result."""
        stages = [rows]
        for k, (weight, bias) in enumerate(zip(self._weights, self._biases, strict=True)):
            inputs = self._activations[k].in_place(stages[-1])
            if k + 1 < len(self._weights):
                out = self._scratch.take(k, (len(rows), len(weight)), weight)
                stages.append(torch.addmm(bias, inputs, weight.T, out=out))
            elif len(weight) < _NARROW_LAYER:
                stages.append(torch.addmm(bias[:, None], weight, inputs.T).T)
            else:
                stages.append(torch.addmm(bias, inputs, weight.T))
        return stages

    def backward(self, stages: list[torch.Tensor], gradient: torch.Tensor) -> torch.Tensor:
        """Turn the gradient at the result into that at the rows, overwriting the stages."""
        for k in reversed(range(len(self._weights))):
            weight, (_, name, arguments) = self._weights[k], self._activations[k]
            out = self._scratch.take("gradient", stages[k].shape, weight)
            torch.mm(gradient, weight, out=out)
            through = getattr(torch.ops.aten, name).grad_input
            gradient = through(out, stages[k], *arguments, grad_input=stages[k])
        return gradient


class SequentialStart(LinearStart):
    """After the first layer comes a `DenseStack`, and `head` is whatever follows that."""

    def __init__(self, model: TorchModel, first: nn.Linear, rest: list[Any]) -> None:
        super().__init__(model, first.weight, first.bias)
        pairs = []
        while len(rest) > 1 and is_plain(rest[0], *_ACTIVATIONS) and is_plain(rest[1], nn.Linear):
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


def sequential_start(model: TorchModel) -> SequentialStart | None:
    """Return this shortcut, if the network is a Sequential whose first real layer is linear."""
    layers = [layer for layer in _layers(model.call) if not is_plain(layer, *_DO_NOTHING)]
    flat = len(model.row_shape) == 1
    while layers and is_plain(layers[0], nn.Flatten):
        layers, flat = layers[1:], True
    if flat and layers and is_plain(layers[0], nn.Linear):
        return SequentialStart(model, layers[0], layers[1:])
    return None


def _layers(module: Any) -> Iterator[Any]:
    if is_plain_sequential(module):
        for layer in module:
            yield from _layers(layer)
    else:
        yield module


def _is_softmax(layer: Any) -> bool:
    return is_plain(layer, nn.Softmax) and layer.dim in (1, -1)
