"""The results that statsmodels' `fit` returns, from its array and formula interfaces."""

from __future__ import annotations

import re
from typing import Any

import pandas as pd

_CLASSIFYING = {"BinaryModel", "OrderedModel", "Binomial"}


def is_results(thing: object) -> bool:
    kind = type(thing)
    ours = kind.__module__.startswith("statsmodels.") and "Results" in kind.__name__
    return ours and hasattr(thing, "predict")


def classifies(results: Any) -> bool:
    kinds = (*type(results.model).__mro__, type(getattr(results.model, "family", None)))
    return any(kind.__name__ in _CLASSIFYING for kind in kinds)


def fitted_names(results: Any) -> list[Any] | None:
    data = results.model.data
    if _terms(results) is None:
        return list(data.orig_exog) if isinstance(data.orig_exog, pd.DataFrame) else None
    return _mentioned(results, r"(?<![\w.]){}(?![\w.(])") or None


def category_names(results: Any) -> list[Any]:
    return _mentioned(results, r"\bC\(\s*(Q\(.|`)?{}(.\)|`)?\s*[,)]")


def _terms(results: Any) -> str | None:
    formula = getattr(results.model, "formula", None)
    return formula.partition("~")[2] if isinstance(formula, str) else None


def _mentioned(results: Any, pattern: str) -> list[Any]:
    """Return the columns that the formula's right side holds in this pattern."""
    terms, table = _terms(results), getattr(results.model.data, "frame", None)
    if terms is None or not isinstance(table, pd.DataFrame):
        return []
    found = []
    # The longest first, so that "age" is not found within Q("age group").
    for name in sorted(table.columns, key=lambda name: -len(str(name))):
        terms, count = re.subn(pattern.format(re.escape(str(name))), " ", terms)
        found += [name] * bool(count)
    return [name for name in table.columns if name in found]
