"""SHAP on the digit network beside shap's Kernel explainer, against random orders of the pixels."""

import warnings
from functools import partial

import numpy as np

import xaiwidgets as xw

from .peers import Match
from .timing import duration, header, race, row

ROWS, CHECKED_ROWS, ORDERS = 500, 4, 2000


def by_random_orders(match: Match, seed: int) -> np.ndarray:
    """Return each pixel's mean effect as the pixels change, one by one, from another row's."""
    flat, generator = match.X.reshape(ROWS, -1), np.random.default_rng(seed)
    found = np.zeros(flat[:CHECKED_ROWS].shape)
    for own, values in zip(flat, found, strict=False):
        target = match.predict(own).argmax()
        for k in range(ORDERS):
            other = flat[k % ROWS]
            order = generator.permutation(np.flatnonzero(own != other))
            turns = np.full(len(own), len(own))
            turns[order] = np.arange(len(order))
            points = np.where(turns < np.arange(len(order) + 1)[:, None], own, other)
            values[order] += np.diff(match.predict(points)[:, target]) / ORDERS
    return found


def main() -> None:
    warnings.simplefilter("ignore")
    model, X, _ = xw.examples.load("mnist")
    match = Match(model, X[:ROWS])
    first, second = (by_random_orders(match, seed) for seed in (0, 1))
    truth = (first + second) / 2
    evaluate = partial(xw.evaluate, model, match.X, ["shap"], cache=False, progress=False)

    flat, targets = match.X.reshape(ROWS, -1), match.predict(match.X).argmax(axis=1)
    kernel = partial(match.kernel_shap(flat, targets[:CHECKED_ROWS]), flat[:CHECKED_ROWS])
    theirs, ours = race(kernel, evaluate)
    runs = {
        "`KernelExplainer`, 20 background rows": (theirs / CHECKED_ROWS, np.array(kernel())),
        "The default": (ours / ROWS, evaluate().attributions["shap"][:CHECKED_ROWS]),
    }
    header("SHAP", "Time for a row", "Times faster", "Relative error")
    for name, (taken, found) in runs.items():
        error = np.linalg.norm(found.reshape(truth.shape) - truth) / np.linalg.norm(truth)
        row(name, duration(taken), f"{theirs / CHECKED_ROWS / taken:.1f}", f"{error:.2f}")
    own_error = np.linalg.norm(first - second) / 2 / np.linalg.norm(truth)
    print(f"\nThe reference's own relative error is {own_error:.2f}.")
