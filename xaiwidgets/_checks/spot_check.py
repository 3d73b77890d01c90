"""Fitting explainers to the probes of one estimand, and deciding when to probe further."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from .._analysis.record import RIGHT_WITHIN
from .._engine.probing import Prober
from .._metrics.spot_checks import Error, Fit
from .._metrics.tables import Floats
from ..explainers._estimands.base import UnanswerableError

# An explainer is set aside if it surely holds less than this share of the truth.
WRONG_BELOW = 0.5
# A score from which an explanation surely answers this question, however well.
FITS_FROM = 0.9
# A smaller lead is a tie.
_LEAD = 0.02
# The widths of interval that are sought while probes are cheap, and at any cost within the limit.
_NARROW, _USABLE = 0.03, 0.12
# Probes are cheap up to this many calls of the model.
_CHEAP_CALLS = 2**18
# There is a signal to judge by once the truth's size is known to within this share.
_CLEAR = 0.5
# Standard errors stand for the whole error once the probes would have shown a bias of this size.
_VISIBLE_BIAS = 0.5
# The probes' own finite steps can make this much error.
_PROBE_BIAS = 0.02
# Probes cannot settle an error that lies within this share of the limit.
_TOO_CLOSE = 0.15
# A gate may make this many times the calls that a question is usually limited to.
_GATE_MULTIPLE = 8


@dataclass
class SpotCheck:
    """One question, and the explainers that are read as answers to it."""

    prober: Prober
    claimed: dict[str, Floats]
    expected: Mapping[str, Error]  # by the standard errors, of those that should have no bias
    any_scale: Collection[str]  # those that are read at their best scale
    fits: dict[str, Fit] = field(default_factory=dict)  # empty while there is no signal

    def __post_init__(self) -> None:
        self.refit()

    def refit(self) -> None:
        truth = self.prober.rounds.truth
        clear = self.claimed if truth.size_margin < 1 and self.prober.has_signal else {}
        self.fits = {name: truth.read(claimed) for name, claimed in clear.items()}

    @property
    def is_clear(self) -> bool:
        return bool(self.fits) and self.prober.rounds.truth.size_margin <= _CLEAR

    def scaled(self, name: str) -> Floats:
        claimed = self.claimed[name]
        if name not in self.any_scale:
            return claimed
        claimed = claimed / (np.abs(claimed).max() or 1)
        return np.asarray(claimed * self.prober.rounds.truth.best_scale(claimed))

    def error(self, name: str) -> tuple[Error, bool]:
        """Return its error, and whether its own standard errors account for all of that."""
        found, own = self.prober.rounds.truth.error(self.scaled(name)), self.expected.get(name)
        if not own or found.low > own.high + _PROBE_BIAS or found.high > own.high + _VISIBLE_BIAS:
            return found, False
        if found.high - found.low < own.high - own.low or found.high < own.value:
            return found, True
        low, high = min(max(own.low, found.low), own.value), min(own.high, found.high)
        return Error(own.value, low, high, found.is_noisy), True

    def is_undecided(self, name: str, limit: float, *, thorough: bool = False) -> bool:
        """Tell whether more probes could settle which side of `limit` its error is on."""
        if not self.fits:
            return True
        error, is_unbiased = self.error(name)
        if is_unbiased and abs(error.value - limit) < _TOO_CLOSE * limit:
            return False
        if thorough and error.high > limit and self.suspects(name).any():
            return True
        # To fail a gate takes twice the usual evidence, as it looks again and again.
        low = 2 * error.low - error.value if thorough else error.low
        return error.is_noisy and low <= limit < error.high

    def has_unproven_lead(self, name: str) -> bool:
        mine = self.fits[name]
        return mine.is_noisy and any(
            mine.score - other.score > 2 * _LEAD and mine.least_lead(other, paired=True) <= _LEAD
            for other in self.fits.values()
            if other.interval[1] >= WRONG_BELOW
        )

    def suspects(self, name: str) -> Floats:
        """Return the rows of its few largest claims if it fits far better without them, as shares.

        They may rest on an event so rare that no probe has met it, which no interval shows.
        """
        claimed, fit = self.claimed[name], self.fits.get(name)
        if not fit or fit.interval[1] >= 1 - _LEAD:
            return np.zeros(len(claimed))
        truth = self.prober.rounds.truth
        order = (-np.abs(claimed)).argsort(axis=None, kind="stable")
        ranks = order.argsort().reshape(claimed.shape)
        for count in (1, 1 + len(claimed) // 20):
            largest = ranks < count
            if truth.read(claimed * ~largest).score > (1 + fit.score) / 2:
                return np.asarray(largest.sum(axis=1) / largest.sum())
        return np.zeros(len(claimed))

    def is_vague(self, name: str, width: float) -> bool:
        """Tell whether more probes would narrow an interval that is wider than this."""
        if not self.is_clear:
            return True
        fit = self.fits[name]
        low, high = fit.interval
        return high - low > (_USABLE if high < WRONG_BELOW else width) and fit.is_noisy


def refine(
    checks: list[SpotCheck],
    own: dict[str, list[SpotCheck]],
    budget: int,
    gated: Mapping[str, float],
) -> None:
    """Probe further wherever that could change what is said, within `budget` calls in all.

    The `gated` explainers may go beyond it, until their errors are surely on one side of a limit.
    """
    cheap = min(_CHEAP_CALLS, budget // max(1, len(checks)))

    def is_wanted(check: SpotCheck, name: str) -> bool:
        best, prober = best_fit(name, own[name]), check.prober
        decides = best is check or len(own[name]) == 1
        if best and not decides:  # a guess matters only while it could yet be the best
            low, high = best.fits[name].interval
            hope = check.fits[name].interval[1] if check.is_clear else FITS_FROM
            if hope <= max(high if check.is_clear else low, WRONG_BELOW):
                return False
        is_gated = decides and name in gated and prober.can_refine(_GATE_MULTIPLE * prober.limit)
        if is_gated and check.is_undecided(name, gated[name], thorough=True):
            return True
        left = budget - sum(one.prober.calls for one in checks if one is not check)
        if not prober.can_refine(min(left, prober.limit // (1 if decides else 4))):
            return False
        if decides and check.is_undecided(name, RIGHT_WITHIN):
            return True
        if prober.can_refine(min(cheap, prober.limit // 4)):
            return check.is_vague(name, _NARROW) or bool(check.suspects(name).any())
        if not decides:
            return bool(prober.rounds.truth.runs.any()) and check.is_vague(name, _USABLE)
        return check.is_vague(name, _USABLE) or check.has_unproven_lead(name)

    # The least probed goes first, so that the questions share the budget.
    open_ones = list(checks)
    while due := [one for one in open_ones if any(is_wanted(one, name) for name in one.claimed)]:
        check = min(due, key=lambda one: one.prober.calls)
        try:
            suspects = [check.suspects(name) for name in check.claimed]
            check.prober.rounds.refine(np.mean(suspects, axis=0))
        except UnanswerableError:  # the earlier rounds stand
            open_ones = [one for one in open_ones if one is not check]
        check.refit()


def best_fit(name: str, checks: list[SpotCheck]) -> SpotCheck | None:
    """Return the question that it most surely answers; of equals, the first."""
    clear = [one for one in checks if one.fits]
    return max(clear, key=lambda one: round(one.fits[name].interval[0], 6), default=None)


def beats(name: str, check: SpotCheck, other: str, theirs: list[SpotCheck]) -> bool:
    """It must lead however the other is read: on that same question, or with its own best."""
    return all(
        any(
            mine.fits[name].least_lead(one.fits[other], paired=mine is one) > _LEAD
            for mine in (check, one)
            if name in mine.fits
        )
        for one in theirs
        if one.fits
    )
