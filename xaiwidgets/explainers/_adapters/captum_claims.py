"""What captum's methods claim to compute, with the options that the user gave them."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._basics import checks
from ..._inputs.data import Data, Floats
from ..._inputs.masker import Masker
from .._estimands.base import Estimand
from .._estimands.occlusion import OcclusionEffect
from .._estimands.path import Path
from .._estimands.shapley import Shapley
from .._estimands.slope import Slope
from .._task import Task

_SHAPLEY = ("ShapleyValues", "ShapleyValueSampling", "KernelShap")


def captum_estimands(method: Any, options: dict[str, Any], task: Task) -> list[Estimand]:
    """Any other method or option defines a quantity of its own, and so is not judged."""
    inner, data = getattr(method, "attribution_method", method), task.data
    kind = type(inner).__name__
    if kind == "Saliency":  # perhaps in a NoiseTunnel
        sigma = 0 if inner is method else options.get("stdevs", 1.0)
        sigma, signed = float(np.ravel(sigma)[0]), not options.get("abs", True)
        plain = options.get("nt_type", "smoothgrad") == "smoothgrad" and (signed or not data.groups)
        return [Slope(sigma, in_spreads=not sigma, signed=signed)] if plain else []
    starts = _baselines(options.get("baselines"), data)
    # KernelShap says that it does not multiply by the inputs, and yet gives contributions.
    if (
        inner is not method
        or starts is None
        or not (inner.multiplies_by_inputs or kind in _SHAPLEY)
    ):
        return []
    if kind == "GradientShap" and not options.get("stdevs"):
        return [Path(starts, "a given background")]
    if len(starts) > 1 or options.get("feature_mask") is not None:
        return []
    by_kind: dict[str, Estimand] = {"IntegratedGradients": Path.from_row(starts, data)}
    by_kind["InputXGradient"] = Path(starts, "zero", at_row=True)
    if not data.groups:  # captum hides one-hot columns one by one
        by_kind |= dict.fromkeys(_SHAPLEY, Shapley(starts))
        by_kind["FeatureAblation"] = OcclusionEffect.one_at_a_time(
            Masker.of(data.feature_of, data.feature_of, starts)
        )
        parts = data.partition()
        if options.get("sliding_window_shapes") == options.get("strides") == parts.window:
            by_kind["Occlusion"] = OcclusionEffect.one_at_a_time(
                Masker.of(parts.of_feature, data.feature_of, starts)
            )
    return [by_kind[kind]] if kind in by_kind else []


def _baselines(given: Any, data: Data) -> Floats | None:
    """Return them as rows, or None if a function draws them."""
    given = given[0] if isinstance(given, tuple) else given
    if callable(given):
        return None
    rows = checks.as_floats("baselines", 0 if given is None else given)
    return (rows + np.zeros((1, *data.row_shape))).reshape(-1, data.values.shape[1])
