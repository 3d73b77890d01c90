"""A sum of trees, in one form for every library."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._inputs.data import Floats
from ..._metrics.compiled import compiled

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
Nodes = NDArray[Any]

# A leaf has a negative `left`. A split on categories has a `size`: its flags in `members`, from
# `start` on, say which codes go left.
NODE = np.dtype(
    [
        ("threshold", np.float64),
        *((name, np.int32) for name in ("column", "left", "right", "start", "size")),
        ("missing_left", np.bool_),
    ],
    align=True,
)


class UnreadableError(Exception):
    """The model is made of trees, but is no sum of trees that split on one feature at a time."""


@dataclass(frozen=True, eq=False)
class Tree:
    """Arrays by node, with the root first. A number up to the threshold goes left."""

    column: ArrayLike
    threshold: ArrayLike
    left: ArrayLike
    right: ArrayLike
    missing_left: ArrayLike
    values: Floats  # (nodes, outputs)
    first_output: int = 0
    sets: Sequence[ArrayLike] = ()  # each holds the codes of the categories that go left
    set_of: ArrayLike = -1  # by node, or −1 for a split on a number


@dataclass(frozen=True, eq=False)
class Parsed:
    trees: list[Tree]
    # Turns what the library is given into numbers, with its own codes for categories.
    encode: Callable[[Any], Floats]
    # What it then does to the numbers, such as rounding them to float32.
    finish: Callable[[Floats], Floats] = np.asarray
    keeps_columns: bool = True  # whether `encode` leaves each column in its place


class Ensemble:
    def __init__(self, trees: list[Tree]) -> None:
        ends = np.cumsum([len(tree.values) for tree in trees])
        self.roots: Indices = np.concatenate([[0], ends[:-1]]).astype(np.intp)
        self.nodes: Nodes = np.zeros(ends[-1], NODE)
        members: list[Flags] = [np.zeros(1, bool)]
        start = 1
        for tree, root, end in zip(trees, self.roots, ends, strict=True):
            own, splits = self.nodes[root:end], np.asarray(tree.left) >= 0
            own["column"], own["threshold"] = np.where(splits, tree.column, 0), tree.threshold
            own["missing_left"] = tree.missing_left
            own["left"] = np.where(splits, np.add(tree.left, root), -1)
            own["right"] = np.where(splits, np.add(tree.right, root), -1)
            if tree.sets:
                flags = [
                    np.bincount(np.asarray(one, np.intp), minlength=1) > 0 for one in tree.sets
                ]
                sizes, set_of = np.array([*map(len, flags), 0]), np.asarray(tree.set_of)
                own["start"], own["size"] = (start + sizes.cumsum() - sizes)[set_of], sizes[set_of]
                members += flags
                start += sizes.sum()
        self.members = np.concatenate(members)
        self._values = np.ascontiguousarray(np.concatenate([tree.values for tree in trees]).T)
        self._first_outputs = np.array([tree.first_output for tree in trees])
        self.output_count = int(self._first_outputs.max()) + len(self._values)

    def trees_of(self, output: int) -> Indices:
        """Return the numbers of the trees that add to an output."""
        return np.flatnonzero(self._first_outputs == output - output % len(self._values))

    def values_of(self, output: int) -> Floats:
        """Return what each leaf of those trees adds to it, by node."""
        values: Floats = self._values[output % len(self._values)]
        return values

    @cached_property
    def splits_by_depth(self) -> list[Indices]:
        found, reached = [], self.roots
        while len(splits := reached[self.nodes["left"][reached] >= 0]):
            found.append(splits)
            reached = np.concatenate([self.nodes["left"][splits], self.nodes["right"][splits]])
        return found

    def drop_unused_columns(self) -> Indices:
        """Number the columns that are split on from zero, and return their old numbers."""
        columns = self.nodes["column"]
        is_used = np.bincount(columns[self.nodes["left"] >= 0], minlength=1) > 0
        columns[:] = np.maximum(is_used.cumsum() - 1, 0)[columns]
        return np.flatnonzero(is_used)

    def sums(self, inputs: Floats) -> Floats:
        """Return (rows, outputs)."""
        sums = np.zeros((self.output_count, len(inputs)))
        for output, own in enumerate(sums):
            roots, values = self.roots[self.trees_of(output)], self.values_of(output)
            _add_leaves(self.nodes, self.members, roots, values, np.ascontiguousarray(inputs), own)
        return sums.T


@compiled
def goes_left(node: Any, members: Flags, value: float) -> Any:
    if np.isnan(value):
        return node.missing_left
    if node.size == 0:
        return value <= node.threshold
    return -1 < value < node.size and members[node.start + int(value)]


@compiled
def _add_leaves(
    nodes: Nodes, members: Flags, roots: Indices, values: Floats, inputs: Floats, sums: Floats
) -> None:
    for root in roots:
        for row in range(len(inputs)):
            at = root
            while nodes[at].left >= 0:
                node = nodes[at]
                at = node.left if goes_left(node, members, inputs[row, node.column]) else node.right
            sums[row] += values[at]
