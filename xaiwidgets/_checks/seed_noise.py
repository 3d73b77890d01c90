"""Is it repeatable? Seed noise is the relative error that an explainer's random draws cause.

It comes from the standard errors where there are any, and otherwise from another seed.
"""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd

from .._analysis.analysis import Analysis
from .._analysis.record import RIGHT_WITHIN, Record
from .._basics import checks
from .._engine.behaviour import ModelChangedError
from .._engine.live import LiveModel
from .._inputs.data import Data
from .._metrics.spot_checks import weighted_sample
from .._metrics.tables import Floats, Integers, quotient
from .._metrics.vectors import norms
from .._runtime.remote import ExecutorError
from ..explainers._base import Explainer
from ..explainers._sampling import REPLICATES, relative_error, widening
from . import reasons

_ROWS, _DEAR_ROWS = 32, 4
# Drawn evenly, so that a share of them speaks for all the rows.
_RERUN_ROWS = 200


def rows_rerun(data: Data) -> int:
    """Return how many rows another seed is tried on. Those explained in pieces are dear."""
    if data.player_noun is None:
        return min(len(data), _ROWS)
    return min(len(data), _ROWS // 2 if data.ragged else _DEAR_ROWS)


def seed_deviation(runs: Any) -> Floats:
    """Return each attribution's standard deviation over runs with different seeds."""
    return np.asarray(np.std(runs, axis=0, ddof=1))


def own_errors(record: Record, name: str) -> Floats | None:
    """Return the explainer's standard errors at their plain size, unless they rest on too few."""
    errors, settings = record.errors_of(name), record.methods[name].settings
    counts = [one for one in map(settings.get, ("samples", "background")) if one]
    if errors is None or (errors.any() and min(counts, default=REPLICATES) < REPLICATES):
        return None
    return errors / widening(REPLICATES)


def noise_of(live: LiveModel, record: Record, name: str) -> float:
    """Return NaN for what cannot be run again on some of the rows, such as a fixed array."""
    known, values = record.findings["seed_noise"], record.attributions[name]
    if name in known:
        return float(known[name])
    explainer, data = live.explainers[name], record.data
    units, noise = record.weights_of(name), math.nan
    if (errors := own_errors(record, name)) is not None:
        noise = relative_error(values, errors, units)
    elif explainer.reruns and not explainer.random:
        noise = 0.0
    elif explainer.reruns:
        sizes = np.einsum("ij,ij,j->i", values, values, units**2)
        generator = np.random.default_rng([record.seed, 6])
        rows, chances = weighted_sample(sizes, rows_rerun(data), generator)
        if both := _two_seeds(live, name, values, rows):
            noise = noise_between(both, units / np.sqrt(chances)[:, None])
    known[name] = noise
    return noise


def noise_between(runs: Any, units: Floats) -> float:
    """Return the seed noise that two or more runs show."""
    return relative_error(np.sqrt(np.mean(np.square(runs), axis=0)), seed_deviation(runs), units)


def sampling_noise(analysis: Analysis, r: float | None, seeds: int, rows: Any) -> pd.DataFrame:
    live, record = analysis.live_model("Measuring sampling noise"), analysis.record
    seeds = checks.whole_number("seeds", seeds, 2)
    chosen = None if rows is None else analysis.rows(rows)
    names = [name for name in record.attributions if live.explainers[name].random]
    found = {}
    for name, table in analysis.tables(names, r).items():
        runs = _runs(live, name, live.wanted[name], chosen, seeds)
        # Neighbours are compared in the study's own distance, so here the seeds must be too.
        moves = [analysis.space.changes(name, run, runs[:k]) for k, run in enumerate(runs) if k]
        tops = [np.abs(run * record.weights_of(name)).argmax(axis=1) for run in runs]
        found[name] = (
            np.mean([norms(a - b, record.p) for a, b in itertools.combinations(runs, 2)]),
            _noise_in_use(analysis, name, chosen, seeds),
            float(quotient(np.hstack(moves).mean(), table.mean_change[0])),
            np.mean([a != b for a, b in itertools.combinations(tops, 2)]),
            len(runs[0]),
        )
    columns = ["seed_change", "relative_to_size", "relative_to_neighbours", "top_feature_changes"]
    index = pd.Index(list(found), name="explainer")
    return pd.DataFrame(found.values(), index, [*columns, "rows"])


def sample_sweep(analysis: Analysis, rows: Any, error: float = RIGHT_WITHIN) -> pd.DataFrame:
    live, record = analysis.live_model("A sweep over samples"), analysis.record
    chosen = None if rows is None else analysis.rows(rows)
    table, size = [], len(record.data if chosen is None else chosen)
    for name in record.attributions:
        sweeps = live.wanted[name].sweeps(live.task)
        units = record.weights_of(name)
        for setting, variants in sweeps.items():
            now = record.methods[name].settings.get(setting)
            # Beside a sweep of the background, that of the samples holds the background still.
            is_whole = setting == list(sweeps)[-1]
            noise = {
                count: _noise_in_use(analysis, name, chosen, 2)
                if count == now and is_whole
                else noise_between(_runs(live, name, explainer, chosen, 2), units)
                for count, explainer in variants.items()
            }
            enough = _enough(noise, error)
            if setting == "background":  # a background of all the rows leaves nothing to chance
                enough = min(enough, len(record.data.population))
            table += [(name, setting, n, one, n == now, enough, size) for n, one in noise.items()]
    columns = ["explainer", "setting", "count", "relative_to_size", "in_use", "enough", "rows"]
    return pd.DataFrame(table, columns=columns).set_index(columns[:3])


def _noise_in_use(analysis: Analysis, name: str, rows: Integers | None, seeds: int) -> float:
    live, record = analysis.live_model("Measuring sampling noise"), analysis.record
    if rows is None:
        return noise_of(live, record, name)
    units = record.weights_of(name)
    if (errors := own_errors(record, name)) is not None:
        return relative_error(record.attributions[name][rows], errors[rows], units)
    return noise_between(_runs(live, name, live.wanted[name], rows, seeds), units)


def _runs(
    live: LiveModel, name: str, explainer: Explainer, rows: Integers | None, seeds: int
) -> list[Floats]:
    return [live.explain_again(name, explainer, live.task.seed + k, rows) for k in range(seeds)]


def _enough(noise: dict[int, float], error: float) -> int:
    """Return the least count tried from which all are quiet, or else go on as 1 / √count."""
    loud = [count for count, value in noise.items() if value > error]
    most = max(noise)
    if most in loud:
        return math.ceil(most * (noise[most] / error) ** 2)
    return min(count for count in noise if count > max(loud, default=0))


def reruns_of(analysis: Analysis, name: str) -> tuple[Integers, Floats] | None:
    """Return some rows, and the share of each one's top reasons that another seed keeps."""
    record, live, known = analysis.record, analysis.live, analysis.record.findings["reruns"]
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
