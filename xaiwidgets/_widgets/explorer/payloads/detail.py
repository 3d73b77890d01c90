"""Answers to the browser's questions: detail that would be too large to send ahead."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...._study.record import MODEL
from ...._study.sampled import Point, SampledPairs
from ...._study.study import Study
from ...shared.codec import Payload
from .dots import dots, sampled_dots
from .pictures import ImageEncoder


def answer(study: Study, encoder: ImageEncoder | None, question: dict[str, Any]) -> Payload:
    pairs, record = study._pairs, study._record
    features, attributions = record.data.features, record.attributions
    match question:
        case {"kind": "neighbours", "row": row, "r": r}:
            return {"rows": pairs.near(row, r).astype(np.uint32)}
        case {"kind": "partner", "row": row, "r": r, "name": name}:
            near = pairs.near(row, r)
            return {"row": near[pairs.ratios_from(name, row)[near].argmax()] if len(near) else None}
        case {"kind": "pair", "i": i, "j": j, "names": names}:
            return {
                "distance": pairs.distances_from(i)[j],
                "ratios": np.array([pairs.ratios_from(name, i)[j] for name in names]),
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
            if isinstance(pairs, SampledPairs):
                return sampled_dots(pairs, name, r)
            return dots(study, [name])
        case {"kind": "point", "row": row, "r": r, "name": name} if isinstance(pairs, SampledPairs):
            return _beside_its_row(study, encoder, pairs.worst_point(name, row, r), row, name)
    raise ValueError(f"The explorer cannot answer {question!r}.")


def _beside_its_row(
    study: Study, encoder: ImageEncoder | None, point: Point, row: int, name: str
) -> Payload:
    """Return a row and its worst sampled point in the form of two rows."""
    features = np.stack([study._record.data.features[row], point.features])
    explained = [] if name == MODEL else [np.stack([point.own_attributions, point.attributions])]
    found: Payload = {
        "distance": point.distance,
        "ratio": point.ratio,
        "outcomes": _outcomes(study, point, row),
    }
    if encoder:
        heat_maps = [encoder.heat_maps(both) for both in explained]
        return found | {"pictures": encoder.pictures_of(features), "heatMaps": heat_maps}
    return found | {"values": features, "attributions": explained}


def _outcomes(study: Study, point: Point, row: int) -> Payload:
    quantity = study._live_model("Showing a sampled point").quantity
    predicted = quantity.predict(point.outputs[None])
    column = point.outputs.argmax() if quantity.follows_prediction else quantity.targets[row]
    return {
        "predicted": None if predicted is None else int(predicted[0]),
        "output": float(point.outputs[column]),
    }
