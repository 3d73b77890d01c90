"""The models, their rows, and their exact explanations, found with none of the product's code."""

import copy
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
import pandas as pd
import torch
from sklearn.datasets import load_digits
from sklearn.ensemble import GradientBoostingRegressor

import xaiwidgets as xw

ROWS = 200
_PATH_STEPS, _ROUGH_PATH_STEPS = 1024, 128
_MOST_ENUMERATED = 6
# Where there are too many features to enumerate: pairs of opposite orders, taken against each row
# in turn.
_ORDER_PAIRS, _ROUGH_ORDER_PAIRS = 2 * ROWS, ROWS // 4
_COPIES_AT_ONCE = 16


@dataclass(eq=False)
class Arena:
    X: np.ndarray  # (rows, features)
    function: Callable  # of a float64 tensor of rows; it returns a column for each class
    smooth: bool = True
    targets: np.ndarray = field(default_factory=lambda: np.zeros(ROWS, int))
    shape: tuple | None = None  # of an image
    categories: tuple = ()
    closed_shapley: Callable | None = None
    quick_walk: Callable | None = None  # gives what `walk` does
    rough: bool = False  # fewer steps and orders, where the answer is not used as the truth
    _explained: dict = field(default_factory=dict, init=False)

    @property
    def claims(self):
        """The names of the built-in explainers whose exact answers are known."""
        return ["shap", "saliency", "ig"] if self.smooth else ["shap"]

    def exact(self, claim, points=None):
        """Explain X or, but for Shapley values, one point in place of each of its rows."""
        points = self.X if points is None else points
        key = claim, points.tobytes()
        if key not in self._explained:
            ways = {"shap": self._shapley, "saliency": self._gradients, "ig": self._path}
            self._explained[key] = ways[claim](points)
        return self._explained[key]

    def outputs(self, points, targets):
        every = _called(self.function, points)
        return every.reshape(len(points), -1)[np.arange(len(points)), targets]

    def mean_gradients(self, copies):
        """Average over changed copies of X, of shape (copies, rows, features)."""
        parts = np.array_split(copies, math.ceil(len(copies) / _COPIES_AT_ONCE))
        return sum(self._gradients(part).sum(axis=0) for part in parts) / len(copies)

    def walk(self, other, turns):
        """Return the outputs as `other` becomes each row, every feature in its turn."""
        kept = turns < np.arange(len(other) + 1)[:, None]
        points = np.where(kept, self.X[:, None], other).reshape(-1, len(other))
        return self.outputs(points, self.targets.repeat(len(kept))).reshape(ROWS, -1)

    def as_given(self, *, black_box):
        """Return the model and X as a user would pass them. The model holds no answers."""
        function = self.function
        if self.categories:
            names = {k: np.array(list("abcd"))[self.X[:, k].astype(int)] for k in self.categories}
            table = pd.DataFrame({f"x{k}": names.get(k, x) for k, x in enumerate(self.X.T)})
            return partial(_called_on_table, function, self.categories), table
        X = self.X.reshape(len(self.X), *(self.shape or (-1,)))
        if black_box or not self.smooth:
            return partial(_called, function), X
        return lambda rows: function(rows.flatten(1)), torch.tensor(X)

    def _gradients(self, points):
        leaf = torch.tensor(points.reshape(-1, points.shape[-1]), requires_grad=True)
        every = self.function(leaf).reshape(len(leaf) // ROWS, ROWS, -1)
        chosen = every[:, np.arange(ROWS), self.targets]
        return torch.autograd.grad(chosen.sum(), leaf)[0].numpy().reshape(points.shape)

    def _path(self, points):
        count = _ROUGH_PATH_STEPS if self.rough else _PATH_STEPS
        shares = (np.arange(count) + 0.5) / count
        return points * self.mean_gradients(shares[:, None, None] * points)

    def _shapley(self, points):
        if not np.array_equal(points, self.X):
            raise ValueError("Shapley values are known at the arena's own rows only.")
        if self.closed_shapley:
            return self.closed_shapley()
        few = self.X.shape[1] <= _MOST_ENUMERATED
        return self._shapley_by_subsets() if few else self._shapley_by_orders()

    def _worth(self, kept):
        """Return each row's mean output, when it keeps these features against each other row."""
        points = np.where(kept, self.X[:, None], self.X).reshape(-1, self.X.shape[1])
        return self.outputs(points, self.targets.repeat(ROWS)).reshape(ROWS, ROWS).mean(axis=1)

    def _shapley_by_subsets(self):
        count, values = self.X.shape[1], np.zeros(self.X.shape)
        worth = {kept: self._worth(kept) for kept in itertools.product([False, True], repeat=count)}
        for kept, without in worth.items():
            for k in np.flatnonzero(~np.array(kept)):
                gain = worth[(*kept[:k], True, *kept[k + 1 :])] - without
                values[:, k] += gain / count / math.comb(count - 1, sum(kept))
        return values

    def _shapley_by_orders(self):
        generator, values = np.random.default_rng(0), np.zeros(self.X.shape)
        pairs = _ROUGH_ORDER_PAIRS if self.rough else _ORDER_PAIRS
        walk = self.quick_walk or self.walk
        for other in self.X[np.arange(pairs) * ROWS // pairs]:
            order = generator.permutation(len(other))
            for turns in (order, len(other) - 1 - order):
                values += np.diff(walk(other, turns))[:, turns]
        return values / (2 * pairs)


def _called(function, rows):
    with torch.no_grad():
        return function(torch.as_tensor(rows, dtype=torch.float64).flatten(1)).numpy()


def _called_on_table(function, categories, table):
    codes = {f"x{k}": table[f"x{k}"].map("abcd".index) for k in categories}
    return _called(function, table.assign(**codes).to_numpy(float, copy=True))


def _walk_by_sums(X, first, rest):
    """Walk a network whose first layer is affine: a turn adds one term to that layer's output."""
    with torch.no_grad():
        offset = first(torch.zeros(1, X.shape[1], dtype=torch.float64))
        matrix = (first(torch.eye(X.shape[1], dtype=torch.float64)) - offset).float()

    @torch.no_grad()
    def walk(other, turns):
        order = turns.argsort()
        moves = torch.tensor((X - other).T[order], dtype=torch.float32)
        sums = torch.empty(len(other) + 1, len(X), matrix.shape[1])
        sums[0] = first(torch.tensor(other[None]))
        for turn, feature in enumerate(order):
            torch.addr(sums[turn], moves[turn], matrix[feature], out=sums[turn + 1])
        return rest(sums).T.numpy()

    return walk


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


_trained = cache(xw.examples.load)


def _example(name, seed, variant):
    model, X, _ = _trained(name, seed=variant)
    return model.double(), X[np.random.default_rng(seed).choice(len(X), ROWS, len(X) < ROWS)]


def iris_network(seed, variant):
    model, X = _example("iris", seed, variant)
    return Arena(X, model, targets=np.full(ROWS, 2))


def cancer_network(seed, variant):
    model, X = _example("breast_cancer", seed, variant)
    later = copy.deepcopy(model[1:]).float()
    walk = _walk_by_sums(X, model[0], lambda sums: later(sums.flatten(0, 1))[:, 1].view(-1, ROWS))
    return Arena(X, model, targets=np.ones(ROWS, int), quick_walk=walk)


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

    def convolved(x):
        return torch.conv2d(x.reshape(-1, 1, 8, 8), kernels.view(4, 1, 3, 3), stride=2).flatten(1)

    def head(maps):
        return torch.sigmoid(maps.tanh() @ last.to(maps.dtype) / 2)

    walk = _walk_by_sums(X, convolved, head)
    return Arena(X, lambda x: head(convolved(x)), shape=(8, 8), quick_walk=walk)


def predicted_class(seed, variant):
    """Each row has a target of its own."""
    model, X = _example("iris", seed, variant)
    return Arena(X, model, targets=model(torch.tensor(X)).argmax(1).numpy())


ARENAS = [
    *(linear, logistic, additive, xor, interactions, steps, boosted_trees, iris_network),
    *(cancer_network, wide, categories, images, predicted_class),
]
