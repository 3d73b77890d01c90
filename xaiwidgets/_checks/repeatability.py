"""Is it repeatable? The share of an explanation that another seed changes."""

from __future__ import annotations

import math

import numpy as np

from .._analysis.analysis import Analysis
from .._analysis.record import Record
from .._engine.behaviour import ModelChangedError
from .._engine.live import LiveModel
from .._inputs.data import Data
from .._metrics.spot_checks import seed_noise, weighted_sample
from .._metrics.tables import Floats, Integers
from .._runtime.remote import ExecutorError
from . import reasons

_ROWS, _DEAR_ROWS = 32, 4
# Drawn evenly, so that a share of them speaks for all the rows.
_RERUN_ROWS = 200


def rows_rerun(data: Data) -> int:
    """Return how many rows another seed is tried on. Those explained in pieces are dear."""
    return min(
        len(data), _ROWS if data.player_noun is None else _ROWS // 2 if data.ragged else _DEAR_ROWS
    )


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
    rows, chances = weighted_sample(
        sizes, rows_rerun(task.data), np.random.default_rng([task.seed, 6])
    )

    both = _two_seeds(live, name, attributions, rows)
    return math.nan if both is None else seed_noise(both[0] * units, both[1] * units, 1 / chances)


def reruns_of(analysis: Analysis, name: str) -> tuple[Integers, Floats] | None:
    """Return some rows, and the share of each one's top reasons that another seed keeps."""
    record, live, known = analysis.record, analysis.live, analysis.record.findings.reruns
    if live and name not in known and live.explainers[name].reruns:
        rows, kept = np.arange(len(record.data)), np.ones(len(record.data))
        if live.explainers[name].random:
            most = rows_rerun(record.data) if record.data.player_noun else _RERUN_ROWS
            rows = np.sort(np.random.default_rng([record.seed, 7]).permutation(rows)[:most])
            try:
                both = _two_seeds(live, name, record.attributions[name], rows)
            except ModelChangedError:
                both = None
            if both is None:
                return None
            first, second = (reasons.comparable(record, name, one) for one in both)
            kept = reasons.shared(first, second, reasons.count_for(record))
        known[name] = np.array([rows, kept])
    return (known[name][0].astype(np.int64), known[name][1]) if name in known else None


def keep(analysis: Analysis) -> None:
    """Rerun now, so that a saved study gives the same report."""
    for name in analysis.record.findings.correctness:
        reruns_of(analysis, name)


def _two_seeds(
    live: LiveModel, name: str, attributions: Floats, rows: Integers
) -> tuple[Floats, Floats] | None:
    task = live.task

    def again(seed: int) -> Floats:
        return live.explain_again(name, live.wanted[name], seed, rows)

    try:
        # A function that gets all rows at once may answer otherwise for fewer of them.
        by_row = live.explainers[name].calls_per_row(task)
        return attributions[rows] if by_row else again(task.seed), again(task.seed + 1)
    except (ModelChangedError, ExecutorError):
        raise
    except Exception:  # noqa: BLE001  # the user's code may raise anything
        return None
