"""Intervals on astuteness, and on the differences between explainers."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._analysis.analysis import Analysis
from .._basics import checks
from .._metrics import intervals as jackknife
from .._metrics.intervals import Estimate
from .._metrics.scan import Request
from .._metrics.tables import Floats
from .scores import read_lams

# One pass counts at most this many (row, lambda, explainer) cells.
_MOST_CELLS = 2**23
# A difference below this share of the scores is rounding, however sure it looks.
_ROUNDING = 1e-6


def intervals(
    analysis: Analysis, lam: Any, r: float | None, names: Sequence[str] | None
) -> pd.DataFrame:
    given, names = read_lams(lam), analysis.names(names)
    lams = np.unique(given)
    analysis.tables(names[:1], r)  # warns if there is no near pair
    passes = 1 + len(analysis.record.data) * len(lams) * len(names) // _MOST_CELLS
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in names}
    for some in np.array_split(lams, min(passes, len(lams)) or 1):
        for name, estimates in _shares(analysis, names, some, r).items():
            columns: dict[str, Floats] = {}
            for score, estimate in estimates.items():
                low, high = jackknife.share_interval(estimate)
                columns |= {score: estimate.value, f"{score}_low": low, f"{score}_high": high}
            parts[name].append(pd.DataFrame(columns, some))
    table = pd.concat(
        {name: pd.concat(part) for name, part in parts.items()}, names=["explainer", "lam"]
    )
    return table if given.ndim else table.droplevel("lam")


def differences(analysis: Analysis, r: float | None, lam: float | None) -> pd.DataFrame:
    names = list(analysis.record.attributions)
    estimates = {
        name: {"locality": jackknife.locality(table), "mean_ratio": jackknife.mean_ratio(table)}
        for name, table in analysis.tables(names, r).items()
    }
    if lam is not None:
        lams = np.array([checks.real_number("lam", lam, 0, infinite=True)])
        for name, shares in _shares(analysis, names, lams, r).items():
            estimates[name] |= shares
    rows = []
    for first, second in itertools.combinations(names, 2):
        for score, estimate in estimates[first].items():
            other = estimates[second][score]
            (low,), (high,) = jackknife.plain_interval(estimate.less(other))
            gap = (estimate.value - other.value)[0]
            rows.append((score, first, second, gap, low, high, separated(estimate, other)))
    columns = ["score", "first", "second", "difference", "low", "high", "separated"]
    return pd.DataFrame(rows, columns=columns).set_index(columns[:3]).sort_index()


def separated(first: Estimate, second: Estimate) -> bool:
    difference = first.less(second)
    floor = _ROUNDING * max(first.value[0], second.value[0])
    return bool(abs(difference.value[0]) > jackknife.margin(difference)[0] + floor)


def _shares(
    analysis: Analysis, names: list[str], lams: Floats, r: float | None
) -> dict[str, dict[str, Estimate]]:
    tables = analysis.pairs.scan(names, Request(np.array([analysis.radius(r)]), lams, by_row=True))
    return {name: jackknife.shares(table) for name, table in tables.items()}
