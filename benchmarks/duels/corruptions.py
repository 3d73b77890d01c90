"""Wrong explanations, most of them smoother than the right one."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

# Wrong means that even at its best positive scale it holds no more than this share of the truth.
WRONG_UP_TO = 0.95


def share_right(arena, claim, attributions):
    unit = arena.X.std(axis=0) if claim == "saliency" and not arena.shape else 1
    own, truth = (attributions * unit).ravel(), (arena.exact[claim] * unit).ravel()
    return max(own @ truth, 0) ** 2 / ((own @ own) * (truth @ truth) or 1)


def wrong_explanations(arena, rival, claim, seed):
    """`rival` is another model of the same kind, on the same rows."""
    X, exact, generator = arena.X, arena.exact[claim], np.random.default_rng([seed, 4])
    size, largest = np.sqrt(np.mean(exact**2)), np.argsort(-(exact**2).sum(axis=0))
    nearest = cdist(X, X).argsort(axis=1)
    centred, mean = X - X.mean(axis=0), exact.mean(axis=0)
    slopes = np.linalg.lstsq(centred, arena.outputs(X, arena.targets))[0]
    swapped, hidden = exact.copy(), exact.copy()
    swapped[:, largest[:2]] = exact[:, largest[1::-1]]
    hidden[:, largest[1]] = 0
    made = {
        "mean of 10 neighbours": exact[nearest[:, :10]].mean(axis=1),
        "mean of 50 neighbours": exact[nearest[:, :50]].mean(axis=1),
        "global surrogate": slopes
        * {"saliency": np.ones(X.shape), "ig": X, "shap": centred}[claim],
        "half input": exact + size * centred / centred.std(),
        "half constant": exact + size * np.sign(mean),
        "another model's": rival.exact[claim],
        "flipped signs": -exact,
        "two features swapped": swapped,
        "a used feature hidden": hidden,
        "added noise": exact + 0.5 * size * generator.standard_normal(X.shape),
    }
    if claim == "saliency":
        noise = 2 * X.std(axis=0) * generator.standard_normal((64, 1, X.shape[1]))
        made["SmoothGrad over 2 SD"] = np.mean([arena.gradients(X + one) for one in noise], axis=0)
    if arena.targets.max() == 2:
        made["another class's"] = replace(arena, targets=(arena.targets + 2) % 3).exact[claim]
    return {how: one for how, one in made.items() if share_right(arena, claim, one) <= WRONG_UP_TO}
