"""How the pairs are cut up: blocks are units of work for threads or workers, tiles fit a cache.

The cut depends on the shapes alone and results merge in its order, so that every executor gives
the same bits.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from .distances import Run, distances, norms
from .tables import Floats, Integers

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

Block = tuple[range, range]


class Mapper(Protocol):
    """Yields ``function(shared, item)`` for each item, in order, wherever it is computed."""

    def __call__(
        self,
        function: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Sequence[Item],
    ) -> Iterator[Result]: ...


@dataclass(frozen=True, eq=False)
class Cloud:
    """Rows of one or more arrays, between which distances are taken in the same norm."""

    arrays: Sequence[Floats]
    centres: Sequence[Floats]
    p: float

    @classmethod
    def of(cls, arrays: Sequence[Floats], p: float) -> Cloud:
        return cls(arrays, [array.mean(axis=0) for array in arrays], float(p))

    def __len__(self) -> int:
        return len(self.arrays[0])

    @property
    def tile_rows(self) -> int:
        width = max(array.shape[1] for array in self.arrays)
        if width <= 128:
            return 256
        # Wide rows want large products, until their copies grow past about 32 MB.
        return int(np.clip(2**22 // width, 16, 512))

    def blocks(self) -> list[Block]:
        # Two tiles a side keep both cores busy on small data; more make merging cheap on large.
        tiles = 2 if len(self) < 8192 or self.tile_rows < 256 else 2048 // self.tile_rows
        spans = _split(range(len(self)), tiles * self.tile_rows)
        return [(top, side) for k, top in enumerate(spans) for side in spans[k:]]

    def tiles(self, block: Block) -> Iterator[tuple[range, range, Iterator[Floats]]]:
        """Yield each tile's rows, columns, and its distances in one array after another.

        The first array's distances last for the whole tile; the others share one buffer.
        """
        size = min(self.tile_rows, len(self))
        buffers = np.empty((2, size * size))
        sides = {side: self._runs(side) for side in _split(block[1], size)}
        for top in _split(block[0], size):
            left = sides.get(top) or self._runs(top)
            for side, right in sides.items():
                if side.start >= top.start:
                    yield top, side, _in_turn(left, right, buffers)

    def _runs(self, rows: range) -> list[Run]:
        return [
            Run(array[rows.start : rows.stop], self.p, centre)
            for array, centre in zip(self.arrays, self.centres, strict=True)
        ]


def _in_turn(left: list[Run], right: list[Run], buffers: Floats) -> Iterator[Floats]:
    for k, (a, b) in enumerate(zip(left, right, strict=True)):
        yield distances(a, b, buffers[min(k, 1)])


def _split(rows: range, size: int) -> list[range]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def sample_pairs(rows: int, count: int) -> tuple[Integers, Integers]:
    """Draw pairs of different rows, the same ones every time; all of them if there are few."""
    if rows * (rows - 1) // 2 <= count:
        first, second = np.triu_indices(rows, 1)
        return first, second
    generator = np.random.default_rng(0)
    first = generator.integers(rows, size=count)
    return first, (first + generator.integers(1, rows, size=count)) % rows


def paired_distances(array: Floats, first: Integers, second: Integers, p: float) -> Floats:
    """Return the distance from row ``first[k]`` to row ``second[k]``, for each k."""
    step = max(1, 2**16 // array.shape[1])
    parts = [
        norms(array[first[start : start + step]] - array[second[start : start + step]], p)
        for start in range(0, len(first), step)
    ]
    return np.concatenate(parts) if parts else np.empty(0)
