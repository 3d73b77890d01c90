"""Graph networks, which run on many masked copies of a graph at once."""

from __future__ import annotations

import inspect
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Batch

from ..._basics import checks
from ..._basics.cancel import check_cancelled
from ..._inputs.data import Floats
from ..._inputs.graph_arrays import GraphArrays
from ..._inputs.graphs import GraphForm, Graphs
from ..._inputs.masker import Masks
from ..fidelity import agree
from ..model import Model, as_matrix
from ..object_graph import ObjectGraph, is_module
from ..snapshot import deep_snapshot
from ..texts import RaggedModel
from ..trials.attempts import attempt
from .embedding_path import GradientPath
from .torch_model import gradients_enabled, last_operation_of

# The nodes and edges in a batch, and the numbers that they bring.
_BATCH_PARTS, _BATCH_VALUES = 2**16, 2**22


def adapters(user: Any, form: GraphForm, data: Graphs) -> list[Model]:
    """A function gets a list of graphs, as X is, or failing that what a module would get."""
    user, width = uncached(user), data.values.shape[1]
    network = GraphModel(user, GraphCall.of(user), form, width)
    if is_module(user) or data.graphs[0].centre is not None:
        return [network]
    return [RaggedModel(user, user, form, width), network]


def uncached(user: Any) -> Any:
    """Return it, or a copy whose layers do not remember the first graph that they saw."""
    if not any(getattr(one, "cached", None) is True for one in ObjectGraph(user).modules()):
        return user
    user = deep_snapshot(user)
    for layer in ObjectGraph(user).modules():
        if getattr(layer, "cached", None) is True:
            vars(layer).update({key: None for key in vars(layer) if key.startswith("_cached")})
            layer.cached = False
    return user


@dataclass(frozen=True, eq=False)
class GraphCall:
    """Gives a model the attributes that its parameters name, or else the whole batch."""

    user: Any
    parameters: list[inspect.Parameter]
    by_position: bool
    like: torch.Tensor  # for the device and the type of floats

    @classmethod
    def of(cls, user: Any) -> GraphCall:
        given = inspect.signature(user.forward if is_module(user) else user).parameters.values()
        named = [one for one in given if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
        # torch_geometric's Sequential takes *args, and keeps their names itself.
        names = getattr(getattr(user, "signature", None), "param_dict", ["x", "edge_index"])
        unnamed = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in names]
        weights = (one for layer in ObjectGraph(user).modules() for one in layer.parameters())
        like = next((one for one in weights if one.is_floating_point()), torch.arange(0))
        return cls(user, named or unnamed, not named, like.detach().new_empty(0))

    def inputs(self, graph: GraphArrays, present: Masks) -> dict[str, Any]:
        size, count, like = len(graph), len(present), self.like
        with torch.inference_mode(False):
            found = graph.tensors(present)
            found["batch"] = torch.arange(count).repeat_interleave(size)
            found["ptr"] = torch.arange(count + 1) * size
            both = like.is_floating_point()
            return {
                key: one.to(like if both and one.is_floating_point() else like.device)
                for key, one in found.items()
            }

    def arguments(self, inputs: dict[str, Any]) -> dict[str, Any]:
        count, nodes = len(inputs["ptr"]) - 1, len(inputs["batch"])
        known = {"x": None, "batch_size": count, "num_graphs": count, "num_nodes": nodes} | inputs
        found = {one.name: known[one.name] for one in self.parameters if one.name in known}
        needed = [one.name for one in self.parameters if one.default is one.empty]
        if len(needed) == 1 and "edge_index" not in found and needed != ["x"]:
            return {needed[0]: Batch(**inputs, num_nodes=nodes)}
        # Other names go by the usual order.
        missing = [name for name in needed if name not in found]
        usual = ("x", "edge_index", "edge_attr", "edge_weight", "batch")
        spare = [key for key in usual if key in known and key not in found]
        found |= {name: known[key] for name, key in zip(missing, spare, strict=False)}
        return {one.name: found[one.name] for one in self.parameters if one.name in found}

    def __call__(self, inputs: dict[str, Any]) -> Any:
        check_cancelled()
        given = self.arguments(inputs)
        return self.user(*given.values()) if self.by_position else self.user(**given)


class GraphModel(RaggedModel):
    call: GraphCall
    form: GraphForm
    path_phrase, path_start = "through the node features, with every edge kept", "zero"
    no_gradients = 'a whole node has none; "ig" and "smoothgrad" go through its features'
    most_calls, most_rows = 2**17, 4096
    epsilon = 2e-6  # sums over edges are taken in another order in another batch
    _together = False  # whether several graphs may share a call

    def copies_at_once(self, graph: GraphArrays) -> int:
        values = sum(one.size for one in (graph.by_node | graph.by_edge).values())
        most = min(
            _BATCH_PARTS // (len(graph) + graph.edges.shape[1]), _BATCH_VALUES // (1 + values)
        )
        return max(1, min(most, self.batch_rows)) if self._together else 1

    def tune(self, points: Floats) -> None:
        """Some networks pool or normalise over all that they get, and so take one graph a call."""
        row = max(self.form.rows, key=np.count_nonzero)
        masked = np.where(
            np.random.default_rng(0).random((4, len(row))) < 0.25, row.clip(max=0), row
        )
        alone, self._together = self.outputs(masked), True
        self._together = agree(attempt(self.outputs, masked), alone, self.epsilon)
        self.no_path = "X has no features x that are floats, or the model's output ignores them"
        if not isinstance(attempt(self._traced, row), Exception):
            self.no_path = None

    def _traced(self, row: Floats) -> Any:
        line = self.line(row)
        line.slopes(line.move[None], 0)
        with gradients_enabled():
            return line.scores(line.move[None].clone().requires_grad_())

    def last_operation(self, rows: Floats) -> str | None:
        scores = attempt(self._traced, rows[0])
        return None if isinstance(scores, Exception) else last_operation_of(scores)

    def gradients_allowed(self) -> AbstractContextManager[None]:
        return gradients_enabled()

    def result(self, values: Floats) -> Any:
        graph = self.form.graph_of(values[0])
        with torch.no_grad():
            return self.call(self.call.inputs(graph, values[:1, : len(graph.players)] > 0))

    def answer(self, values: Floats) -> Any:
        order, parts = np.argsort(values[:, -1], kind="stable"), []
        for rows in np.split(values[order], 1 + np.flatnonzero(np.diff(values[order, -1]))):
            graph = self.form.graph_of(rows[0])
            masks, step = rows[:, : len(graph.players)] > 0, self.copies_at_once(graph)
            for start in range(0, len(masks), step):
                with torch.no_grad():
                    scores = self.scores(graph, self.call.inputs(graph, masks[start:][:step]))
                parts.append(checks.as_numpy(scores))
        return np.concatenate(parts)[order.argsort()]

    def scores(self, graph: GraphArrays, inputs: dict[str, Any]) -> Any:
        """Return a row of outputs for each copy of the graph."""
        found, count = self.readout(self.call(inputs)), len(inputs["ptr"]) - 1
        found = found if checks.is_tensor(found) else checks.as_numpy(found)
        if graph.centre is not None:
            return as_matrix(found, count * len(graph))[graph.centre :: len(graph)]
        if count == 1 < len(graph) and found.shape[:1] == (len(graph),):
            twice = self.call.inputs(graph, np.ones((2, len(graph.players)), bool))
            if len(self.readout(self.call(twice))) == 2 * len(graph):
                raise ValueError(
                    "It predicts for each node. Pass one graph, and choose nodes with nodes=."
                )
        return as_matrix(found, count)

    def line(self, row: Floats) -> FeaturePath:
        return FeaturePath(self, self.form.graph_of(row), len(row))


class FeaturePath(GradientPath):
    """One graph's line from zero to its nodes' features, in the order of their ranks."""

    def __init__(self, model: GraphModel, graph: GraphArrays, width: int) -> None:
        self._model, self._graph, self._width = model, graph, width
        self._players = graph.ranks[graph.players].argsort()
        self._nodes = graph.players[self._players]
        x = self._inputs(1)["x"]
        self.move = x.reshape(len(x), -1)[self._nodes]
        self.start, self.spread = 0 * self.move, self.move.square().mean().sqrt()
        self._batch_size = model.copies_at_once(graph)

    def _inputs(self, count: int) -> dict[str, Any]:
        return self._model.call.inputs(self._graph, np.ones((count, len(self._nodes)), bool))

    def scores(self, points: torch.Tensor) -> Any:
        inputs = self._inputs(len(points))
        x = inputs["x"].reshape(len(points), len(self._graph), -1)
        x[:, self._nodes] = points
        return self._model.scores(self._graph, inputs | {"x": x.reshape(inputs["x"].shape)})

    def outputs(self, points: torch.Tensor) -> Any:
        return self._model.convert(self.scores(points))
