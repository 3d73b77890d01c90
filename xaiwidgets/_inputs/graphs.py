"""Rows that are graphs, whose players are nodes. A row's fixed part is the whole graph."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .._metrics.vectors import Vectors
from .data import Change, Floats, Positions
from .graph_arrays import GraphArrays, digests, is_graph, side_by_side
from .graph_layout import layout
from .previews import Graph
from .ragged import Ragged, RaggedForm

MOST_NODES = 2000
_NOISE_IN_SPREADS = 0.05
_BINS, _DEGREES = 2048, 16

Edit = Callable[[GraphArrays, np.random.Generator], GraphArrays]


@dataclass(frozen=True, eq=False)
class GraphForm(RaggedForm):
    rows: Floats  # those that copies are made from
    _graphs: dict[float, GraphArrays] = field(default_factory=dict, kw_only=True)

    def graph_of(self, row: Floats) -> GraphArrays:
        if row[-1] not in self._graphs:
            self._graphs[row[-1]] = GraphArrays.unpacked(self.fixed_part(row))
        return self._graphs[row[-1]]

    def joined(self, values: Floats) -> list[Any]:
        graphs = zip(map(self.graph_of, values), values, strict=True)
        return [graph.as_data(row[: len(graph.players)] > 0) for graph, row in graphs]

    def encode(self, what: str, rows: Any, width: int) -> Floats:
        copies = _read(what, rows)
        if len(copies) != len(self.rows):  # the caller refuses it
            return np.zeros((len(copies), width))
        return self.of_copies(what, copies, width)

    def of_copies(self, what: str, copies: list[GraphArrays], width: int) -> Floats:
        """A node keeps its rank, so that a row and its copy get the same draws."""
        cut = []
        for k, (row, copy) in enumerate(zip(self.rows, copies, strict=True)):
            graph = self.graph_of(row)
            places = pd.Index(graph.ids).get_indexer(pd.Index(copy.ids))
            ranks = np.where(places < 0, len(graph) + np.arange(len(copy)), graph.ranks[places])
            ranked = replace(copy, ranks=ranks, origin=None)
            is_same = ranked.packed() == self.fixed_part(row)
            cut.append(_entries(ranked if is_same else replace(ranked, origin=k)))
        return self.coded(what, cut, width)


class Graphs(Ragged):
    kind = "graphs"
    noun = "graph"
    player_noun = "node"
    preview = "graph"
    adapter = "networks.graph"
    fixed_columns = 1
    coalitions = 2048
    usual_explainers: ClassVar[dict[str, dict[str, Any]]] = {
        name: {} for name in ("ig", "lime", "shap", "occlusion")
    }

    @classmethod
    def recognises(cls, X: Any) -> bool:
        return is_graph(X[0] if isinstance(X, list | tuple) and X else X)

    @classmethod
    def split(cls, what: str, rows: Any) -> list[list[str]]:
        return [_entries(graph.ranked()) for graph in _read(what, rows)]

    @classmethod
    def join(cls, entries: list[str | None]) -> Any:
        raise NotImplementedError  # its form does that, and unpacks each graph once

    @cached_property
    def form(self) -> GraphForm:
        return GraphForm(Graphs, self.entries, self.values)

    @cached_property
    def graphs(self) -> list[GraphArrays]:
        return [self.form.graph_of(row) for row in self.values]

    def tokens(self, row: int | Floats) -> list[str]:
        return [entry.partition(" ")[0] for entry in super().tokens(row)]

    def draw_order(self, row: Floats) -> Positions:
        graph = self.form.graph_of(row)
        return graph.ranks[graph.players].argsort().argsort()

    def matches(self, row: Floats, other: Floats) -> tuple[Positions, Positions]:
        ours, theirs = (one.ids[one.players] for one in map(self.form.graph_of, (row, other)))
        return np.intersect1d(ours, theirs, return_indices=True)[1:]

    @cached_property
    def _bins(self) -> tuple[Positions, Floats, int]:
        """A node's number means nothing in another graph, but its degree does."""
        places = np.zeros(self.values.shape, np.intp)
        for own, graph in zip(places, self.graphs, strict=True):
            degrees = np.bincount(graph.edges[1], minlength=len(graph))[graph.players]
            own[: len(degrees)] = degrees.clip(max=_DEGREES)
        return places, (self.values > 0).astype(np.float64), _DEGREES + 1

    def as_frame(self, attributions: Floats, by: str | None = None) -> pd.DataFrame:
        table = super().as_frame(attributions, by).astype({"node": int})
        centres = [one.ids[one.centre] for one in self.graphs if one.centre is not None]
        if len(centres) == len(self):
            table.insert(1, "centre", np.repeat(centres, self.lengths))
        return table

    def for_shap(self, attributions: Floats) -> dict[str, Any]:
        names = tuple(np.array(self.tokens(row), object) for row in range(len(self)))
        return super().for_shap(attributions) | {"data": names}

    @cached_property
    def changes(self) -> dict[str, Change]:
        def edited(edit: Edit, rows: Floats, generator: np.random.Generator) -> Floats:
            copies = [edit(self.form.graph_of(row), generator) for row in rows]
            return self.form.of_copies("A copy", copies, rows.shape[1])

        found = {"edge": Change("one edge dropped", partial(edited, _without_an_edge))}
        features = [graph.by_node.get("x", np.zeros(0, int)) for graph in self.graphs]
        if all(x.dtype.kind == "f" and x.shape[1:] == features[0].shape[1:] for x in features):
            spread = np.nanstd(x := np.concatenate(features), axis=0, dtype=np.float64)
            unit, scale = ("SD", spread) if spread.any() else ("value", np.abs(x[0]))
            said = f"Gaussian, of {_NOISE_IN_SPREADS:.0%} of each node feature's {unit}"
            found["noise"] = Change(said, partial(edited, partial(_noisy, scale)))
        return found

    def coordinates(self, p: float) -> Vectors:
        """Exact for small graphs. In a large one, several numbers share a place."""
        found = []
        for graph in self.graphs:
            first, second = graph.ranks[graph.edges]
            pairs = np.where(first < second, second**2 + first, first**2 + first + second)
            nodes = _sketch(graph.ranks, side_by_side(graph.by_node, len(graph)))
            edges = _sketch(pairs, side_by_side(graph.by_edge, len(pairs)))
            whole = np.concatenate([[], *(one.ravel() for one in graph.whole.values())])
            found.append(np.hstack([nodes, edges + _sketch(np.zeros(1, int), whole[None])]))
        return Vectors(np.array(found), p)

    @property
    def space_phrase(self) -> str:
        return "node features and adjacency matrices"

    @cached_property
    def _layouts(self) -> dict[float, dict[int, Floats]]:
        return {}

    def picture_of(self, row: Floats) -> Graph:
        graph = self.form.graph_of(row)
        first = row if graph.origin is None else self.values[graph.origin]
        if first[-1] not in self._layouts:
            ids, edges = _drawn(self.form.graph_of(first))
            self._layouts[first[-1]] = dict(zip(ids, layout(len(ids), edges), strict=True))
        known, (ids, edges) = self._layouts[first[-1]], _drawn(graph)
        corner = np.max(list(known.values()), axis=0)  # where new nodes line up
        new = {one: corner + np.array([1, -k]) for k, one in enumerate(set(ids) - known.keys())}
        x, y = np.array([known[one] if one in known else new[one] for one in ids]).T.tolist()
        centre = None if graph.centre is None else graph.ids[graph.centre]
        labels = [f"[{one}]" if one == centre else str(one) for one in ids]
        links = [(a, b) for a, b in edges.T.tolist()]
        return Graph(labels, x, y, links, not _is_undirected(self.form.graph_of(first)))


def _read(what: str, rows: Any) -> list[GraphArrays]:
    rows = [rows] if is_graph(rows) else rows
    if not (isinstance(rows, list | tuple) and rows and all(map(is_graph, rows))):
        raise TypeError(f"{what} must be a list of torch_geometric graphs; got {rows!r:.60}.")
    graphs = [GraphArrays.of(f"Graph {k} of {what}", one) for k, one in enumerate(rows)]
    for k, graph in enumerate(graphs):
        if len(graph.players) > MOST_NODES:
            raise ValueError(
                f"Graph {k} of {what} has {len(graph.players):,} nodes, and the limit is "
                f"{MOST_NODES:,}. If the model predicts for each node, choose some with nodes=."
            )
    return graphs


def _entries(graph: GraphArrays) -> list[str]:
    """A node's entry changes with its features, which is how the inspector knows."""
    own = zip(graph.ids.tolist(), digests(graph.by_node, len(graph)), graph.rim, strict=True)
    return [graph.packed(), *(f"{node} {digest:x}" for node, digest, rim in own if not rim)]


def _drawn(graph: GraphArrays) -> tuple[list[int], Positions]:
    """Return the players, and the edges between them."""
    inner = graph.edges[:, ~graph.rim[graph.edges].any(axis=0)]
    return graph.ids[graph.players].tolist(), np.searchsorted(graph.players, inner)


def _is_undirected(graph: GraphArrays) -> bool:
    return np.array_equal(np.unique(graph.edges, axis=1), np.unique(graph.edges[::-1], axis=1))


def _without_an_edge(graph: GraphArrays, generator: np.random.Generator) -> GraphArrays:
    ends = graph.ranks[graph.edges]
    ends = np.sort(ends, axis=0) if _is_undirected(graph) else ends
    offered = np.unique(ends[:, ~graph.rim[graph.edges].any(axis=0)], axis=1).T
    if not len(offered):
        return graph
    return graph.with_edges((generator.choice(offered)[:, None] != ends).any(axis=0))


def _noisy(scale: Floats, graph: GraphArrays, generator: np.random.Generator) -> GraphArrays:
    x = graph.by_node["x"].copy()
    order = graph.players[graph.ranks[graph.players].argsort()]
    x[order] += _NOISE_IN_SPREADS * scale * generator.standard_normal(x[order].shape)
    return replace(graph, by_node=graph.by_node | {"x": x})


def _sketch(places: Positions, values: Floats) -> Floats:
    """Add each row of numbers into the bins of its place, with random signs."""
    cells = (places[:, None] * values.shape[1] + np.arange(values.shape[1])).ravel()
    signs = (pd.util.hash_array(cells) & np.uint64(2)) - 1.0
    return np.bincount(cells % _BINS, signs * np.nan_to_num(values.ravel()), _BINS).astype(float)
