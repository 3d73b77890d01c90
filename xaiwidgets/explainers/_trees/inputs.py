"""From a study's rows to the numbers that the trees compare, and which feature each comes from."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._basics.cancel import check_cancelled
from ..._inputs.data import Data, Floats
from ..._inputs.missing import differs
from .ensemble import Indices, Parsed, UnreadableError

_SPREAD_ROWS, _MOST_DATES, _BATCH_VALUES = 32, 4096, 2**21


def telling_rows(data: Data) -> Floats:
    """Return real rows among which are every category, each column's extremes, and its gaps."""
    found = []
    for values in (data.population.values, *[data.values] * (data.population is not data)):
        picks = [np.linspace(0, len(values) - 1, _SPREAD_ROWS).astype(np.intp)]
        for k, column in enumerate(values.T):
            if k in data.levels:
                picks.append(np.unique(column, return_index=True)[1])
            else:
                if k in data.times:  # a part of a date, such as a holiday, may be rare
                    firsts = np.unique(column, return_index=True)[1]
                    picks.append(firsts[:: 1 + len(firsts) // _MOST_DATES])
                gaps = np.isnan(column)
                low, high = np.where(gaps, np.inf, column), np.where(gaps, -np.inf, column)
                picks.append(np.array([low.argmin(), high.argmax(), gaps.argmax()]))
        found.append(values[np.unique(np.concatenate(picks))])
    rows = np.vstack(found)
    for k, names in data.levels.items():  # a background may have brought some of its own
        unseen = np.setdiff1d(np.arange(len(names)), rows[:, k])
        rows = np.vstack([rows, np.where(np.arange(rows.shape[1]) == k, unseen[:, None], rows[0])])
    return rows


class Inputs:
    """Called with rows, it gives their numbers in the columns that the trees use."""

    player_of: Indices  # by such column

    def __call__(self, values: Floats) -> Floats:
        raise NotImplementedError


class Direct(Inputs):
    """For a model that takes the columns as they are. It builds no table, so one row is quick."""

    def __init__(
        self, parsed: Parsed, used: Indices, order: Indices, data: Data, rows: Floats, given: Any
    ) -> None:
        """`order` holds the place in `data` of each of the model's columns; `given` is `rows`."""
        self._finish, self._used, self._order = parsed.finish, used, order
        self.player_of = data.feature_of[order[used]]
        numbers, self._codes = parsed.encode(given), {}
        for k, column in enumerate(order.tolist()):
            if column in data.levels:
                self._codes[k] = numbers[np.unique(rows[:, column], return_index=True)[1], k]
        if differs(self(rows), parsed.finish(numbers)[:, used]).any():
            raise UnreadableError("its columns change on their way to it")

    def __call__(self, values: Floats) -> Floats:
        numbers = values[:, self._order]
        for k, codes in self._codes.items():
            numbers[:, k] = codes[np.rint(numbers[:, k]).astype(np.intp)]
        return np.ascontiguousarray(self._finish(numbers)[:, self._used])


class Preprocessed(Inputs):
    """Runs the steps before the trees. It finds each column's feature by changing one at a time."""

    def __init__(
        self, parsed: Parsed, used: Indices, give: Callable[[Floats], Any], data: Data, rows: Floats
    ) -> None:
        self._parsed, self._used, self._give = parsed, used, give
        self._step = max(1, _BATCH_VALUES // max(rows.shape[1], used.max(initial=0) + 1))
        self.player_of = np.full(len(used), -1)
        for feature in range(data.feature_count):
            kept = np.arange(data.feature_count) != feature
            donors = _donors(data, rows, feature)
            hosts = rows[np.arange(len(donors)) % min(len(rows), _SPREAD_ROWS)]
            points = np.vstack([data.mixed(hosts, one, kept) for one in (donors, donors[:1])])
            moved = differs(*np.split(self._numbers(points), 2)).any(axis=0)
            if (self.player_of[moved] >= 0).any():
                raise UnreadableError("a step before its trees combines features")
            self.player_of[moved] = feature
        self._fixed = self.player_of < 0
        self._constants = self._numbers(rows[:1])[:, self._fixed]
        self.player_of[self._fixed] = 0

    def __call__(self, values: Floats) -> Floats:
        numbers = self._numbers(values)
        if differs(numbers[:, self._fixed], self._constants).any():
            raise UnreadableError("a column of its trees cannot be traced to a feature")
        return numbers

    def _numbers(self, values: Floats) -> Floats:
        numbers, parsed = np.empty((len(values), len(self._used))), self._parsed
        for start in range(0, len(values), self._step):
            check_cancelled()
            some = slice(start, start + self._step)
            numbers[some] = parsed.finish(parsed.encode(self._give(values[some])))[:, self._used]
        return numbers


def _donors(data: Data, rows: Floats, feature: int) -> Floats:
    """Return rows with every category of a feature, or with numbers across its range."""
    own = rows[:, data.feature_of == feature]
    first = np.unique(np.nan_to_num(own, nan=np.inf), axis=0, return_index=True)[1]
    is_whole = data.categorical[feature] or data.first_columns[feature] in data.times
    if not is_whole and len(first) > 8 * _SPREAD_ROWS:
        first = first[[*np.linspace(0, len(first) - 2, 8 * _SPREAD_ROWS).astype(int), -1]]
    return rows[np.resize(first, max(len(first), _SPREAD_ROWS))]
