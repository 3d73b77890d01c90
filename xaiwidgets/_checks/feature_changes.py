"""Which features carry the change in the worst pairs."""

from __future__ import annotations

from collections import Counter

import numpy as np
import pandas as pd

from .._analysis.analysis import Analysis
from .._inputs.data import Data
from .._inputs.missing import or_mismatches
from .._metrics.tables import Floats, quotient
from ..neighbours._base import Pair
from .scores import worst_of


def feature_changes(analysis: Analysis, name: str, r: float | None, k: int) -> pd.DataFrame:
    analysis.require_explainer(name)
    data = analysis.record.data
    pairs = analysis.pairs.listed_pairs(name, worst_of(analysis, name, r, k), analysis.radius(r))
    if data.ragged:
        return _changes_by_word(data, pairs)
    # A distance may add columns of its own, after those of the features.
    vectors = [analysis.space.vectors(name, one.attributions).values for one in pairs]
    both = np.reshape(
        [
            (own[:, : data.feature_count], one.features)
            for own, one in zip(vectors, pairs, strict=True)
        ],
        (-1, 2, 2, data.feature_count),
    )
    changes, steps = (both[:, :, 1] - both[:, :, 0]).swapaxes(0, 1)
    steps = np.where(data.categorical, steps != 0, steps / data.divisors)
    steps = or_mismatches(steps, both[:, 1, 0], both[:, 1, 1])
    columns = {"share_of_change": _shares(changes), "share_of_distance": _shares(steps)}
    if data.joint_groups:  # a pair holds only one column of each
        columns["share_of_distance"] = np.full(data.feature_count, np.nan)
    table = pd.DataFrame(columns, pd.Index(data.feature_names, name="feature"))
    if data.topics and data.preview != "image":  # an image's are shown as a map
        table = pd.DataFrame(
            data.by_topic(table.to_numpy().T).T, [*data.topics.names], table.columns
        )
    return table.rename_axis("feature").sort_values(
        "share_of_change", ascending=False, kind="stable"
    )


def _changes_by_word(data: Data, pairs: list[Pair]) -> pd.DataFrame:
    """The words that are compared are the same in both texts, so they carry no distance."""
    shares, count = Counter[str](), 0
    for pair in pairs:
        own, theirs = data.matches(*pair.features)
        squares = (pair.attributions[0, own] - pair.attributions[1, theirs]) ** 2
        count += bool(squares.any())
        for place, square in zip(own.tolist(), squares / (squares.sum() or 1), strict=True):
            shares[data.topic_name(place, pair.row).casefold()] += square
    found = pd.Series(dict(shares.most_common()), dtype=float).rename_axis("feature") / (count or 1)
    return pd.DataFrame({"share_of_change": found, "share_of_distance": 0.0})


def _shares(differences: Floats) -> Floats:
    """Average each feature's share of a pair's squared difference, so that pairs weigh the same."""
    squares = differences[np.any(differences, axis=1)] ** 2
    return quotient((squares / squares.sum(axis=1, keepdims=True)).sum(axis=0), len(squares))
