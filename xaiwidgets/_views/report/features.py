"""Importance and dependence for the report: means alone, each over enough rows to hide one."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._analysis.record import Record
from ..._basics.wording import feature_number
from ..._checks import segments
from ..._checks.features.importance import importance, leading
from ..._checks.reasons import comparable
from ..._metrics.importance import reach
from .. import features as views
from ..inspector import Z_95

_LISTED, _SPLIT, _MOST_SEGMENTS = 10, 4, 8


def features(record: Record, name: str, fewest: int) -> dict[str, Any] | None:
    if record.data.ragged or len(record.data) < 2:
        return None
    table = importance(record, name)
    top, scale = table.head(_LISTED), table["high"].max() or 1.0
    tops = leading(record, name)[:_SPLIT].tolist() if record.data.has_columns else []
    splits = [one for k in tops if len((one := _split(record, name, k, fewest))["parts"]) > 1]
    reaches = [abs(part["ends"]).max() for one in splits for part in one["parts"]]
    return {
        "conclusion": views.conclusion(record, name, table),
        "coverage": views.coverage(record, name),
        "measure": views.importance_title(record, name),
        "axis": views.axis_title(record, name),
        "groups": {key: own for key, own in table.attrs["groups"].items() if key in top.index},
        "lines": [
            {
                "name": feature,
                "rank": views.rank_text(int(one.rank_low), int(one.rank_high)),
                "text": feature_number(one.importance, 3),
                "ends": one[["importance", "low", "high"]].to_numpy() / scale,
            }
            for feature, one in top.iterrows()
        ],
        "splits": splits,
        "extent": max(reaches, default=1) or 1,
    }


def _split(record: Record, name: str, feature: int, fewest: int) -> dict[str, Any]:
    data, own, parts = record.data, comparable(record, name)[:, [feature]], []
    if (
        feature in data.joint_features
        or len(data.categories.get(feature, ())) > segments.MOST_SEGMENTS
    ):
        return {"parts": []}
    members = list(segments.split(segments.feature_column(data, feature)).members())
    large = [one for one in members if one[1].sum() >= max(2, fewest)]
    if feature in data.categories:
        large = sorted(large, key=lambda one: -one[1].sum())[:_MOST_SEGMENTS]
        large.sort(key=lambda one: own[one[1]].mean())
    errors = record.errors_of(name)
    for label, rows in large:
        noise = 0 if errors is None else comparable(record, name, errors[rows])[:, feature].mean()
        mean, width = own[rows].mean(), np.hypot(reach(own[rows])[0], Z_95 * noise)
        text, ends = feature_number(mean, 3), mean + np.array([0, -width, width])
        parts.append({"name": str(label), "rows": int(rows.sum()), "text": text, "ends": ends})
    return {
        "title": data.feature_names[feature],
        "parts": parts,
        "left_out": len(members) - len(parts),
    }
