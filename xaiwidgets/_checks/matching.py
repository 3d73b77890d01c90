"""Which rows and features of two studies are the same ones."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._basics import checks
from .._inputs.data import Data, row_digests
from .._metrics.tables import Floats
from .segments import index_of

Positions = NDArray[np.intp]


class NothingSharedError(ValueError):
    """Two studies have no row, feature or explainer in common."""


@dataclass(frozen=True)
class Match:
    ours: Positions  # ascending
    theirs: Positions
    # Where each of their features stands. Those that we lack come after all of ours.
    places: Positions
    altered: int  # matched rows whose values differ


def match(ours: Data, theirs: Data) -> Match:
    """Match features by name and rows by index. Values decide where the index cannot."""
    places = _feature_places(ours, theirs)
    contents, size = _contents(ours, theirs, places), len(ours)
    both = index_of(ours).to_flat_index().append(index_of(theirs).to_flat_index())
    labels = pd.factorize(both, use_na_sentinel=False)[0]
    counts = [np.bincount(side, minlength=len(labels)) for side in np.split(labels, [size])]
    repeated = (np.maximum(*counts) > 1)[labels]
    first, second = _joined(size, label=labels, content=np.where(repeated, contents, -1))
    alike = np.count_nonzero(contents[first] == contents[size + second])
    # Rows that are merely numbered may have been shuffled, or be other rows altogether.
    if ours.index is None or theirs.index is None:
        by_content = _joined(size, content=contents)
        if len(by_content[0]) > alike or not alike:
            first, second = by_content
            alike = np.intp(len(first))
    if not len(first):
        raise NothingSharedError(
            f"The studies share no rows: this one has {checks.listed(index_of(ours), 3)}, and the "
            f"other has {checks.listed(index_of(theirs), 3)}. Rows are matched by X's index, or by "
            "their values where they are only numbered. Explain the same rows with both models."
        )
    return Match(first, second, places, len(first) - int(alike))


def _joined(size: int, **keys: Any) -> tuple[Positions, Positions]:
    """Pair the rows before `size` with those after it. Rows with equal keys pair up in order."""
    table = pd.DataFrame(keys)
    sides = [
        side.assign(turn=side.groupby(list(keys)).cumcount(), row=np.arange(len(side)))
        for side in (table[:size], table[size:])
    ]
    pairs = sides[0].merge(sides[1], on=[*keys, "turn"]).sort_values("row_x")
    return pairs["row_x"].to_numpy(np.intp), pairs["row_y"].to_numpy(np.intp)


def _feature_places(ours: Data, theirs: Data) -> Positions:
    if ours.column_names is None or theirs.column_names is None:
        if ours.feature_shape != theirs.feature_shape:
            raise NothingSharedError(
                f"The studies' rows have the shapes {ours.feature_shape} and "
                f"{theirs.feature_shape}, and no names to match features by. Pass DataFrames as X."
            )
        return np.arange(ours.feature_count)
    names = pd.Index(dict.fromkeys([*ours.feature_names, *theirs.feature_names]).keys())
    places = names.get_indexer(pd.Index(theirs.feature_names))
    if (places >= ours.feature_count).all():
        raise NothingSharedError(
            f"The studies share no feature: this one has {checks.listed(ours.feature_names, 4)}, "
            f"and the other has {checks.listed(theirs.feature_names, 4)}. Name the columns alike."
        )
    return places


def _contents(ours: Data, theirs: Data, places: Positions) -> Positions:
    """Number our rows and then theirs, alike where the features that both have are equal."""
    common = np.flatnonzero(places < ours.feature_count)
    both: list[Floats] = [ours.features[:, places[common]], theirs.features[:, common]]
    for column, feature in enumerate(common.tolist()):
        own, other = ours.categories.get(int(places[feature])), theirs.categories.get(feature)
        if own and other:  # each study numbers the categories in its own order
            codes = pd.factorize(np.array([*own, *other], dtype=object))[0]
            for rows, book in zip(both, np.split(codes, [len(own)]), strict=True):
                rows[:, column] = book[rows[:, column].astype(np.intp)]
        elif own or other:  # a category for one model and a number for the other
            both[0][:, column] = both[1][:, column] = 0
    with np.errstate(over="ignore"):  # one model may take single precision
        digests = [one for rows in both for one in row_digests(np.ascontiguousarray(rows, "f4"))]
    return pd.factorize(np.array(digests, dtype=object))[0]
