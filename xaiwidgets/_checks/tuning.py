"""The cheapest settings with which an explainer is right and repeatable."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from .._analysis.analysis import Analysis
from .._basics import checks
from .._engine.probing import Prober
from .._metrics.spot_checks import seed_noise
from ..explainers._base import Explainer
from .correctness import NO_SIGNAL, in_model_units

# The budget, in calls of the model for one row: this many times those in use, or the second.
_MOST_FACTOR, _AFFORDABLE_CALLS = 16, 2**17
_SEEDS, _ROWS = 3, 150

Counts = tuple[int, ...]  # one for each setting


class _Trial(NamedTuple):
    shortfall: float  # the larger of the share that is wrong and the share that is noise
    calls: int
    explainer: Explainer


def tune(analysis: Analysis, name: str, tolerance: float) -> Explainer:
    analysis.require_explainer(name)
    if not checks.positive_number("tolerance", tolerance) < 1:
        raise ValueError(f"tolerance must be a share below 1, such as 0.05; got {tolerance!r}.")
    live = analysis.live_model("Tuning")
    given: Any = live.wanted[name]
    task, ranges = live.task, given.tunable(live.task)
    prober = _probed(analysis, name, tolerance)
    budget = max(_MOST_FACTOR * (live.explainers[name].calls_per_row(task) or 0), _AFFORDABLE_CALLS)

    @cache
    def tried(counts: Counts) -> _Trial:
        explainer = given.with_counts(**dict(zip(ranges, counts, strict=True)))
        calls = explainer.settled(task).calls_per_row(task)
        shortfall = (
            _shortfall(analysis, name, explainer, prober, tolerance)
            if calls <= budget
            else math.inf
        )
        return _Trial(shortfall, calls, explainer)

    def turned(counts: Counts, factor: float) -> list[Counts]:
        """Return the counts with each setting in turn moved by this factor, where it can move."""
        moved = [
            (*counts[:k], min(max(int(counts[k] * factor), least), most), *counts[k + 1 :])
            for k, (least, most) in enumerate(ranges.values())
        ]
        return [one for one in moved if one != counts]

    counts = tuple(least for least, _ in ranges.values())
    while (now := tried(counts)).shortfall > tolerance:
        # Sampling error falls no faster than the calls rise, so a hopeless search ends early.
        hopeless = given.random and now.shortfall * now.calls > 2 * tolerance * budget
        steps = [] if hopeless else [c for c in turned(counts, 2) if tried(c).calls <= budget]
        if not steps:
            at = ", ".join(
                f"{setting}={count:,}" for setting, count in zip(ranges, counts, strict=True)
            )
            raise ValueError(
                f"No settings within the budget of {budget:,} calls of the model a row make "
                f"{name!r} right and repeatable to {tolerance:g}: {at or 'as it is'} leaves "
                f"{now.shortfall:.0%} wrong or noisy. Raise tolerance, or use another explainer."
            )
        counts = min(steps, key=lambda step: tried(step).shortfall)
    while fewer := [one for one in turned(counts, 0.5) if tried(one).shortfall <= tolerance]:
        counts = min(fewer, key=lambda step: tried(step).calls)
    return tried(counts).explainer


def _probed(analysis: Analysis, name: str, tolerance: float) -> Prober:
    """Measure the explainer's own question, closely enough to tell a shortfall of `tolerance`."""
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
    while prober.rounds.truth.blur > tolerance / 4 and prober.can_refine(prober.limit):
        prober.rounds.refine()
    if not (prober.has_signal and prober.rounds.truth.doubt < 1):
        raise ValueError(f'{name!r} cannot be tuned, as {NO_SIGNAL}. Try output="logit".')
    return prober


def _shortfall(
    analysis: Analysis, name: str, explainer: Explainer, prober: Prober, tolerance: float
) -> float:
    """What passes is tried with further seeds, so that a lucky draw of a few samples does not."""
    live, cells, worst = analysis.live_model("Tuning"), prober.cells, 0.0
    units, runs = live.task.data.weights_for(explainer.unit), []
    for seed in range(live.task.seed, live.task.seed + (_SEEDS if explainer.random else 1)):
        run = live.explain_again(name, explainer, seed, cells.rows)
        score = prober.rounds.truth.read(prober.claimed(in_model_units(analysis, name, run))).score
        runs.append(run * units)
        worst = max(worst, 1 - score, seed_noise(runs[0], runs[-1], 1 / cells.row_chances))
        if worst > tolerance:
            return worst
    # The score ignores scale, but an explainer's own review, such as IG's of its sum, does not.
    task, rows = live.task, cells.rows
    some = replace(task, outputs=task.outputs[rows], targets=task.targets[rows])
    is_flawed = not explainer.random and explainer.settled(task).review(some, run)[1]
    return 2 * tolerance if is_flawed else worst
