"""What `Study.correctness` costs beside the default explainers, and its scores on the examples."""

import argparse
import statistics
import time
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.datasets import make_classification
from sklearn.ensemble import GradientBoostingClassifier
from torch import nn

import xaiwidgets as xw

from .timing import duration, header, row

TABLES = {
    "XOR": "xor",
    "Iris": "iris",
    "Iris petals": "iris_petals",
    "Breast cancer": "breast_cancer",
}
FEATURES = 20
_WARM_UP_ROWS = 20
_MOST_ROUNDS = 3
_ENOUGH_SECONDS = 30


def trained_network(X: np.ndarray, y: np.ndarray) -> nn.Module:
    torch.manual_seed(0)
    hidden = nn.Linear(FEATURES, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()
    logits = nn.Sequential(*hidden, nn.Linear(64, 2))
    rows, labels = torch.tensor(X, dtype=torch.float32), torch.tensor(y)
    optimiser = torch.optim.Adam(logits.parameters(), lr=0.01)
    for _ in range(100):
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits(rows), labels).backward()
        optimiser.step()
    return logits.append(nn.Softmax(dim=1)).eval()


def cases(digits: int, rows: int) -> Iterator[tuple[str, Any, np.ndarray]]:
    model, images, _ = xw.examples.load("mnist")
    yield "Digits", model, images[:digits]
    X, y = make_classification(rows, FEATURES, n_informative=10, random_state=0)
    yield "Table, torch network", trained_network(X, y), X
    yield "Table, gradient boosting", GradientBoostingClassifier(random_state=0).fit(X, y), X


def checked(model: Any, X: np.ndarray) -> tuple[float, float, pd.DataFrame]:
    """Return the times of `evaluate` and of `correctness`, and the latter's table."""
    start = time.perf_counter()
    study = xw.evaluate(model, X, cache=False, progress=False)
    explained = time.perf_counter()
    table = study.correctness()
    return explained - start, time.perf_counter() - explained, table


def timed(model: Any, X: np.ndarray) -> tuple[float, float, pd.DataFrame]:
    """Return median times. A study keeps its check, so each round needs a new one."""
    checked(model, X[:_WARM_UP_ROWS])
    rounds, start = [], time.perf_counter()
    while len(rounds) < _MOST_ROUNDS and time.perf_counter() - start < _ENOUGH_SECONDS:
        rounds.append(checked(model, X))
    explaining, checking, tables = zip(*rounds, strict=True)
    return statistics.median(explaining), statistics.median(checking), tables[0]


def widest(table: pd.DataFrame) -> str:
    widths = 100 * (table.error_high - table.error_low)
    if widths.isna().any():
        return f"not judged: {', '.join(widths.index[widths.isna()])}"
    return f"{widths.max():.1f} points ({widths.idxmax()})"


def scores(table: pd.DataFrame) -> list[str]:
    return [
        "not judged" if np.isnan(score) else f"{score:.0f} ({low:.0f}–{high:.0f})"
        for score, low, high in 100 * table[["error", "error_low", "error_high"]].to_numpy()
    ]


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks correctness_cost", description=__doc__)
    parser.add_argument("--digits", type=int, default=500)
    parser.add_argument("--rows", type=int, default=10_000, help="of the table")
    options = parser.parse_args(arguments)
    warnings.simplefilter("ignore")
    header("Data", "Rows", "`evaluate`", "`correctness`", "Ratio", "Widest interval")
    tables = {}
    for name, model, X in cases(options.digits, options.rows):
        explaining, checking, tables[name] = timed(model, X)
        times = duration(explaining), duration(checking), f"{checking / explaining:.2f}"
        row(name, f"{len(X):,}", *times, widest(tables[name]))

    print("\nThe percentage error with the default settings, and its 99% interval.\n")
    header("Example", *tables["Digits"].index)
    for title, name in TABLES.items():
        model, X, _ = xw.examples.load(name)
        row(title, *scores(checked(model, X)[2]))
    row(f"{options.digits} digits", *scores(tables["Digits"]))
