"""The rows of a study and their explanations, as the panels draw them."""

from __future__ import annotations

import numpy as np

from ...._basics.names import MODEL
from ...._metrics.tables import Floats
from ...._study import colouring
from ...._study.analysis import Analysis
from ...._study.projection import projections
from ...._study.record import Method, Record
from ...._study.wording import facts
from ...shared.codec import Payload
from . import outcomes, scores
from .pictures import ImageEncoder
from .verdicts import Scored

# Up to this many values, every row is sent ahead and the inspector needs no kernel. With four
# explainers a table's value costs 24 bytes, and a pixel 5.
_TABLE_VALUES_AHEAD = 150_000
_PIXELS_AHEAD = 800_000


class Scene:
    """What all the explainers of one study have in common."""

    def __init__(self, record: Record) -> None:
        data = record.data
        self.encoder = ImageEncoder(data.picture, data.features) if data.picture else None
        self._projections = projections(data)
        self._ahead = data.features.size <= (_PIXELS_AHEAD if self.encoder else _TABLE_VALUES_AHEAD)

    def overview(self, analysis: Analysis) -> Payload:
        record = analysis.record
        data, encoder = record.data, self.encoder
        explained_output = None
        if record.outputs is not None and record.predicted is not None and record.explained:
            explained_output = colouring.explained_output(record, record.outputs).astype(np.float32)
        return {
            "rows": len(data),
            "explained": record.explained and record.explained.removeprefix("the "),
            "facts": facts(data, record.p),
            "sampled": record.neighbours
            and {"points": record.neighbours, "live": bool(analysis.live)},
            "rowLabels": data.row_labels,
            "features": [
                {"title": title, "levels": data.categories.get(position)}
                for position, title in enumerate([] if encoder else data.feature_names)
            ],
            "projections": [outcomes.column(one.title, one.positions) for one in self._projections],
            "outcomes": outcomes.outcomes(record),
            "explainedOutput": explained_output,
            "surface": record.surface and outcomes.surface(record.surface, record),
            "picture": encoder and encoder.shape,
            "thumbnails": encoder and encoder.thumbnails(),
            "columns": None,
            "pictures": None,
        } | (self.every_row(record) if self._ahead else {})

    def every_row(self, record: Record) -> Payload:
        """Return the fields of the overview that the inspector needs to do without Python."""
        if self.encoder:
            return {"pictures": self.encoder.pictures(slice(None))}
        return {"columns": record.data.features.T}

    def every_attribution(self, attributions: Floats) -> Payload:
        """Return the same for a series."""
        if self.encoder:
            return {"heatMaps": self.encoder.heat_maps(attributions)}
        return {"columns": attributions.T.astype(np.float32)}

    def bytes_of_all(self, record: Record) -> int:
        """Return how much those two would add to what was sent."""
        explainers = len(record.attributions)
        each = 1 + explainers if self.encoder else 8 + 4 * explainers
        return 0 if self._ahead else each * record.data.features.size

    def series(self, record: Record, name: str, scored: Scored, slot: int | None) -> Payload:
        method = record.methods.get(name, Method("Model output" if name == MODEL else name))
        payload: Payload = {
            "name": name,
            "title": method.title,
            "slot": slot,
            "unit": method.unit,
            "detail": method.detail,
            "lamRange": scores.lam_range(scored.table),
            "grid": scores.grid(*scored),
            "projections": [],
            "columns": None,
            "heatMaps": None,
        }
        if name != MODEL:
            attributions = record.attributions[name]
            payload["projections"] = [
                (attributions @ one.direction).astype(np.float32) for one in self._projections
            ]
            if self._ahead:
                payload |= self.every_attribution(attributions)
        return payload
