"""A study's passes over its pairs: run where the user asked, reported, and remembered."""

from __future__ import annotations

import dataclasses
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import __version__
from .._engine import progress
from .._engine.cache import Cache
from .._engine.executors import Workers, on_all_cores, watched
from .._engine.files import Arrays
from .._engine.fingerprint import digest
from .._engine.limits import pair_seconds
from .._metrics.distances import norms
from .._metrics.median import median_distance
from .._metrics.scan import scan_pairs
from .._metrics.tables import DistanceTable, Floats, RatioTable, quotient
from .._metrics.tiles import Mapper, paired_distances, sample_pairs
from .record import Record

_SAMPLED_PAIRS = 20_000
_REMEMBERED_TABLES = 64
# Shorter passes are quicker to repeat than to store.
_STORE_FROM_SECONDS = 2.0
# Worst pairs kept by a pass at one radius, so that the usual request needs no second pass.
DEFAULT_TOP = 100


@dataclasses.dataclass(frozen=True)
class Resources:
    """What a study may use for its passes."""

    workers: Workers = dataclasses.field(default_factory=Workers)
    cache: Cache = dataclasses.field(default_factory=lambda: Cache(False))
    reporter: progress.Reporter = progress.bar


class Pairs:
    def __init__(self, record: Record, resources: Resources, earlier: Pairs | None = None) -> None:
        """`earlier` is a study of the same rows and norm with fewer explainers."""
        self.resources = resources
        self._channels = record.channels
        self._p = record.p
        self._points: Floats = earlier._points if earlier else record.data.points(record.p)
        self._memory: _Memory = earlier._memory if earlier else _Memory()

    @property
    def names(self) -> list[str]:
        return list(self._channels)

    @property
    def median_distance(self) -> float:
        return self.find_median()

    def find_median(self, watch: progress.Watch | None = None) -> float:
        with self._memory.finding_median:
            if self._memory.median is None:
                key = self._key([], "median")
                stored = self.resources.cache.get(key)
                if stored is None:
                    with self._mapper("Finding the median distance", watch) as mapper:
                        stored = {
                            "median": np.array(median_distance(self._points, self._p, mapper))
                        }
                    self.resources.cache.put(key, stored)
                self._memory.median = float(stored["median"])
            return self._memory.median

    def tables(
        self,
        names: Sequence[str],
        radii: ArrayLike,
        lams: ArrayLike = (),
        *,
        top: int = DEFAULT_TOP,
        watch: progress.Watch | None = None,
    ) -> dict[str, RatioTable]:
        """Compare all pairs once. `radii` and `lams` ascend."""
        radii, lams = np.array(radii, dtype=np.float64), np.array(lams, dtype=np.float64)
        keys = {name: self._key([self._channels[name]], radii, lams, top) for name in names}
        stored = {name: self.resources.cache.get(key) for name, key in keys.items()}
        found = {name: _from_arrays(arrays) for name, arrays in stored.items() if arrays}
        if missing := [name for name in names if name not in found]:
            channels = [self._channels[name] for name in missing]
            with self._mapper("Comparing pairs", watch) as mapper:
                scanned = scan_pairs(
                    self._points,
                    channels,
                    p=self._p,
                    radii=radii,
                    lams=lams,
                    top=top,
                    mapper=mapper,
                )
            for name, table in zip(missing, scanned, strict=True):
                self.resources.cache.put(keys[name], _to_arrays(table), in_memory=False)
                found[name] = table
        # The scores at the default radius then cost nothing more.
        for stop in np.flatnonzero((radii == self._memory.median) | (len(radii) == 1)):
            for name, table in found.items():
                self._memory.remember(name, table.at(int(stop)))
        return {name: found[name] for name in names}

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
        return self._sampled(self._channels[name])[distances > 0] / distances[distances > 0]

    def distances_from(self, row: int) -> Floats:
        return self._from_row(self._points, row)

    def ratios_from(self, name: str, row: int) -> Floats:
        return quotient(self._from_row(self._channels[name], row), self.distances_from(row))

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
    def _mapper(self, label: str, watch: progress.Watch | None) -> Iterator[Mapper]:
        with nullcontext(watch) if watch else self.resources.reporter(label) as chosen:
            yield watched(self.resources.workers.mapper(on_all_cores), chosen)


class _Memory:
    """The median and the latest tables at single radii."""

    def __init__(self) -> None:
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
    return {name: np.asarray(value) for name, value in fields.items() if name != "distances"}


def _from_arrays(arrays: Arrays) -> RatioTable:
    fields: dict[str, Any] = {
        name: array if array.ndim else array.item() for name, array in arrays.items()
    }
    own = {field.name: fields.pop(field.name) for field in dataclasses.fields(DistanceTable)}
    return RatioTable(DistanceTable(**own), **fields)
