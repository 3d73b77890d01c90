"""The names of categories that a model saw in fitting, where it kept them."""

from __future__ import annotations

from typing import Any

from .wrappers import members, owner, steps


def fitted_spellings(model: Any) -> set[str]:
    model = owner(model)
    # scikit-learn's encoders, and LightGBM.
    kept = getattr(model, "categories_", None) or getattr(
        getattr(model, "booster_", model), "pandas_categorical", None
    )
    if isinstance(kept, list):
        return {name for column in kept for name in column if isinstance(name, str)}
    parts = [*getattr(model, "transformers_", ()), *getattr(model, "transformer_list", ())]
    inner = steps(model) or [part[1] for part in parts] or members(model)[:1]
    return set().union(*map(fitted_spellings, inner))
