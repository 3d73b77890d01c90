"""The pass over the pairs against the same scores from scipy's `pdist`, and by distance."""

from functools import partial

import numpy as np
from scipy.spatial.distance import pdist, squareform

import xaiwidgets as xw

from .timing import duration, header, race, row

COLUMNS = ["normalised_astuteness", "mean_ratio", "max_ratio", "locality", "mean_lle", "mean_as"]
SIZES = [(784, 4000), (30, 6000), (2, 6000)]


def arrays(features: int, rows: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    X = np.random.default_rng(0).normal(size=(rows, features))
    return X, {f"e{k}": np.tanh((k + 1) * X) for k in range(4)}


def with_pdist(X: np.ndarray, attributions: dict[str, np.ndarray]) -> np.ndarray:
    distances = pdist(X)
    distinct = distances > 0
    near = distinct & (distances <= np.median(distances) * (1 + 1e-9))
    inverse = np.divide(1, distances, out=np.zeros_like(distances), where=near)
    count, neighbours = near.sum(), squareform(near).sum(axis=1)
    some = neighbours > 0
    scores = []
    for psi in attributions.values():
        changes = pdist(psi)
        by_row = squareform(changes * inverse)
        sums, maxima = by_row.sum(axis=1)[some], by_row.max(axis=1)[some]
        mean, largest = sums.sum() / (2 * count), maxima.max()
        locality = (changes @ near / count) / (changes @ distinct / distinct.sum())
        mean_as = (sums / neighbours[some]).mean()
        scores.append([1 - mean / largest, mean, largest, locality, maxima.mean(), mean_as])
    return np.array(scores)


def with_study(
    X: np.ndarray, attributions: dict[str, np.ndarray], distance: str = "norm"
) -> np.ndarray:
    return xw.Study(X, attributions, distance=distance).summary()[COLUMNS].to_numpy()


def main() -> None:
    header("Features", "Rows", "pdist", "xaiwidgets", "Times faster")
    for features, rows in SIZES:
        X, attributions = arrays(features, rows)
        few = X[:600], {name: psi[:600] for name, psi in attributions.items()}
        np.testing.assert_allclose(with_study(*few), with_pdist(*few), rtol=1e-9)
        theirs, ours = race(*(partial(job, X, attributions) for job in (with_pdist, with_study)))
        row(features, f"{rows:,}", duration(theirs), duration(ours), f"{theirs / ours:.1f}")
    print()
    against_the_norm(SIZES)


def against_the_norm(sizes: list[tuple[int, int]]) -> None:
    """Each distance's time over that of "norm", from the arrays to the summary. k is at most 3."""
    header("Features", "Rows", "norm", "cosine ÷ norm", "rank ÷ norm", "top-k ÷ norm")
    for features, rows in sizes:
        names = "norm", "cosine", "rank", f"top-{min(3, features)}"
        norm, *others = race(*(partial(with_study, *arrays(features, rows), n) for n in names))
        row(features, f"{rows:,}", duration(norm), *(f"{one / norm:.2f}" for one in others))
