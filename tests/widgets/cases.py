"""Small studies for the widget tests, and their true scores by brute force.

The browser tests import this both in the test process and in the kernel.
"""

import threading

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

import xaiwidgets as xw

HOSTILE = ["<img src=x onerror=alert(1)>", "</script>", "50%_a&b", "$x$", "température"]


def model(X):
    """Probabilities of two classes."""
    second = 1 / (1 + np.exp(-2 * np.asarray(X)[:, :2].sum(axis=1)))
    return np.column_stack([1 - second, second])


def smooth(model, X):
    return np.tanh(X)


def rough(model, X):
    return np.sin(7 * X) + (X > 0)


smooth.random = rough.random = False


def broken(model, X):
    raise RuntimeError("no <b>luck</b> today")


class Gate:
    """An explainer that finishes only when the test lets it."""

    # Shared through the class, so that a copy of the explainer obeys it too.
    opened = threading.Event()
    random = False

    def __init__(self):
        Gate.opened.clear()

    def __call__(self, model, X):
        assert Gate.opened.wait(60), "the test never opened the gate"
        return X**2


class HeldCheck:
    """A finished `study` whose check of correctness stops in the model until it is `released`."""

    def __init__(self):
        X = rows()
        armed, reached, released = (threading.Event() for _ in range(3))

        def held(batch):
            if armed.is_set() and len(batch) > 10 * len(X):
                reached.set()
                assert released.wait(60)
            return model(batch)

        self.study = xw.evaluate(held, X, {"smooth": smooth}, cache=False, progress=False)
        self.reached, self.released = reached, released
        armed.set()


def rows(count=80, features=2):
    return np.random.default_rng(0).normal(size=(count, features))


def channels(X):
    flat = X.reshape(len(X), -1)
    return {"smooth": smooth(None, flat), "rough": rough(None, flat), "model": model(flat)}


def study(X):
    arrays = {name: explain(None, X) for name, explain in [("smooth", smooth), ("rough", rough)]}
    return xw.Study(X, arrays, outputs=channels(X)["model"])


def slopes(_, X):
    """The exact gradient of the second class's probability, on two features."""
    return np.repeat(2 * model(X).prod(axis=1, keepdims=True), 2, axis=1)


slopes.random = False


def noisy_slopes(_, X):
    return slopes(_, X) + 0.2 * np.random.normal(size=X.shape)  # the study seeds it


def judged_study():
    """An explainer of each standing: wrong, right, noisy and not judged."""
    X = rows()
    explainers = {
        "wrong": np.sin(40 * X),
        "exact": slopes,
        "noisy": noisy_slopes,
        "<b>silent</b>": np.tanh(X),
    }
    claims = {"exact": "saliency", "noisy": "saliency", "<b>silent</b>": None}
    return xw.evaluate(model, X, explainers, target=1, claims=claims, cache=False, progress=False)


def images(count, side):
    return np.random.default_rng(0).random((count, side, side))


def hostile_study():
    X = pd.DataFrame(rows(30, 5), columns=HOSTILE, index=[f"<i>{k}</i>" for k in range(30)])
    return xw.Study(X, {"<u>mine</u>": np.tanh(X.to_numpy())}, y=["<b>a</b>", "b"] * 15)


class Truth:
    """Every score of one explainer at one radius, from all the pairs at once."""

    def __init__(self, X, name, r=None):
        self.distances = pdist(X.reshape(len(X), -1))
        self.r = float(np.median(self.distances)) if r is None else r
        changes = pdist(channels(X)[name])
        near = (self.distances > 0) & (self.distances <= self.r * (1 + 1e-9))
        self.ratios = changes[near] / self.distances[near]
        self.pairs = np.column_stack(np.triu_indices(len(X), 1))[near]
        self.locality = changes[near].mean() / changes[self.distances > 0].mean()
        self.near = squareform(near)
        by_row = np.zeros(len(near))
        by_row[near] = self.ratios
        self.by_row = np.ma.array(squareform(by_row), mask=~self.near)
        self.lle = self.by_row.max(axis=1).filled(np.nan)
        self.sensitivity = self.by_row.mean(axis=1).filled(np.nan)

    def within(self, lam):
        return int(np.sum(self.ratios <= lam * (1 + 1e-9)))

    def worst(self, count):
        return self.pairs[np.argsort(-self.ratios)[:count]].tolist()

    def scores(self, lam):
        return {
            "Astuteness at λ": self.within(lam) / len(self.ratios),
            "Normalised astuteness": 1 - self.ratios.mean() / self.ratios.max(),
            "Area up to λ": 1 - np.minimum(self.ratios, lam).mean() / lam,
            "Locality": self.locality,
            "Mean ratio": self.ratios.mean(),
            "Max ratio": self.ratios.max(),
            "Mean LLE": np.nanmean(self.lle),
            "Mean AS": np.nanmean(self.sensitivity),
        }
