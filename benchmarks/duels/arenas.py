"""The models, their rows, and their exact explanations, found with none of the product's code."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from sklearn.datasets import load_digits
from sklearn.ensemble import GradientBoostingRegressor

import xaiwidgets as xw

ROWS = 200
_PATH_STEPS = 1024
_MOST_ENUMERATED = 6
# Orders of the features for each background row, where there are too many to enumerate.
_ORDERS = 4


@dataclass
class Arena:
    X: np.ndarray  # (rows, features)
    function: Callable  # of a float64 tensor of rows; it returns a column for each class
    smooth: bool = True
    targets: np.ndarray = field(default_factory=lambda: np.zeros(ROWS, int))
    shape: tuple | None = None  # of an image
    categories: tuple = ()
    closed_shapley: Callable | None = None

    def outputs(self, points, targets):
        with torch.no_grad():
            every = self.function(torch.as_tensor(points, dtype=torch.float64)).numpy()
        return every.reshape(len(points), -1)[np.arange(len(points)), targets]

    def gradients(self, points):
        leaf = torch.tensor(points, requires_grad=True)
        chosen = self.function(leaf).reshape(len(leaf), -1)[np.arange(len(leaf)), self.targets]
        return torch.autograd.grad(chosen.sum(), leaf)[0].numpy()

    def as_given(self, *, black_box):
        """Return the model and X as a user would pass them."""
        if self.categories:
            names = {k: np.array(list("abcd"))[self.X[:, k].astype(int)] for k in self.categories}
            table = pd.DataFrame({f"x{k}": names.get(k, x) for k, x in enumerate(self.X.T)})
            return self._of_table, table
        X = self.X.reshape(len(self.X), *(self.shape or (-1,)))
        if black_box or not self.smooth:
            return self._of_array, X
        return lambda rows: self.function(rows.flatten(1)), torch.tensor(X)

    def _of_array(self, rows):
        with torch.no_grad():
            return self.function(torch.from_numpy(rows).flatten(1)).numpy()

    def _of_table(self, table):
        codes = {f"x{k}": table[f"x{k}"].map("abcd".index) for k in self.categories}
        return self._of_array(table.assign(**codes).to_numpy(float, copy=True))

    @cached_property
    def exact(self):
        """By the name of the built-in explainer that claims the same."""
        found = {"shap": self.closed_shapley() if self.closed_shapley else self._shapley()}
        if self.smooth:
            shares = (np.arange(_PATH_STEPS) + 0.5) / _PATH_STEPS
            found["saliency"] = self.gradients(self.X)
            found["ig"] = self.X * np.mean([self.gradients(t * self.X) for t in shares], axis=0)
        return found

    def _worth(self, kept):
        """Return each row's mean output, when it keeps these features against each other row."""
        points = np.where(kept, self.X[:, None], self.X).reshape(-1, self.X.shape[1])
        return self.outputs(points, self.targets.repeat(ROWS)).reshape(ROWS, ROWS).mean(axis=1)

    def _shapley(self):
        count, values = self.X.shape[1], np.zeros(self.X.shape)
        if count > _MOST_ENUMERATED:
            return self._shapley_by_orders()
        worth = {kept: self._worth(kept) for kept in itertools.product([False, True], repeat=count)}
        for kept, without in worth.items():
            for k in np.flatnonzero(~np.array(kept)):
                gain = worth[(*kept[:k], True, *kept[k + 1 :])] - without
                values[:, k] += gain / count / math.comb(count - 1, sum(kept))
        return values

    def _shapley_by_orders(self):
        generator, values = np.random.default_rng(0), np.zeros(self.X.shape)
        for other in self.X.repeat(_ORDERS // 2, axis=0):
            order = generator.permutation(len(other))
            for turns in (order, len(other) - 1 - order):
                kept = turns < np.arange(len(other) + 1)[:, None]
                points = np.where(kept, self.X[:, None], other).reshape(-1, len(other))
                worth = self.outputs(points, self.targets.repeat(len(kept))).reshape(ROWS, -1)
                values += np.diff(worth)[:, turns]
        return values / (_ORDERS * ROWS)


def _rows(seed, features):
    return np.random.default_rng([seed, 1]).normal(0.5, 1, (ROWS, features))


def _weights(variant, count):
    return torch.tensor(np.random.default_rng([variant, 2]).normal(size=count))


def linear(seed, variant):
    weights = _weights(variant, 5)
    return Arena(_rows(seed, 5), lambda x: x @ weights)


def logistic(seed, variant):
    weights = _weights(variant, 5)
    return Arena(_rows(seed, 5), lambda x: torch.sigmoid(2 * (x - 0.5) @ weights))


def additive(seed, variant):
    weights, rates = _weights(variant, 10).reshape(2, 5)
    return Arena(_rows(seed, 5), lambda x: torch.sin(x * (2 + rates)) @ weights)


def xor(seed, variant):
    a, b = _weights(variant, 2) / 3
    return Arena(_rows(seed, 3) - 0.5, lambda x: torch.sigmoid(6 * (x[:, 0] - a) * (x[:, 1] - b)))


def interactions(seed, variant):
    weights = _weights(variant, 6)
    return Arena(_rows(seed, 6), lambda x: (x * x.roll(1, 1)) @ weights + x[:, :3].prod(1))


def steps(seed, variant):
    weights, cuts = _weights(variant, 10).reshape(2, 5)

    def function(x):
        over = (x > cuts / 2).double()
        return over @ weights + 2 * over[:, 0] * over[:, 1]

    return Arena(_rows(seed, 5), function, smooth=False)


def boosted_trees(seed, variant):
    source = interactions(seed, variant)
    y = source.outputs(source.X, source.targets)
    trees = GradientBoostingRegressor(n_estimators=40, random_state=0).fit(source.X, y)
    return Arena(source.X, lambda x: torch.tensor(trees.predict(x.numpy())), smooth=False)


def _example(name, seed, variant):
    model, X, _ = xw.examples.load(name, seed=variant)
    return model.double(), X[np.random.default_rng(seed).choice(len(X), ROWS, len(X) < ROWS)]


def iris_network(seed, variant):
    model, X = _example("iris", seed, variant)
    return Arena(X, model, targets=np.full(ROWS, 2))


def cancer_network(seed, variant):
    model, X = _example("breast_cancer", seed, variant)
    return Arena(X, model, targets=np.ones(ROWS, int))


def wide(seed, variant):
    """A sum over 50 pairs of features, whose Shapley values have a closed form."""
    X, weights = _rows(seed, 100), _weights(variant, 50) * 0.93 ** torch.arange(50)

    def shapley():
        values, halves = np.empty(X.shape), (np.sin(X[:, ::2]), X[:, 1::2])
        for k, (own, other) in enumerate((halves, halves[::-1])):
            alone = own * other.mean(0) - (own * other).mean(0)
            values[:, k::2] = weights.numpy() * (alone + (own - own.mean(0)) * other) / 2
        return values

    return Arena(X, lambda x: (x[:, ::2].sin() * x[:, 1::2]) @ weights, closed_shapley=shapley)


def categories(seed, variant):
    X, effects = _rows(seed, 5), _weights(variant, 12).reshape(3, 4)
    X[:, :2] = np.random.default_rng([seed, 3]).integers(4, size=(ROWS, 2))

    def function(x):
        first, second = x[:, 0].long(), x[:, 1].long()
        sloped = effects[2, first] * x[:, 2] + x[:, 3] * x[:, 4] / 2
        return torch.sigmoid(effects[0, first] + effects[1, second] + sloped)

    return Arena(X, function, smooth=False, categories=(0, 1))


def images(seed, variant):
    """A small convolutional network, untrained, on scikit-learn's 8 × 8 digits."""
    X = np.random.default_rng(seed).permutation(load_digits().data / 16)[:ROWS]
    kernels, last = _weights(variant, 72).reshape(2, 36)

    def function(x):
        maps = torch.conv2d(x.reshape(-1, 1, 8, 8), kernels.reshape(4, 1, 3, 3), stride=2)
        return torch.sigmoid(maps.tanh().flatten(1) @ last / 2)

    return Arena(X, function, shape=(8, 8))


def predicted_class(seed, variant):
    """Each row has a target of its own."""
    model, X = _example("iris", seed, variant)
    return Arena(X, model, targets=model(torch.tensor(X)).argmax(1).numpy())


ARENAS = [
    *(linear, logistic, additive, xor, interactions, steps, boosted_trees, iris_network),
    *(cancer_network, wide, categories, images, predicted_class),
]
