"""What the explorer must mind under the sampled protocol, where each radius runs the explainers."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

import numpy as np

from ..._metrics.tables import Floats
from ..._study.record import IDENTITY, MODEL
from ..._study.sampled import SampledPairs
from ..._study.study import Study
from . import stops


def sampled_pairs(study: Study) -> SampledPairs | None:
    return study._pairs if isinstance(study._pairs, SampledPairs) else None


def radii(pairs: SampledPairs) -> Floats:
    """Return the stops of the radius slider."""
    if not pairs.can_sample:
        return np.array(pairs.known_radii)
    first = pairs.default_radius
    closest = pairs.at_radius([IDENTITY], first)[IDENTITY].distances.smallest
    return stops.sampled_radii(first, pairs.median_distance, closest)


def require_radius(study: Study, r: float) -> None:
    if (pairs := sampled_pairs(study)) is None:
        return
    if r == 0:
        raise ValueError("With sampled neighbourhoods, r must be above 0.")
    if not pairs.can_sample and r not in pairs.known_radii:
        pairs._model_for(r)  # raises, and names the radii that the study does have


def main_thread_names(study: Study) -> list[str]:
    """Return what draws on the global generators, which the user's next cell may want too."""
    live = study._live
    if live is None or sampled_pairs(study) is None:
        return []
    if not live.detector.repeatable:
        return [MODEL, *live.explainers]
    return [name for name, one in live.explainers.items() if one.uses_global_generators]


def sample_on_this_thread(study: Study, wanted: Iterable[float] | None = None) -> None:
    """Run those explainers now, at `wanted` or else at the slider's stops. The study remembers."""
    pairs, names = sampled_pairs(study), main_thread_names(study)
    if pairs is None or not names:
        return
    for radius in radii(pairs) if wanted is None else wanted:
        for name in names:
            # The pass that needs the result fails in the same way, and reports it.
            with contextlib.suppress(Exception):
                pairs.changes(name, radius)
