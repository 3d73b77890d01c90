"""How the pairs are cut up: blocks are units of work for threads or workers, tiles fit a cache.

The cut depends on the shapes alone and results merge in its order, so that every executor gives
the same bits.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from .tables import Floats, Integers
from .vectors import TileSide, Vectors

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

Block = tuple[range, range]

_WIDE = 128
_KEPT_COPIES = 4
_MOST_KEPT_BYTES = 2**27


class Mapper(Protocol):
    """Yields ``function(shared, item)`` for each item, in order, wherever it is computed."""

    def __call__(
        self,
        function: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Sequence[Item],
    ) -> Iterator[Result]: ...


class KeptTiles:
    """Distances between the rows themselves, which every pass needs, within a budget of memory."""

    def __init__(self, budget: int = 0) -> None:
        self._budget = budget
        self._tiles: dict[Block, Floats] = {}

    @classmethod
    def of(cls, points: Floats) -> KeptTiles:
        """Only wide rows' distances cost more to find than to keep."""
        wide = points.shape[1] > _WIDE
        return cls(min(_KEPT_COPIES * points.nbytes, _MOST_KEPT_BYTES) if wide else 0)

    def __reduce__(self) -> tuple[Any, ...]:
        return KeptTiles, ()

    def distances(self, where: Block, left: TileSide, right: TileSide, out: Floats) -> Floats:
        if (kept := self._tiles.get(where)) is not None:
            tile = out[: kept.size].reshape(kept.shape)
            tile[:] = kept  # the caller may write to it
            return tile
        tile = left.distances(right, out)
        if tile.nbytes <= self._budget:
            self._budget -= tile.nbytes
            self._tiles[where] = tile.copy()
        return tile


@dataclass(frozen=True, eq=False)
class TiledArrays:
    """The same rows in one or more arrays, cut into tiles."""

    arrays: Sequence[Vectors]
    centres: Sequence[Floats]
    kept: KeptTiles  # of the first array

    @classmethod
    def of(cls, arrays: Sequence[Vectors], kept: KeptTiles) -> TiledArrays:
        return cls(arrays, [array.values.mean(axis=0) for array in arrays], kept)

    def __len__(self) -> int:
        return len(self.arrays[0].values)

    @property
    def tile_rows(self) -> int:
        width = max(map(len, self.centres))
        if width <= _WIDE:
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
        sides = {side: self._sides(side) for side in _split(block[1], size)}
        for top in _split(block[0], size):
            left = sides.get(top) or self._sides(top)
            for side, right in sides.items():
                if side.start >= top.start:
                    yield top, side, self._in_turn((top, side), left, right, buffers)

    def _sides(self, rows: range) -> list[TileSide]:
        return [
            array.tile_side(slice(rows.start, rows.stop), centre)
            for array, centre in zip(self.arrays, self.centres, strict=True)
        ]

    def _in_turn(
        self, where: Block, left: list[TileSide], right: list[TileSide], buffers: Floats
    ) -> Iterator[Floats]:
        yield self.kept.distances(where, left[0], right[0], buffers[0])
        for a, b in zip(left[1:], right[1:], strict=True):
            yield a.distances(b, buffers[1])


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
