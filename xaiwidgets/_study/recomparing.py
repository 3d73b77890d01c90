"""The same attributions, compared in another way. Nothing of the rows is explained again."""

from __future__ import annotations

from dataclasses import replace

from .._analysis.analysis import Analysis
from .._inputs.rows import require_two_rows
from .._metrics.distances import Distance
from .._runtime.limits import require_feasible
from ..neighbours._base import Neighbourhood


def recompared(
    analysis: Analysis, p: float, neighbourhood: Neighbourhood, distance: Distance
) -> Analysis:
    """What was found of the model is kept too, as none of it depends on the pairs."""
    require_comparable(analysis, p, neighbourhood)
    record = replace(analysis.record, p=p, neighbourhood=neighbourhood, distance=distance)
    found = Analysis(record, analysis.resources, analysis.live)
    found.pairs.begin()
    return found


def require_comparable(analysis: Analysis, p: float, neighbourhood: Neighbourhood) -> None:
    record, live = analysis.record, analysis.live
    data, explainers = record.data, live.explainers if live else {}
    if neighbourhood.joins_rows:
        require_two_rows(data)
    elif embedder := analysis.live_model(f"Comparing {neighbourhood.phrase}").embedder:
        embedder.require_row_by_row()
    neighbourhood.require_usable(data, explainers)
    widths = data.widths(len(explainers or record.attributions))
    executor = analysis.resources.executor
    require_feasible(len(data), widths, p, executor=executor, quadratic=neighbourhood.quadratic)
