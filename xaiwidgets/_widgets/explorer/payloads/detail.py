"""Detail that would be too large or too slow to send ahead, so the browser asks for it."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ...._analysis.analysis import Analysis
from ...._basics.names import MODEL
from ...._basics.wording import feature_number
from ...._checks import uncertainty
from ...._checks.reason_codes import reason_codes
from ...._checks.reasons import USUAL
from ...._views.inspector import listed_copies, margins
from ....neighbours._base import Pair
from ...shared.codec import Payload
from .features import answer as features_answer
from .scene import Scene

# 180,000 pairs: more dots than a plot has room to tell apart.
_MOST_DOTTED_ROWS = 600
# A pass for intervals holds two numbers for each row, λ and explainer. Large studies get fewer λs.
_MOST_CELLS = 2**21
_FEWEST_LAMS = 24


def runs_model(analysis: Analysis, question: dict[str, Any]) -> bool:
    if question.get("kind") == "pair":
        return question["other"] is None and not analysis.pairs.joins_rows
    return question.get("kind") in ("reasons", "interactions", "what_if")


def answer(analysis: Analysis, scene: Scene, question: dict[str, Any]) -> Payload:
    pairs, record = analysis.pairs, analysis.record
    features, attributions = record.data.features, record.attributions
    match question:
        case {"kind": "neighbours", "row": row, "r": r}:
            return {"rows": pairs.near(row, r).astype(np.uint32)}
        case {"kind": "pair", "name": name, "r": r, "row": row, "copy": copy}:
            listed = listed_copies(analysis, name, r, [row])
            return shown_pair(analysis, scene, name, listed.get((row, copy)))
        case {"kind": "pair", "name": name, "r": r, "row": row, "other": None}:
            return shown_pair(analysis, scene, name, pairs.worst_pair(name, row, r))
        case {"kind": "pair", "name": name, "r": r, "row": row, "other": other}:
            return shown_pair(analysis, scene, name, pairs.pair(name, row, other, r))
        case {"kind": "column", "feature": feature, "names": names}:
            return {
                "values": features[:, feature],
                "arrows": [attributions[name][:, feature].astype(np.float32) for name in names],
            }
        case {"kind": "rows", "rows": rows, "names": names}:
            return {
                "values": scene.values(features[rows]),
                "attributions": [scene.of_rows(record, name, rows) for name in names],
            }
        case {"kind": "difference", "rows": rows}:
            return {"difference": scene.difference(features[rows])}
        case {"kind": "reasons", "name": name, "rows": rows}:
            return {"rows": [_reasons(analysis, name, row) for row in rows]}
        case {"kind": "dots", "name": name, "r": r}:
            return dots(analysis, [name], r)
    return features_answer(analysis, question)


def _reasons(analysis: Analysis, name: str, row: int) -> Payload:
    codes = reason_codes(analysis, name, None, USUAL, "both", np.array([row]))
    shown = [
        feature + (f" = {_written(value)}" if analysis.record.data.has_columns else "")
        for feature, value in zip(codes["feature"], codes["value"], strict=True)
    ]
    return {
        "reasons": shown,
        "raises": (codes["attribution"] > 0).tolist(),
        "doubts": codes["doubt"].tolist(),
    }


def _written(value: Any) -> str:
    if isinstance(value, float):
        return feature_number(value)
    return "missing" if pd.isna(value) else str(value).removesuffix(" 00:00:00")


def shown_pair(analysis: Analysis, scene: Scene, name: str, pair: Pair | None) -> Payload:
    if pair is None:
        return {"other": None, "measures": None, "point": None}
    return {
        "other": pair.other,
        "measures": np.array([pair.distance, pair.ratio]),
        "point": _point(analysis, scene, name, pair) if pair.other is None else None,
    }


def _point(analysis: Analysis, scene: Scene, name: str, pair: Pair) -> Payload:
    """Return both ends of a pair whose second is no row, and what the model says there."""
    record, live = analysis.record, analysis.live
    assert pair.outputs is not None
    assert record.targets is not None
    outputs, column = pair.outputs[1], record.targets[pair.row]
    # The points that a saved study holds all keep their row's class.
    predicted = None if record.predicted is None else record.predicted[[pair.row]]
    if live:
        predicted = live.quantity.predict(outputs[None])
        column = outputs.argmax() if live.quantity.follows_prediction else column
    attributions = []
    if name != MODEL:
        attributions = [scene.attributions(pair.attributions, margins(record, name, [pair.row]))]
    return {
        "name": pair.point,
        "values": scene.values(pair.features),
        "attributions": attributions,
        "difference": scene.difference(pair.features),
        "predicted": None if predicted is None else int(predicted[0]),
        "output": float(outputs[column]),
    }


def dots(analysis: Analysis, names: list[str], r: float) -> Payload:
    pairs, rows = analysis.pairs, len(analysis.record.data)
    edges = [pairs.drawn_edges(name, r, _MOST_DOTTED_ROWS) for name in names]
    shared = all(np.array_equal(one.distances, edges[0].distances) for one in edges)
    return {
        "names": names,
        "among": min(rows, _MOST_DOTTED_ROWS) if pairs.reaches_all else None,
        "distances": edges[0].distances.astype(np.float32),
        "ownDistances": None if shared else [one.distances.astype(np.float32) for one in edges],
        "changes": [one.changes.astype(np.float32) for one in edges],
    }


def intervals(
    analysis: Analysis, r: float, lam: float, lams: list[float], names: list[str]
) -> Payload:
    """Return intervals at `lam`, and at as many of the curves' `lams` as are cheap."""
    room = max(_FEWEST_LAMS, _MOST_CELLS // (len(analysis.record.data) * len(names)))
    spread = np.linspace(0, len(lams) - 1, min(room, len(lams))).round().astype(int)
    chosen = np.union1d(np.array(lams, dtype=np.float64)[spread], [lam])
    table = uncertainty.intervals(analysis, chosen, r, names)
    bands = [
        {
            score: table.loc[name][[f"{score}_low", f"{score}_high"]].to_numpy().T
            for score in ("astuteness", "area")
        }
        for name in names
    ]
    return {"r": r, "lams": chosen, "names": names, "bands": bands}
