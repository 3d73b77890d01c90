"""Asking a model which of its columns it takes as categories, although they hold numbers."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from . import boosters, stats_results
from .estimators import fitted_names, own_columns
from .meta_estimators import members, owner, steps

_ENCODERS = {"OneHotEncoder", "OrdinalEncoder", "TargetEncoder", "CategoricalNB"}

# For each column that a step gets, its position in the model's input, or None if it was computed.
Sources = list[int | None]


def declared_categories(model: Any, columns: list[Any] | None, width: int) -> set[int]:
    """Return positions in X, which has these `columns` if it is a table."""
    model = owner(model)
    sources = _input_sources(model, columns, width)
    # One that is not fitted, or not on these columns, says so better when it is run.
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        return {k for k in _categories(model, sources) if k is not None}
    return set()


def fitted_as_numbers(model: Any, X: Any) -> tuple[Any, ...]:
    """Return X's category columns that reach an XGBoost model which was fitted on numbers there.

    XGBoost would read their codes without a word. Categories that are no numbers are refused.
    """
    if not isinstance(X, pd.DataFrame) or not (coded := set(X.select_dtypes("category"))):
        return ()
    model, columns = owner(model), list(X.columns)
    found: set[int | None] = set()
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        found = _xgboost_numbers(model, _input_sources(model, columns, len(columns)))
    names = [name for k, name in enumerate(columns) if k in found and name in coded]
    for name in names:
        if X[name].cat.categories.dtype.kind not in "iufb":
            raise TypeError(
                f"Column {name!r} of X holds categories, and the model was fitted on numbers "
                "there. Give it the numbers of the training rows."
            )
    return tuple(names)


def _xgboost_numbers(model: Any, sources: Sources) -> set[int | None]:
    if boosters.library_of(model) == "xgboost":
        return set(sources) - _categories(model, sources)
    if inner := steps(model):
        for step in inner[:-1]:
            sources = sources and _output_sources(step, sources)
        return _xgboost_numbers(inner[-1], sources) if sources else set()
    return {k for _, part, given in _parts(model, sources) for k in _xgboost_numbers(part, given)}


def _input_sources(model: Any, columns: list[Any] | None, width: int) -> Sources:
    names = fitted_names(model)
    if names is None or columns is None:
        return list(range(width))
    own = own_columns(columns)
    return [columns.index(own[name]) if name in own else None for name in names]


def _categories(model: Any, sources: Sources) -> set[int | None]:
    if type(model).__name__ in _ENCODERS:
        return set(sources)
    if boosters.library_of(model):
        return {sources[k] for k in boosters.category_positions(model)}
    if stats_results.is_results(model):
        names = stats_results.fitted_names(model) or []
        return {sources[names.index(name)] for name in stats_results.category_names(model)}
    found: set[int | None] = set()
    if inner := steps(model):
        for step in inner:
            found |= _categories(step, sources)
            if not (sources := _output_sources(step, sources)):
                break
        return found
    for _, part, given in _parts(model, sources):
        found |= _categories(part, given)
    if not found and (flags := getattr(model, "is_categorical_", None)) is not None:
        found = {sources[k] for k in np.flatnonzero(flags)}
    return found


def _parts(model: Any, sources: Sources) -> list[tuple[str, Any, Sources]]:
    """Return the name, the estimator and the columns of each part that gets the model's own."""
    if type(model).__name__ != "FrozenEstimator":  # it answers for the attributes of what it holds
        if hasattr(model, "transformers_"):
            names = fitted_names(model) or []
            picks = [
                (name, one, _selected(key, names, sources))
                for name, one, key in model.transformers_
            ]
            return [pick for pick in picks if pick[2]]
        if hasattr(model, "transformer_list"):
            return [(name, one, sources) for name, one in model.transformer_list]
        if hasattr(model, "estimators_features_"):
            drawn = zip(model.estimators_, model.estimators_features_, strict=True)
            return [("", one, [sources[k] for k in own]) for one, own in drawn]
        if hasattr(model, "support_") and hasattr(model, "get_support"):
            sources = _output_sources(model, sources)
    return [("", one, sources) for one in members(model)]


def _output_sources(step: Any, sources: Sources) -> Sources:
    """Return the sources of a transformer's output, as far as it leaves values as they are."""
    kind = type(step).__name__
    if step in (None, "passthrough") or (kind == "FunctionTransformer" and step.func is None):
        return sources
    if kind == "FrozenEstimator":
        return _output_sources(step.estimator, sources)
    if inner := steps(step):
        for one in inner:
            sources = sources and _output_sources(one, sources)
        return sources
    if hasattr(step, "get_support"):
        return [sources[k] for k in step.get_support(indices=True)]
    if "Imputer" in kind and hasattr(step, "get_feature_names_out"):
        names = fitted_names(step) or [f"x{k}" for k in range(len(sources))]
        by_name = dict(zip(names, sources, strict=True))
        return [by_name.get(name) for name in step.get_feature_names_out(names)]
    places = getattr(step, "output_indices_", {})
    passed: Sources = [None] * max((place.stop for place in places.values()), default=0)
    for name, part, given in _parts(step, sources) if places else []:
        if len(kept := _output_sources(part, given)) == len(passed[places[name]]):
            passed[places[name]] = kept
    return passed


def _selected(key: Any, names: list[str], sources: Sources) -> Sources:
    """Resolve any of a ColumnTransformer's ways to pick columns."""
    if isinstance(key, slice):
        start = names.index(key.start) if isinstance(key.start, str) else key.start
        stop = names.index(key.stop) + 1 if isinstance(key.stop, str) else key.stop
        return sources[start : stop : key.step]
    parts = np.ravel(key)
    positions = np.flatnonzero(parts) if parts.dtype == bool else parts.tolist()
    return [sources[names.index(k) if isinstance(k, str) else k] for k in positions]
