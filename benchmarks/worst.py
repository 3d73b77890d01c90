"""The largest ratio that `Worst` finds for IG, beside random points at the same budget."""

import time
import warnings
from collections.abc import Callable

import captum.attr
import captum.metrics
import numpy as np
import torch

import xaiwidgets as xw
from tests.references import import_quantus
from xaiwidgets.explainers import IntegratedGradients

from .timing import duration, header, row

ROWS, BUDGET, STEPS = 30, 100, 50


class Watched:
    """IG for the libraries, which notes each row's largest ratio over the points that they try."""

    def __init__(self, model: torch.nn.Module, X: np.ndarray) -> None:
        self.rows, self.ratios = torch.as_tensor(X, dtype=torch.float32), np.zeros(len(X))
        outputs = model(self.rows)
        self.targets = outputs.argmax(dim=1) if outputs.shape[1] > 2 else outputs.shape[1] - 1
        self.method = captum.attr.IntegratedGradients(model)
        self.own = self.method.attribute(self.rows, target=self.targets, n_steps=STEPS)

    def __call__(self, points: torch.Tensor) -> torch.Tensor:
        found = self.method.attribute(points, target=self.targets, n_steps=STEPS).detach()
        ratios = (found - self.own).flatten(1).norm(dim=1) / (points - self.rows).flatten(1).norm(
            dim=1
        )
        self.ratios = np.fmax(self.ratios, ratios.detach().numpy())
        return found


def by_captum(model: torch.nn.Module, X: np.ndarray, reach: float) -> np.ndarray:
    watched = Watched(model, X)
    captum.metrics.sensitivity_max(
        lambda inputs: (watched(inputs[0]),),
        (watched.rows,),
        perturb_radius=reach,
        n_perturb_samples=BUDGET,
        max_examples_per_batch=len(X),
    )
    return watched.ratios


def by_quantus(model: torch.nn.Module, X: np.ndarray, reach: float) -> np.ndarray:
    watched = Watched(model, X)

    def explain(model: object, inputs: np.ndarray, targets: object, **_: object) -> np.ndarray:
        points = torch.as_tensor(inputs, dtype=torch.float32).reshape(X.shape)
        return watched(points).numpy().reshape(inputs.shape)

    metric = import_quantus().MaxSensitivity(
        nr_samples=BUDGET, lower_bound=reach, disable_warnings=True
    )
    rows = X.astype(np.float32).reshape(len(X), -1)
    metric(model.eval(), rows, np.zeros(len(X), int), explain_func=explain, device="cpu")
    return watched.ratios


def timed(run: Callable[[], np.ndarray]) -> tuple[np.ndarray, float]:
    start = time.perf_counter()
    return run(), time.perf_counter() - start


def compare(name: str) -> None:
    model, X, _ = xw.examples.load(name)
    rows, explainers = X[:: len(X) // ROWS][:ROWS], [IntegratedGradients(steps=STEPS)]
    radius = xw.Study(rows, {"rows": rows}).median_distance / 4

    def ours(neighbours: object) -> np.ndarray:
        options = {"neighbours": neighbours, "r": radius, "cache": False, "progress": False}
        return xw.evaluate(model, rows, explainers, **options).local_lipschitz("ig")

    # The libraries draw from a cube, whose points at this reach lie about r from the row.
    reach = radius * np.sqrt(3 / rows[0].size)
    runs = {
        "100 uniform points": timed(lambda: ours(BUDGET)),
        "`Worst(100)`": timed(lambda: ours(xw.neighbours.Worst(BUDGET))),
        "captum's `sensitivity_max`": timed(lambda: by_captum(model, rows, reach)),
        "Quantus's `MaxSensitivity`": timed(lambda: by_quantus(model, rows, reach)),
    }
    for search, (ratios, seconds) in runs.items():
        gain = np.nanmedian(ratios / runs["100 uniform points"][0])
        row(name, search, f"{gain:.2f}", duration(seconds))


def main() -> None:
    warnings.simplefilter("ignore")
    header("Network", "Search", "Median ratio, over the uniform points'", "Time")
    for name in ("breast_cancer", "mnist"):
        compare(name)
