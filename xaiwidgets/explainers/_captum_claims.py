"""What captum's methods claim to compute, with the options that the user gave them."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._basics import checks
from .._data.data import Floats
from ._questions.base import Question
from ._questions.hiding import Cover, Hiding
from ._questions.path import Path
from ._questions.shapley import Shapley
from ._questions.slope import Slope
from ._task import Task

_SHAPLEY = ("ShapleyValues", "ShapleyValueSampling", "KernelShap")


def captum_questions(method: Any, options: dict[str, Any], task: Task) -> list[Question]:
    """Any other method or option defines a quantity of its own, and so is not judged."""
    inner, data = getattr(method, "attribution_method", method), task.data
    kind, signed = type(inner).__name__, not options.get("abs", True)
    if inner is not method:  # a NoiseTunnel
        sigma, plain = (
            options.get("stdevs", 1.0),
            options.get("nt_type", "smoothgrad") == "smoothgrad",
        )
        smooths = kind == "Saliency" and plain and np.isscalar(sigma)
        return [Slope(float(sigma), in_spreads=False, signed=signed)] if smooths else []
    if kind == "Saliency":
        return [Slope(0, signed=signed)]
    starts = _baselines(options.get("baselines"), task)
    if kind == "GradientShap" and inner.multiplies_by_inputs and not options.get("stdevs"):
        return [Path(starts, "a given background")]
    if len(starts) > 1 or options.get("feature_mask") is not None or not inner.multiplies_by_inputs:
        return []
    by_kind: dict[str, Question] = {"IntegratedGradients": Path.from_row(starts, data)}
    by_kind["InputXGradient"] = Path(starts, "zero", at_row=True)
    if not data.groups:  # captum hides one-hot columns one by one
        by_kind |= dict.fromkeys(_SHAPLEY, Shapley(starts))
        by_kind["FeatureAblation"] = Hiding.one_at_a_time(Cover(data.feature_of, starts[0]))
    return [by_kind[kind]] if kind in by_kind else []


def _baselines(given: Any, task: Task) -> Floats:
    given = given[0] if isinstance(given, tuple) else given
    rows = checks.as_floats("baselines", 0 if given is None else given)
    width = task.data.values.shape[1]
    return rows.reshape(-1, width) if rows.size % width == 0 else np.full((1, width), rows.mean())
