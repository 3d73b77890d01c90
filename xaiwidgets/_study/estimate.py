"""How long a study of a large model will take, said before the work starts."""

from __future__ import annotations

import time

import numpy as np

from .._analysis.analysis import Analysis
from .._basics.wording import counted
from .._checks.sanity_checks import STEPS
from .._checks.seed_noise import rows_rerun
from .._metrics.spot_checks import RUNS

_WORTH_SAYING_SECONDS = 10
_TIMED_ROWS, _CHECKED_ROWS = 16, 24


def estimate(analysis: Analysis) -> str | None:
    live, data = analysis.live, analysis.record.data
    if live is None or data.player_noun is None:
        return None
    task = live.task
    rows = data.values[: min(_TIMED_ROWS, task.model.batch_rows)]
    with live.held():
        start = time.perf_counter()
        task.model.outputs(rows)
        each = (time.perf_counter() - start) / len(np.unique(rows, axis=0))
    explaining = checking = 0
    for label, explainer in live.explainers.items():
        calls = explainer.calls_per_row(task) or 0
        explaining += calls * len(data) * analysis.copies
        checking += calls * rows_rerun(data) * (explainer.random and not explainer.has_errors)
        probes = [
            one.calls(data, data.feature_count, by_gradient=True) for one in live.estimands(label)
        ]
        checking += min(len(data), _CHECKED_ROWS) * (RUNS * sum(probes) or 4 * STEPS)
    if each * (explaining + checking) < _WORTH_SAYING_SECONDS:
        return None
    return (
        f"Estimate: about {_duration(each * explaining)} to explain, and "
        f"{_duration(each * checking)} or more for a verdict ({explaining + checking:,} passes "
        f"through the model, at {1000 * each:.0f} ms each). What is cached takes no time."
    )


def _duration(seconds: float) -> str:
    if seconds > 90:
        return counted(round(seconds / 60), "minute")
    return counted(round(seconds), "second")
