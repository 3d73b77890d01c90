"""Shapley values of trees on the credit table, beside XGBoost's own, woodelf and shap."""

import time
import warnings
from functools import partial

import numpy as np
import shap
import xgboost
from sklearn.ensemble import RandomForestRegressor
from woodelf import WoodelfExplainer

import xaiwidgets as xw

from .credit import ROWS, as_numbers, credit
from .scale import peak_gigabytes
from .timing import duration, header, in_new_process, race, row

SHAP_ROWS = 20
evaluate = partial(xw.evaluate, explainers=["shap"], scale="standard", cache=False, progress=False)


def larger(factor: int) -> list[float]:
    """The rows, which are the reference too, are repeated with a little noise."""
    X, _, booster = credit()
    evaluate(booster, X[:100], output="logit")
    before, rng = peak_gigabytes(), np.random.default_rng(0)
    rows = X.iloc[np.tile(np.arange(ROWS), factor)].reset_index(drop=True)
    rows["Amount"] = rows["Amount"] + rng.normal(size=len(rows))
    start = time.perf_counter()
    evaluate(booster, rows, output="logit")
    return [time.perf_counter() - start, peak_gigabytes() - before]


def deep_forest() -> list[float]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 10))
    y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + rng.normal(size=len(X))
    forest = RandomForestRegressor(20, random_state=0, n_jobs=-1).fit(X, y)
    start = time.perf_counter()
    study = evaluate(forest, X[:200], reference=X)
    seconds = time.perf_counter() - start
    nodes = forest.estimators_[0].tree_.node_count
    return [seconds, peak_gigabytes(), study.correctness().score.iloc[0], nodes]


def main() -> None:
    warnings.simplefilter("ignore")
    X, y, booster = credit()
    X, y = X[:ROWS], y[:ROWS]
    codes = as_numbers(X)
    plain = xgboost.XGBClassifier(n_estimators=200, max_depth=5).fit(codes, y)
    masker = shap.maskers.Independent(codes, max_samples=ROWS)
    exact = evaluate(plain, codes, output="logit").attributions["shap"]

    def own() -> np.ndarray:
        matrix = xgboost.DMatrix(X, enable_categorical=True)
        return booster.get_booster().predict(matrix, pred_contribs=True)

    def by_woodelf() -> np.ndarray:
        return WoodelfExplainer(plain, codes).shap_values(codes, verbose=False)

    def by_shap() -> np.ndarray:
        return shap.TreeExplainer(plain, masker).shap_values(
            codes[:SHAP_ROWS], check_additivity=False
        )

    runs = {
        "XGBoost's `pred_contribs`, path-dependent": own,
        "`evaluate`, log-odds": partial(evaluate, booster, X, output="logit"),
        "woodelf": by_woodelf,
        f"shap, timed on {SHAP_ROWS} rows and scaled": by_shap,
    }
    seconds = race(*runs.values())
    seconds[-1] *= ROWS / SHAP_ROWS
    header("Values for 4,000 rows", "Time", "Ratio", "Largest difference from ours, by size")
    for (name, run), taken in zip(runs.items(), seconds, strict=True):
        error = ""
        if run in (by_woodelf, by_shap):
            theirs = np.asarray(run())
            error = f"{np.abs(theirs - exact[: len(theirs)]).max() / np.abs(exact).max():.0e}"
        row(name, duration(taken), f"{taken / seconds[0]:.3g}", error)
    start = time.perf_counter()
    study = evaluate(booster, X)
    taken, score = time.perf_counter() - start, study.correctness().score.iloc[0]
    row(
        "`evaluate`, probability",
        duration(taken),
        f"{taken / seconds[0]:.3g}",
        f"{score:.1%} right",
    )

    print()
    header("Rows", "Time", "Memory added")
    for factor in (1, 10):
        taken, memory = in_new_process(larger, factor)
        row(f"{factor * ROWS:,}", duration(taken), f"{memory:.2f} GB")
    taken, peak, score, nodes = in_new_process(deep_forest)
    print(
        f"\n200 rows of a forest of 20 trees of {nodes:,} nodes, against 30,000: "
        f"{duration(taken)}, {peak:.1f} GB at the peak, {score:.1%} right."
    )
