"""Small networks to compare, and their true scores by brute force.

The browser tests import this both in the test process and in the kernel.
"""

import numpy as np
from scipy.spatial.distance import pdist, squareform

import xaiwidgets as xw

X = np.random.default_rng(0).normal(size=(40, 2))
IMAGES = np.random.default_rng(0).random((24, 6, 6))


def weights(seed):
    generator = np.random.default_rng(seed)
    return generator.normal(size=(5, 2)), generator.normal(size=5), generator.normal(size=(1, 5))


def by_hand(seed, rows=X):
    """Return a tanh network's hidden layer, output and gradient, without torch."""
    first, bias, second = weights(seed)
    hidden = np.tanh(rows @ first.T + bias)
    return {"hidden": hidden, "model": hidden @ second.T, "slope": (1 - hidden**2) * second @ first}


def network(seed):
    import torch

    layers = [torch.nn.Linear(2, 5), torch.nn.Tanh(), torch.nn.Linear(5, 1, bias=False)]
    model = torch.nn.Sequential(*layers).double()
    for parameter, values in zip(model.parameters(), weights(seed), strict=True):
        parameter.data = torch.tensor(values)
    return model


def study(seed, **options):
    def slope(model, rows):
        return by_hand(seed, np.asarray(rows))["slope"]

    return xw.evaluate(network(seed), X, {"slope": slope}, cache=False, progress=False, **options)


def studies(count, **options):
    return {f"seed {seed}": study(seed, **options) for seed in range(count)}


def autoencoders():
    """A close copy, and one that fades toward the mean image."""
    mean = IMAGES.mean(axis=0)
    copies = {"sharp": IMAGES + 0.05 * np.sin(9 * IMAGES), "blurred": (IMAGES + mean) / 2}
    flat = {name: copy.reshape(len(copy), -1) for name, copy in copies.items()}
    return flat, {name: xw.Study(IMAGES, {}, outputs=copy) for name, copy in flat.items()}


def true_rank(matrix, *, centred=False):
    matrix = matrix - matrix.mean(axis=0) * centred
    return np.linalg.norm(matrix) / np.linalg.norm(matrix, 2)


def true_scores(values, r, lam, rows=X):
    distances, changes = pdist(rows), pdist(values)
    near = distances <= r * (1 + 1e-9)
    ratios = (changes / distances)[near]
    by_row = np.ma.array(squareform(changes / distances), mask=~squareform(near))
    return {
        "astuteness": np.mean(ratios <= lam * (1 + 1e-9)),
        "normalised_astuteness": 1 - ratios.mean() / ratios.max(),
        "locality": changes[near].mean() / changes.mean(),
        "mean_ratio": ratios.mean(),
        "max_ratio": ratios.max(),
        "mean_lle": by_row.max(axis=1).mean(),
        "mean_as": by_row.mean(axis=1).mean(),
    }


def true_table(count, score, r, lam):
    """Return (models, [slope, model])."""
    each = [by_hand(seed) for seed in range(count)]
    return np.array(
        [[true_scores(one[name], r, lam)[score] for name in ("slope", "model")] for one in each]
    )


def true_ranks(count, *, centred=False):
    return [true_rank(by_hand(seed)["hidden"], centred=centred) for seed in range(count)]
