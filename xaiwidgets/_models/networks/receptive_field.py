"""The part of a large graph that decides one node's prediction, as a small graph of its own."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch_geometric.nn import MessagePassing

from ..._basics import checks
from ..._inputs.data import Floats, Positions
from ..._inputs.graph_arrays import GraphArrays
from ..._inputs.graphs import MOST_NODES
from ..object_graph import ObjectGraph
from ..readout import Readout
from ..snapshot import snapshot
from .graph import GraphCall, uncached

_MOST_HOPS = 24
_ROUNDING = 1e-5

Field = tuple[int, Positions, Positions]  # a node, the players, and those with the rim


def receptive_fields(model: Any, data: Any, nodes: Any, target: Any) -> list[Any]:
    """Return, for each node, the fewest hops around it that give the whole graph's prediction.

    Layers do not tell: one may take several hops, and GCNConv reads the degrees a hop further.
    """
    graph, user = GraphArrays.of("X", data), uncached(snapshot(model))
    chosen, call = _chosen(nodes, len(graph)), GraphCall.of(user)

    def outputs(one: GraphArrays) -> Floats:
        with torch.no_grad():
            result = call(call.inputs(one, np.ones((1, len(one.players)), bool)))
        found = checks.as_floats("The model's output", Readout.of(target, result)(result))
        if found.shape[:1] != (len(one),) and len(one) > 1:
            raise ValueError(
                f"nodes= needs a prediction for each of the {len(one):,} nodes, and the model "
                f"returns shape {found.shape}. If it predicts for whole graphs, leave nodes= out."
            )
        return found.reshape(len(one), -1)

    # Where all nodes are alike, a mean over too few of them would pass.
    trials = [(one, outputs(one)[chosen]) for one in (graph, _scrambled(graph))]

    def suffices(k: int, inner: Positions, outer: Positions) -> bool:
        for whole, expected in trials:
            part = links.around(whole, chosen[k], inner, outer)
            for features in part.by_node.values():
                features[part.rim] = 0
            slack = _ROUNDING * np.abs(expected[k]).max()
            if not np.allclose(outputs(part)[part.centre], expected[k], 0, slack):
                return False
        return True

    links = _Links(graph)
    layers = sum(isinstance(one, MessagePassing) for one in ObjectGraph(user).modules())
    for fields in links.fields(chosen, layers):
        if all(suffices(k, *one[1:]) for k, one in enumerate(fields)):
            return [links.around(graph, *one).as_data() for one in fields]
    if len(graph) > MOST_NODES:
        raise ValueError(
            f"The prediction at one of these nodes depends on more than {MOST_NODES:,} nodes, "
            "which is the limit. Choose nodes further from the hubs, or pass a sampled subgraph. "
            "A model that attends or normalises over the whole graph depends on every node."
        )
    return [replace(graph, centre=node).as_data() for node in chosen]


def _chosen(nodes: Any, size: int) -> list[int]:
    given = np.atleast_1d(checks.as_numpy(nodes))
    if given.dtype == bool and given.shape == (size,):
        given = np.flatnonzero(given)
    if given.ndim > 1 or given.dtype.kind not in "iu" or not len(given):
        raise TypeError(f"nodes must be a list of nodes' numbers, or a mask; got {nodes!r:.60}.")
    if outside := [node for node in given.tolist() if not 0 <= node < size]:
        raise ValueError(f"nodes has {checks.listed(outside)}, and X has nodes 0 to {size - 1:,}.")
    return list(given.tolist())


def _scrambled(graph: GraphArrays) -> GraphArrays:
    generator, by_node = np.random.default_rng(0), {}
    for key, one in graph.by_node.items():
        noise = generator.random((len(one), *[1] * (one.ndim - 1)))
        by_node[key] = (one * (noise if one.dtype.kind == "f" else noise < 0.5)).astype(one.dtype)
    return replace(graph, by_node=by_node)


class _Links:
    """Finds some nodes' edges in a time that does not depend on the rest of the graph."""

    def __init__(self, graph: GraphArrays) -> None:
        self._edges, count = graph.edges, graph.edges.shape[1]
        ones, shape = np.ones(count, bool), (len(graph), count)
        self._out, self._in = (csr_array((ones, (k, np.arange(count))), shape) for k in graph.edges)

    def fields(self, nodes: list[int], least: int) -> Iterator[list[Field]]:
        """Yield ever more hops around each: along the edges, and then against them too."""
        for both_ways in (False, True):
            inner = [np.array([node]) for node in nodes]
            for hops in range(_MOST_HOPS + 1):
                if max(map(len, inner)) > MOST_NODES:
                    break
                outer = [self._grown(one, both_ways) for one in inner]
                for whole in (inner, outer) if hops >= least else ():
                    yield list(zip(nodes, inner, whole, strict=True))
                inner = outer

    def _grown(self, nodes: Positions, both_ways: bool) -> Positions:
        """Return them with the nodes that send them messages."""
        found = np.union1d(nodes, self._edges[0, self._in[nodes].indices])
        return np.union1d(found, self._edges[1, self._out[nodes].indices]) if both_ways else found

    def around(
        self, graph: GraphArrays, centre: int, inner: Positions, outer: Positions
    ) -> GraphArrays:
        edges = np.sort(self._in[outer].indices)
        part = graph.with_edges(edges[np.isin(self._edges[0, edges], outer)])
        return replace(
            part,
            ids=graph.ids[outer],
            edges=np.searchsorted(outer, part.edges),
            rim=~np.isin(outer, inner),
            by_node={key: one[outer] for key, one in graph.by_node.items()},
            centre=int(np.searchsorted(outer, centre)),
        )
