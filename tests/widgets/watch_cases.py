"""Small training loops, for the tests of the watch."""

import numpy as np
import torch
from torch import nn

import xaiwidgets as xw

X = np.random.default_rng(3).normal(size=(60, 2)).astype(np.float32)
y = (X[:, 0] * X[:, 1] > 0).astype(np.int64)


def network(*middle, seed=0):
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        return nn.Sequential(nn.Linear(2, 8), *middle, nn.Tanh(), nn.Linear(8, 2))


def learn(model, epochs=1, rate=0.5):
    for _ in range(epochs):
        loss = nn.functional.cross_entropy(model(torch.tensor(X)), torch.tensor(y))
        slopes = torch.autograd.grad(loss, list(model.parameters()))
        for weights, slope in zip(model.parameters(), slopes, strict=True):
            weights.data -= rate * slope
    return loss


def trained(steps=4, seed=0, diverge=False, **options):
    model = network(seed=seed)
    watch = xw.watch(model, X, y=y, **options)
    for _ in range(steps):
        watch.step(loss=learn(model, 25))
    if diverge:
        model[0].weight.data[0, 0] = torch.nan
        watch.step(loss=learn(model))
    return watch
