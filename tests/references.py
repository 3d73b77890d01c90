"""Slow, obvious versions of what the product computes, and small models to explain."""

import importlib
import itertools
import math
import sys
import types

import numpy as np
import torch
from scipy.spatial.distance import pdist, squareform

TIE = 1 + 1e-9


def pair_distances(array, p=2):
    flat = np.asarray(array, dtype=float).reshape(len(array), -1)
    return pdist(flat, "chebyshev") if p == np.inf else pdist(flat, "minkowski", p=p)


class BruteForce:
    """Every pair of one explainer, held in memory."""

    def __init__(self, X, attributions, r=None, p=2):
        self.distances = pair_distances(X, p)
        self.changes = pair_distances(attributions, p)
        self.r = np.median(self.distances) if r is None else r
        self.near = (self.distances > 0) & (self.distances <= self.r * TIE)
        self.ratios = self.changes[self.near] / self.distances[self.near]
        everything = np.zeros(len(self.distances))
        everything[self.near] = self.ratios
        self.matrix = np.ma.array(squareform(everything), mask=~squareform(self.near))

    def astuteness(self, lam):
        return np.mean(self.ratios <= lam * TIE)

    @property
    def local_lipschitz(self):
        return self.matrix.max(axis=1).filled(np.nan)

    @property
    def average_sensitivity(self):
        return self.matrix.mean(axis=1).filled(np.nan)

    @property
    def locality(self):
        overall = self.changes[self.distances > 0].mean()
        return self.changes[self.near].mean() / overall if overall else np.nan

    @property
    def scores(self):
        largest = self.ratios.max()
        return {
            "normalised_astuteness": 1 - self.ratios.mean() / largest if largest else 1.0,
            "mean_ratio": self.ratios.mean(),
            "max_ratio": largest,
            "locality": self.locality,
            "mean_lle": np.nanmean(self.local_lipschitz),
            "mean_as": np.nanmean(self.average_sensitivity),
            "pairs": self.near.sum(),
            "duplicate_pairs": (self.distances == 0).sum(),
            "duplicates_explained_differently": (self.changes[self.distances == 0] > 0).sum(),
        }


def shapley_values(function, row, background):
    """The definition: each feature's weighted mean gain over all coalitions."""
    count = len(row)
    worth = {
        mask: np.mean(function(np.where(mask, row, background)))
        for mask in itertools.product([False, True], repeat=count)
    }
    values = np.zeros(count)
    for mask, without in worth.items():
        for feature in np.flatnonzero(~np.array(mask)):
            joined = (*mask[:feature], True, *mask[feature + 1 :])
            values[feature] += (worth[joined] - without) / count / math.comb(count - 1, sum(mask))
    return values


def seeded(build, seed=0):
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        return build()


def network(features, classes=3, activation=torch.nn.Tanh, seed=0):
    def build():
        layers = [torch.nn.Linear(features, 16), activation(), torch.nn.Linear(16, 16)]
        layers += [activation(), torch.nn.Linear(16, classes), torch.nn.Softmax(dim=1)]
        for layer in layers[::2]:
            torch.nn.init.kaiming_normal_(layer.weight)
        return torch.nn.Sequential(*layers)

    return seeded(build, seed)


def linear_module(weights, bias=0.5):
    module = seeded(lambda: torch.nn.Linear(len(weights), 1, dtype=torch.float64))
    module.load_state_dict(
        {"weight": torch.tensor(np.array([weights], dtype=float)), "bias": torch.tensor([bias])}
    )
    return module


def predict(module, X):
    with torch.no_grad():
        return module(torch.tensor(np.asarray(X), dtype=next(module.parameters()).dtype)).numpy()


def normal_rows(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def import_quantus():
    """Quantus imports OpenCV, which needs a display's libraries. These metrics never call it."""
    sys.modules.setdefault("cv2", types.ModuleType("cv2"))
    return importlib.import_module("quantus")
