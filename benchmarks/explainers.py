"""The batched explainers against captum, lime and shap, on the example networks."""

import warnings
from functools import partial

import xaiwidgets as xw

from .peers import METHODS, Match
from .timing import duration, header, row, seconds


def main() -> None:
    warnings.simplefilter("ignore")
    header("Data", "Explainer", "Library", "xaiwidgets", "Times faster", "Less the checks")
    for name in ("iris", "breast_cancer", "mnist"):
        model, X, _ = xw.examples.load(name)
        match = Match(model, X[:500])
        for method in METHODS:
            theirs, ours = match.library_seconds(method), seconds(match.ours(method))
            # What every call spends on checking and copying the model, whatever it explains.
            fixed = seconds(partial(xw.evaluate, model, match.X, [], cache=False))
            ratios = f"{theirs / ours:.1f}", f"{theirs / (ours - fixed):.1f}"
            row(name, method, duration(theirs), duration(ours), *ratios)
