"""The report's tables and figures, as plain data."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._analysis.analysis import Analysis
from ..._basics.wording import feature_number
from ..._checks import reasons, segments
from ..._checks.breakdown import part_scores
from ..._checks.features.importance import leading
from ..._metrics.tables import Floats
from .evidence import NEIGHBOURS, RERUNS, Evidence, Trial

_MOST_SPLITS, _MOST_SEGMENTS, _MOST_FEATURES_TRIED = 4, 8, 300
_MOST_REASONS = 8
MOST_ROWS_LISTED = 20
_POINTS_A_DECADE, _MOST_DECADES = 12, 5


class Segment(NamedTuple):
    name: str
    rows: int
    locality: float
    trials: dict[str, Trial]  # those that were tried on enough of its rows


class Split(NamedTuple):
    title: str
    segments: list[Segment]
    left_out: int

    @property
    def weakest(self) -> tuple[float, str]:
        """How far its worst segment falls below the rest, in standard errors, and which that is."""
        tried = {one.name: one.trials.get(NEIGHBOURS) for one in self.segments}
        kept = {name: one.kept[~np.isnan(one.kept)] for name, one in tried.items() if one}
        every, gaps = np.concatenate([[], *kept.values()]), [(0.0, "")]
        for name, own in kept.items():
            if segments.FEWEST_ROWS <= len(own) < len(every) and every.std():
                error = every.std() * math.sqrt(1 / len(own) - 1 / len(every))
                gaps.append((float((every.mean() - own.mean()) / error), name))
        return max(gaps)


def splits(evidence: Evidence, name: str, radius: float, fewest: int) -> list[Split]:
    """Return the predicted classes, then the features that have the weakest segments."""
    record, data = evidence.record, evidence.record.data
    table = evidence.analysis.pairs.at_radius([name], radius)[name]

    def scored(title: str, parts: segments.Segments) -> Split:
        sizes = np.bincount(parts.codes)
        largest = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_SEGMENTS])
        found = []
        for code in largest[sizes[largest] >= fewest].tolist():
            members = parts.codes == code
            scores = part_scores(table, members, table.overall_change)
            own = {kind: one.among(members) for kind, one in evidence.trials[name].items()}
            own = {kind: one for kind, one in own.items() if one.rows >= fewest and kind != RERUNS}
            locality = scores["locality"] if scores["rows"] >= fewest else math.nan
            found.append(Segment(str(parts.names[code]), int(sizes[code]), locality, own))
        return Split(title, found, int(np.count_nonzero(sizes)) - len(found))

    by_feature = [scored(title, parts) for title, parts in _by_feature(evidence, name)]
    by_feature = [one for one in by_feature if len(one.segments) > 1]
    chosen = sorted(by_feature, key=lambda one: -one.weakest[0])[:_MOST_SPLITS]
    if record.predicted is not None and record.class_names and len(data) > 1:
        classes = segments.Segments(record.class_names, record.predicted.astype(np.intp))
        chosen.insert(0, scored("Predicted class", classes))
    return [one for one in chosen if len(one.segments) > 1]


def _by_feature(evidence: Evidence, name: str) -> Iterator[tuple[str, segments.Segments]]:
    data = evidence.record.data
    if not data.has_columns:
        return
    for feature in leading(evidence.record, name)[:_MOST_FEATURES_TRIED].tolist():
        if feature in data.joint_features:
            continue
        if len(data.categories.get(feature, ())) <= segments.MOST_SEGMENTS:
            column = segments.feature_column(data, feature)
            yield data.feature_names[feature], segments.split(column)


def usual_reasons(evidence: Evidence, name: str, fewest: int) -> list[dict[str, Any]]:
    """Return the features that are most often a top reason, with their shares of the rows."""
    data = evidence.record.data
    marks = reasons.places(reasons.comparable(evidence.record, name), evidence.k)
    cells = dict.fromkeys((row, data.topic_name(k, row)) for row, k in np.argwhere(marks).tolist())
    return [
        {"feature": feature, "share": count / len(data)}
        for feature, count in Counter(name for _, name in cells).most_common(_MOST_REASONS)
        if count >= fewest
    ]


def listed_rows(evidence: Evidence, name: str) -> list[dict[str, Any]]:
    record, data = evidence.record, evidence.record.data
    rows, labels = evidence.to_review(name)[:MOST_ROWS_LISTED], segments.index_of(data)
    sizes = reasons.sizes_of(reasons.comparable(record, name))[rows]
    predicted, found = record.predicted_names, []

    def shown(row: int, feature: int) -> str:
        if not data.has_columns or feature in data.joint_features:
            return ""
        value = data.features[row, feature]
        is_number = feature not in data.categories and data.first_columns[feature] not in data.times
        return feature_number(value, 6) if is_number else data.value_text(feature, value)

    def reason(row: int, feature: int) -> tuple[str, str, float]:
        unit = record.methods[name].unit
        own = reasons.by_topic(data, record.attributions[name][[row]], unit)[0, feature]
        return data.topic_name(feature, row), shown(row, feature), own

    for row, own in zip(rows.tolist(), sizes, strict=True):
        tops = [k for k in np.argsort(-own, kind="stable")[: evidence.k].tolist() if own[k]]
        trials = evidence.trials[name].items()
        found.append(
            {
                "label": labels[row],
                "predicted": None if predicted is None else predicted[row],
                "reasons": [reason(row, feature) for feature in tops],
                "kept": {kind: one.kept[row] for kind, one in trials if one.failing[row]},
                "neighbour": labels[evidence.nearest[row]],
            }
        )
    return found


class Curve(NamedTuple):
    across: Floats  # from 0 to 1
    shares: Floats
    ticks: list[tuple[float, str]]


def curve(analysis: Analysis, name: str, radius: float) -> Curve | None:
    """Return astuteness on a log axis of round λ, which marks no single pair's ratio."""
    table = analysis.pairs.at_radius([name], radius)[name]
    if not table.max_ratio[0] > 0:
        return None
    high = math.ceil(math.log10(table.max_ratio[0]))
    low = max(math.floor(math.log10(table.mean_ratio[0] / 5)), high - _MOST_DECADES)
    across = np.linspace(0, 1, 1 + _POINTS_A_DECADE * (high - low))
    lams = 10 ** (low + across * (high - low))
    shares = analysis.pairs.tables([name], [radius], lams, top=0)[name].astuteness[0]
    ticks = [((power - low) / (high - low), f"{10.0**power:g}") for power in range(low, high + 1)]
    return Curve(across, shares, ticks)
