"""What a saved page holds in place of Python: fits for other σ and classes, and predictions."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from ..shared.codec import Payload, pack
from . import payloads
from .fit import LassoFit
from .settings import Settings
from .trials import Trials

_FIT_BYTES = 2_000_000
_MOST_CLASSES = 10
# The range of the live slider, in half octaves, from the typical distance outward.
_SIGMA_FACTORS = [2 ** (step / 2) for step in sorted(range(-6, 5), key=abs)]
# Each prediction is one more run of the model.
_MOST_SINGLES, _MIXED_REGIONS = 500, 5


def saved_part(trials: Trials, wanted: Settings, fit: LassoFit) -> Payload:
    """`fit` is the one on show. The budget goes first to its σ slider, then to other classes."""
    size = sum(map(len, pack(payloads.surrogates(fit, wanted))["buffers"]))
    affordable = max(1, _FIT_BYTES // size)
    stops = [float(f"{factor * trials.cut.typical_distance:.3g}") for factor in _SIGMA_FACTORS]
    others = [sigma for sigma in stops if not np.isclose(sigma, wanted.sigma, rtol=0.01, atol=0)]
    sigmas = sorted([wanted.sigma, *others][:affordable])
    likeliest = np.argsort(-trials.original, kind="stable").tolist()
    columns = list(dict.fromkeys([wanted.column, *likeliest]))
    columns = columns[: min(_MOST_CLASSES, affordable // len(sigmas))]
    fits = [fit, *(trials.fit(wanted._replace(column=one)) for one in columns[1:])]
    regions = [one.regions(wanted.k) for one in fits]
    return {
        "sigmas": sigmas,
        "classes": [_for_class(trials, wanted._replace(column=one), sigmas) for one in columns],
        "tops": trials.tops(min(wanted.samples, payloads.PLOTTED_SAMPLES)),
        "probes": _probes(trials, regions, columns),
    }


def _for_class(trials: Trials, wanted: Settings, sigmas: list[float]) -> Payload:
    each = [wanted._replace(sigma=sigma) for sigma in sigmas]
    return {
        "column": wanted.column,
        "values": trials.values(wanted.samples, wanted.column)[: payloads.PLOTTED_SAMPLES],
        "fits": [payloads.surrogates(trials.fit(one), one) for one in each],
    }


def _probes(trials: Trials, regions: list[list[int]], columns: list[int]) -> list[Payload]:
    """Hide each superpixel alone, and each mix of each class's strongest regions."""
    count = trials.cut.count
    singles = range(count) if count <= _MOST_SINGLES else regions[0][:_MOST_SINGLES]
    mixes = dict.fromkeys(
        mix
        for own in regions
        for size in range(2, _MIXED_REGIONS + 1)
        for mix in combinations(sorted(own[:_MIXED_REGIONS]), size)
    )
    choices = [(), *((one,) for one in singles), *mixes]
    return [
        payloads.probe_part(hidden, outputs, columns)
        for hidden, outputs in zip(choices, trials.without(choices), strict=True)
    ]
