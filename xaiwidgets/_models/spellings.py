"""Refusing a category that the model knows only in another spelling."""

from __future__ import annotations

from typing import Any

import pandas as pd

from .._inputs.data import Data, OwnForm
from .._inputs.levels import RESPELL, misspellings
from .fidelity import agree
from .meta_estimators import members, steps
from .model import Model
from .object_graph import outermost_estimators
from .trials.attempts import attempt

_ROWS_TRIED = 64


def require_known_spellings(model: Model, data: Data) -> None:
    """Raise unless the model answers alike for both spellings, as one that tidies text does."""
    if not data.levels or isinstance(model.form, OwnForm):
        return
    fitted = fitted_categories(model)
    for column, names in data.levels.items():
        if column in data.free_text:
            continue
        # Of the fitted columns, that which shares the most names with this one is its own.
        known = max(
            fitted,
            key=lambda own: (
                len(own & {*names}) + len(misspellings(names, own)),
                len(own & {*names}),
            ),
            default=set(),
        )
        for name, spelt in misspellings(names, known).items():
            if _tells_apart(model, data, column, name, spelt):
                raise ValueError(
                    f"Column {data.column_name(column)!r} has {name!r}, which the model knows only "
                    f"as {spelt!r}, and so takes for another category. {RESPELL}"
                )


def fitted_categories(model: Model) -> list[set[str]]:
    return [names for one in outermost_estimators(model.user) for names in _fitted_names(one)]


def _tells_apart(model: Model, data: Data, column: int, name: str, spelt: str) -> bool:
    assert not isinstance(model.form, OwnForm)
    names, rows = data.levels[column], data.values[:_ROWS_TRIED].copy()
    wider = model.with_form(model.form.with_levels({column: pd.Series([spelt])}))
    found = []
    for code in (names.index(name), len(names)):
        rows[:, column] = code
        found.append(attempt(wider.outputs, rows))
    first, second = found
    return isinstance(second, Exception) or not agree(first, second)


def _fitted_names(model: Any) -> list[set[str]]:
    """Return the categories of each column that scikit-learn's encoders or LightGBM kept."""
    kept = getattr(model, "categories_", None) or getattr(
        getattr(model, "booster_", model), "pandas_categorical", None
    )
    if isinstance(kept, list):
        return [{name for name in column if isinstance(name, str)} for column in kept]
    parts = [*getattr(model, "transformers_", ()), *getattr(model, "transformer_list", ())]
    inner = steps(model) or [part[1] for part in parts] or members(model)[:1]
    return [names for one in inner for names in _fitted_names(one)]
