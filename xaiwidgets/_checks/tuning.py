"""The cheapest settings with which an explainer is right and repeatable."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .._analysis.analysis import Analysis
from .._engine.probing import Prober, calls_in
from ..explainers._base import Explainer
from .correctness import NO_SIGNAL, in_model_units
from .seed_noise import noise_between

# The budget, in calls of the model for one row: this many times those in use, or the second.
_MOST_FACTOR, _AFFORDABLE_CALLS = 16, 2**17
_SEEDS, _ROWS, _PROBING_SECONDS = 3, 150, 10

Counts = tuple[int, ...]  # one for each setting


class _Trial(NamedTuple):
    shortfall: float  # the larger of its relative error and its seed noise
    calls: int
    explainer: Explainer


def tune(analysis: Analysis, name: str, error: float) -> Explainer:
    analysis.require_explainer(name)
    live = analysis.live_model("Tuning")
    given: Any = live.wanted[name]
    task, ranges = live.task, given.tunable(live.task)
    prober = _probed(analysis, name, error)
    budget = max(_MOST_FACTOR * (live.explainers[name].calls_per_row(task) or 0), _AFFORDABLE_CALLS)

    @cache
    def tried(counts: Counts) -> _Trial:
        explainer = given.with_counts(**dict(zip(ranges, counts, strict=True)))
        calls = explainer.settled(task).calls_per_row(task)
        shortfall = (
            _shortfall(analysis, name, explainer, prober, error) if calls <= budget else math.inf
        )
        return _Trial(shortfall, calls, explainer)

    def scaled(counts: Counts, factor: float) -> list[Counts]:
        """Return the counts with each setting in turn moved by this factor, where it can move."""
        moved = [
            (*counts[:k], min(max(int(counts[k] * factor), least), most), *counts[k + 1 :])
            for k, (least, most) in enumerate(ranges.values())
        ]
        return [one for one in moved if one != counts]

    counts = tuple(least for least, _ in ranges.values())
    while (now := tried(counts)).shortfall > error:
        # Squared error falls no faster than calls rise, so a hopeless search ends early.
        hopeless = given.random and now.shortfall**2 * now.calls > 2 * error**2 * budget
        steps = [] if hopeless else [c for c in scaled(counts, 2) if tried(c).calls <= budget]
        if not steps:
            at = ", ".join(
                f"{setting}={count:,}" for setting, count in zip(ranges, counts, strict=True)
            )
            raise ValueError(
                f"No settings within the budget of {budget:,} calls of the model a row make "
                f"{name!r} right and repeatable to {error:.1%}: {at or 'as it is'} leaves "
                f"an error of {now.shortfall:.0%}. Raise error=, or use another explainer."
            )
        counts = min(steps, key=lambda step: tried(step).shortfall)
    while fewer := [one for one in scaled(counts, 0.5) if tried(one).shortfall <= error]:
        counts = min(fewer, key=lambda step: tried(step).calls)
    return tried(counts).explainer


def _probed(analysis: Analysis, name: str, error: float) -> Prober:
    """Measure the explainer's own question, closely enough to tell a shortfall of `error`."""
    live = analysis.live_model("Tuning")
    given = live.wanted[name]
    estimands = given.estimands(live.task) if given.built_in else []
    if not estimands:
        raise ValueError(
            f"{name!r} has no settings that can be tuned. Tune 'ig', 'smoothgrad', 'lime', 'shap' "
            "or 'image_lime', or their objects from xw.explainers."
        )
    claims = in_model_units(analysis, name, analysis.record.attributions[name])
    prober = Prober(live, estimands[0], [claims], _ROWS)
    most = min(prober.limit, calls_in(live, _PROBING_SECONDS))
    while prober.rounds.truth.noise_floor > error**2 / 4 and prober.can_refine(most):
        prober.rounds.refine()
    if not (prober.has_signal and prober.rounds.truth.size_margin < 1):
        raise ValueError(f'{name!r} cannot be tuned, as {NO_SIGNAL}. Try output="logit".')
    return prober


def _shortfall(
    analysis: Analysis, name: str, explainer: Explainer, prober: Prober, error: float
) -> float:
    """What passes is tried with further seeds, so that a lucky draw of a few samples does not."""
    live, cells, worst = analysis.live_model("Tuning"), prober.cells, 0.0
    units, runs = live.task.data.weights_for(explainer.unit), []
    for seed in range(live.task.seed, live.task.seed + (_SEEDS if explainer.random else 1)):
        run = live.explain_again(name, explainer, seed, cells.rows)
        found = prober.rounds.truth.error(prober.claimed(in_model_units(analysis, name, run)))
        runs.append(run)
        # Probes that are too noisy to size so small an error can still show a bias.
        is_sized = not found.is_noisy or prober.rounds.truth.noise_floor <= error**2
        noise = noise_between(runs, units / np.sqrt(cells.row_chances)[:, None]) if runs[1:] else 0
        worst = max(worst, found.value if is_sized else found.low, noise)
        if worst > error:
            return worst
    # An explainer's own review, such as IG's of its sum, sees errors in single rows.
    task, rows = live.task, cells.rows
    some = replace(task, outputs=task.outputs[rows], targets=task.targets[rows])
    is_flawed = not explainer.random and explainer.settled(task).review(some, run)[1]
    return 2 * error if is_flawed else worst
