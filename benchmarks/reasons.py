"""One new row beside a prepared shap explainer, and the `trusted` flag against exact values."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import shap
import xgboost

import xaiwidgets as xw
from xaiwidgets.explainers import SHAP

from .credit import ROWS, as_numbers, credit
from .peers import Match
from .timing import duration, header, race, row

SEEDS = 5
Run = Callable[[], object]
evaluate = partial(xw.evaluate, scale="standard", progress=False)


def one_row_cases() -> Iterator[tuple[str, Run, Run]]:
    X, y, _ = credit()
    X = as_numbers(X)
    booster = xgboost.XGBClassifier(n_estimators=200, max_depth=5).fit(X[:ROWS], y[:ROWS])
    for output, theirs in (("logit", "raw"), ("probability", "probability")):
        study = evaluate(booster, X[:200], ["shap"], reference=X[:ROWS], output=output)
        peer = shap.TreeExplainer(booster, X[:ROWS], model_output=theirs)
        name = f"XGBoost, {output}"
        yield name, partial(study.explain, X[-1:], "shap"), partial(peer.shap_values, X[-1:])
    model, rows, _ = xw.examples.load("breast_cancer")
    study = evaluate(model, rows[:200], [SHAP(background=rows[:20])])
    match = Match(model, rows)
    kernel = shap.KernelExplainer(lambda some: match.predict(some)[:, -1], rows[:20])
    peer_run = partial(kernel.shap_values, rows[-1:], silent=True)
    yield "A network of 30 features", partial(study.explain, rows[-1:], "shap"), peer_run


def main() -> None:
    warnings.simplefilter("ignore")
    header("One new row", "`explain`", "shap", "Ratio")
    for name, *runs in one_row_cases():
        for run in runs:
            run()
        ours, theirs = race(*runs)
        row(name, duration(ours), duration(theirs), f"{ours / theirs:.2f}")

    X, _, booster = credit()

    def reasons(explainer: SHAP, seed: int = 0) -> pd.DataFrame:
        study = evaluate(
            booster, X[ROWS:], [explainer], reference=X[:ROWS], output="logit", seed=seed
        )
        by_row = study.reason_codes("shap", sign="both").groupby("row")
        return by_row.agg(top=("feature", tuple), trusted=("trusted", "all"))

    print()
    header("Background", "Right top three, in order", "Trusted", "Right among the trusted")
    exact = reasons(SHAP())
    row("All 4,000: exact", "", f"{exact.trusted.mean():.0%}", "")
    for count in (20, 100, 500):
        runs = [reasons(SHAP(background=count), seed) for seed in range(0, 10 * SEEDS, 10)]
        right = np.concatenate([run.top == exact.top for run in runs])
        trusted = np.concatenate([run.trusted for run in runs])
        row(count, f"{right.mean():.0%}", f"{trusted.mean():.0%}", f"{right[trusted].mean():.1%}")
