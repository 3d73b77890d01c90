"""The batched explainers against captum, lime and shap, on the example networks."""

import warnings

import xaiwidgets as xw

from .peers import METHODS, Match
from .timing import duration, header, row


def main() -> None:
    warnings.simplefilter("ignore")
    header("Data", "Explainer", "Library", "xaiwidgets", "Times faster")
    for name in ("iris", "breast_cancer", "mnist"):
        model, X, _ = xw.examples.load(name)
        match = Match(model, X[:500])
        for method in METHODS:
            theirs, ours = match.seconds(method)
            row(name, method, duration(theirs), duration(ours), f"{theirs / ours:.1f}")
