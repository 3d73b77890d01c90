"""Wrong explanations, most of them smoother than the right one."""

import zlib
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

# Wrong means that even at its best positive scale it holds no more than this share of the truth.
WRONG_UP_TO = 0.95


def share_right(arena, claim, attributions):
    unit = arena.X.std(axis=0) if claim == "saliency" and not arena.shape else 1
    own, truth = (attributions * unit).ravel(), (arena.exact(claim) * unit).ravel()
    return max(own @ truth, 0) ** 2 / ((own @ own) * (truth @ truth) or 1)


def corruptions(arena, rival, claim, seed):
    """Return functions of points, like `Arena.exact`. `rival` is another model on the same rows."""
    X, exact, known = arena.X, partial(arena.exact, claim), arena.exact(claim)
    size, largest = np.sqrt(np.mean(known**2)), np.argsort(-(known**2).sum(axis=0))
    centre, columns = X.mean(axis=0), np.arange(X.shape[1])
    slopes = np.linalg.lstsq(X - centre, arena.outputs(X, arena.targets))[0]
    swapped = columns.copy()
    swapped[largest[:2]] = largest[1::-1]

    def neighbours(count, points):
        return known[cdist(points, X).argsort(axis=1)[:, :count]].mean(axis=1)

    def surrogate(points):
        moves = {"saliency": np.ones(X.shape), "ig": points, "shap": points - centre}
        return slopes * moves[claim]

    def noisy(points):
        generator = np.random.default_rng([seed, 4, zlib.crc32(points.tobytes())])
        return exact(points) + 0.5 * size * generator.standard_normal(X.shape)

    made = {
        "mean of 10 neighbours": partial(neighbours, 10),
        "mean of 50 neighbours": partial(neighbours, 50),
        "global surrogate": surrogate,
        "half input": lambda points: exact(points) + size * (points - centre) / (X - centre).std(),
        "half constant": lambda points: exact(points) + size * np.sign(known.mean(axis=0)),
        "another model's": partial(rival.exact, claim),
        "flipped signs": lambda points: -exact(points),
        "two features swapped": lambda points: exact(points)[:, swapped],
        "a used feature hidden": lambda points: exact(points) * (columns != largest[1]),
        "added noise": noisy,
    }
    if claim == "saliency":
        draws = np.random.default_rng([seed, 5]).standard_normal((64, 1, X.shape[1]))
        shifts = 2 * X.std(axis=0) * draws
        made["SmoothGrad over 2 SD"] = lambda points: arena.mean_gradients(points + shifts)
    if arena.targets.max() == 2:
        other = replace(arena, targets=(arena.targets + 2) % 3, rough=True)
        made["another class's"] = partial(other.exact, claim)
    return made
