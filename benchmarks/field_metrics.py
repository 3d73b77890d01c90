"""The five metrics of `Study.field_metrics` against Quantus, which computes each on its own."""

import warnings
from functools import partial
from typing import Any

import captum.attr
import numpy as np
import torch

import xaiwidgets as xw
from tests.references import import_quantus

from .timing import duration, header, race, row

quantus = import_quantus()

SAMPLES, STEPS, ROWS = 20, 50, 150
METRICS = [
    quantus.MaxSensitivity,
    quantus.AvgSensitivity,
    quantus.RelativeInputStability,
    quantus.RelativeOutputStability,
    quantus.RelativeRepresentationStability,
]


def captum_ig(model: Any, inputs: np.ndarray, targets: np.ndarray, **_: Any) -> np.ndarray:
    rows = torch.tensor(inputs, dtype=torch.float32)
    method = captum.attr.IntegratedGradients(model)
    return method.attribute(rows, target=torch.tensor(targets), n_steps=STEPS).numpy()


def with_quantus(model: Any, X: np.ndarray) -> None:
    targets = model(torch.tensor(X)).argmax(dim=1).numpy()
    options = {"explain_func": captum_ig, "channel_first": True, "batch_size": len(X)}
    attributions = captum_ig(model, X, targets)
    for metric in METRICS:
        metric(nr_samples=SAMPLES, disable_warnings=True)(
            model, X, targets, a_batch=attributions, softmax=True, **options
        )


def with_study(model: Any, X: np.ndarray, backend: str) -> None:
    explainer = xw.explainers.IntegratedGradients(steps=STEPS, backend=backend)
    study = xw.evaluate(model, X, [explainer], target="predicted", cache=False, progress=False)
    study.field_metrics(samples=SAMPLES)


def main() -> None:
    warnings.simplefilter("ignore")
    header("Data", "Quantus", "xaiwidgets", "Times faster", 'With backend="captum"')
    for name in ("iris", "breast_cancer", "mnist"):
        model, X, _ = xw.examples.load(name)
        rows = X[:ROWS].astype(np.float32)
        studies = (partial(with_study, model, rows, backend) for backend in ("batched", "captum"))
        theirs, ours, plain = race(partial(with_quantus, model, rows), *studies)
        row(name, duration(theirs), duration(ours), f"{theirs / ours:.1f}", f"{theirs / plain:.1f}")
