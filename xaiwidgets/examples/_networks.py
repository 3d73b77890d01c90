"""Fully connected networks, built and trained without touching a global random generator."""

from collections.abc import Callable
from copy import deepcopy
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

# The optimiser classes import torch's compiler, which takes longer than most of these fits.
from torch.optim.adam import adam

from ._datasets import Dataset
from ._gaussian import Gaussian

ACTIVATIONS = {
    "relu": nn.ReLU(),
    "tanh": nn.Tanh(),
    "sigmoid": nn.Sigmoid(),
    "gaussian": Gaussian(1.0),
    "sharp": Gaussian(0.3),
    "distorted": Gaussian(3.0),
}

_TABLE_WIDTH = 32
_IMAGE_WIDTH = 128
_CODE_WIDTH = 64
_CLASSIFIER_STEPS = 300
_AUTOENCODER_EPOCHS = 12
_AUTOENCODER_BATCH = 64


def train_classifier(data: Dataset, depth: int, activation: nn.Module, seed: int) -> nn.Sequential:
    """Return a network of `depth` linear layers, fitted to `data`, that gives probabilities."""
    hidden = [_IMAGE_WIDTH if data.X.ndim > 2 else _TABLE_WIDTH] * (depth - 1)
    rng = np.random.default_rng(seed)
    network = _build(data, [*hidden, len(data.class_names)], activation, rng)
    X, y = torch.from_numpy(data.X).float(), torch.from_numpy(data.y)
    rate = 1e-2 if depth <= 4 else 2e-3  # deep networks diverge at the shallow ones' rate
    _fit(network, lambda: nn.functional.cross_entropy(network(X), y), _CLASSIFIER_STEPS, rate)
    return network.append(nn.Softmax(dim=1)).eval()


def train_autoencoder(data: Dataset, depth: int, activation: nn.Module, seed: int) -> nn.Sequential:
    """Return a network of `depth` linear layers that copies images through a narrow layer."""
    widths = [_IMAGE_WIDTH] * (depth - 1) + [data.X[0].size]
    widths[depth // 2 - 1] = _CODE_WIDTH
    rng = np.random.default_rng(seed)
    network = _build(data, widths, activation, rng)
    network.append(nn.Unflatten(1, data.X.shape[1:]))
    # Full-sized weights start most units far out on a narrow bell, where it has no slope.
    for layer in network:
        if isinstance(layer, nn.Linear):
            layer.weight.data *= 0.3
    X = torch.from_numpy(data.X).float()

    def loss() -> Tensor:
        batch = X[rng.integers(len(X), size=_AUTOENCODER_BATCH)]
        return nn.functional.mse_loss(network(batch), batch)

    _fit(network, loss, max(100, _AUTOENCODER_EPOCHS * len(X) // _AUTOENCODER_BATCH), rate=2e-3)
    return network.eval()


def _build(
    data: Dataset, widths: list[int], activation: nn.Module, rng: np.random.Generator
) -> nn.Sequential:
    layers: list[nn.Module] = [nn.Flatten()] if data.X.ndim > 2 else []
    for inputs, outputs in pairwise([data.X[0].size, *widths]):
        layers += [_he_normal_layer(inputs, outputs, rng), deepcopy(activation)]
    return nn.Sequential(*layers[:-1])  # the logits take no activation


def _he_normal_layer(inputs: int, outputs: int, rng: np.random.Generator) -> nn.Linear:
    # On a real device the constructor would draw its weights from torch's global generator.
    layer = nn.Linear(inputs, outputs, device="meta")
    weights = rng.normal(scale=np.sqrt(2 / inputs), size=(outputs, inputs))
    layer.weight = nn.Parameter(torch.from_numpy(weights.astype(np.float32)))
    layer.bias = nn.Parameter(torch.from_numpy(np.zeros(outputs, dtype=np.float32)))
    return layer


def _fit(network: nn.Sequential, loss: Callable[[], Tensor], steps: int, rate: float) -> None:
    """Run Adam, with the rate falling to zero over the second half."""
    weights: list[Tensor] = list(network.parameters())
    first_moments = [torch.zeros_like(weight) for weight in weights]
    second_moments = [torch.zeros_like(weight) for weight in weights]
    steps_taken = [weight.new_zeros(()) for weight in weights]
    for step in range(steps):
        gradients = list(torch.autograd.grad(loss(), weights))
        with torch.no_grad():
            adam(
                weights,
                gradients,
                exp_avgs=first_moments,
                exp_avg_sqs=second_moments,
                max_exp_avg_sqs=[],
                state_steps=steps_taken,
                lr=rate * min(1.0, 2 * (1 - step / steps)),
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                weight_decay=0.0,
                amsgrad=False,
                maximize=False,
            )
