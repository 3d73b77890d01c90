"""CatBoost's trees, from its JSON and from the leaves that it sends trial rows to.

Its splits on categories compare hashes, or statistics of the target for a combination of columns.
Either way a split is a table of sides, with an axis for each of those columns. The table is read by
trying its cells, and then written as ordinary splits, on one column each.
"""

from __future__ import annotations

import json
import math
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...._basics.cancel import check_cancelled
from ...._inputs.data import Floats
from ..ensemble import Flags, Parsed, Tree, UnreadableError
from .numbers import columns_in, encoded, in_single

_MOST_CELLS, _MOST_JOINT_CELLS, _MOST_NODES = 2**15, 2**18, 2**20
_LOWEST = float(np.finfo(np.float32).min)
_TOO_MANY = "its splits combine too many categories"


class _Axis(NamedTuple):
    """A column of categories, or the two sides of a border in a column of numbers."""

    column: int
    border: float = math.inf  # infinite for categories
    missing_left: bool = True


class _Split(NamedTuple):
    axes: tuple[_Axis, ...]  # in sorted order
    goes_right: Flags


def read(model: Any, sample: Any) -> Parsed:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json")
        saved = json.loads(path.read_bytes())
    columns = columns_in(sample)
    known = {k: columns[k].drop_duplicates().tolist() for k in model.get_cat_feature_indices()}
    features, scale = (
        _Features(saved["features_info"], known, len(columns)),
        saved["scale_and_bias"][0],
    )

    if "oblivious_trees" in saved:
        own = saved["oblivious_trees"]
        trees, nodes = [], 0
        for one, splits in zip(own, features.splits(model, own), strict=True):
            values = scale * np.reshape(one["leaf_values"], (2 ** len(splits), -1))
            trees.append(_symmetric(splits, values))
            nodes += len(trees[-1].values) - 2 * len(values)
            if nodes > _MOST_NODES:
                raise UnreadableError(_TOO_MANY)
    else:
        trees = [_uneven(one, features, scale) for one in saved["trees"]]

    def encode(rows: Any) -> Floats:
        numbers = encoded(rows, known)
        if np.isnan(numbers[:, list(known)]).any():
            raise UnreadableError("it met a category that was not tried")
        return numbers

    return Parsed(trees, encode, in_single)


class _Features:
    def __init__(self, saved: dict[str, Any], known: dict[int, list[Any]], width: int) -> None:
        self._known, self._width = known, width
        self._numbers = saved.get("float_features", [])
        self._categories = saved.get("categorical_features", [])
        # Splits are numbered through the borders, the one-hot values, and then the statistics.
        plain = sum(len(one.get("borders") or []) for one in self._numbers)
        plain += sum(len(one.get("values") or []) for one in self._categories)
        self._elements = [None] * plain + [
            one["elements"] for one in saved.get("ctrs", []) for _ in one["borders"]
        ]

    def axis(self, saved: dict[str, Any]) -> _Axis:
        if "cat_feature_index" in saved:
            return _Axis(self._categories[saved["cat_feature_index"]]["flat_feature_index"])
        own = self._numbers[saved["float_feature_index"]]
        border = float(np.float32(saved["border"]))
        return _Axis(own["flat_feature_index"], border, own["nan_value_treatment"] != "AsTrue")

    def splits(self, model: Any, trees: list[dict[str, Any]]) -> list[list[_Split]]:
        """Return each tree's splits, in the order of the bits of a leaf's number."""
        found: dict[int, _Split] = {}
        places: dict[tuple[_Axis, ...], dict[int, tuple[int, int]]] = defaultdict(dict)
        for number, tree in enumerate(trees):
            for bit, split in enumerate(tree["splits"] or []):
                index, kind = split["split_index"], split["split_type"]
                if kind == "FloatFeature":
                    found[index] = _Split((self.axis(split),), np.array([False, True]))
                else:
                    elements = self._elements[index] if kind == "OnlineCtr" else [split]
                    axes = tuple(sorted(set(map(self.axis, elements))))
                    places[axes].setdefault(index, (number, bit))
        for axes, own in places.items():
            check_cancelled()
            shape = [len(self._known.get(axis.column, "lr")) for axis in axes]
            first, last = min(own.values())[0], max(own.values())[0]
            leaves = model.calc_leaf_indexes(self._cells(axes, shape), first, last + 1, 1)
            for index, (number, bit) in own.items():
                found[index] = _Split(
                    axes, (leaves[:, number - first] >> bit & 1).reshape(shape) > 0
                )
        return [[found[one["split_index"]] for one in tree["splits"] or []] for tree in trees]

    def _cells(self, axes: tuple[_Axis, ...], shape: list[int]) -> Any:
        """Return a row for each cell of a table."""
        if (count := math.prod(shape)) > _MOST_CELLS:
            raise UnreadableError(_TOO_MANY)
        rows = np.full((count, self._width), _LOWEST, dtype=object)
        for column, levels in self._known.items():
            rows[:, column] = levels[0]
        for axis, places in zip(axes, np.indices(shape).reshape(len(axes), -1), strict=True):
            if axis.column in self._known:
                rows[:, axis.column] = np.array(self._known[axis.column], dtype=object)[places]
            else:  # borders come in rising order
                rows[places > 0, axis.column] = np.nextafter(np.float32(axis.border), np.inf)
        return rows


class _Builder:
    """Collects a tree's nodes, each as (column, threshold, missing_left, set, left, right)."""

    def __init__(self) -> None:
        self.nodes: list[list[float]] = []
        self.sets: list[Any] = []

    def test(self, axis: _Axis, codes_left: Any = None) -> list[float]:
        if axis.border < math.inf:
            return [axis.column, axis.border, axis.missing_left, -1]
        self.sets.append(codes_left)
        return [axis.column, 0, 0, len(self.sets) - 1]

    def add(self, test: list[float] | None = None) -> int:
        self.nodes.append([*(test or [0, 0, 0, -1]), -1, -1])
        return len(self.nodes) - 1

    def tree(self, nodes: Floats, values: Floats) -> Tree:
        column, missing_left, set_of, left, right = np.delete(nodes.T, 1, axis=0).astype(np.intp)
        return Tree(column, nodes[:, 1], left, right, missing_left, values, 0, self.sets, set_of)


def _symmetric(splits: list[_Split], values: Floats) -> Tree:
    """Split on the combinations first. Under each of their outcomes hangs a tree of the rest."""
    builder, ends = _Builder(), dict[int, int]()
    joint = {bit: one for bit, one in enumerate(splits) if len(one.axes) > 1}
    sizes = {
        a: n for one in joint.values() for a, n in zip(one.axes, one.goes_right.shape, strict=True)
    }
    if math.prod(sizes.values()) > _MOST_JOINT_CELLS:
        raise UnreadableError(_TOO_MANY)
    axes = sorted(sizes)
    table = np.zeros([sizes[axis] for axis in axes], np.intp)
    for bit, one in joint.items():
        table += one.goes_right.reshape([sizes[a] if a in one.axes else 1 for a in axes]) << bit
    order = np.argsort(table.shape, kind="stable")  # short axes first give fewer leaves
    _branch(builder, [axes[k] for k in order], table.transpose(order), ends)

    # The rest is a full tree, whose node k has the children 2k + 1 and 2k + 2.
    rest, bits = np.empty((0, 6)), np.zeros(1, np.intp)
    for bit, one in enumerate(splits):
        if bit not in joint:
            test = builder.test(one.axes[0], np.flatnonzero(~one.goes_right))
            left = 2 * np.arange(len(rest), len(rest) + len(bits)) + 1
            rest = np.vstack(
                [rest, np.column_stack([np.tile(test, (len(bits), 1)), left, left + 1])]
            )
            bits = (bits[:, None] | [0, 1 << bit]).ravel()
    inner = len(rest)
    rest = np.vstack([rest, np.tile([0, 0, 0, -1, -1, -1], (len(bits), 1))])

    # Each copy's root takes the place of an end, and its other nodes go last.
    top = len(builder.nodes)
    places = top + np.arange(len(ends) * (len(rest) - 1)).reshape(len(ends), -1)
    places = np.column_stack([list(ends), places])
    nodes = np.vstack([builder.nodes, np.empty((places.size - len(ends), 6))])
    nodes[places] = rest
    nodes[places[:, :inner], 4:] = places[:, rest[:inner, 4:].astype(np.intp)]
    by_node = np.zeros((len(nodes), values.shape[1]))
    by_node[places[:, inner:]] = values[np.array([*ends.values()])[:, None] | bits]
    return builder.tree(nodes, by_node)


def _branch(builder: _Builder, axes: list[_Axis], table: Any, ends: dict[int, int]) -> int:
    """Write a table as splits, noting in `ends` the entry that each leaf stands for."""
    if not axes:
        ends[builder.add()] = int(table)
        return len(builder.nodes) - 1
    alike: dict[bytes, list[int]] = defaultdict(list)
    for place, part in enumerate(table):
        alike[part.tobytes()].append(place)

    def among(groups: list[list[int]]) -> int:
        if len(groups) == 1:
            return _branch(builder, axes[1:], table[groups[0][0]], ends)
        half = len(groups) // 2
        node = builder.add(builder.test(axes[0], np.concatenate(groups[:half])))
        builder.nodes[node][4:] = among(groups[:half]), among(groups[half:])
        return node

    return among(list(alike.values()))


def _uneven(root: dict[str, Any], features: _Features, scale: float) -> Tree:
    builder, leaves = _Builder(), {}

    def add(saved: dict[str, Any]) -> int:
        if "split" not in saved:
            leaves[builder.add()] = np.ravel(saved["value"])
            return len(builder.nodes) - 1
        if saved["split"]["split_type"] != "FloatFeature":
            raise UnreadableError("its trees split on categories, and are not symmetric")
        node = builder.add(builder.test(features.axis(saved["split"])))
        builder.nodes[node][4:] = add(saved["left"]), add(saved["right"])
        return node

    add(root)
    values = np.zeros((len(builder.nodes), max(map(len, leaves.values()))))
    for node, own in leaves.items():
        values[node] = scale * own
    return builder.tree(np.array(builder.nodes, np.float64), values)
