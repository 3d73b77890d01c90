"""What the explorer must mind where each radius runs the explainers again."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

from ..._analysis.analysis import Analysis
from ..._basics.names import MODEL


def main_thread_names(analysis: Analysis) -> list[str]:
    """Return what draws on the global generators, which the user's next cell may want too."""
    live = analysis.live
    if live is None:
        return []
    if not live.detector.repeatable:
        return [MODEL, *live.explainers]
    return [name for name, one in live.explainers.items() if one.uses_global_generators]


def sample_on_this_thread(analysis: Analysis, wanted: Iterable[float] | None = None) -> None:
    """Run those explainers now, at `wanted` or else at the slider's stops. The study remembers."""
    new_points = not analysis.pairs.joins_rows
    for name in main_thread_names(analysis):
        usual = analysis.pairs.costly_radii or [analysis.pairs.default_radius] * new_points
        for radius in usual if wanted is None else wanted:
            # The pass that needs the result fails in the same way, and reports it.
            with contextlib.suppress(Exception):
                analysis.pairs.prepare(name, radius)
