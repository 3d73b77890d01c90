"""A reader for each library. It takes a model and rows that hold every category, as given to it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...._models import boosters
from ..ensemble import Parsed
from . import catboost, lightgbm, sklearn, xgboost

Reader = Callable[[Any, Any], Parsed]


def reader_for(model: Any) -> Reader | None:
    """Return None for a model that is not made of trees."""
    if library := boosters.library_of(model):
        if library == "xgboost" and boosters.is_linear(model):
            return None
        return {"xgboost": xgboost, "lightgbm": lightgbm, "catboost": catboost}[library].read  # type: ignore[no-any-return]
    return sklearn.reader_for(model)
