"""Explanations as a beeswarm: a lane for each leading feature, and in it a dot for each row."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._analysis.record import Record
from .._checks.reasons import comparable
from .._metrics.tables import Floats
from .wording import attribution_title

BEESWARM, ARROWS = "beeswarm", "arrows"
# A dot's shade: 0 is a missing number or an unnamed category, then come the named categories, and
# from RAMP to 255 a number's rank. js/src/explorer/panels/vectors/swarm.ts reads them so.
RAMP = 5
_MOST_ARROW_FEATURES = 4
_BINS = 90
# Beside a lane there is room for four names of this many letters, or for two longer ones.
_SHORT_NAME = 9


class Lane(NamedTuple):
    feature: int
    positions: Floats  # each row's attribution
    offsets: Floats  # across the lane, from -1 to 1
    shades: NDArray[np.uint8]
    levels: list[str]  # the categories that have a colour, from the lowest attribution up


class Beeswarm(NamedTuple):
    title: str  # of the axis
    extent: tuple[float, float]
    lanes: list[Lane]


def has_beeswarm(record: Record, name: str) -> bool:
    return name in record.attributions and record.data.has_columns and len(record.data) > 1


def usual_kind(record: Record) -> str:
    return BEESWARM if record.data.feature_count > _MOST_ARROW_FEATURES else ARROWS


def beeswarm(
    record: Record, name: str, most_lanes: int, rows: NDArray[np.integer] | None = None
) -> Beeswarm:
    """Lay out `rows`, or all. The lanes go by the mean size of attributions over all rows."""
    data, values = record.data, comparable(record, name)
    leading = np.argsort(-np.abs(values).mean(axis=0), kind="stable")[:most_lanes]
    chosen = slice(None) if rows is None else rows
    shown = values[:, leading][chosen]
    low, high = min(0.0, float(shown.min())), max(0.0, float(shown.max()))
    pad = 0.03 * (high - low) or 1.0
    low, high = low - pad, high + pad
    lanes = []
    for feature, positions in zip(leading.tolist(), shown.T, strict=True):
        own, names = data.features[chosen, feature], data.categories.get(feature)
        shades, levels = _by_category(own, names, positions) if names else (_by_rank(own), [])
        if feature in data.joint_features:  # it has no one value to be coloured by
            shades, levels = np.ones_like(shades), ["several columns"]
        offsets = _offsets((positions - low) / (high - low), feature)
        lanes.append(Lane(feature, positions, offsets, shades, levels))
    has_categories = any(lane.levels for lane in lanes)
    title = attribution_title(record.methods[name].unit, has_categories=has_categories)
    return Beeswarm(title, (low, high), lanes)


def _by_rank(values: Floats) -> NDArray[np.uint8]:
    """Ranks, since one outlier would leave all other values with one colour."""
    ranks = pd.Series(values).rank()
    span = ranks.max() - ranks.min()
    shares = (ranks - ranks.min()) / span if span else ranks * 0 + 0.5
    return np.nan_to_num(np.rint(RAMP + (255 - RAMP) * shares.to_numpy())).astype(np.uint8)


def _by_category(
    codes: Floats, names: list[str], positions: Floats
) -> tuple[NDArray[np.uint8], list[str]]:
    """Colour the categories that pull furthest to either side. Only the rows' own are named."""
    present, members = np.unique(codes.astype(np.intp), return_inverse=True)
    pulls = np.bincount(members, positions - positions.mean())
    order = np.argsort(pulls, kind="stable").tolist()
    named = order if len(order) < RAMP else [*order[:2], *order[-2:]]
    if len(named) > 2 and max(len(names[present[k]]) for k in named) > _SHORT_NAME:
        named = [order[0], order[-1]]
    named.sort(key=lambda k: positions[members == k].mean())
    shades = np.zeros(len(present), np.uint8)
    shades[named] = 1 + np.arange(len(named))
    return shades[members], [names[present[k]] for k in named]


def _offsets(shares: Floats, seed: int) -> Floats:
    """Spread the dots of each bin evenly, and the wider the more they are."""
    bins = (shares * _BINS).astype(np.intp)
    order = np.lexsort((np.random.default_rng(seed).random(len(bins)), bins))
    counts = np.bincount(bins)
    ranks = np.empty(len(bins))
    ranks[order] = np.arange(len(bins)) - (np.cumsum(counts) - counts)[bins[order]]
    across = (2 * ranks + 1) / counts[bins] - 1
    return np.asarray(across * np.sqrt(counts[bins] / counts.max()))
