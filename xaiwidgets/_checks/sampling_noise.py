"""How much of an explanation is the sampler's doing."""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd

from .._analysis.analysis import Analysis
from .._basics import checks
from .._metrics.tables import Floats, quotient
from .._metrics.vectors import norms
from .agreement import importance


def sampling_noise(analysis: Analysis, r: float | None, seeds: int, rows: Any) -> pd.DataFrame:
    live, record = analysis.live_model("Measuring sampling noise"), analysis.record
    seeds = checks.whole_number("seeds", seeds, 2)
    chosen = None if rows is None else analysis.rows(rows)
    names = [name for name in record.attributions if live.explainers[name].random]
    found = {}
    for name, table in analysis.tables(names, r).items():
        runs = [
            live.explain_again(name, live.wanted[name], live.task.seed + k, chosen)
            for k in range(seeds)
        ]
        change, size = _change_and_size(runs, record.p)
        near = quotient(table.row_change.sum(), table.distances.row_pairs.sum())
        # Neighbours are compared in the study's own distance, so here the seeds must be too.
        moves = [analysis.space.changes(name, run, runs[:k]) for k, run in enumerate(runs) if k]
        tops = [importance(record, name, run).argmax(axis=1) for run in runs]
        found[name] = (
            change,
            float(quotient(change, size)),
            float(quotient(np.hstack(moves).mean(), near)),
            np.mean([a != b for a, b in itertools.combinations(tops, 2)]),
            len(runs[0]),
        )
    columns = [
        "seed_change",
        "relative_to_size",
        "relative_to_neighbours",
        "top_feature_changes",
        "rows",
    ]
    return pd.DataFrame(found.values(), pd.Index(list(found), name="explainer"), columns)


def sample_sweep(analysis: Analysis, tolerance: float, rows: Any) -> pd.DataFrame:
    live, record = analysis.live_model("A sweep over samples"), analysis.record
    tolerance = checks.positive_number("tolerance", tolerance)
    chosen = None if rows is None else analysis.rows(rows)
    table = []
    for name in record.attributions:
        for setting, variants in live.wanted[name].sweeps(live.task).items():
            noise = {}
            for count, explainer in variants.items():
                runs = [
                    live.explain_again(name, explainer, live.task.seed + k, chosen) for k in (0, 1)
                ]
                noise[count] = float(np.nan_to_num(quotient(*_change_and_size(runs, record.p))))
            enough = _enough(noise, tolerance)
            if setting == "background":  # a background of all the rows leaves nothing to chance
                enough = min(enough, len(record.data))
            now = record.methods[name].settings.get(setting)
            table += [
                (name, setting, count, value, count == now, enough, len(runs[0]))
                for count, value in noise.items()
            ]
    columns = ["explainer", "setting", "count", "relative_to_size", "in_use", "enough", "rows"]
    return pd.DataFrame(table, columns=columns).set_index(columns[:3])


def _change_and_size(runs: list[Floats], p: float) -> tuple[float, float]:
    changes = [norms(a - b, p).mean() for a, b in itertools.combinations(runs, 2)]
    return float(np.mean(changes)), float(np.mean([norms(run, p).mean() for run in runs]))


def _enough(noise: dict[int, float], tolerance: float) -> int:
    """Return the least count tried from which all are quiet, or else go on as 1 / √count."""
    loud = [count for count, value in noise.items() if value > tolerance]
    most = max(noise)
    if most in loud:
        return math.ceil(most * (noise[most] / tolerance) ** 2)
    return min(count for count in noise if count > max(loud, default=0))
