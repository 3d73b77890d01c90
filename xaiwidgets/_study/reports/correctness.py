"""Is it right? Each explainer against what it claims to compute, measured on the model."""

from __future__ import annotations

import contextlib
import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..._explaining.behaviour import ModelChangedError
from ..._explaining.live import LiveModel
from ..._explaining.probing import Inquiry
from ..._metrics.spot_checks import RUNS, Reading, weighted_sample
from ..._metrics.tables import Floats
from ..._runtime.fingerprint import digest
from ...explainers._questions.base import Question, UnanswerableError
from ...explainers._questions.slope import Slope
from ..analysis import Analysis
from ..record import RIGHT_FROM, Judgement
from .repeatability import noise_of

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
_CELLS_KEPT = 600
# A further guess for attributions that are never negative.
_SIZES = Slope(0, signed=False)

NO_CLAIM = "it claims no quantity that can be measured on the model"
NO_SIGNAL = "the model's output moves too little, or too erratically, around these rows"
NO_MATCH = "matches no question checked"


def correctness(analysis: Analysis) -> pd.DataFrame:
    found = judgements(analysis)
    columns = ["question", "score", "low", "high", "noise", "note"]
    rows = [[getattr(one, column) for column in columns] for one in found.values()]
    return pd.DataFrame(rows, pd.Index(list(found), name="explainer"), columns)


def judgements(analysis: Analysis) -> dict[str, Judgement]:
    record, findings = analysis.record, analysis.record.findings
    if not findings.correctness.keys() >= record.attributions.keys():
        live = analysis.live_model("Checking correctness")
        with live.in_use():
            if not findings.correctness.keys() >= record.attributions.keys():  # after a wait
                with live.as_one_stretch("Checking correctness", 2 * len(record.attributions)):
                    findings.correctness = _judge(analysis, live)
    return {name: findings.correctness[name] for name in record.attributions}


def keep(analysis: Analysis) -> None:
    """Run the check now, so that a saved study gives the same verdict."""
    # What stops it here stops the verdict too, which then says so.
    with contextlib.suppress(ModelChangedError):
        if analysis.live:
            judgements(analysis)


def in_model_units(analysis: Analysis, name: str, attributions: Floats) -> Floats:
    record = analysis.record
    scaled = record.data.scale and record.methods[name].unit == "slope"
    return attributions / record.data.divisors if scaled else attributions


@dataclass
class Hearing:
    """One question, and the explainers that are read as answers to it."""

    inquiry: Inquiry
    claimed: dict[str, Floats]
    readings: dict[str, Reading] = field(default_factory=dict)  # empty while there is no signal

    def read(self) -> None:
        truth = self.inquiry.survey.truth
        heard = self.claimed if truth.doubt < 1 and self.inquiry.has_signal else {}
        self.readings = {name: truth.read(claimed) for name, claimed in heard.items()}

    @property
    def is_clear(self) -> bool:
        return bool(self.readings) and self.inquiry.survey.truth.doubt <= _CLEAR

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
        truth = self.inquiry.survey.truth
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


def hear(live: LiveModel, question: Question, claims: dict[str, Floats]) -> Hearing:
    inquiry = Inquiry(live, question, list(claims.values()))
    rows = inquiry.cells.rows
    hearing = Hearing(inquiry, {name: inquiry.claimed(one[rows]) for name, one in claims.items()})
    hearing.read()
    return hearing


def _judge(analysis: Analysis, live: LiveModel) -> dict[str, Judgement]:
    attributions = analysis.record.attributions
    claims = {name: in_model_units(analysis, name, one) for name, one in attributions.items()}
    asked = {name: _questions(live, name, claims[name]) for name in claims}
    hearings, troubles = {}, dict.fromkeys(claims, NO_CLAIM)
    for key, question in {key: one for own in asked.values() for key, one in own.items()}.items():
        some = {name: claims[name] for name in claims if key in asked[name]}
        try:
            hearings[key] = hear(live, question, some)
            troubles |= dict.fromkeys(some, NO_SIGNAL)
        except UnanswerableError as why:
            troubles |= dict.fromkeys(some, str(why))
    own = {name: [hearings[key] for key in asked[name] if key in hearings] for name in claims}
    _refine(live, list(hearings.values()), own)
    for name in claims:  # sizes alone are so easy to resemble that only a close match counts
        own[name] = [one for one in own[name] if len(own[name]) == 1 or not _is_loose(one, name)]
    best = {name: found for name in claims if (found := _best(name, own[name]))}
    for name in list(best):
        if excuse := _excuse(live, name, claims[name], best[name], own[name]):
            troubles[name] = excuse
            del best[name]
    titles = _titles(list(hearings.values()))
    judged = {}
    for name in claims:
        noise, guessed = noise_of(live, analysis.record, name), len(asked[name]) > 1
        if name not in best:
            title = "" if guessed else "".join(one.title for one in asked[name].values())
            judged[name] = Judgement(title, noise=noise, note=f"Not judged: {troubles[name]}.")
            continue
        hearing = best[name]
        reading = hearing.readings[name]
        ceiling = max(one.readings[name].interval[1] for one in own[name] if one.readings)
        judged[name] = Judgement(
            NO_MATCH if guessed and ceiling < WRONG_BELOW else titles[id(hearing)],
            hearing.inquiry.question.use,
            reading.score,
            *reading.interval,
            noise,
            guessed=guessed,
            set_aside=ceiling < WRONG_BELOW,
            beaten_by=[other for other in best if _beats(other, best[other], name, own[name])],
            dials=list(live.wanted[name].dials(live.task)),
            cells=_kept_cells(hearing, name),
        )
    return judged


def _questions(live: LiveModel, name: str, claimed: Floats) -> dict[str, Question]:
    questions = live.questions(name)
    if len(questions) > 1 and claimed.min() >= 0:
        questions = [*questions, _SIZES]
    return {digest(question): question for question in questions}


def _is_loose(hearing: Hearing, name: str) -> bool:
    reading = hearing.readings.get(name)
    return hearing.inquiry.question == _SIZES and not (reading and reading.score >= RIGHT_FROM)


def _refine(live: LiveModel, hearings: list[Hearing], own: dict[str, list[Hearing]]) -> None:
    """Probe further wherever that could change what is said of an explainer."""
    task = live.task
    spent = len(task.data) * sum(live.explainers[name].calls_per_row(task) or 0 for name in own)
    cheap = max(_CHEAP_CALLS, spent // max(1, len(hearings)))

    def is_wanted(hearing: Hearing, name: str) -> bool:
        best, inquiry = _best(name, own[name]), hearing.inquiry
        decides = best is hearing or len(own[name]) == 1
        if best and not decides:  # a guess matters only while it could yet be the best
            low, high = best.readings[name].interval
            hope = hearing.readings[name].interval[1] if hearing.is_clear else RIGHT_FROM
            if hope <= max(high if hearing.is_clear else low, WRONG_BELOW):
                return False
        if inquiry.can_refine(min(cheap, inquiry.limit // 4)):
            return hearing.is_vague(name, _NARROW) or bool(hearing.suspects(name).any())
        if not decides:
            hopeful = inquiry.survey.truth.runs.any() and inquiry.can_refine(inquiry.limit // 4)
            return bool(hopeful) and hearing.is_vague(name, _USABLE)
        unsure = hearing.is_vague(name, _USABLE) or hearing.has_unproven_lead(name)
        return unsure and inquiry.can_refine(inquiry.limit)

    open_ones = list(hearings)
    while due := [one for one in open_ones if any(is_wanted(one, name) for name in one.claimed)]:
        for hearing in due:
            try:
                hearing.inquiry.survey.refine(
                    np.mean([hearing.suspects(name) for name in hearing.claimed], axis=0)
                )
            except UnanswerableError:  # the earlier rounds stand
                open_ones = [one for one in open_ones if one is not hearing]
            hearing.read()


def _best(name: str, hearings: list[Hearing]) -> Hearing | None:
    """Return the question that it most surely answers; of equals, the first."""
    heard = [one for one in hearings if one.readings]
    return max(heard, key=lambda one: round(one.readings[name].interval[0], 6), default=None)


def _excuse(
    live: LiveModel, name: str, claimed: Floats, best: Hearing, hearings: list[Hearing]
) -> str | None:
    """Return why a poor score may come from asking it the wrong question, if it may."""
    reading = best.readings[name]
    if reading.score >= RIGHT_FROM:
        return None
    if reading.interval[1] < WRONG_BELOW:
        for one in hearings:
            inquiry = one.inquiry
            unread = inquiry.has_signal and not one.readings
            if unread and inquiry.survey.truth.favours(one.claimed[name]):
                return f"it may be the {inquiry.question.title}, which the probes left unclear"
    return live.excuse(name, claimed)


def _beats(name: str, hearing: Hearing, other: str, theirs: list[Hearing]) -> bool:
    """It must lead however the other is read: on that same question, or with its own best."""
    return all(
        any(
            mine.readings[name].least_lead(one.readings[other], paired=mine is one) > _LEAD
            for mine in (hearing, one)
            if name in mine.readings
        )
        for one in theirs
        if one.readings
    )


def _titles(hearings: list[Hearing]) -> dict[int, str]:
    """Number the questions that would read alike, such as those of two given baselines."""
    titles = [one.inquiry.question.title for one in hearings]
    return {
        id(one): f"{title} ({titles[: k + 1].count(title)})" if titles.count(title) > 1 else title
        for k, (one, title) in enumerate(zip(hearings, titles, strict=True))
    }


def _kept_cells(hearing: Hearing, name: str) -> dict[str, np.typing.NDArray[np.number]]:
    """Return some cells to draw, with the claims at their best scale."""
    cells, truth = hearing.inquiry.cells, hearing.inquiry.survey.truth
    claimed = hearing.claimed[name] / (np.abs(hearing.claimed[name]).max() or 1)
    fit = (cells.weights * claimed * truth.mean).sum() / ((cells.weights * claimed**2).sum() or 1)
    # Where no positive scale fits, match the sizes, so that the misfit shows.
    wrong = hearing.readings[name].score < WRONG_BELOW
    claimed *= math.sqrt((truth.mean**2).sum() / ((claimed**2).sum() or 1)) if wrong else fit
    sizes = (claimed**2 + truth.mean**2).ravel()
    kept = weighted_sample(sizes, _CELLS_KEPT, np.random.default_rng(0))[0]
    columns = {
        "row": cells.rows.repeat(claimed.shape[1]),
        "feature": cells.features,
        "claimed": claimed,
        "measured": truth.mean,
        "error": np.sqrt(truth.variance / RUNS),
    }
    return {column: values.ravel()[kept] for column, values in columns.items()}
