"""Shapley values of trees on the credit table, beside XGBoost's own, woodelf and shap."""

import argparse
import subprocess
import tempfile
import time
import timeit
import warnings
from functools import partial

import numpy as np
import pandas as pd
import shap
import xgboost
from sklearn.ensemble import RandomForestRegressor
from woodelf import WoodelfExplainer

import xaiwidgets as xw
from xaiwidgets.explainers._sampling import REPLICATES, widening

from .credit import ROWS, as_numbers, credit
from .scale import peak_gigabytes
from .timing import duration, header, in_new_process, race, row

SHAP_ROWS = 20
TIMING = """
import timeit, numpy, xgboost
booster, rows = xgboost.Booster(model_file="model.json"), numpy.load("rows.npy")
run = lambda: booster.predict(xgboost.DMatrix(rows), pred_contribs=True, validate_features=False)
print(xgboost.__version__, min(timeit.repeat(run, number=1, repeat=5)))
"""
evaluate = partial(xw.evaluate, explainers=["shap"], scale="standard", cache=False, progress=False)


def own_error(study: xw.Study) -> float:
    """The size of the standard errors, over that of the values."""
    errors, values = study.standard_errors("shap"), study.to_frame("shap")
    return float(np.linalg.norm(errors) / np.linalg.norm(values) / widening(REPLICATES))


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
    return [seconds, peak_gigabytes(), own_error(study), nodes]


def in_other_python(python: str, model: xgboost.XGBClassifier, codes: pd.DataFrame) -> list[str]:
    """Return the version of another environment's XGBoost, and its best time of five."""
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(f"{folder}/model.json")
        np.save(f"{folder}/rows.npy", codes.to_numpy())
        return subprocess.check_output([python, "-c", TIMING], cwd=folder, text=True).split()


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", help="a Python with a newer XGBoost, to time as well")
    parser.add_argument("--quick", action="store_true", help="leave out the larger studies")
    options = parser.parse_args(arguments)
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
    for tolerance in (0.05, 0.02):
        start = time.perf_counter()
        study = evaluate(booster, X, explainers=[xw.explainers.SHAP(tolerance=tolerance)])
        taken, error = time.perf_counter() - start, own_error(study)
        name = f"`evaluate`, probability, to {tolerance}"
        row(name, duration(taken), f"{taken / seconds[0]:.3g}", f"{error:.3f}, relative")
    if options.python:
        version, theirs = in_other_python(options.python, plain, codes)
        run = partial(evaluate, plain, codes, output="logit")
        ratio = min(timeit.repeat(run, number=1, repeat=5)) / float(theirs)
        print(f"\nXGBoost {version} takes {duration(float(theirs))}; ours is {ratio:.2f} of that.")
    if options.quick:
        return

    print()
    header("Rows", "Time", "Memory added")
    for factor in (1, 10):
        taken, memory = in_new_process(larger, factor)
        row(f"{factor * ROWS:,}", duration(taken), f"{memory:.2f} GB")
    taken, peak, error, nodes = in_new_process(deep_forest)
    print(
        f"\n200 rows of a forest of 20 trees of {nodes:,} nodes, against 30,000: "
        f"{duration(taken)}, {peak:.1f} GB at the peak, with an error of {error:.3f}."
    )
