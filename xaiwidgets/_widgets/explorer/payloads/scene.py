"""The rows of a study and their explanations, as the panels draw them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...._analysis.analysis import Analysis
from ...._analysis.record import Method, Record
from ...._basics.names import MODEL
from ...._checks.verdict.localities import is_constant
from ...._metrics.scores import AREA, SCORES
from ...._metrics.tables import Floats
from ...._views import colouring, inspector
from ...._views.beeswarm import BEESWARM, beeswarm, has_beeswarm, usual_kind
from ...._views.panels import FEW_SCORES, PANELS
from ...._views.plane import projections
from ...._views.previews import preview_of
from ...._views.scores import unit_of
from ...._views.wording import facts
from ...shared import scatter
from ...shared.codec import Payload
from .thinning import Thinning

_PANEL_FIELDS = ("name", "title", "help", "tab", "checks", "folded")
_FEWEST_LANES, _MOST_LANES, _MOST_DOTS = 8, 12, 160_000


class Scene:
    """What all the explainers of one study have in common."""

    def __init__(self, record: Record, thinning: Thinning) -> None:
        self._thinning = thinning
        self._preview, self._projections = preview_of(record.data), projections(record.data)
        self._ahead = record.data.features.size <= self._preview.values_ahead

    def overview(self, analysis: Analysis) -> Payload:
        record, pairs = analysis.record, analysis.pairs
        data, explained_output = record.data, None
        if record.outputs is not None and record.predicted is not None and record.explained:
            explained_output = colouring.explained_output(record, record.outputs).astype(np.float32)
        # Locality is the verdict's steadiness, so it leads. The area follows what it mends.
        listed = sorted(
            [*SCORES.values(), AREA],
            key=lambda one: (one.key != "locality", not one.unitless, one is not AREA),
        )
        copies = getattr(record.neighbourhood, "made", {}).get("copies")
        return self._preview.overview(copies) | {
            "kind": self._preview.view,
            "rows": len(data),
            "drawn": self._thinning.drawn,
            "size": data.features.size,
            "explained": record.explained and record.explained.removeprefix("the "),
            "facts": facts(record, data),
            "change": (record.distance.label or "change in the explanation").capitalize(),
            "words": pairs.words._asdict() | {"counted": pairs.counted},
            "checkable": bool(analysis.live or record.findings.correctness),
            "joinsRows": pairs.joins_rows,
            "panels": [
                {key: getattr(one, key) for key in _PANEL_FIELDS} for one in PANELS.values()
            ],
            "scores": [score.described(has_unit=record.distance.has_unit) for score in listed],
            "fewScores": list(FEW_SCORES),
            "rowLabels": data.row_labels,
            "projections": [scatter.column(one.title, one.positions) for one in self._projections],
            "outcomes": scatter.outcomes(record),
            "explainedOutput": explained_output,
            "surface": record.surface and scatter.surface(record.surface, record),
            "values": self.values(data.features) if self._ahead else None,
        }

    def series(self, record: Record, name: str, grid: Payload, slot: int | None) -> Payload:
        method = record.methods.get(name, Method("Model output" if name == MODEL else name))
        own = record.attributions.get(name)
        return {
            "name": name,
            "title": method.title,
            "slot": slot,
            "unit": unit_of(record, name),
            "constant": own is not None and is_constant(record.data.as_vectors(own)),
            "detail": method.detail,
            "grid": grid,
            "projections": []
            if own is None
            else [
                self.arrows(record.data.as_vectors(own) @ one.direction)
                for one in self._projections
            ],
            "attributions": self.of_rows(record, name) if self._ahead and own is not None else None,
            "inspected": None if own is None else self._unit(record, name),
        }

    def arrows(self, components: Floats) -> NDArray[np.float32] | Payload:
        return self._thinning.placed(self._thinning.taken(components).astype(np.float32))

    def values(self, features: Floats) -> Payload:
        preview = self._preview
        return _block(preview.values(features)) | {"drawings": preview.drawings(features)}

    def attributions(self, attributions: Floats, margins: Floats | None = None) -> Payload:
        """`margins` may stop short of the last row, which is then a point with none."""
        shown = None
        if margins is not None and self._preview.shows_errors:
            shown = np.nan_to_num(margins).astype(np.float32).ravel()
        return _block(*self._preview.attributions(attributions)) | {"margins": shown}

    def of_rows(self, record: Record, name: str, rows: Any = slice(None)) -> Payload:
        margins = inspector.margins(record, name, rows)
        return self.attributions(record.attributions[name][rows], margins)

    def difference(self, features: Floats) -> Payload | None:
        found = self._preview.difference(features)
        return None if found is None else found._asdict()

    def _unit(self, record: Record, name: str) -> Payload:
        title, weights = inspector.unit(record, name, self._preview)
        if weights is not None:
            weights = self._preview.values(weights[None])[0].astype(np.float64)
        return {"title": title, "weights": weights}

    def bytes_withheld(self, record: Record) -> int:
        """Return how much every row's values and attributions would add to what was sent."""
        preview = self._preview
        sampled = sum(method.errors is not None for method in record.methods.values())
        arrays = len(record.attributions) + sampled * preview.shows_errors
        each = preview.value_bytes + preview.attribution_bytes * arrays
        return 0 if self._ahead else each * record.data.features.size


def _block(rows: NDArray[Any], peaks: Floats | None = None) -> Payload:
    return {"flat": rows.ravel(), "width": rows.shape[1], "peaks": peaks}


def swarm(
    record: Record, name: str, drawn: NDArray[np.uint32] | None, worst: NDArray[np.void]
) -> Payload | None:
    """Return a beeswarm at four bytes a dot. The rows of the `worst` pairs join those `drawn`."""
    if not has_beeswarm(record, name):
        return None
    rows = None
    if drawn is not None:
        rows = np.unique(np.concatenate([drawn, worst["i"], worst["j"]])).astype(np.uint32)
    room = _MOST_DOTS // len(record.data)
    found = beeswarm(record, name, min(_MOST_LANES, max(_FEWEST_LANES, room)), rows)
    low, high = found.extent
    return {
        "usual": usual_kind(record) == BEESWARM,
        "title": found.title,
        "extent": found.extent,
        "rows": rows,
        "lanes": [
            {
                "feature": lane.feature,
                "levels": lane.levels,
                "places": np.rint(65535 * (lane.positions - low) / (high - low)).astype(np.uint16),
                "offsets": np.rint(127 * lane.offsets).astype(np.int8),
                "shades": lane.shades,
            }
            for lane in found.lanes
        ],
    }
