"""Each row's top reasons, and whether they can be relied on."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._analysis.analysis import Analysis
from .._analysis.record import Judgement, Record
from .._basics import checks
from .._inputs.own_form import own_cells
from .._metrics.distances.top import ROUNDING
from .._metrics.tables import Floats, Integers
from ..explainers._sampling import widening
from . import reasons
from .correctness import OLD_SCORE, if_possible
from .explained_rows import ExplainedRows
from .seed_noise import seed_deviation
from .segments import index_of

Mask = NDArray[np.bool_]
Doubts = NDArray[np.object_]  # a text for each row and rank

# Two reasons this close, as a share of the larger, are as good as tied.
_NEAR_TIE = 0.015
_MORE_SEEDS = 4
# A lead is sure once its 95% interval leaves out zero.
_SURE_GAP = 1.96
_SIGNS = {"+": 1, "positive": 1, "-": -1, "negative": -1, "both": 0}


class Ranking(NamedTuple):
    """For each row, its top k features and the next, and the direction in which each counts."""

    features: Integers
    directions: Floats

    def strengths(self, values: Floats) -> Floats:
        """Return how far each goes in its direction."""
        return np.asarray(np.take_along_axis(values, self.features, axis=1) * self.directions)


def reason_codes(
    analysis: Analysis, name: str, X: Any, k: int, sign: Any, positions: Integers | None = None
) -> pd.DataFrame:
    """With `positions`, for some of the rows alone."""
    k, direction = checks.whole_number("k", k, 1), _read_sign(sign)
    explained = ExplainedRows(analysis, name, X)
    data = explained.data
    rows = np.arange(len(data)) if positions is None else positions
    attributions, errors = explained.estimates(rows)
    judged = if_possible(analysis).get(name)
    if direction is None and _holds_sizes(analysis.record, name, judged):
        direction = 0
    ranker = _Ranker(analysis.record, name, explained, rows, direction, k)
    values = ranker(attributions)
    ranking = ranker.ranking(values)
    given = ranking.strengths(values)[:, :-1] > ROUNDING * np.abs(values).max(axis=1, keepdims=True)
    at, rank = np.nonzero(given)
    doubts = [
        [_correctness_doubt(analysis.record.methods[name].title, judged)] * len(at),
        _seed_doubts(analysis, name, ranker, attributions, errors, given)[given],
        _tie_doubts(ranker, values, given)[given],
        _curve_doubts(analysis, ranker, ranking, at, rank),
        np.array(analysis.far_rows.doubts(data, rows), object)[at],
    ]
    said = np.array([" ".join(filter(None, own)) for own in zip(*doubts, strict=True)], object)
    unit = analysis.record.methods[name].unit
    topics = ranking.features[at, rank]
    return pd.DataFrame(
        {
            "row": index_of(data).to_flat_index()[rows[at]],
            "rank": rank + 1,
            "feature": list(map(data.topic_name, topics.tolist(), rows[at].tolist())),
            "value": pd.Series(own_cells(data, rows[at], topics), dtype=object),
            "attribution": reasons.by_topic(data, attributions, unit)[at, topics],
            "trusted": said == "",
            "doubt": said,
        }
    )


def _read_sign(sign: Any) -> int | None:
    if isinstance(sign, str) and sign.lower() in _SIGNS:
        return _SIGNS[sign.lower()]
    if sign is not None and not (checks.is_integer(sign) and sign in (1, -1)):
        raise ValueError(
            'sign must be 1 or "positive" for reasons that raise the output, -1 or "negative" for '
            'those that lower it, "both", or None for those of each row\'s own outcome; got '
            f"{sign!r:.60}."
        )
    return sign and int(sign)


def _holds_sizes(record: Record, name: str, judged: Judgement | None) -> bool:
    """Whether the attributions have lost their signs, and so cannot tell for from against."""
    if (record.attributions[name] < 0).any():
        return False
    if judged is not None and judged.is_right:
        return judged.question.startswith("size of")
    return record.methods[name].unit != "contribution"


class _Ranker:
    """Puts attributions in the order that reasons are given in. None is for the row's outcome."""

    def __init__(
        self,
        record: Record,
        name: str,
        explained: ExplainedRows,
        rows: Integers,
        sign: int | None,
        k: int,
    ) -> None:
        self._record, self._name, self._k = record, name, k
        self.explained, self.rows = explained, rows
        self._signs = explained.outcome_signs(rows) if sign is None else np.full(len(rows), sign)
        # A slope is for or against an outcome only by where the row lies; so is a group of them.
        directed = self._signs.any() and (sign is None or explained.data.topics is not None)
        is_slope = record.methods[name].unit == "slope" and not explained.data.ragged
        self._steps = self._steps_from_the_mean() if directed and is_slope else None

    @property
    def uses_steps_from_mean(self) -> bool:
        return self._steps is not None

    def _steps_from_the_mean(self) -> Floats:
        """A category has its whole effect as its slope, and a gap has that over one spread."""
        own = self._record.data
        steps = self.explained.data.features[self.rows] - own.mean_row[own.first_columns]
        is_state = own.categorical | np.isnan(steps) | (own.incomplete & (own.spread == 0))
        return np.where(is_state, own.slope_units, steps) / own.divisors

    def __call__(self, attributions: Floats) -> Floats:
        """A last column of zeros follows the last reason, if all features are reasons."""
        data = self.explained.data
        if self._steps is None:
            values = reasons.comparable(self._record, self._name, attributions, data)
        else:
            values = data.by_topic(attributions * self._steps)
        return np.pad(values, ((0, 0), (0, 1)))

    def errors(self, errors: Floats) -> Floats:
        """Weigh standard errors alike. In a topic, those of different players add in squares."""
        data, own = self.explained.data, self._record.data
        data = own if data.feature_count == own.feature_count else data
        unit = self._record.methods[self._name].unit
        weights = data.weights_for(unit) if self._steps is None else self._steps
        shared = reasons.players_of(errors)[1] if data.topics else 1
        return np.pad(np.sqrt(data.by_topic(shared * (errors * weights) ** 2)), ((0, 0), (0, 1)))

    def ranking(self, values: Floats) -> Ranking:
        signs = self._signs[:, None]
        directions = np.where(signs, signs, np.sign(values))
        order = np.argsort(-values * directions, axis=1, kind="stable")[:, : self._k + 1]
        return Ranking(order, np.take_along_axis(directions, order, axis=1))

    def name(self, at: int, topic: int) -> str:
        return repr(self.explained.data.topic_name(topic, self.rows[at]))


def _curve_doubts(
    analysis: Analysis, ranker: _Ranker, ranking: Ranking, at: Integers, rank: Integers
) -> list[str]:
    """A slope at the row can point away from the feature's whole effect, so the model is asked."""
    live, data = analysis.live, ranker.explained.data
    if not (ranker.uses_steps_from_mean and data.has_columns and not data.groups and len(at)):
        return [""] * len(at)
    if not live:
        return ["Whether a slope misleads here was not checked, as that needs the model."] * len(at)
    features, rows = ranking.features[at, rank], data.values[ranker.rows[at]]
    cells, typical = (np.arange(len(at)), features), rows.copy()
    is_number = ~data.categorical[features] & ~np.isnan(rows[cells])
    typical[cells] = np.where(is_number, analysis.record.data.mean_row[features], rows[cells])
    model, task = ranker.explained.model(live), live.task
    with live.in_use():
        own, other = np.split(model.outputs(np.vstack([rows, typical])), 2)
    places = ranker.explained.places[ranker.rows[at]]
    new = own.argmax(axis=1) if task.by_row else task.targets[0]
    effects = (own - other)[cells[0], np.where(places >= 0, task.targets[places], new)]
    is_against = effects * ranking.directions[at, rank] < -_NEAR_TIE * np.ptp(task.explained)
    said = "The slope of {} misleads here: against its mean, this value works the other way."
    return [
        said.format(ranker.name(row, feature)) * against
        for row, feature, against in zip(at, features.tolist(), is_against.tolist(), strict=True)
    ]


def _correctness_doubt(title: str, judged: Judgement | None) -> str:
    if judged is None:
        return f"{title} was not checked, as that needs the model."
    if not judged.is_judged:
        return f"{title} was {judged.note[0].lower()}{judged.note[1:]}"
    # Where all of its error is sampling, each reason's own standard error decides.
    if judged.is_right or (judged.is_unbiased and not judged.set_aside):
        return ""
    if judged.has_score_alone:
        return f"{title} is not surely right: {OLD_SCORE}."
    verdict = "wrong" if judged.answer == "no" else "not surely right"
    return f"{title} is {verdict}: checked on the model, its error is {judged.error:.0%}."


def _seed_doubts(
    analysis: Analysis,
    name: str,
    ranker: _Ranker,
    attributions: Floats,
    errors: Floats,
    given: Mask,
) -> Doubts:
    live, record = analysis.live, analysis.record
    doubts, judged = np.full(given.shape, "", object), record.findings.correctness.get(name)
    if record.methods[name].is_exact and not np.nansum(errors):
        return doubts
    values = ranker(attributions)
    if not np.isnan(errors).any():
        errors = ranker.errors(errors)
    elif live and live.explainers[name].reruns:
        if not live.explainers[name].random:
            return doubts
        seeds = range(record.seed + 1, record.seed + 1 + _MORE_SEEDS)
        runs = [
            values,
            *(ranker(ranker.explained.estimates(ranker.rows, seed)[0]) for seed in seeds),
        ]
        errors = seed_deviation(runs) * widening(len(runs))
    else:
        if judged is None or judged.noise:
            doubts[:] = "Another seed could not be tried" + " without the model" * (not live) + "."
        return doubts
    ranking = ranker.ranking(values)
    strengths = ranking.strengths(values)
    margins = _SURE_GAP * np.take_along_axis(errors, ranking.features, 1)
    is_close = -np.diff(strengths) < np.hypot(margins[:, :-1], margins[:, 1:])
    dials = " or ".join(judged.dials if judged else ())
    remedy = f" Try raising {dials}." * bool(dials)
    if dials == "samples" and not record.methods[name].is_capped:
        remedy = " Try a lower tolerance, or more samples."
    for at, rank in np.argwhere(given & (is_close | (strengths < margins)[:, :-1])).tolist():
        reason = ranker.name(at, ranking.features[at, rank])
        said = f"The lead of {reason} is within what the seed changes.{remedy}"
        doubts[at, rank : rank + 2] = said
    return doubts


def _tie_doubts(ranker: _Ranker, values: Floats, given: Mask) -> Doubts:
    ranking, doubts = ranker.ranking(values), np.full(given.shape, "", object)
    strengths = ranking.strengths(values)
    leads = strengths[:, :-1] - np.maximum(strengths[:, 1:], 0)
    tied = given & (leads <= _NEAR_TIE * strengths[:, :-1])
    for at, rank in np.argwhere(tied).tolist():
        both = (ranker.name(at, topic) for topic in ranking.features[at, rank : rank + 2])
        doubts[at, rank : rank + 2] = f"{' and '.join(both)} are nearly tied."
    return doubts
