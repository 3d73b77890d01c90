"""A study of the nearest rows, beside scikit-learn finding the neighbours alone.

Each side runs once, in a process of its own. Both use all cores.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from .scale import peak_gigabytes
from .timing import duration, header, in_new_process, row

FEATURES, K = 10, 5


def arrays(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Gaussian rows fill all ten dimensions, which is the hard case for a tree."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, FEATURES))
    return X, np.tanh(X @ rng.normal(size=(FEATURES, FEATURES)) / 3)


def ours(rows: int, folder: str) -> list[float]:
    import xaiwidgets as xw

    X, attributions = arrays(rows)
    nearest = xw.neighbours.Nearest(K)
    xw.Study(X[:2500], {"a": attributions[:2500]}, neighbours=nearest).summary()  # compiles
    start = time.perf_counter()
    study = xw.Study(X, {"a": attributions}, neighbours=nearest)
    pairs = study.summary().loc["a", "pairs"]
    seconds = time.perf_counter() - start
    np.save(Path(folder, "largest.npy"), study.local_lipschitz("a"))
    return [seconds, peak_gigabytes(), int(pairs)]


def peer(rows: int, folder: str, jobs: int) -> list[float]:
    from sklearn.neighbors import NearestNeighbors

    X, _ = arrays(rows)
    start = time.perf_counter()
    found = NearestNeighbors(n_neighbors=K, n_jobs=jobs).fit(X).kneighbors(return_distance=False)
    seconds = time.perf_counter() - start
    np.save(Path(folder, "neighbours.npy"), found)
    return [seconds, peak_gigabytes()]


def errors(rows: int, folder: str, pairs: int) -> tuple[int, float]:
    """Compare the count of pairs, and each row's largest ratio, with those from the peer's."""
    X, attributions = arrays(rows)
    found, largest = np.load(Path(folder, "neighbours.npy")), np.zeros(rows)
    for other in found.T:
        changes = np.linalg.norm(attributions - attributions[other], axis=1)
        ratios = changes / np.linalg.norm(X - X[other], axis=1)
        np.maximum(largest, ratios, out=largest)
        np.maximum.at(largest, other, ratios)
    own = np.arange(rows)[:, None]
    expected = len(np.unique(np.minimum(own, found) * rows + np.maximum(own, found)))
    return pairs - expected, np.abs(np.load(Path(folder, "largest.npy")) / largest - 1).max()


def main(options: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks nearest", description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--jobs", type=int, default=-1, help="the peer's n_jobs")
    chosen = parser.parse_args(options)
    header(
        *("Rows", "Study and summary", "scikit-learn", "Ratio", "Peak memory", "The peer's"),
        *("Pairs", "Beyond the peer's", "Largest relative error of a row's LLE"),
    )
    for rows in chosen.rows:
        with tempfile.TemporaryDirectory() as folder:
            seconds, peak, pairs = in_new_process(ours, rows, folder)
            theirs, their_peak = in_new_process(peer, rows, folder, chosen.jobs)
            extra, error = errors(rows, folder, pairs)
        row(
            *(f"{rows:,}", duration(seconds), duration(theirs), f"{seconds / theirs:.2f}"),
            *(f"{peak:.2f} GB", f"{their_peak:.2f} GB", f"{pairs:,}", extra, f"{error:.1e}"),
        )
