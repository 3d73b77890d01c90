"""A study's passes over its pairs: run where the user asked, reported, and remembered."""

from __future__ import annotations

import dataclasses
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import __version__
from .._metrics.distances import Run, distances, norms
from .._metrics.median import median_distance
from .._metrics.outliers import Outliers, find_outliers
from .._metrics.scan import Request, scan_pairs
from .._metrics.tables import DistanceTable, Floats, RatioTable, quotient, widened
from .._metrics.tiles import KeptTiles, Mapper, paired_distances, sample_pairs
from .._runtime.executors import on_all_cores, watched
from .._runtime.files import Arrays
from .._runtime.fingerprint import digest
from .._runtime.limits import pair_seconds
from .._runtime.resources import Resources
from .record import IDENTITY, NOISE, Record

_SAMPLED_PAIRS = 20_000
_REMEMBERED_TABLES = 64
# Shorter passes are quicker to repeat than to store.
_STORE_FROM_SECONDS = 2.0
# Worst pairs kept by a pass at one radius, so that the usual request needs no second pass.
DEFAULT_TOP = 100


class Pairs:
    def __init__(self, record: Record, resources: Resources, earlier: Pairs | None = None) -> None:
        """`earlier` is a study of the same rows and norm with fewer explainers."""
        self.resources = resources
        self._record = record
        self._p = record.p
        self._points: Floats = earlier._points if earlier else record.data.points(record.p)
        self._memory: _Memory = earlier._memory if earlier else _Memory(self._points)

    @property
    def names(self) -> list[str]:
        return list(self._record.channels)

    @property
    def default_radius(self) -> float:
        return self.median_distance

    def channel(self, name: str) -> Floats:
        """Return the array that a name stands for, the controls included."""
        if name == NOISE:
            shape = len(self._points), self._record.data.feature_count
            # A stream of its own: test data is often drawn from seed 0.
            return np.random.default_rng([0x6E6F, 0x697365]).standard_normal(shape)
        return self._points if name == IDENTITY else self._record.channels[name]

    @property
    def median_distance(self) -> float:
        return self.find_median()

    def find_median(self) -> float:
        with self._memory.finding_median:
            if self._memory.median is None:
                stored = self.resources.cache.array(self._key([], "median"), self._median)
                self._memory.median = float(stored)
            return self._memory.median

    def tables(
        self,
        names: Sequence[str],
        radii: ArrayLike,
        lams: ArrayLike = (),
        *,
        top: int = DEFAULT_TOP,
    ) -> dict[str, RatioTable]:
        """Compare all pairs once. `radii` and `lams` ascend."""
        radii = np.array(radii, dtype=np.float64)
        found = self.scan(names, Request(radii, np.array(lams, dtype=np.float64), top))
        # The scores at the default radius then cost nothing more.
        for stop in np.flatnonzero((radii == self._memory.median) | (len(radii) == 1)):
            for name, table in found.items() if top >= DEFAULT_TOP else ():
                self._memory.remember(name, table.at(int(stop)))
        return found

    def scan(self, names: Sequence[str], request: Request) -> dict[str, RatioTable]:
        channels = {name: self.channel(name) for name in names}
        keys = {name: self._key([array], request) for name, array in channels.items()}
        stored = {name: self.resources.cache.get(key) for name, key in keys.items()}
        found = {name: _from_arrays(arrays) for name, arrays in stored.items() if arrays}
        if missing := [name for name in names if name not in found]:
            with self._mapper("Comparing pairs") as mapper:
                arrays = [channels[name] for name in missing]
                scanned = scan_pairs(
                    self._points, arrays, self._p, request, mapper, self._memory.tiles
                )
            for name, table in zip(missing, scanned, strict=True):
                self.resources.cache.put(keys[name], _to_arrays(table), in_memory=False)
                found[name] = table
        return {name: found[name] for name in names}

    def outliers(self, name: str, table: RatioTable) -> Outliers:
        """Find, for each radius of the table, the few pairs that its score hangs on."""

        def without(row: int) -> RatioTable:
            labels = (np.arange(len(self._points)) == row).astype(np.int64)
            return self.scan([name], Request(table.distances.radii, np.empty(0), labels=labels))[
                name
            ]

        return find_outliers(table, without)

    def at_radius(self, names: Sequence[str], radius: float) -> dict[str, RatioTable]:
        """Return tables with this one radius, from memory where possible."""
        known = {name: self._memory.recall(name, radius) for name in names}
        fresh = self.tables([name for name, table in known.items() if table is None], [radius])
        return {name: table or fresh[name] for name, table in known.items()}

    def sample_distances(self) -> Floats:
        """Distances of some pairs, for choosing stops. No score comes from these."""
        return self._sampled_distances

    def sample_ratios(self, name: str) -> Floats:
        """Ratios of those sampled pairs that are not identical rows."""
        distances = self._sampled_distances
        return self._sampled(self.channel(name))[distances > 0] / distances[distances > 0]

    def distances_from(self, row: int) -> Floats:
        return self._from_row(self._points, row)

    def all_distances(self) -> Floats:
        """Return every pair's distance, in the order of scipy's `pdist`. For small studies."""
        rows = len(self._points)
        run = Run(self._points, self._p, self._points.mean(axis=0))
        return distances(run, run, np.empty(rows * rows))[np.triu_indices(rows, 1)]

    def near(self, row: int, radius: float) -> NDArray[np.intp]:
        """Return the rows that make a near pair with this one."""
        distances = self.distances_from(row)
        return np.flatnonzero((distances > 0) & (distances <= widened(radius)))

    def ratios_from(self, name: str, row: int) -> Floats:
        return quotient(self._from_row(self.channel(name), row), self.distances_from(row))

    def _median(self) -> float:
        with self._mapper("Finding the median distance") as mapper:
            return median_distance(self._points, self._p, mapper, self._memory.tiles)

    @cached_property
    def _sampled_distances(self) -> Floats:
        return self._sampled(self._points)

    def _sampled(self, array: Floats) -> Floats:
        return paired_distances(array, *sample_pairs(len(array), _SAMPLED_PAIRS), self._p)

    def _from_row(self, array: Floats, row: int) -> Floats:
        parts = np.array_split(array, 1 + array.size // 2**20)
        return np.concatenate([norms(part - array[row], self._p) for part in parts if len(part)])

    def _key(self, channels: list[Floats], *request: Any) -> str | None:
        arrays = [self._points, *channels]
        seconds = pair_seconds(len(self._points), [array.shape[1] for array in arrays], self._p)
        if seconds < _STORE_FROM_SECONDS or not self.resources.cache.enabled:
            return None
        return digest("pairs", __version__, arrays, self._p, request)

    @contextmanager
    def _mapper(self, label: str) -> Iterator[Mapper]:
        with self.resources.report(label) as watch:
            yield watched(self.resources.executor.mapper(on_all_cores), watch)


class _Memory:
    """The median, some of the rows' distances, and the latest tables at single radii."""

    def __init__(self, points: Floats) -> None:
        self.tiles = KeptTiles.of(points)
        self.median: float | None = None
        self.finding_median = threading.Lock()
        self._tables: OrderedDict[tuple[str, float], RatioTable] = OrderedDict()
        self._lock = threading.Lock()

    def remember(self, name: str, table: RatioTable) -> None:
        with self._lock:
            self._tables[name, float(table.distances.radii[0])] = table
            while len(self._tables) > _REMEMBERED_TABLES:
                self._tables.popitem(last=False)

    def recall(self, name: str, radius: float) -> RatioTable | None:
        with self._lock:
            return self._tables.get((name, radius))


def _to_arrays(table: RatioTable) -> Arrays:
    fields = {**vars(table.distances), **vars(table)}
    del fields["distances"]
    return {name: np.asarray(value) for name, value in fields.items() if value is not None}


def _from_arrays(arrays: Arrays) -> RatioTable:
    fields: dict[str, Any] = {
        name: array if array.ndim else array.item() for name, array in arrays.items()
    }
    own = {field.name: fields.pop(field.name) for field in dataclasses.fields(DistanceTable)}
    return RatioTable(DistanceTable(**own), **fields)
