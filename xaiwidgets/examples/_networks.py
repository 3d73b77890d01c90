"""Fully connected classifiers, built and trained without touching a global random generator."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from torch import nn

    from ._datasets import Dataset

# Names of torch.nn classes, so that an option can be checked before torch is imported.
ACTIVATIONS = {"relu": "ReLU", "tanh": "Tanh", "sigmoid": "Sigmoid"}

_TABLE_WIDTH = 32
_IMAGE_WIDTH = 128
_STEPS = 300


def train_classifier(data: Dataset, *, depth: int, activation: str, seed: int) -> nn.Sequential:
    """Return a network of `depth` linear layers, fitted to `data`, that gives probabilities."""
    import torch

    # The caller may have switched gradients off, which would leave nothing to train with.
    with torch.inference_mode(False), torch.enable_grad():
        network = _build(data, depth, activation, np.random.default_rng(seed))
        # Deep networks diverge at the rate that suits shallow ones.
        _fit(network, data, rate=1e-2 if depth <= 4 else 2e-3)
    return network.append(torch.nn.Softmax(dim=1)).eval()


def _build(data: Dataset, depth: int, activation: str, rng: np.random.Generator) -> nn.Sequential:
    from torch import nn

    holds_images = data.X.ndim > 2
    hidden = [_IMAGE_WIDTH if holds_images else _TABLE_WIDTH] * (depth - 1)
    layers: list[nn.Module] = [nn.Flatten()] if holds_images else []
    for inputs, outputs in pairwise([data.X[0].size, *hidden, len(data.class_names)]):
        layers += [_he_normal_layer(inputs, outputs, rng), getattr(nn, ACTIVATIONS[activation])()]
    return nn.Sequential(*layers[:-1])  # the logits take no activation


def _he_normal_layer(inputs: int, outputs: int, rng: np.random.Generator) -> nn.Linear:
    import torch

    # On a real device the constructor would draw its weights from torch's global generator.
    layer = torch.nn.Linear(inputs, outputs, device="meta")
    weights = rng.normal(scale=np.sqrt(2 / inputs), size=(outputs, inputs))
    layer.weight = torch.nn.Parameter(torch.from_numpy(weights.astype(np.float32)))
    layer.bias = torch.nn.Parameter(torch.from_numpy(np.zeros(outputs, dtype=np.float32)))
    return layer


def _fit(network: nn.Sequential, data: Dataset, rate: float) -> None:
    """Run full-batch Adam, with the rate falling to zero over the second half."""
    import torch

    # The optimiser classes import torch's compiler, which takes longer than most of these fits.
    from torch.optim.adam import adam

    X, y = torch.from_numpy(data.X).float(), torch.from_numpy(data.y)
    weights: list[torch.Tensor] = list(network.parameters())
    first_moments = [torch.zeros_like(weight) for weight in weights]
    second_moments = [torch.zeros_like(weight) for weight in weights]
    steps_taken = [weight.new_zeros(()) for weight in weights]
    for step in range(_STEPS):
        loss = torch.nn.functional.cross_entropy(network(X), y)
        gradients = list(torch.autograd.grad(loss, weights))
        with torch.no_grad():
            adam(
                weights,
                gradients,
                exp_avgs=first_moments,
                exp_avg_sqs=second_moments,
                max_exp_avg_sqs=[],
                state_steps=steps_taken,
                lr=rate * min(1.0, 2 * (1 - step / _STEPS)),
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                weight_decay=0.0,
                amsgrad=False,
                maximize=False,
            )
