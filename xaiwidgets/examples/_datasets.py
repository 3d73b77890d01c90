"""The example data sets. Each is generated or read from an installed package, never downloaded."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from importlib import resources

import numpy as np
from numpy.typing import NDArray

# The data ignore the user's seed, so that networks from different seeds can be compared row by row.
_DATA_SEED = 0


@dataclass(frozen=True)
class Dataset:
    """Rows, their classes and the names of both. Images have no feature names."""

    X: NDArray[np.float64]
    y: NDArray[np.int64]
    class_names: list[str]
    feature_names: list[str] | None = None

    def sample(self, rows: int) -> "Dataset":
        """Keep so many rows: the leading ones of images, which are shuffled already."""
        if self.X.ndim > 2:
            kept = np.arange(rows)
        else:  # tables may be sorted by class
            kept = np.sort(np.random.default_rng(_DATA_SEED).permutation(len(self.X))[:rows])
        return replace(self, X=self.X[kept], y=self.y[kept])


def xor() -> Dataset:
    # This square gives the paper's median distance, 0.26.
    X = np.random.default_rng(_DATA_SEED).uniform(-0.25, 0.25, size=(400, 2))
    y = ((X[:, 0] > 0) != (X[:, 1] > 0)).astype(np.int64)
    return Dataset(X, y, class_names=["same sign", "opposite signs"], feature_names=["x1", "x2"])


def iris() -> Dataset:
    return _from_sklearn("load_iris")


def iris_petals() -> Dataset:
    whole = iris()
    assert whole.feature_names is not None
    return replace(whole, X=whole.X[:, 2:].copy(), feature_names=whole.feature_names[2:])


def breast_cancer() -> Dataset:
    raw = _from_sklearn("load_breast_cancer")
    # Raw areas run into the thousands, and would decide every distance by themselves.
    return replace(raw, X=(raw.X - raw.X.mean(axis=0)) / raw.X.std(axis=0))


@cache
def _digits() -> NDArray[np.uint8]:
    packed = resources.files(__package__) / "data" / "mnist_5k.csv.gz"
    lines = gzip.decompress(packed.read_bytes()).decode("ascii").splitlines()
    rows = np.loadtxt(lines, delimiter=",", dtype=np.uint8)
    # The file is sorted by digit; once shuffled, any leading slice is a fair sample.
    return np.random.default_rng(_DATA_SEED).permutation(rows)


def mnist() -> Dataset:
    rows = _digits()
    return Dataset(
        X=rows[:, :-1].reshape(-1, 28, 28) / 255.0,
        y=rows[:, -1].astype(np.int64),
        class_names=[str(digit) for digit in range(10)],
    )


def _from_sklearn(loader: str) -> Dataset:
    from sklearn import datasets

    bunch = getattr(datasets, loader)()
    return Dataset(
        bunch.data,
        y=bunch.target.astype(np.int64),
        class_names=[str(name) for name in bunch.target_names],
        feature_names=[str(name) for name in bunch.feature_names],
    )


DATASETS: dict[str, Callable[[], Dataset]] = {
    "xor": xor,
    "iris": iris,
    "iris_petals": iris_petals,
    "breast_cancer": breast_cancer,
    "mnist": mnist,
}
