"""Every check. The verdict, the report, `Study.save` and the explorer's tabs all read this list."""

from __future__ import annotations

import contextlib

from .._analysis.analysis import Analysis
from .._engine.behaviour import ModelChangedError
from . import (
    agreement,
    bounds,
    breakdown,
    correctness,
    faithfulness,
    field_metrics,
    grounding,
    layers,
    seed_noise,
    steadiness,
    uncertainty,
    weak_spots,
)
from .check import Check, Cost
from .feature_changes import feature_changes
from .features import off_data

CHECKS = [
    Check(
        "correctness",
        correctness.correctness,
        Cost.SLOW,
        sentences=correctness.caps,
        keep=correctness.judgements,
    ),
    Check("steadiness", steadiness.steadiness, Cost.RERUNS, keep=steadiness.steadiness),
    Check("regions", weak_spots.regions, Cost.RERUNS, keep=weak_spots.keep),
    Check("noise", seed_noise.sampling_noise, Cost.RERUNS, keep=seed_noise.keep),
    Check("sweep", seed_noise.sample_sweep, Cost.RERUNS),
    Check("faithfulness", faithfulness.faithfulness, Cost.SLOW, keep=faithfulness.keep),
    off_data.CHECK,
    Check(
        "grounding",
        grounding.gains,
        sentences=grounding.sentences,
        leads=True,
        keep=grounding.gains,
    ),
    Check("agreement", agreement.agreement),
    Check("field_metrics", field_metrics.field_metrics, Cost.RERUNS),
    Check("breakdown", breakdown.breakdown),
    Check("features", feature_changes),
    Check("differences", uncertainty.differences),
    Check("guarantees", bounds.bounds_at_levels, Cost.SLOW),
    Check("layers", layers.layers, Cost.SLOW, keep=layers.keep),
    Check("ranks", layers.explanation_ranks),
]


def named(name: str) -> Check:
    return {check.name: check for check in CHECKS}[name]


def sentences(analysis: Analysis, *, leading: bool = False) -> list[str]:
    said: list[str] = []
    for check in CHECKS:
        with contextlib.suppress(ModelChangedError):  # the verdict's first sentence says so
            if check.sentences and check.leads == leading:
                said += check.sentences(analysis)
    return said


def keep_all(analysis: Analysis) -> None:
    for check in CHECKS:
        with contextlib.suppress(ModelChangedError):
            if check.keep and analysis.live:
                check.keep(analysis)
