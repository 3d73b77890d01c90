"""Which rows lie far from the reference, where the model has seen nothing like them."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from .._inputs.data import Data, row_digests
from .._metrics.tables import Floats, Integers

_MOST_ROWS, _MOST_VALUES = 2000, 2**23
_NEIGHBOUR = 3
# Far is this many times the distance that 99% of the reference keep to their third neighbour.
_FAR = 1.25
# Or this many standard deviations beyond all of the reference, in one column.
_BEYOND = 3


class FarRows:
    """Distances are in standard deviations, whatever the study's `scale`."""

    def __init__(self, data: Data) -> None:
        self._data, self._known = data.ungrouped, data.ungrouped.population

    def doubts(self, data: Data, rows: Integers) -> list[str]:
        data = data.ungrouped
        if withheld := self._data.withheld:
            places = (self._data.position_of.get(one) for one in row_digests(data.values[rows]))
            return [withheld.far.get(str(place), "") for place in places]
        if self._data.ragged or len(self._sample) <= _NEIGHBOUR:
            return [""] * len(rows)
        features = data.features[rows]
        far = self._distances(features) > self._limit
        doubts = [
            f"The {data.noun} is far from all of the reference." * one for one in far.tolist()
        ]
        if not data.has_columns:
            return doubts
        for at, feature in zip(*np.nonzero(self._unknown(features)), strict=True):
            value, names = features[at, feature], data.categories.get(int(feature))
            shown = repr(names[int(value)]) if names else data.value_text(int(feature), value)
            doubts[at] = (
                f"The row is far from the reference, where {data.feature_names[feature]!r} is "
                f"never {'near ' * (not names and not np.isnan(value))}{shown}."
            )
        return doubts

    def _unknown(self, features: Floats) -> NDArray[np.bool_]:
        known, reach = self._known, _BEYOND * self._data.spread
        low, high = self._ends
        unknown = (features < low - reach) | (features > high + reach)
        unknown |= (features < 0) & (low >= 0)  # such as an age
        for feature in known.categories:
            unknown[:, feature] = ~np.isin(features[:, feature], known.features[:, feature])
        unknown[:, known.feature_of[known.free_text]] = False  # every text is a new one
        return np.asarray(unknown | (np.isnan(features) & ~known.incomplete))

    @cached_property
    def _ends(self) -> tuple[Floats, Floats]:
        return np.fmin.reduce(self._known.features), np.fmax.reduce(self._known.features)

    @cached_property
    def _sample(self) -> Floats:
        known = self._known
        count = max(2 * _NEIGHBOUR, min(_MOST_ROWS, _MOST_VALUES // known.feature_count))
        return known.features[np.random.default_rng(0).permutation(len(known))[:count]]

    @cached_property
    def _limit(self) -> float:
        return _FAR * float(np.quantile(self._distances(self._sample), 0.99))

    @cached_property
    def _sample_parts(self) -> tuple[Floats, Floats]:
        return self._parts(self._sample)

    def _parts(self, features: Floats) -> tuple[Floats, Floats]:
        """Return standardised numbers, and codes, among which is whether a number is missing."""
        data = self._data
        mean = data.mean_row[data.first_columns]
        numbers = np.nan_to_num((features - mean) / np.where(data.spread > 0, data.spread, np.inf))
        codes = [features[:, data.categorical], np.isnan(features[:, data.incomplete])]
        return numbers, np.hstack(codes)

    def _distances(self, features: Floats) -> Floats:
        """Return each row's distance to its third nearest of the reference, itself aside."""
        numbers, codes = self._sample_parts
        found = []
        for part in np.array_split(features, 1 + len(features) * len(numbers) // _MOST_VALUES):
            own_numbers, own_codes = self._parts(part)
            squares = cdist(own_numbers, numbers, "sqeuclidean")
            if codes.shape[1]:
                squares += codes.shape[1] * cdist(own_codes, codes, "hamming")
            nearest = np.sort(
                np.partition(squares, _NEIGHBOUR, axis=1)[:, : _NEIGHBOUR + 1], axis=1
            )
            found.append(np.where(nearest[:, 0] == 0, nearest[:, -1], nearest[:, -2]))
        return np.asarray(np.sqrt(np.concatenate(found)))
