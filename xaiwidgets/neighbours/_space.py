"""A study's rows and explanations as vectors, and the passes over all pairs of rows."""

from __future__ import annotations

import dataclasses
import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._basics.names import IDENTITY, MODEL, NOISE
from .._engine.live import LiveModel
from .._inputs.data import Data
from .._metrics.distances import Distance, Norm
from .._metrics.edges import Links
from .._metrics.median import median_distance
from .._metrics.overall import PairSample
from .._metrics.scan import Request, scan_pairs
from .._metrics.tables import DistanceTable, Floats, Integers, RatioTable
from .._metrics.tiles import KeptTiles, Mapper, sample_pairs
from .._metrics.vectors import Vectors
from .._runtime.executors import on_all_cores, watched
from .._runtime.files import Arrays
from .._runtime.fingerprint import digest
from .._runtime.limits import pair_seconds
from .._runtime.resources import Resources

_SAMPLED_PAIRS = 20_000
MOST_EXACT_ROWS = 20_000
# A table holds 32 bytes a row, so large studies keep fewer.
_FEWEST_TABLES, _MOST_TABLES, _ROWS_TIMES_TABLES = 16, 64, 2**23
# Shorter passes are quicker to repeat than to store.
_STORE_FROM_SECONDS = 2.0


@dataclass(eq=False)
class Space:
    data: Data
    channels: Mapping[str, Floats]  # what is compared, by name
    memory: PairCache  # which studies of the same rows, with more or fewer explainers, share
    resources: Resources
    distance: Distance = field(default_factory=Norm)
    live: LiveModel | None = None
    seed: int = 0
    quadratic: bool = True  # whether all pairs are compared, however many they are
    slopes: Sequence[str] = ()  # the channels that hold slopes

    @property
    def points(self) -> Vectors:
        return self.memory.points

    @property
    def names(self) -> list[str]:
        return list(self.channels)

    @property
    def outputs(self) -> Floats | None:
        return self.channels.get(MODEL)

    @property
    def estimates(self) -> bool:
        """Whether what needs all pairs comes from a sample of them."""
        return not self.quadratic and len(self.data) > MOST_EXACT_ROWS

    def channel(self, name: str) -> Floats:
        """Return the array that a name stands for, the controls included."""
        if name == NOISE:
            shape = len(self.data), self.data.feature_count
            # A stream of its own: test data is often drawn from seed 0.
            noise = np.random.default_rng([0x6E6F, 0x697365]).standard_normal(shape)
            return noise * self.data.present(self.data.values)
        return self.data.scaled_features if name == IDENTITY else self.channels[name]

    def vectors(self, name: str, explanations: Floats | None = None) -> Vectors:
        """Return a channel, or other rows of it, as the study's distance compares them."""
        if name == IDENTITY:
            p = self.points.p
            rows = self.points if self.data.embedding is None else self.data.coordinates(p)
            return self.distance.of_rows(rows)
        if name == MODEL:
            outputs = self.channel(name) if explanations is None else explanations
            return Vectors(outputs, self.points.p)
        if explanations is None:
            explanations = self.data.as_vectors(self.channel(name))
        if name in self.slopes and not (self.distance.has_unit or self.data.ragged):
            # Or else the features that vary least would decide the direction and the order.
            explanations = explanations * self.data.weights_for("slope")
        return self.distance.vectors(Vectors(explanations, self.points.p))

    def between(self, name: str, first: Integers, second: Integers) -> Floats:
        """Return how far the explanations of some pairs of rows are from each other."""
        if not self.data.ragged or name in (MODEL, IDENTITY):
            return self.vectors(name).between(first, second)
        own, rows = self.channel(name), self.data.values
        return self.changes_on_shared(name, rows[first], rows[second], own[first], own[second])

    def changes_on_shared(
        self, name: str, rows: Floats, others: Floats, own: Floats, theirs: Floats
    ) -> Floats:
        """Return how far two explanations are apart on what their rows share."""
        if not self.data.ragged or name == MODEL:
            return self.changes(name, own, [theirs])[:, 0]
        matches = list(map(self.data.matches, rows, others))
        counts, found = np.array([len(one) for one, _ in matches]), np.zeros(len(rows))
        for count in np.unique(counts[counts > 0]).tolist():
            some = np.flatnonzero(counts == count)
            first = np.array([own[k, matches[k][0]] for k in some])
            second = np.array([theirs[k, matches[k][1]] for k in some])
            found[some] = self.changes(name, first, [second])[:, 0]
        return found

    def share_anything(self, rows: Floats, others: Floats) -> NDArray[np.bool_]:
        if not self.data.ragged:
            return np.ones(len(rows), bool)
        return np.array([len(one) > 0 for one, _ in map(self.data.matches, rows, others)], bool)

    def distances_to(self, copies: Floats) -> Floats:
        """Return each row's distance from a copy of it."""
        assert self.live is not None
        both = self.live.located(np.vstack([self.data.values, copies]))
        rows = np.arange(len(copies))
        return both.points(self.points.p).between(rows, rows + len(rows))

    def identity_changes(self, copies: Floats) -> Floats:
        """Return how far each row's copy is from it, if rows were their own explanations."""
        both = self.data.with_points(np.vstack([self.data.values, copies]))
        ends, rows = self.distance.of_rows(both.coordinates(self.points.p)), np.arange(len(copies))
        return ends.between(rows, rows + len(rows))

    def changes(self, name: str, own: Floats, copies: Iterable[Floats]) -> Floats:
        """Return (rows, copies): how far each copy of some rows' explanations is from their own."""
        start = self.vectors(name, own)
        moves = (self.vectors(name, copy).values - start.values for copy in copies)
        return np.column_stack([start.lengths(move) for move in moves])

    @property
    def median_distance(self) -> float:
        with self.memory.finding_median:
            if self.memory.median is None:
                self.memory.median = float(
                    np.median(self.memory.pair_sample.distances)
                    if self.estimates
                    else self.resources.cache.array(self._key([], "median"), self._median)
                )
            return self.memory.median

    @cached_property
    def sample(self) -> tuple[Integers, Integers]:
        """Some pairs of rows, for choosing stops. No score comes from these."""
        return sample_pairs(len(self.data), _SAMPLED_PAIRS)

    @cached_property
    def sample_distances(self) -> Floats:
        return self.points.between(*self.sample)

    def scan(self, names: Sequence[str], request: Request) -> dict[str, RatioTable]:
        """Compare all pairs of rows."""
        channels = {name: self.vectors(name) for name in names}
        keys = {name: self._key([vectors], request) for name, vectors in channels.items()}
        stored = {name: self.resources.cache.get(key) for name, key in keys.items()}
        found = {name: _from_arrays(arrays) for name, arrays in stored.items() if arrays}
        if missing := [name for name in names if name not in found]:
            with self.mapper("Comparing pairs") as mapper:
                arrays = [channels[name] for name in missing]
                scanned = scan_pairs(self.points, arrays, request, mapper, self.memory.tiles)
            for name, table in zip(missing, scanned, strict=True):
                self.resources.cache.put(keys[name], _to_arrays(table), in_memory=False)
                found[name] = table
        return {name: found[name] for name in names}

    def overall(self, names: Sequence[str]) -> dict[str, RatioTable]:
        """Return the sums over all pairs, near or not, such as the divisor of locality."""
        known = {name: self.memory.recall(name) for name in names}
        missing = [name for name, table in known.items() if table is None]
        if self.estimates:
            fresh = {name: self.memory.pair_sample.table(self.vectors(name)) for name in missing}
        else:
            fresh = self.scan(missing, Request(np.zeros(1), np.empty(0)))
        for name, table in fresh.items():
            self.memory.remember(name, table)
        return {name: table or fresh[name] for name, table in known.items()}

    def _median(self) -> float:
        if len(self.data) == 1:
            return 0.0
        with self.mapper("Finding the median distance") as mapper:
            return median_distance(self.points, mapper, self.memory.tiles)

    def _key(self, channels: list[Vectors], *request: Any) -> str | None:
        arrays = [self.points, *channels]
        widths = [array.values.shape[1] for array in arrays]
        slow = pair_seconds(len(self.data), widths, self.points.p) >= _STORE_FROM_SECONDS
        return digest("pairs", arrays, request) if slow and self.resources.cache.enabled else None

    @contextmanager
    def mapper(self, label: str) -> Iterator[Mapper]:
        with self.resources.report(label) as watch:
            yield watched(self.resources.executor.mapper(on_all_cores), watch)


class PairCache:
    """The rows, their median and some of their distances, and the latest tables at single radii."""

    def __init__(self, points: Vectors) -> None:
        self.points, self.tiles = points, KeptTiles.of(points.values)
        self.median: float | None = None
        self.finding_median = threading.Lock()
        self.links: Links | None = None  # the pairs, if the neighbourhood lists them
        self.unmatched = 0  # how many more it lists, whose rows have nothing to compare
        self.finding_links = threading.Lock()
        self._tables: OrderedDict[Hashable, RatioTable] = OrderedDict()
        self._lock = threading.Lock()

    @cached_property
    def pair_sample(self) -> PairSample:
        return PairSample.of(self.points)

    def remember(self, key: Hashable, table: RatioTable) -> None:
        most = np.clip(_ROWS_TIMES_TABLES // len(self.points.values), _FEWEST_TABLES, _MOST_TABLES)
        with self._lock:
            self._tables[key] = table
            while len(self._tables) > most:
                self._tables.popitem(last=False)

    def recall(self, key: Hashable) -> RatioTable | None:
        with self._lock:
            return self._tables.get(key)


def _to_arrays(table: RatioTable) -> Arrays:
    fields = {**vars(table.distances), **vars(table)}
    del fields["distances"]
    return {name: np.asarray(value) for name, value in fields.items() if value is not None}


def _from_arrays(arrays: Arrays) -> RatioTable:
    fields: dict[str, Any] = {
        name: array if array.ndim else array.item() for name, array in arrays.items()
    }
    names = [field.name for field in dataclasses.fields(DistanceTable)]
    own = {name: fields.pop(name) for name in names if name in fields}
    return RatioTable(DistanceTable(**own), **fields)
