"""Models with no linear shortcut: speed against the library, and the time outside the model."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import torch
from sklearn.neural_network import MLPClassifier
from torch import nn

import xaiwidgets as xw

from .peers import METHODS, Match
from .timing import duration, header, row


class SmallCNN(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(1, 8, 3, stride=2), nn.ReLU(), nn.Conv2d(8, 16, 3, stride=2), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(16 * 6 * 6, 10), nn.Softmax(dim=1)),
        )

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.layers(images)


@contextmanager
def model_clock(network: type = SmallCNN) -> Iterator[list[float]]:
    """Collect the time of every forward pass, backward pass and prediction."""
    spent: list[float] = []

    def clocked(function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*args: Any, **kwargs: Any) -> Any:
            start = time.perf_counter()
            try:
                return function(*args, **kwargs)
            finally:
                spent.append(time.perf_counter() - start)

        return run

    calls = [(network, "forward"), (torch.autograd, "grad"), (MLPClassifier, "predict_proba")]
    with ExitStack() as stack:
        for owner, name in calls:
            stack.enter_context(patch.object(owner, name, clocked(getattr(owner, name))))
        yield spent


def share_outside(run: Callable[[], object]) -> float:
    with model_clock() as spent:
        start = time.perf_counter()
        run()
        return 1 - sum(spent) / (time.perf_counter() - start)


def main() -> None:
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    digits = xw.examples.load("mnist")[1][:, None]
    _, X, y = xw.examples.load("breast_cancer")
    cnn, estimator = SmallCNN().eval(), MLPClassifier(random_state=0).fit(X, y)
    cases = [("CNN", cnn, digits[:500], method) for method in METHODS[:3]]
    cases += [("CNN", cnn, digits[:40], "SHAP")]
    cases += [("MLPClassifier", estimator, X[:500], method) for method in METHODS[2:]]
    header(
        "Model", "Explainer", "Rows", "Library", "xaiwidgets", "Times faster", "Outside the model"
    )
    for name, model, rows, method in cases:
        match = Match(model, rows)
        theirs, ours = match.seconds(method)
        outside = f"{share_outside(match.ours(method)):.0%}"
        row(
            name,
            method,
            len(rows),
            duration(theirs),
            duration(ours),
            f"{theirs / ours:.1f}",
            outside,
        )
