"""The same study, with its distances and slopes in other units. Nothing is explained again."""

from __future__ import annotations

import copy
from dataclasses import replace

import numpy as np

from .._analysis.analysis import Analysis
from .._analysis.record import Findings
from .._inputs.data import Floats
from ..neighbours._choice import read_neighbourhood


def can_rescale(analysis: Analysis) -> bool:
    """Points that were explained beside the rows cannot be measured again without the model."""
    data = analysis.record.data
    return data.has_units and bool(analysis.live or analysis.pairs.joins_rows)


def rescaled(analysis: Analysis, scale: str | None, units: Floats | None = None) -> Analysis:
    """`units` are another study's standard deviations, to go by in the place of its own."""
    record, live = analysis.record, copy.copy(analysis.live)
    data = replace(record.data, scale=scale, units=units)
    factors = data.divisors / record.data.divisors
    if np.all(factors == 1) and scale == record.data.scale:
        return analysis
    attributions, methods = dict(record.attributions), dict(record.methods)
    for name, method in record.methods.items():
        if method.unit == "slope":
            attributions[name] = attributions[name] * factors
            errors = None if method.errors is None else (method.errors * factors).astype(np.float32)
            methods[name] = replace(method, errors=errors)
    if live:
        live.task = replace(live.task, data=replace(live.task.data, scale=scale, units=units))
    notes = [note for note in record.notes if note != record.data.distance_warning]
    neighbourhood = read_neighbourhood(record.neighbourhood)
    # Lipschitz bounds are in the study's units, so each scale has its own.
    findings = {
        k: v for k, v in record.findings.copy().items() if k not in ("layers", "upper_bound")
    }
    record = replace(
        record,
        data=data,
        findings=Findings(findings),
        attributions=attributions,
        methods=methods,
        neighbourhood=neighbourhood.within(None) if neighbourhood.takes_radius else neighbourhood,
        notes=[*notes, *filter(None, [data.distance_warning])],
    )
    found = Analysis(record, analysis.resources, live)
    found.pairs.begin()
    return found
