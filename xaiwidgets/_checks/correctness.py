"""Is it right? Each explainer against what it claims to compute, measured on the model."""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Mapping
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from .._analysis.analysis import Analysis
from .._analysis.record import RIGHT_WITHIN, Judgement, Record
from .._engine.behaviour import ModelChangedError
from .._engine.live import LiveModel
from .._engine.probing import Prober, calls_in
from .._metrics.spot_checks import RUNS, Error, weighted_sample
from .._metrics.tables import Floats
from .._runtime.fingerprint import digest
from ..explainers._estimands.base import Estimand, UnanswerableError
from ..explainers._estimands.slope import Slope
from ..explainers._sampling import Sampler
from . import reasons, sanity_checks
from .seed_noise import noise_of, own_errors
from .spot_check import FITS_FROM, WRONG_BELOW, SpotCheck, beats, best_fit, refine

# The probes may take about this long, or make a share of the calls that the explainers made.
# Those have shortcuts, such as past a network's first layer, except on texts. A probe takes none.
_SECONDS, _SHARE_OF_SHORTCUTS, _SHARE_OF_CALLS, _SHARE_FOR_TEXTS = 10, 0.1, 0.25, 0.75
_SIMULATED_ROWS = 1000
_CELLS_KEPT = 600
# A further guess for attributions that are never negative.
_SIZES = Slope(0, signed=False)

NO_CLAIM = "it claims no quantity that can be measured on the model"
NO_SIGNAL = "the model's output moves too little, or too erratically, around these rows"
BLIND = "It follows none of what differs between the rows."
GUESSED = "The question is a guess: claims= declares it."
NO_MATCH = "matches no question checked"
OLD_SCORE = (
    "the file holds only an earlier release's score, which is not an error; "
    "xw.load(path, model=model) measures that"
)
_COLUMNS = ["error", "error_low", "error_high", "reasons", "noise", "score", "low", "high", "note"]


def correctness(analysis: Analysis) -> pd.DataFrame:
    found = judgements(analysis)
    rows = [
        [one.question, one.answer, *(getattr(one, column) for column in _COLUMNS)]
        for one in found.values()
    ]
    index = pd.Index(list(found), name="explainer")
    return pd.DataFrame(rows, index, ["question", "right", *_COLUMNS])


def judgements(
    analysis: Analysis, gated: Mapping[str, float] | None = None
) -> dict[str, Judgement]:
    """For those in `gated`, probe on until the error is surely on one side of the given limit."""
    record, findings = analysis.record, analysis.record.findings

    def is_due() -> bool:
        known = findings.correctness
        is_old = analysis.live is not None and any(one.has_score_alone for one in known.values())
        return bool(gated) or is_old or not known.keys() >= record.attributions.keys()

    if is_due():
        live = analysis.live_model("Checking correctness")
        with live.in_use():
            if is_due():  # after a wait
                with live.as_one_stretch("Checking correctness", 2 * len(record.attributions)):
                    findings["correctness"] = _judge(analysis, live, gated or {})
    return {name: findings["correctness"][name] for name in record.attributions}


def if_possible(analysis: Analysis) -> dict[str, Judgement]:
    """Return no judgements where they would need a model that is absent, or has changed."""
    if analysis.live or analysis.record.findings.correctness:
        with contextlib.suppress(ModelChangedError):
            return judgements(analysis)
    return {}


def caps(analysis: Analysis) -> list[str]:
    return [
        f"{method.title} stopped at its cap of {method.settings['samples']:,} samples, short of "
        "its tolerance. Raise samples= to go further."
        for method in analysis.record.methods.values()
        if method.is_capped
    ]


def in_model_units(analysis: Analysis, name: str, attributions: Floats) -> Floats:
    record = analysis.record
    scaled = record.data.scale and record.methods[name].unit == "slope"
    return attributions / record.data.divisors if scaled else attributions


def _judge(analysis: Analysis, live: LiveModel, gated: Mapping[str, float]) -> dict[str, Judgement]:
    record, task = analysis.record, live.task
    claims = {name: in_model_units(analysis, name, v) for name, v in record.attributions.items()}
    asked = {name: _estimands(live, name, claims[name]) for name in claims}
    expected = {name: own for name in claims if (own := _expected(analysis, live, name))}
    explainers = [live.explainers[name] for name in claims]
    calls = sum(one.calls_per_row(task) or 0 for one in explainers) * len(task.data)
    share = _SHARE_FOR_TEXTS if task.data.ragged else _SHARE_OF_CALLS
    share = _SHARE_OF_SHORTCUTS if task.model.evaluator.is_shortcut else share
    budget = max(int(share * calls * analysis.copies), calls_in(live, _SECONDS))

    def as_json() -> Floats:
        found = _spot_checks(live, claims, asked, expected, budget, gated)
        for k, (name, one) in enumerate(zip(claims, found, strict=True)):
            if one.is_judged:
                found[k] = replace(one, reasons=min(one.reasons, _reasons_kept(record, name)))
        text = json.dumps([asdict(one) for one in found], default=lambda array: array.tolist())
        return np.frombuffer(text.encode(), np.uint8)

    identities = [one.identity() if one.reruns else "given" for one in explainers]
    question = claims, [[*one] for one in asked.values()], expected, budget, dict(gated)
    key = "judgements", list(claims), question, identities, list(live.declared), task.seed
    text = as_json() if any(one is None for one in identities) else live.cached(key, as_json)
    judged = {}
    for name, fields in zip(claims, json.loads(text.tobytes()), strict=True):
        cells = {column: np.array(values) for column, values in fields["cells"].items()}
        one = Judgement(**fields | {"cells": cells, "noise": noise_of(live, record, name)})
        if one.is_judged:
            settings, dials = record.methods[name].settings, live.wanted[name].tunable(task)
            low = [dial for dial, (_, most) in dials.items() if (settings[dial] or most) < most]
            # Attributions that `k` drops are an error that no samples mend.
            is_sparse = settings.get("k") and one.error_low > 2 * one.noise
            judged[name] = replace(one, dials=["k"] if is_sparse else low)
        else:
            weaker, reason = sanity_checks.outcome(analysis, name)
            judged[name] = replace(one, weaker=weaker, weaker_reason=reason)
    return judged


def _expected(analysis: Analysis, live: LiveModel, name: str) -> Error | None:
    """Return the error that an explainer's own standard errors imply, if it should have no bias."""
    record, explainer = analysis.record, live.explainers[name]
    errors = own_errors(record, name)
    is_whole = isinstance(explainer, Sampler) and not getattr(explainer, "k", None)
    if errors is None or not is_whole or name in live.declared:
        return None
    # Rows share their draws, so only the number of features that have errors steadies their sum.
    by_feature = ((errors * record.data.weights_for(explainer.unit)) ** 2).sum(axis=0)
    count = by_feature.sum() ** 2 / ((by_feature**2).sum() or 1)
    noise, factor = noise_of(live, record, name), 1 + 2 / math.sqrt(max(count, 4))
    error = noise / math.sqrt(1 - min(noise, 0.95) ** 2)  # noise adds to the size of the values
    return Error(error, error / factor, error * factor)


def _reasons_kept(record: Record, name: str) -> float:
    """Return the share of rows whose top three survive noise the size of the standard errors.

    Probes show only the misses that are larger than their own noise. This counts the others too.
    """
    errors, generator = own_errors(record, name), np.random.default_rng([record.seed, 10])
    if errors is None or not errors.any():
        return 1.0
    rows = np.resize(generator.permutation(len(errors)), min(_SIMULATED_ROWS, 8 * len(errors)))
    units = record.weights_of(name)
    if record.data.topics:  # a superpixel is one reason
        some, places = np.unique(rows, return_inverse=True)
        units = units * reasons.players_of(errors[some])[0][places]
    values = record.attributions[name][rows] * units
    moved = values + errors[rows] * units * generator.standard_normal(values.shape)
    k = max(1, min(reasons.USUAL, values.shape[1] - 1))
    return float(np.mean(~(reasons.shared(values, moved, k) < 1)))


def _spot_checks(
    live: LiveModel,
    claims: dict[str, Floats],
    asked: dict[str, dict[str, Estimand]],
    expected: dict[str, Error],
    budget: int,
    gated: Mapping[str, float],
) -> list[Judgement]:
    questions = {key: one for own in asked.values() for key, one in own.items()}
    checks, troubles = {}, dict.fromkeys(claims, NO_CLAIM)
    for key, question in questions.items():
        some = {name: claims[name] for name in claims if key in asked[name]}
        # A map of slopes is often rescaled for show, and an undeclared one may have been.
        any_scale = [name for name in some if len(asked[name]) > 1 and isinstance(question, Slope)]
        try:
            prober = Prober(live, question, list(some.values()), budget=budget // len(questions))
            claimed = {name: prober.claimed(one[prober.cells.rows]) for name, one in some.items()}
            checks[key] = SpotCheck(prober, claimed, expected, any_scale)
            troubles |= dict.fromkeys(some, NO_SIGNAL)
        except UnanswerableError as why:
            troubles |= dict.fromkeys(some, str(why))
    own = {name: [checks[key] for key in asked[name] if key in checks] for name in claims}
    refine(list(checks.values()), own, budget, gated)
    for name in claims:  # sizes alone are so easy to resemble that only a close match counts
        own[name] = [one for one in own[name] if len(own[name]) == 1 or not _is_loose(one, name)]
    best = {name: found for name in claims if (found := best_fit(name, own[name]))}
    for name in list(best):
        if caveat := _caveat(live, name, claims[name], best[name], own[name]):
            troubles[name] = caveat
            del best[name]
    titles = _titles(list(checks.values()))
    errors = {name: check.error(name) for name, check in best.items()}

    def is_better(other: str, name: str) -> bool:
        """The score ignores scale, so errors that lie apart decide too."""
        theirs, own_error = errors[other][0], errors[name][0]
        is_apart = own_error.low > max(theirs.high, RIGHT_WITHIN)
        leads = is_apart or beats(other, best[other], name, own[name])
        return leads and theirs.value < own_error.value

    judged = []
    for name in claims:
        guessed = len(asked[name]) > 1
        if name not in best:
            title = "" if guessed else "".join(one.title for one in asked[name].values())
            judged.append(Judgement(title, note=f"Not judged: {troubles[name]}."))
            continue
        check, (error, is_unbiased) = best[name], errors[name]
        fit, truth = check.fits[name], check.prober.rounds.truth
        ceiling = max(one.fits[name].interval[1] for one in own[name] if one.fits)
        blind = ceiling >= WRONG_BELOW and truth.is_blind(check.claimed[name])
        judged.append(
            Judgement(
                NO_MATCH if guessed and ceiling < WRONG_BELOW else titles[id(check)],
                check.prober.estimand.use,
                error.value,
                error.low,
                error.high,
                truth.right_reasons(check.claimed[name], reasons.USUAL) if error.high else 1.0,
                is_unbiased,
                fit.score,
                *fit.interval,
                note=BLIND if blind else GUESSED if guessed else "",
                guessed=guessed,
                set_aside=blind or ceiling < WRONG_BELOW,
                beaten_by=[other for other in best if is_better(other, name)],
                cells=_kept_cells(check, name),
            )
        )
    return judged


def _estimands(live: LiveModel, name: str, claimed: Floats) -> dict[str, Estimand]:
    estimands = live.estimands(name)
    if len(estimands) > 1 and claimed.min() >= 0 and not live.task.data.ragged:
        estimands = [*estimands, _SIZES]
    return {digest(question): question for question in estimands}


def _is_loose(check: SpotCheck, name: str) -> bool:
    fit = check.fits.get(name)
    return check.prober.estimand == _SIZES and not (fit and fit.score >= FITS_FROM)


def _caveat(
    live: LiveModel, name: str, claimed: Floats, best: SpotCheck, checks: list[SpotCheck]
) -> str | None:
    """Return why a poor score may come from asking it the wrong question, if it may."""
    fit = best.fits[name]
    if fit.score >= FITS_FROM:
        return None
    if fit.interval[1] < WRONG_BELOW:
        for one in checks:
            prober = one.prober
            unread = prober.has_signal and not one.fits
            if unread and prober.rounds.truth.favours(one.claimed[name]):
                return f"it may be the {prober.estimand.title}, which the probes left unclear"
    return live.caveat(name, claimed)


def _titles(checks: list[SpotCheck]) -> dict[int, str]:
    """Number the questions that would read alike, such as those of two given baselines."""
    titles = [one.prober.estimand.title for one in checks]
    return {
        id(one): f"{title} ({titles[: k + 1].count(title)})" if titles.count(title) > 1 else title
        for k, (one, title) in enumerate(zip(checks, titles, strict=True))
    }


def _kept_cells(check: SpotCheck, name: str) -> dict[str, np.typing.NDArray[np.number]]:
    """Return some cells to draw."""
    cells, truth, claimed = check.prober.cells, check.prober.rounds.truth, check.scaled(name)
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
