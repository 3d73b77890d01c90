"""One graph as NumPy arrays: read from torch_geometric, masked, and packed into text for files."""

from __future__ import annotations

import base64
import json
import sys
import zlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pandas.util import hash_array

from .._basics import checks
from .data import Positions, row_digests
from .masker import Masks

Arrays = dict[str, NDArray[Any]]
Colours = NDArray[np.uint64]

# Labels and bookkeeping, which are no part of what a model reads.
_NOT_FEATURES = ("y", "batch", "ptr", "face", "n_id", "rim", "centre")


def is_graph(thing: Any) -> bool:
    module = sys.modules.get("torch_geometric.data.data")
    return module is not None and isinstance(thing, module.BaseData)


@dataclass(frozen=True, eq=False)
class GraphArrays:
    ids: Positions  # each node's number in the user's graph
    edges: Positions  # (2, edges): places in `ids`
    # In a neighbourhood, the nodes that count only through their neighbours' degrees. They stay.
    rim: Masks
    by_node: Arrays
    by_edge: Arrays
    whole: Arrays
    centre: int | None = None  # the place of the node whose prediction is explained
    # An order of the nodes that their numbers do not decide. Every random draw goes by it.
    ranks: Positions = field(default_factory=lambda: np.zeros(0, np.intp))
    origin: int | None = None  # of a changed copy: the row that it was made from

    @classmethod
    def of(cls, what: str, data: Any) -> GraphArrays:
        if not isinstance(data, sys.modules["torch_geometric.data"].Data):
            raise TypeError(
                f"{what} is a {type(data).__name__}, and only homogeneous graphs can be explained. "
                "Pass data.to_homogeneous(), with a model that takes that, such as RGCNConv layers."
            )
        if "adj_t" in data and "edge_index" not in data:
            raise TypeError(f"{what} has adj_t and no edge_index. Leave out ToSparseTensor.")
        tensors = {key: one for key, one in data if checks.is_tensor(one)}
        given = {key: checks.as_numpy(one.to_dense()).copy() for key, one in tensors.items()}
        edges = given.get("edge_index", np.zeros((2, 0))).astype(np.intp).reshape(2, -1)
        size = int(data.num_nodes or 0)
        if not size or edges.min(initial=0) < 0 or edges.max(initial=0) >= size:
            raise ValueError(f"{what} has no nodes, or an edge to a node beyond its {size:,}.")
        parts: tuple[Arrays, Arrays, Arrays] = {}, {}, {}
        for key, array in sorted(given.items()):
            if key not in _NOT_FEATURES and not key.endswith(("_mask", "index")):
                is_edges = array.shape[:1] == edges.shape[1:]
                is_nodes = array.shape[:1] == (size,) and not (is_edges and "edge" in key)
                parts[0 if is_nodes else 1 if is_edges else 2][key] = np.atleast_1d(array)
        ids, rim = (given.get(key, np.zeros(0)) for key in ("n_id", "rim"))
        ids = ids.astype(np.intp) if len(set(ids.flat)) == size else np.arange(size)
        is_field = "centre" in given and rim.shape == (size,)  # as `as_data` makes them
        rim = rim.astype(bool) if is_field else np.zeros(size, bool)
        centres = np.flatnonzero(ids == given["centre"]).tolist() if is_field else []
        return cls(ids, edges, rim, *parts, centre=centres[0] if centres else None)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def players(self) -> Positions:
        return np.flatnonzero(~self.rim)

    def with_edges(self, kept: Any) -> GraphArrays:
        by_edge = {key: one[kept] for key, one in self.by_edge.items()}
        return replace(self, edges=self.edges[:, kept], by_edge=by_edge)

    def tensors(self, present: Masks) -> dict[str, Any]:
        """Lay copies side by side, one for each mask. An absent node has zeros, and no edges."""
        import torch

        kept = np.ones((len(present), len(self)), bool)
        kept[:, self.players] = present
        copies, edges = np.nonzero(kept[:, self.edges[0]] & kept[:, self.edges[1]])
        repeated = {"n_id": self.ids} | self.by_node | self.whole
        found = {key: np.concatenate([one] * len(kept)) for key, one in repeated.items()}
        for key in self.by_node:
            found[key][~kept.ravel()] = 0
        found |= {key: one[edges] for key, one in self.by_edge.items()}
        found["edge_index"] = np.ascontiguousarray(self.edges[:, edges] + copies * len(self))
        with torch.inference_mode(False):
            return {key: torch.from_numpy(one) for key, one in found.items()}

    def as_data(self, present: Any = True) -> Any:
        import torch
        from torch_geometric.data import Data

        data = Data(**self.tensors(np.atleast_2d(present)), num_nodes=len(self))
        if self.centre is not None:
            data.centre, data.rim = torch.tensor(self.ids[[self.centre]]), torch.tensor(self.rim)
        return data

    def ranked(self) -> GraphArrays:
        """Order the nodes by colour refinement, so that only interchangeable ones can swap."""
        roles = {"rim": self.rim, "centre": np.arange(len(self)) == self.centre}
        colours = digests(self.by_node | roles, len(self))
        kinds = digests(self.by_edge, self.edges.shape[1])
        while True:
            colours = self._refined(colours, kinds)
            seen, first, counts = np.unique(colours[~self.rim], True, return_counts=True)
            if len(seen) == len(self.players):
                return replace(self, ranks=colours.argsort(kind="stable").argsort())
            colours[self.players[first[counts > 1][:1]]] += np.uint64(1)  # break one tie

    def _refined(self, colours: Colours, kinds: Colours) -> Colours:
        while True:
            finer = hash_array(colours)
            for way, (sources, targets) in enumerate([self.edges, self.edges[::-1]], 1):
                np.add.at(finer, targets, hash_array(colours[sources] + kinds + np.uint64(way)))
            if len(np.unique(finer)) == len(np.unique(colours)):
                return finer
            colours = finer

    def packed(self) -> str:
        def plain(array: NDArray[Any]) -> list[Any]:
            squeezed = base64.b64encode(zlib.compress(array.tobytes(), 1))
            return [array.dtype.str, array.shape, squeezed.decode()]

        return json.dumps(vars(self), default=plain)

    @classmethod
    def unpacked(cls, text: str) -> GraphArrays:
        def read(node: Any) -> Any:
            if isinstance(node, list):
                dtype, shape, squeezed = node
                raw = zlib.decompress(base64.b64decode(squeezed))
                return np.frombuffer(raw, dtype).reshape(shape)
            return {key: read(one) for key, one in node.items()} if isinstance(node, dict) else node

        return cls(**read(json.loads(text)))


def side_by_side(arrays: Arrays, count: int) -> NDArray[np.float64]:
    """Return (count, 1 + numbers): a column of ones, and then the arrays' rows."""
    flat = (one.reshape(count, int(np.prod(one.shape[1:]))) for one in arrays.values())
    return np.hstack([np.ones((count, 1)), *flat])


def digests(arrays: Arrays, count: int) -> Colours:
    return np.array([one >> 64 for one in row_digests(side_by_side(arrays, count))], np.uint64)
