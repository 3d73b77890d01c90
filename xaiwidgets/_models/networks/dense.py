"""Activations and linear layers in turn, run forwards and backwards in memory that is reused.

On a small network, autograd's new tensors and copies cost more than the products do.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import nn

from .scratch import Scratch

# Below this many outputs, a product is about twice as fast with the rows on its long side.
_NARROW_LAYER = 16


class Activation(NamedTuple):
    in_place: Callable[[torch.Tensor], torch.Tensor]
    backward: str  # the ATen operator that finds the gradient from the activation's output
    arguments: tuple[float, ...] = ()


ACTIVATIONS: dict[type, Activation] = {
    nn.ReLU: Activation(torch.relu_, "threshold_backward", (0,)),
    nn.Tanh: Activation(torch.tanh_, "tanh_backward"),
    nn.Sigmoid: Activation(torch.sigmoid_, "sigmoid_backward"),
}


class DenseStack:
    def __init__(self, pairs: list[tuple[nn.Module, nn.Linear]]) -> None:
        self._activations = [ACTIVATIONS[type(activation)] for activation, _ in pairs]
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
