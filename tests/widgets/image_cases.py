"""An image in nine tiles, and a classifier whose surrogates can be fitted by hand.

The browser tests import this both in the test process and in the kernel.
"""

import threading

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LinearRegression

import xaiwidgets as xw

IMAGE = 0.5 + np.random.default_rng(0).random((12, 12)) / 2
TILES = np.kron(np.arange(9).reshape(3, 3), np.ones((4, 4), dtype=int))
NAMES = ["<img src=x>", "</script>", "$x$ 50%_a&b", "température", "=1+1"]
SLOPES = np.random.default_rng(1).normal(size=(9, len(NAMES)))


class Counter:
    """Class attributes are shared with the private copy of the model."""

    images = 0
    gate = threading.Event()
    gate.set()


def model(images):
    if len(images) > 5:
        Counter.gate.wait(60)
    Counter.images += len(images)
    return softmax(images.reshape(-1, 3, 4, 3, 4).mean(axis=(2, 4)).reshape(-1, 9) @ SLOPES, axis=1)


def widget(**options):
    defaults = {"segments": TILES, "fill": 0, "samples": 200, "k": 3, "class_names": NAMES}
    return xw.explore_image(model, IMAGE, **defaults | options)


def without(*tiles):
    return model((IMAGE * ~np.isin(TILES, tiles))[None])[0]


def true_weights(masks, regions, sigma, column):
    """Refit the given regions by weighted least squares, from the masks alone."""
    copies = IMAGE * masks[:, TILES]
    kernel = np.exp(-((copies - IMAGE) ** 2).sum(axis=(1, 2)) / sigma**2)
    return LinearRegression().fit(masks[:, regions] * 1.0, model(copies)[:, column], kernel).coef_
