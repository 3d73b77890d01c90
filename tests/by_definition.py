"""Shapley values by their definition, calling a model on rows in the user's own form."""

import itertools
import math

import numpy as np
import pandas as pd

import xaiwidgets as xw


def spliced(X, kept):
    """Return every row of X, with its other columns taken from every row in turn."""
    own, other = np.divmod(np.arange(len(X) ** 2), len(X))
    picks = [own if keep else other for keep in kept]
    if isinstance(X, pd.DataFrame):
        return pd.DataFrame({name: X[name].array[at] for name, at in zip(X, picks, strict=True)})
    return X[np.column_stack(picks), np.arange(len(kept))]


def shapley_values(call, X):
    """`call` gives one number a row, or else a column for each row of X to be explained by."""
    count, width = X.shape
    worth = {}
    for kept in itertools.product([0, 1], repeat=width):
        answers = np.asarray(call(spliced(X, kept)), dtype=float).reshape(count, count, -1)
        worth[kept] = np.broadcast_to(answers.mean(axis=1), (count, count)).diagonal()
    values = np.zeros((count, width))
    for kept, k in itertools.product(worth, range(width)):
        if not kept[k]:
            gain = worth[(*kept[:k], 1, *kept[k + 1 :])] - worth[kept]
            values[:, k] += gain / (width * math.comb(width - 1, sum(kept)))
    return values


def assert_shapley(model, X, call, **options):
    study = xw.evaluate(model, X, [xw.explainers.SHAP(background=len(X))], **options)
    expected = shapley_values(call, X)
    assert np.abs(expected).max() > 1e-3
    np.testing.assert_allclose(study.attributions["shap"], expected, atol=1e-5)
    return study
