"""The stops that the two sliders share between all the models."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..._metrics.tables import Floats, quotient
from ...neighbours._stops import just_above, rounded
from ..shared import stops
from .blocks import Block
from .lineup import Lineup

# Each curve adds to the payload as this many rows do in an explorer, so many get fewer radii.
_ROWS_A_CURVE = 300
# The only other stops, where each radius runs the explainers again.
_COSTLY_FACTORS = (0.5, 2.0)
# Room at both ends of the λ axis shows each curve flat before and after its rise.
_MARGIN = 1.3


def starting_radius(lineup: Lineup) -> float:
    default, held = lineup.first.pairs.default_radius, lineup.held_radii
    return min(held, key=lambda radius: abs(radius - default)) if held else default


def starting_lam(lineup: Lineup, r: float) -> float:
    return stops.first_lam(_pooled_ratios(lineup, name, r) for name in lineup.names)


def first_block(lineup: Lineup, r: float, lam: float, typical_lam: float) -> tuple[Block, Floats]:
    """Return the scores at all the stops, `r` and `lam` among them, and the λ values to plot."""
    usual = stops.lam_stops(typical_lam)
    lams = np.union1d(usual, [lam])
    if lineup.first.pairs.costly_radii:
        around = [r, *(rounded(factor * r, 2) for factor in _COSTLY_FACTORS)]
        block = Block.measure(lineup, lineup.held_radii or sorted(around), lams)
    else:
        block = _along_slider(lineup, r, lams)
    ranges = [result.lam_range for result in block.all_results if result.lam_range]
    low = min((start for start, _ in ranges), default=0.1)
    high = max((end for _, end in ranges), default=10.0)
    plotted = usual[(usual >= low / _MARGIN) & (usual <= high * _MARGIN)]
    return block.with_lams(np.isin(lams, [*plotted, lam])), plotted


def _along_slider(lineup: Lineup, r: float, lams: Floats) -> Block:
    first, each = lineup.first.pairs, [one.pairs for one in lineup.analyses.values()]
    curves = sum(len(pairs.space.names) for pairs in each)
    load = max(_ROWS_A_CURVE * curves, *map(len, lineup.row_sets))
    radii = first.slider_radii(load)
    radii[-1] = max(pairs.slider_radii(load)[-1] for pairs in each)
    block = Block.measure(lineup, np.union1d(radii, [r]), lams)
    if not first.reaches_all or (r >= radii[-2] and r != first.space.median_distance):
        return block
    # The pass has found the largest distance, and every radius from there on gives the same.
    last = just_above(max(result.largest_distance for result in block.all_results))
    return replace(block, radii=np.append(block.radii[:-1], last))


def _pooled_ratios(lineup: Lineup, name: str, r: float) -> Floats:
    """Return some ratios of every model that has the explainer. No score comes from these."""
    each = [one.pairs for one in lineup.analyses.values() if name in one.space.names]
    edges = [pairs.edges(name, r) for pairs in each]
    ratios = np.concatenate([quotient(one.changes, one.distances) for one in edges])
    return np.compress(np.isfinite(ratios), ratios)
