"""The few sentences at the top of a report."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..._analysis.record import RIGHT_WITHIN
from ..._basics.wording import counted
from ..._checks.gate import USUAL_AGREEMENT
from ..._checks.regions import Moved
from ..._checks.verdict import Verdict
from ..._metrics.tables import widened
from ..wording import joined
from .evidence import NEIGHBOURS, NUDGES, RERUNS, RETRAINING, Evidence

_NUMBERS = {1: "top reason", 2: "top two", 3: "top three"}
_CLAUSES = {
    RERUNS: "{} of reruns",
    RETRAINING: "{} after retraining",
    NUDGES: "{} under a small nudge",
    NEIGHBOURS: "{} between nearest neighbours",
}
# Reasons that most reruns contradict are of no use, however right their sizes are.
_REPEATING = 0.5


class Choice(NamedTuple):
    name: str  # the explainer that the report looks into
    advice: str
    recommends: bool = False


def percent(share: float) -> str:
    """Only all and none read as 100% and 0%."""
    whole = round(100 * share)
    return f"{min(max(whole, 1), 99) if 0 < share < 1 else whole}%"


def top(k: int) -> str:
    return _NUMBERS[k]


def choose(evidence: Evidence, verdict: Verdict) -> Choice:
    record, judged = evidence.record, evidence.judged
    best = [name for names in verdict.best.values() for name in names if judged[name].is_right]
    if not best:
        first = next((tier[0] for tier in verdict.ranking), next(iter(record.attributions)))
        if any(one.is_judged for one in judged.values()):
            return Choice(first, "No explainer is surely right.")
        return Choice(first, "Not checked: no explainer was tried on the model.")

    def obstacle(name: str) -> str | None:
        noise, reruns = judged[name].noise, evidence.trials[name].get(RERUNS)
        if math.isnan(noise):
            return "could not be run again"
        repeats = noise <= RIGHT_WITHIN and (not reruns or reruns.matching >= _REPEATING)
        return None if repeats else "its reasons change with the seed"

    def drawbacks(name: str) -> tuple[bool, bool, float, bool]:
        """Of those that are right, take the one with the most evidence that its reasons hold."""
        trials = evidence.trials[name]
        repeating = trials[RERUNS].matching if RERUNS in trials else 0.0
        is_steadiest = name in verdict.steadiest
        return bool(obstacle(name)), RETRAINING not in trials, -repeating, not is_steadiest

    name = min(best, key=drawbacks)
    title = record.methods[name].title
    if why := obstacle(name):
        return Choice(name, f"{title} is right, but {why}.")
    return Choice(name, f"Explain this model with {title}.", recommends=True)


def retraining(evidence: Evidence, name: str, regions: list[Moved], obstacle: str) -> str:
    """Say why the gate's defaults would stop this model, given the earlier one, if they would."""
    if obstacle:
        return f"The models could not be compared. {obstacle}"
    if parts := [one.rule for one in regions if not math.isnan(one.elsewhere)]:
        more = f", and in {counted(len(regions) - 1, 'more region')}" * (len(regions) > 1)
        return f"This model differs from the earlier one where {parts[0]}{more}."
    if regions:
        return f"This model differs from the earlier one across {regions[0].rule}."
    trial = evidence.trials[name].get(RETRAINING)
    if trial and widened(trial.mean) < USUAL_AGREEMENT:
        return "This model's reasons are not those of the other."
    return ""


def matches(evidence: Evidence, choice: Choice) -> str:
    clauses = [
        _CLAUSES[kind].format(percent(trial.matching))
        for kind, trial in evidence.deciding_trials(choice.name).items()
    ]
    if not clauses:
        return ""
    title, reasons = evidence.record.methods[choice.name].title, top(evidence.k)
    subject = f"Its {reasons}" if title in choice.advice else f"{title}'s {reasons}"
    verb = "matches" if evidence.k == 1 else "match"
    return f"{subject} {verb} in {joined(clauses)}."


def review(count: int, noun: str, *, listed: bool) -> str:
    if not count:
        return f"No {noun} needs a review."
    return f"Review {counted(count, noun)}{', listed below' * listed}."
