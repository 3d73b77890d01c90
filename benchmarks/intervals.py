"""How often the default samplers' 95% intervals hold the values of a far longer run."""

import warnings

import numpy as np

import xaiwidgets as xw
from xaiwidgets.explainers import LIME, SHAP, SmoothGrad

from .timing import header, row

ROWS, SEEDS, LONG_RUNS = 30, 30, 8
LONGER = {
    "smoothgrad": SmoothGrad(samples=4096),
    "lime": LIME(samples=32768),
    "shap": SHAP(tolerance=0, samples=16384),
}


def measured(model: object, X: np.ndarray, name: str) -> str:
    """Return the coverage, and the relative error of the median row."""
    rows = X[np.random.default_rng(0).permutation(len(X))[:ROWS]]

    def run(explainer: object, seed: int) -> list[np.ndarray]:
        options = {"reference": X, "scale": None, "cache": False, "progress": False}
        study = xw.evaluate(model, rows, {name: explainer}, seed=seed, **options)
        return [study.to_frame(name).to_numpy(), study.standard_errors(name).to_numpy()]

    values, errors = np.swapaxes([run(name, seed) for seed in range(SEEDS)], 0, 1)
    if not errors.any():
        return "Exact"
    truth = np.mean([run(LONGER[name], SEEDS + k)[0] for k in range(LONG_RUNS)], axis=0)
    covered = (np.abs(values - truth) <= 1.96 * errors)[:, truth != 0].mean()
    misses = np.sqrt(np.square(values - truth).sum(axis=2).mean(axis=0))
    return f"{covered:.0%}; {np.median(misses / np.linalg.norm(truth, axis=1)):.2f}"


def main() -> None:
    warnings.simplefilter("ignore")
    header("Coverage; error of the median row", *LONGER)
    for data in ("iris", "breast_cancer", "mnist"):
        model, X, _ = xw.examples.load(data)
        row(data, *(measured(model, X, name) for name in LONGER))
