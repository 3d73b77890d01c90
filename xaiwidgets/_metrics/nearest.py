"""Each row's nearest rows, exactly.

Identical rows have the same neighbours, so the search runs on the distinct points. For narrow rows
a k-d tree proposes candidates, in coordinates that never overstate a distance, and their true
distances decide. A point is settled once all that the tree left out must be farther than its last
neighbour. The others, and wide rows, are compared with every point, tile by tile.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from .compiled import compiled
from .duplicates import first_duplicates
from .tables import TIE_TOLERANCE, Floats, Integers, widened
from .tiles import Mapper
from .vectors import TileSide, Vectors

# A tree of more features, or of fewer points, is slower than comparing every pair.
_MOST_TREE_FEATURES, _FEWEST_TREE_POINTS = 15, 2000
_LEAF_POINTS = 64
# A candidate from the tree costs about as much as this many pairs in a tile.
_CANDIDATE_COST = 128
_MOST_CANDIDATES = 2**18  # at one time
# In the tree, a category with more levels shares coordinates between them.
_MOST_LEVELS = 8
# Higher powers lose their range in floating point. The largest difference then bounds the norm.
_HIGHEST_POWER = 16


def nearest_rows(points: Vectors, k: int, mapper: Mapper) -> Integers:
    """Return (rows, k): the nearest at a distance above zero, and -1 where there are too few.

    Of rows at the same distance, to within the tolerance for ties, the earlier comes first.
    """
    twins = first_duplicates(points.values)
    leaders = np.flatnonzero(twins == np.arange(len(twins)))
    tree = None
    if points.values.shape[1] - points.gaps <= _MOST_TREE_FEATURES and (
        len(leaders) >= _FEWEST_TREE_POINTS
    ):
        tree, order = _Tree.of(points._replace(values=points.values[leaders]))
        leaders = leaders[order]
    place = np.empty(len(twins), np.int64)
    place[leaders] = np.arange(len(leaders))
    search = _Search.of(points, leaders, place[twins], tree)
    step = 4096 if tree else search.tile_rows
    spans = [range(len(leaders))[start : start + step] for start in range(0, len(leaders), step)]
    return np.vstack(list(mapper(partial(_Search.run, k=k), search, spans)))[place[twins]]


class _Tree(NamedTuple):
    cells: cKDTree
    p: float
    unit: float  # of its coordinates
    slack: float  # what rounding in them may have added to a distance

    @classmethod
    def of(cls, points: Vectors) -> tuple[_Tree, Integers]:
        """Return it with the order of its points: by leaf, so that queries stay in the cache."""
        p = points.p if points.p <= _HIGHEST_POWER else np.inf
        coordinates = _tree_coordinates(points, p)
        largest = max(float(np.nanmax(points.values)), -float(np.nanmin(points.values)))
        unit = 2 ** np.ceil(np.log2(largest + bool(points.codes)))
        coordinates /= unit
        order = cKDTree(coordinates, _LEAF_POINTS, balanced_tree=False).indices
        index = cKDTree(coordinates[order], _LEAF_POINTS, balanced_tree=False)
        return cls(index, p, unit, 1e-14 * unit), order

    def candidates(self, wanted: Integers, count: int) -> tuple[Integers, Floats]:
        """Return points near each, and a distance that all others are beyond."""
        answer = self.cells.query(self.cells.data[wanted], count, p=self.p)
        lengths, found = map(np.asarray, answer)
        return found, lengths[:, -1] * self.unit * (1 - TIE_TOLERANCE) - self.slack


def _tree_coordinates(points: Vectors, p: float) -> Floats:
    """Return plain coordinates in which no two points are farther apart than they really are."""
    gaps, values = points.gap_columns, points.values
    # A missing number is one mismatch from any other, so those are folded to within 1 of it. That
    # takes the place of the last codes, which say what is missing.
    folded = np.abs((values[:, gaps] - points.filled().values[:, gaps].mean(axis=0) - 1) % 4 - 2)
    parts = [values[:, : gaps.start], np.nan_to_num(folded - 1)]
    for codes in values[:, gaps.stop : values.shape[1] - points.gaps].T:
        levels, level = np.unique(codes, return_inverse=True)
        corners = np.eye(min(len(levels), _MOST_LEVELS)) * 0.5 ** (1 / p)
        parts.append(level[:, None] if len(levels) <= 2 else corners[level % _MOST_LEVELS])
    return np.hstack(parts)


@dataclass(frozen=True, eq=False)
class _Search:
    points: Vectors  # the distinct ones
    centre: Floats
    rows: Integers  # point by point, each one's in order
    starts: Integers  # where each point's rows start
    tree: _Tree | None

    @classmethod
    def of(
        cls, points: Vectors, leaders: Integers, point_of: Integers, tree: _Tree | None
    ) -> _Search:
        if tree or len(leaders) < len(point_of):
            points = points._replace(values=points.values[leaders])
        starts = np.append(0, np.bincount(point_of).cumsum())
        rows = np.argsort(point_of, kind="stable")
        return cls(points, points.values.mean(axis=0), rows, starts, tree)

    @property
    def tile_rows(self) -> int:
        return int(np.clip(2**22 // len(self.centre), 16, 512))

    def run(self, span: range, *, k: int) -> Integers:
        found, waiting = np.empty((len(span), k), np.int64), np.array(span)
        count = k + 2  # the point itself, and one to show that nothing else ties
        while self.tree and len(waiting) and count * _CANDIDATE_COST <= len(self.points.values):
            unsettled = []
            for some in np.array_split(waiting, 1 + len(waiting) * count // _MOST_CANDIDATES):
                found[some - span.start], settled = self._from_tree(self.tree, some, count, k)
                unsettled.append(some[~settled])
            waiting, count = np.concatenate(unsettled), 4 * count
        for start in range(0, len(waiting), self.tile_rows):
            some = waiting[start : start + self.tile_rows]
            found[some - span.start] = self._from_tiles(some, k)
        return found

    def _from_tree(
        self, tree: _Tree, wanted: Integers, count: int, k: int
    ) -> tuple[Integers, np.typing.NDArray[np.bool_]]:
        candidates, beyond = tree.candidates(wanted, count)
        apart = self.points.between(np.repeat(wanted, count), candidates.ravel())
        best, chosen = _no_neighbours(len(wanted), k)
        _insert_candidates(
            apart.reshape(-1, count), candidates, self.rows, self.starts, best, chosen
        )
        return chosen, widened(best[:, -1]) < beyond

    def _from_tiles(self, wanted: Integers, k: int) -> Integers:
        points, step = self.points, self.tile_rows
        left = TileSide(points._replace(values=points.values[wanted]), slice(None), self.centre)
        (best, chosen), buffer = _no_neighbours(len(wanted), k), np.empty(len(wanted) * step)
        for start in range(0, len(points.values), step):
            tile = left.distances(TileSide(points, slice(start, start + step), self.centre), buffer)
            candidates = np.arange(start, start + tile.shape[1])[None]
            _insert_candidates(tile, candidates, self.rows, self.starts, best, chosen)
        return chosen


def _no_neighbours(points: int, k: int) -> tuple[Floats, Integers]:
    return np.full((points, k), np.inf), np.full((points, k), -1, np.int64)


@compiled
def _insert_candidates(
    apart: Floats,
    candidates: Integers,
    rows: Integers,
    starts: Integers,
    best: Floats,
    chosen: Integers,
) -> None:
    """Sort the candidates' rows into `chosen`. One line of `candidates` may serve all points."""
    k, tie = best.shape[1], 1 + TIE_TOLERANCE
    for i in range(len(apart)):
        lengths, near, own = apart[i], best[i], chosen[i]
        limit = near[-1] * tie
        for j in range(len(lengths)):
            length = lengths[j]
            if length > limit or length == 0:
                continue
            point = candidates[i % len(candidates), j]
            for row in rows[starts[point] : starts[point + 1]]:
                at = k
                while at and (
                    length * tie < near[at - 1]
                    or (length <= near[at - 1] * tie and row < own[at - 1])
                ):
                    at -= 1
                    if at + 1 < k:
                        near[at + 1], own[at + 1] = near[at], own[at]
                if at == k:
                    break
                near[at], own[at] = length, row
            limit = near[-1] * tie
