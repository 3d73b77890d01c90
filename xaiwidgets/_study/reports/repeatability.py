"""Is it repeatable? The share of an explanation that another seed changes."""

from __future__ import annotations

import math

import numpy as np

from ..._explaining.behaviour import ModelChangedError
from ..._explaining.live import LiveModel
from ..._metrics.spot_checks import seed_noise, weighted_sample
from ..._metrics.tables import Floats
from ..._runtime.remote import ExecutorError
from ..record import Record

_ROWS = 32


def noise_of(live: LiveModel, record: Record, name: str) -> float:
    known = record.findings.noise
    if name not in known:
        known[name] = measure_noise(live, name, record.attributions[name])
    return known[name]


def measure_noise(live: LiveModel, name: str, attributions: Floats) -> float:
    """Return NaN for what cannot be run again on some of the rows, such as a fixed array."""
    explainer, task = live.explainers[name], live.task
    if not (explainer.reruns and explainer.random):
        return 0.0 if explainer.reruns else math.nan
    units = task.data.weights_for(explainer.unit)
    sizes = np.einsum("ij,ij,j->i", attributions, attributions, units**2)
    rows, chances = weighted_sample(sizes, _ROWS, np.random.default_rng([task.seed, 6]))

    def again(seed: int) -> Floats:
        return live.explain_again(name, live.wanted[name], seed, rows)

    try:
        # A function that gets all rows at once may answer otherwise for fewer of them.
        first = attributions[rows] if explainer.calls_per_row(task) else again(task.seed)
        return seed_noise(first * units, again(task.seed + 1) * units, 1 / chances)
    except (ModelChangedError, ExecutorError):
        raise
    except Exception:  # noqa: BLE001  # the user's code may raise anything
        return math.nan
