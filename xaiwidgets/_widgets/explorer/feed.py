"""Turns a growing study into the parts that the browser needs. It knows nothing of Jupyter."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..._analysis.analysis import Analysis
from ..._basics.names import CONTROLS, IDENTITY, MODEL
from ..._inputs.own_levels import without_other_levels
from ..._metrics.tables import Floats, RatioTable
from ..._views.colouring import colour_slots
from ...neighbours._stops import just_above
from ..shared import stops
from ..shared.base import described
from ..shared.codec import Payload
from .payloads import features, scores
from .payloads.answers import answers, steady_answers, verdict
from .payloads.scene import Scene, swarm
from .payloads.scores import Scored
from .payloads.thinning import Thinning

# Up to these sizes the browser is told every row's neighbours, at one byte a pair.
_NEIGHBOURS_AHEAD_ROWS = 1500
_NEIGHBOURS_AHEAD_WORK = 10**9  # rows × rows × features

# Between these values of astuteness, a curve is not flat.
_RISING = 0.5, 0.97
_ROUNDING = 1e-5
# The latest few typed values stay on the sliders. A linked widget can send hundreds.
_TYPED_KEPT = 4


class Feed:
    def __init__(
        self, analysis: Analysis, labels: list[str], publish: Callable[[Payload], None]
    ) -> None:
        """`analysis` may lack explainers that `labels` lists."""
        pairs = analysis.pairs
        self.analysis = analysis
        self.first_r = pairs.default_radius
        # No explainer may be ready yet. The model's own ratios have a unit, which theirs may lack.
        guides = [IDENTITY] * (not analysis.record.distance.has_unit)
        guides += sorted(pairs.space.names, key=lambda name: name != MODEL)
        self.first_lam = stops.first_lam(map(pairs.sample_ratios, guides))
        self.guessed_lam = self.first_lam
        self.lams = stops.lam_stops(self.first_lam)
        self.radii = pairs.slider_radii(len(pairs.space.data))
        self.thinning = Thinning(len(pairs.space.data))
        self.sent: list[str] = []
        # Explainers that the study has, but that failed at one of the other sampled radii.
        self.failed: dict[str, str] = {}
        self.concluded = False
        self.lead: str | None = None  # the explainer that is in focus until the user picks one
        self.nested = True  # whether the largest radius holds every pair
        self._with_verdicts = False
        self._slots = colour_slots(labels)
        self._publish = publish
        self.scene: Scene | None = None
        self._distances: Floats | None = None
        self._awaiting_verdict: dict[str, Scored] = {}
        # The typed radii and λ values last sent, whether with the verdicts, and for which series.
        self._typed: tuple[list[float], list[float], bool] = [], [], False
        self._typed_names: set[str] = set()

    def add(self, analysis: Analysis) -> None:
        """Send the series of `analysis` that the browser lacks."""
        self.analysis = analysis
        record, pairs = analysis.record, analysis.pairs
        if self.scene is None:
            self.scene = Scene(record, self.thinning)
            overview = self.scene.overview(analysis)
            self._publish({"overview": overview, "features": features.applicable(analysis)})
        names = [
            name for name in pairs.space.names if name not in self.sent and self._is_sampled(name)
        ]
        if not names:
            return
        tables = pairs.tables(names, self.radii, self.lams, top=scores.WORST_KEPT)
        parts = {} if self.sent else self._settle_stops(tables[names[0]])
        for name, table in tables.items():
            scored = self._scored(name, _with_radii(table, self.radii))
            self._awaiting_verdict[name], grid = scored, scores.grid(scored, self.thinning)
            series = self.scene.series(record, name, grid, self._slots.get(name))
            dots = swarm(record, name, self.thinning.drawn, table.worst)
            parts[f"series:{name}"] = series | {"swarm": dots}
        self._publish(parts)
        self.sent = [name for name in pairs.space.names if name in names or name in self.sent]

    def conclude(self, *, with_verdicts: bool) -> None:
        """Send what waits for the last explainer: the verdicts and the controls."""
        self._with_verdicts = with_verdicts
        if with_verdicts:
            verdicts = self._verdicts(self.radii, self._awaiting_verdict)  # runs the check
            self._publish({"answers": answers(self.analysis.record), "verdicts": verdicts})
        self.release()
        self._publish({"controls": self._controls(self.radii)})
        self.concluded = True

    def release(self) -> None:
        """Free the tables, which hold 32 bytes for each row, radius and explainer."""
        self._awaiting_verdict = {}

    def send_typed(self, r: float, lam: float) -> None:
        """Send results at values that may be no slider's stops. Call from one thread at a time."""
        radii = _with_typed(self._typed[0], r, self.radii)
        lams = _with_typed(self._typed[1], lam, self.lams)
        typed = radii, lams, self.concluded
        known = self._typed_names if typed == self._typed else set()
        stale = [name for name in self.sent if name not in known]
        if stale and (radii or lams):
            self._publish(self._typed_parts(stale, np.sort(radii), np.sort(lams), typed[2]))
            # Only now: a radius that failed must not spoil the passes that come after it.
            self._typed, self._typed_names = typed, known | set(stale)

    def _typed_parts(
        self, names: list[str], radii: Floats, lams: Floats, concluded: bool
    ) -> Payload:
        pairs, all_lams = self.analysis.pairs, np.union1d(self.lams, lams)
        parts: dict[str, Any] = {"typed stops": {"radii": radii, "lams": lams}}
        scored: dict[str, Scored] = {}
        counts: dict[str, RatioTable] = {}
        if len(radii):
            tables = pairs.tables(names, radii, all_lams, top=scores.WORST_KEPT)
            scored = {name: self._scored(name, table) for name, table in tables.items()}
            parts["typed neighbours"] = self._neighbours(radii)
            if concluded:
                parts["typed controls"] = self._controls(radii)
            if concluded and self._with_verdicts:
                parts["typed verdicts"] = self._verdicts(radii, scored)
        if len(lams):
            counts = pairs.tables(names, self.radii, lams, top=0)
        for name in names:
            parts[f"typed:{name}"] = {
                "grid": scores.grid(scored[name], self.thinning) if scored else None,
                "counts": scores.counts(counts[name]) if counts else None,
            }
        return parts

    def _is_sampled(self, name: str) -> bool:
        """Explain the sampled points, if there are any, and tell whether that went well."""
        pairs = self.analysis.pairs
        if name in self.failed:
            return False
        for radius in pairs.costly_radii:
            try:
                pairs.prepare(name, radius)
            except Exception as error:  # an explainer may raise anything
                if name == MODEL:
                    raise
                said = without_other_levels(described(error), pairs.space.data, quoted=False)
                self.failed[name] = f"The explainer {name!r} failed at r = {radius:g}. {said}"
                return False
        return True

    def _scored(self, name: str, table: RatioTable) -> Scored:
        pairs = self.analysis.pairs
        return Scored(table, pairs.outliers(name, table), pairs.partners(name, table.worst))

    def _verdicts(self, radii: Floats, scored: Mapping[str, Scored]) -> Payload:
        explainers = {
            one: scored[one] for one in self.analysis.record.attributions if one in scored
        }
        try:
            found = [verdict(self.analysis, explainers, k) for k in range(len(radii))]
            is_judged = bool(self.analysis.record.findings.correctness)
            steady = steady_answers(self.analysis, found[0]["lead"] if is_judged else None)
        except Exception as error:  # noqa: BLE001  # scores stand without a verdict
            return {"radii": radii, "verdicts": [], "lead": None, "error": described(error)}
        if self.lead is None:  # it stays as the slider moves
            self.lead = found[int(np.abs(radii - self.first_r).argmin())]["lead"]
            self._fit_lam()
        return {"radii": radii, "verdicts": found, "lead": self.lead, "steady": steady}

    def _fit_lam(self) -> None:
        """The first λ came from the model's output. Move it if the lead's curve is flat there."""
        ratios = self.analysis.pairs.sample_ratios(self.lead) if self.lead else np.zeros(0)
        # A constant explanation has ratios of rounding error alone.
        ratios = ratios * (ratios > _ROUNDING * self.first_lam)
        if ratios.any() and not _RISING[0] <= np.mean(ratios <= self.first_lam) <= _RISING[1]:
            nearest = np.abs(self.lams - stops.first_lam([ratios])).argmin()
            self.guessed_lam, self.first_lam = self.first_lam, float(self.lams[nearest])

    def _controls(self, radii: Floats) -> list[Payload]:
        tables = self.analysis.pairs.tables(CONTROLS, radii, self.lams, top=0)
        return [scores.control(name, table) for name, table in tables.items()]

    def _settle_stops(self, table: RatioTable) -> dict[str, Any]:
        distances, record = table.distances, self.analysis.record
        self.nested = distances.nested
        if record.neighbourhood.reaches_all:
            # The last radius comes in to the largest distance, which this pass has just found.
            self.radii = np.append(self.radii[:-1], just_above(distances.largest))
            rows, values = len(record.data), record.data.features.size
            if rows <= _NEIGHBOURS_AHEAD_ROWS and rows * values <= _NEIGHBOURS_AHEAD_WORK:
                self._distances = self.analysis.pairs.space.points.condensed()
        return {
            "stops": {
                "radii": self.radii,
                "lams": self.lams,
                "median": self.analysis.pairs.space.median_distance,
                "smallest": distances.smallest if math.isfinite(distances.smallest) else None,
                "duplicatePairs": distances.duplicate_pairs,
            },
            "neighbours": self._neighbours(self.radii),
        }

    def _neighbours(self, radii: Floats) -> Payload | None:
        if self._distances is None:
            return None
        return {"radii": radii, "firstStop": scores.first_stops(self._distances, radii)}


def _with_radii(table: RatioTable, radii: Floats) -> RatioTable:
    return dataclasses.replace(table, distances=dataclasses.replace(table.distances, radii=radii))


def _with_typed(typed: list[float], value: float, usual: Floats) -> list[float]:
    return typed if value in usual or value in typed else [*typed, value][-_TYPED_KEPT:]
