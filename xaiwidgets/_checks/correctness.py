"""Is it right? Each explainer against what it claims to compute, measured on the model."""

from __future__ import annotations

import contextlib
import math

import numpy as np
import pandas as pd

from .._analysis.analysis import Analysis
from .._analysis.record import RIGHT_FROM, Judgement
from .._engine.behaviour import ModelChangedError
from .._engine.live import LiveModel
from .._metrics.spot_checks import RUNS, weighted_sample
from .._metrics.tables import Floats
from .._runtime.fingerprint import digest
from ..explainers._estimands.base import Estimand, UnanswerableError
from ..explainers._estimands.slope import Slope
from . import plausibility
from .readings import WRONG_BELOW, EstimandCheck, beats, best_fit, probe, refine
from .repeatability import noise_of

_CELLS_KEPT = 600
# A further guess for attributions that are never negative.
_SIZES = Slope(0, signed=False)

NO_CLAIM = "it claims no quantity that can be measured on the model"
NO_SIGNAL = "the model's output moves too little, or too erratically, around these rows"
BLIND = "It follows none of what differs between the rows."
GUESSED = "The question is a guess: claims= declares it."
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


def _judge(analysis: Analysis, live: LiveModel) -> dict[str, Judgement]:
    attributions = analysis.record.attributions
    claims = {name: in_model_units(analysis, name, one) for name, one in attributions.items()}
    asked = {name: _estimands(live, name, claims[name]) for name in claims}
    checks, troubles = {}, dict.fromkeys(claims, NO_CLAIM)
    for key, question in {key: one for own in asked.values() for key, one in own.items()}.items():
        some = {name: claims[name] for name in claims if key in asked[name]}
        try:
            checks[key] = probe(live, question, some)
            troubles |= dict.fromkeys(some, NO_SIGNAL)
        except UnanswerableError as why:
            troubles |= dict.fromkeys(some, str(why))
    own = {name: [checks[key] for key in asked[name] if key in checks] for name in claims}
    refine(live, list(checks.values()), own)
    for name in claims:  # sizes alone are so easy to resemble that only a close match counts
        own[name] = [one for one in own[name] if len(own[name]) == 1 or not _is_loose(one, name)]
    best = {name: found for name in claims if (found := best_fit(name, own[name]))}
    for name in list(best):
        if caveat := _caveat(live, name, claims[name], best[name], own[name]):
            troubles[name] = caveat
            del best[name]
    titles = _titles(list(checks.values()))
    judged = {}
    for name in claims:
        noise, guessed = noise_of(live, analysis.record, name), len(asked[name]) > 1
        if name not in best:
            title = "" if guessed else "".join(one.title for one in asked[name].values())
            weaker, reason = plausibility.outcome(analysis, name)
            note = f"Not judged: {troubles[name]}."
            judged[name] = Judgement(
                title, noise=noise, note=note, weaker=weaker, weaker_reason=reason
            )
            continue
        check = best[name]
        reading = check.readings[name]
        ceiling = max(one.readings[name].interval[1] for one in own[name] if one.readings)
        blind = ceiling >= WRONG_BELOW and check.prober.rounds.truth.is_blind(check.claimed[name])
        settings = analysis.record.methods[name].settings
        dials = live.wanted[name].tunable(live.task)
        judged[name] = Judgement(
            NO_MATCH if guessed and ceiling < WRONG_BELOW else titles[id(check)],
            check.prober.estimand.use,
            reading.score,
            *reading.interval,
            noise,
            BLIND if blind else GUESSED if guessed else "",
            guessed=guessed,
            set_aside=blind or ceiling < WRONG_BELOW,
            beaten_by=[other for other in best if beats(other, best[other], name, own[name])],
            dials=[dial for dial, (_, most) in dials.items() if settings[dial] < most],
            cells=_kept_cells(check, name),
        )
    return judged


def _estimands(live: LiveModel, name: str, claimed: Floats) -> dict[str, Estimand]:
    estimands = live.estimands(name)
    if len(estimands) > 1 and claimed.min() >= 0 and not live.task.data.ragged:
        estimands = [*estimands, _SIZES]
    return {digest(question): question for question in estimands}


def _is_loose(check: EstimandCheck, name: str) -> bool:
    reading = check.readings.get(name)
    return check.prober.estimand == _SIZES and not (reading and reading.score >= RIGHT_FROM)


def _caveat(
    live: LiveModel, name: str, claimed: Floats, best: EstimandCheck, checks: list[EstimandCheck]
) -> str | None:
    """Return why a poor score may come from asking it the wrong question, if it may."""
    reading = best.readings[name]
    if reading.score >= RIGHT_FROM:
        return None
    if reading.interval[1] < WRONG_BELOW:
        for one in checks:
            prober = one.prober
            unread = prober.has_signal and not one.readings
            if unread and prober.rounds.truth.favours(one.claimed[name]):
                return f"it may be the {prober.estimand.title}, which the probes left unclear"
    return live.caveat(name, claimed)


def _titles(checks: list[EstimandCheck]) -> dict[int, str]:
    """Number the questions that would read alike, such as those of two given baselines."""
    titles = [one.prober.estimand.title for one in checks]
    return {
        id(one): f"{title} ({titles[: k + 1].count(title)})" if titles.count(title) > 1 else title
        for k, (one, title) in enumerate(zip(checks, titles, strict=True))
    }


def _kept_cells(check: EstimandCheck, name: str) -> dict[str, np.typing.NDArray[np.number]]:
    """Return some cells to draw, with the claims at their best scale."""
    cells, truth = check.prober.cells, check.prober.rounds.truth
    claimed = check.claimed[name] / (np.abs(check.claimed[name]).max() or 1)
    fit = (cells.weights * claimed * truth.mean).sum() / ((cells.weights * claimed**2).sum() or 1)
    # Where no positive scale fits, match the sizes, so that the misfit shows.
    wrong = check.readings[name].score < WRONG_BELOW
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
