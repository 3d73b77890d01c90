"""Explainers read against one question's probes, and when more probes are worth their cost."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from .._analysis.record import RIGHT_FROM
from .._engine.live import LiveModel
from .._engine.probing import Prober
from .._metrics.spot_checks import Match
from .._metrics.tables import Floats
from ..explainers._estimands.base import Estimand, UnanswerableError

# An explainer is set aside if it surely holds less than this share of the truth.
WRONG_BELOW = 0.5
# A smaller lead is a tie.
_LEAD = 0.02
# The widths of interval that are sought while probes are cheap, and at any cost within the limit.
_NARROW, _USABLE = 0.03, 0.12
# Probes are cheap up to this many calls of the model, or as many as the explainers made.
_CHEAP_CALLS = 2**18
# There is a signal to judge by once the truth's size is known to within this share.
_CLEAR = 0.5


@dataclass
class EstimandCheck:
    """One question, and the explainers that are read as answers to it."""

    prober: Prober
    claimed: dict[str, Floats]
    readings: dict[str, Match] = field(default_factory=dict)  # empty while there is no signal

    def read(self) -> None:
        truth = self.prober.rounds.truth
        clear = self.claimed if truth.doubt < 1 and self.prober.has_signal else {}
        self.readings = {name: truth.read(claimed) for name, claimed in clear.items()}

    @property
    def is_clear(self) -> bool:
        return bool(self.readings) and self.prober.rounds.truth.doubt <= _CLEAR

    def has_unproven_lead(self, name: str) -> bool:
        mine = self.readings[name]
        return mine.is_noisy and any(
            mine.score - other.score > 2 * _LEAD and mine.least_lead(other, paired=True) <= _LEAD
            for other in self.readings.values()
            if other.interval[1] >= WRONG_BELOW
        )

    def suspects(self, name: str) -> Floats:
        """Return the rows of its few largest claims if it fits far better without them, as shares.

        They may rest on an event so rare that no probe has met it, which no interval shows.
        """
        claimed, reading = self.claimed[name], self.readings.get(name)
        if not reading or reading.interval[1] >= 1 - _LEAD:
            return np.zeros(len(claimed))
        truth = self.prober.rounds.truth
        ranks = (
            (-np.abs(claimed)).argsort(axis=None, kind="stable").argsort().reshape(claimed.shape)
        )
        for count in (1, 1 + len(claimed) // 20):
            largest = ranks < count
            if truth.read(claimed * ~largest).score > (1 + reading.score) / 2:
                return np.asarray(largest.sum(axis=1) / largest.sum())
        return np.zeros(len(claimed))

    def is_vague(self, name: str, width: float) -> bool:
        """Tell whether more probes would narrow an interval that is wider than this."""
        if not self.is_clear:
            return True
        reading = self.readings[name]
        low, high = reading.interval
        return high - low > (_USABLE if high < WRONG_BELOW else width) and reading.is_noisy


def probe(live: LiveModel, question: Estimand, claims: dict[str, Floats]) -> EstimandCheck:
    prober = Prober(live, question, list(claims.values()))
    rows = prober.cells.rows
    check = EstimandCheck(prober, {name: prober.claimed(one[rows]) for name, one in claims.items()})
    check.read()
    return check


def refine(
    live: LiveModel, checks: list[EstimandCheck], own: dict[str, list[EstimandCheck]]
) -> None:
    """Probe further wherever that could change what is said of an explainer."""
    task = live.task
    spent = len(task.data) * sum(live.explainers[name].calls_per_row(task) or 0 for name in own)
    cheap = max(_CHEAP_CALLS, spent // max(1, len(checks)))

    def is_wanted(check: EstimandCheck, name: str) -> bool:
        best, prober = best_fit(name, own[name]), check.prober
        decides = best is check or len(own[name]) == 1
        if best and not decides:  # a guess matters only while it could yet be the best
            low, high = best.readings[name].interval
            hope = check.readings[name].interval[1] if check.is_clear else RIGHT_FROM
            if hope <= max(high if check.is_clear else low, WRONG_BELOW):
                return False
        if prober.can_refine(min(cheap, prober.limit // 4)):
            return check.is_vague(name, _NARROW) or bool(check.suspects(name).any())
        if not decides:
            hopeful = prober.rounds.truth.runs.any() and prober.can_refine(prober.limit // 4)
            return bool(hopeful) and check.is_vague(name, _USABLE)
        unsure = check.is_vague(name, _USABLE) or check.has_unproven_lead(name)
        return unsure and prober.can_refine(prober.limit)

    open_ones = list(checks)
    while due := [one for one in open_ones if any(is_wanted(one, name) for name in one.claimed)]:
        for check in due:
            try:
                check.prober.rounds.refine(
                    np.mean([check.suspects(name) for name in check.claimed], axis=0)
                )
            except UnanswerableError:  # the earlier rounds stand
                open_ones = [one for one in open_ones if one is not check]
            check.read()


def best_fit(name: str, checks: list[EstimandCheck]) -> EstimandCheck | None:
    """Return the question that it most surely answers; of equals, the first."""
    clear = [one for one in checks if one.readings]
    return max(clear, key=lambda one: round(one.readings[name].interval[0], 6), default=None)


def beats(name: str, check: EstimandCheck, other: str, theirs: list[EstimandCheck]) -> bool:
    """It must lead however the other is read: on that same question, or with its own best."""
    return all(
        any(
            mine.readings[name].least_lead(one.readings[other], paired=mine is one) > _LEAD
            for mine in (check, one)
            if name in mine.readings
        )
        for one in theirs
        if one.readings
    )
