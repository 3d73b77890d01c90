"""Which columns of a table depend on each other, and which of their values never meet."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .data import Data
from .matrix import Floats, Positions

MOST_COLUMNS = 500
_MOST_ROWS, _MOST_BINS, _FEWEST_IN_BIN = 5000, 12, 5
# Columns are grouped while their maximal correlations are this high on average.
_CORRELATED = 0.7
# Flags are one category if this many rows would have two of them by chance, and none does.
_COLLISIONS = 7
_FALSE_ALARMS = 0.05


class Contingency:
    """The reference, with some features in bins, counted for every two of those features."""

    def __init__(self, data: Data, features: Positions) -> None:
        known, self.features = data.population.features, features
        some = np.random.default_rng(0).permutation(len(known))[:_MOST_ROWS]
        self.rows = known[np.ix_(some, features)]
        self._sorted = np.sort(self.rows.T)
        self._is_coded = data.categorical[features]
        self._bins = int(np.clip(np.sqrt(len(self.rows) / 12), 3, _MOST_BINS - 2))
        flags = self._flags(self.rows)
        self._counts = flags.T @ flags

    def _bin(self, k: int, values: Floats) -> Positions:
        """Numbers go by rank, and the commonest categories apart. The last bin has the rest."""
        known = self._sorted[k][~np.isnan(self._sorted[k])]
        if self._is_coded[k]:
            codes, counts = np.unique(known, return_counts=True)
            same = values[:, None] == codes[np.argsort(-counts, kind="stable")[: _MOST_BINS - 1]]
            return np.where(same.any(axis=1), same.argmax(axis=1), _MOST_BINS - 1)
        ranks = np.searchsorted(known, values, "left") + np.searchsorted(known, values, "right")
        return np.where(
            np.isnan(values), _MOST_BINS - 1, ranks * self._bins // (2 * len(known) + 1)
        )

    def _flags(self, rows: Floats) -> NDArray[np.float32]:
        bins = [self._bin(k, values) for k, values in enumerate(rows.T)]
        return np.eye(_MOST_BINS, dtype=np.float32)[np.transpose(bins)].reshape(len(rows), -1)

    def _by_pair(self, cells: NDArray[np.floating]) -> NDArray[np.floating]:
        return cells.reshape(len(self.features), _MOST_BINS, -1, _MOST_BINS).swapaxes(1, 2)

    @cached_property
    def _expected(self) -> NDArray[np.float32]:
        """The counts that independent features would have, or 0 within one feature."""
        sizes, feature = self._counts.diagonal(), np.arange(len(self._counts)) // _MOST_BINS
        return np.asarray(np.outer(sizes, sizes) / len(self.rows) * (feature[:, None] != feature))

    @cached_property
    def _is_telling(self) -> NDArray[np.bool_]:
        """The cells that chance would leave empty in hardly any table."""
        cells = max(1, int(np.count_nonzero(self._expected)) // 2)
        return np.asarray(self._expected > np.log(cells / _FALSE_ALARMS))

    def clashes(self, rows: Floats, *, held: bool = False) -> tuple[float, Floats]:
        """Return the share of rows with two values that never meet, and that share by pair.

        `rows` has only its own features. Those `held` in the counts are judged by the others.
        """
        flags = self._flags(rows)
        never = (self._is_telling & (self._counts <= held)).astype(np.float32)
        by_pair = self._by_pair(flags.T @ flags * never).sum(axis=(2, 3), dtype=np.float64)
        return float(((flags @ never) * flags).any(axis=1).mean()), by_pair / len(rows)

    def correlations(self) -> Floats:
        """Return the highest correlation that any scores for two features' bins can have."""
        sizes = self._counts.diagonal()
        weights = (sizes >= _FEWEST_IN_BIN) / np.sqrt(sizes.clip(1))
        tables = self._by_pair((self._counts - self._expected) * weights * weights[:, None])
        found, pairs = np.zeros(tables.shape[:2]), np.triu_indices(len(tables), 1)
        found[pairs] = np.linalg.svd(tables[pairs], compute_uv=False)[:, 0]
        free = np.sqrt(((weights > 0).reshape(len(tables), -1).sum(axis=1) - 1).clip(0))
        by_chance = (np.add.outer(free, free) + 1) / np.sqrt(len(self.rows))
        return np.where(found + found.T > by_chance, found + found.T, 0).clip(0, 1)


def correlated_groups(data: Data) -> dict[str, list[int]]:
    """Return the columns of each group, by a name such as "a + b" or "a group"."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if (width := data.values.shape[1]) > MOST_COLUMNS:
        raise ValueError(
            f'groups="correlated" compares every two columns, of at most {MOST_COLUMNS}, and X has '
            f'{width:,}. Name the groups yourself, as in {{"size": ["length", "width"]}}.'
        )
    coded = replace(data, groups={_name(data, run): run for run in _one_hot_runs(data)})
    labels = np.arange(coded.feature_count)
    if len(labels) > 1:
        apart = 1 - Contingency(coded, labels).correlations()[np.triu_indices(len(labels), 1)]
        labels = fcluster(linkage(apart, "average"), 1 - _CORRELATED, "distance").astype(np.intp)
    of_column = labels[coded.feature_of]
    groups = [np.flatnonzero(of_column == one).tolist() for one in dict.fromkeys(of_column)]
    return {_name(data, columns): columns for columns in groups if len(columns) > 1}


def _one_hot_runs(data: Data) -> list[list[int]]:
    """Find adjacent flags of which no row has two. Any two of them hardly correlate."""
    values, runs = np.vstack([data.values, data.population.values]), [list[int]()]
    taken = np.zeros(len(values))
    for k, column in enumerate(values.T):
        is_flag = k not in data.levels and bool(np.isin(column, (0, 1)).all())
        if not is_flag or (taken * column).any():
            runs.append([])
            taken = np.zeros(len(values))
        if is_flag:
            runs[-1].append(k)
            taken = taken + column
    counts = [data.population.values[:, run].sum(axis=0) for run in runs]
    chance = [(one.sum() ** 2 - (one**2).sum()) / (2 * len(data.population)) for one in counts]
    return [run for run, collisions in zip(runs, chance, strict=True) if collisions >= _COLLISIONS]


def _name(data: Data, columns: list[int]) -> str:
    names = [data.column_name(column) for column in columns]
    return " + ".join(names) if len(names) <= 2 else f"{names[0]} group"
