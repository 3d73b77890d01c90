"""Answers to the browser's questions: detail that would be too large to send ahead."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...._basics.names import MODEL
from ...._study.analysis import Analysis
from ....neighbours._base import Pair
from ...shared.codec import Payload
from .dots import dots, sampled_dots
from .pictures import ImageEncoder


def answer(analysis: Analysis, encoder: ImageEncoder | None, question: dict[str, Any]) -> Payload:
    pairs, record = analysis.pairs, analysis.record
    features, attributions = record.data.features, record.attributions
    match question:
        case {"kind": "neighbours", "row": row, "r": r}:
            return {"rows": pairs.near(row, r).astype(np.uint32)}
        case {"kind": "partner", "row": row, "r": r, "name": name}:
            worst = pairs.worst_pair(name, row, r)
            return {"row": worst and worst.other}
        case {"kind": "pair", "i": i, "j": j, "names": names}:
            return {
                "distance": pairs.space.points.from_row(i)[j],
                "ratios": np.array([pairs.pair(name, i, j, 0).ratio for name in names]),
            }
        case {"kind": "column", "feature": feature, "names": names}:
            return {
                "values": features[:, feature],
                "arrows": [attributions[name][:, feature].astype(np.float32) for name in names],
            }
        case {"kind": "values", "rows": rows, "names": names}:
            return {
                "values": features[rows],
                "attributions": [attributions[name][rows].astype(np.float32) for name in names],
            }
        case {"kind": "pictures", "rows": rows, "names": names} if encoder:
            return {
                "pictures": encoder.pictures(rows),
                "heatMaps": [encoder.heat_maps(attributions[name][rows]) for name in names],
            }
        case {"kind": "dots", "name": name, "r": r}:
            if not pairs.joins_rows:
                return sampled_dots(pairs, name, r)
            return dots(analysis, [name])
        case {"kind": "point", "row": row, "r": r, "name": name}:
            return _beside_its_row(analysis, encoder, pairs.pair(name, row, row, r), row, name)
    raise ValueError(f"The explorer cannot answer {question!r}.")


def _beside_its_row(
    analysis: Analysis, encoder: ImageEncoder | None, point: Pair, row: int, name: str
) -> Payload:
    """Return a row and its worst sampled point in the form of two rows."""
    features = point.features
    explained = [] if name == MODEL else [point.attributions]
    found: Payload = {
        "distance": point.distance,
        "ratio": point.ratio,
        "outcomes": _outcomes(analysis, point, row),
    }
    if encoder:
        heat_maps = [encoder.heat_maps(both) for both in explained]
        return found | {"pictures": encoder.pictures_of(features), "heatMaps": heat_maps}
    return found | {"values": features, "attributions": explained}


def _outcomes(analysis: Analysis, point: Pair, row: int) -> Payload:
    quantity = analysis.live_model("Showing a sampled point").quantity
    assert point.outputs is not None
    outputs = point.outputs[1]
    predicted = quantity.predict(outputs[None])
    column = outputs.argmax() if quantity.follows_prediction else quantity.targets[row]
    return {
        "predicted": None if predicted is None else int(predicted[0]),
        "output": float(outputs[column]),
    }
