"""A torch_geometric `Explainer`, such as one that holds GNNExplainer, as an explainer."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import torch

from ..._basics import checks
from ..._inputs.data import Floats
from ..._inputs.graph_arrays import GraphArrays
from ..._inputs.graphs import GraphForm
from ..._models.classes import Integers
from ..._models.networks.graph import GraphCall, uncached
from ..._models.networks.torch_model import gradients_enabled
from .._estimands.base import Estimand
from .._task import Explain, NotApplicableError, Task
from .base import Foreign, row_by_row


class PygObject(Foreign):
    """A node gets the sum of its mask over features, or else half of each of its edges' masks."""

    takes_own_form = True
    independent_rows = True

    def __init__(self, explainer: Any, options: dict[str, Any]) -> None:
        super().__init__(explainer, options)
        self.explainer.model = uncached(self.explainer.model)

    def settled(self, task: Task) -> Self:
        if not isinstance(form := task.model.form, GraphForm):
            raise NotApplicableError("it needs torch_geometric graphs")
        level = "graph" if form.graph_of(form.rows[0]).centre is None else "node"
        if self.explainer.model_config.task_level.value != level:
            raise NotApplicableError(f"a {level}'s prediction needs task_level={level!r}")
        return self

    def estimands(self, task: Task) -> list[Estimand]:
        return []

    def detail(self, task: Task) -> str:
        return f"torch_geometric's {type(self.explainer.algorithm).__name__}, as given"

    def prepare(self, task: Task, seed: int) -> Explain:
        form, call = task.model.form, GraphCall.of(self.explainer.model)
        assert isinstance(form, GraphForm)

        def explain(rows: Floats, targets: Integers) -> Floats:
            graph, found = form.graph_of(rows[0]), np.zeros(rows.shape)
            with gradients_enabled():
                by_node = self._by_node(call, graph, int(targets[0]))
            found[0, : len(graph.players)] = by_node[graph.players]
            return found

        return row_by_row(explain, seed)

    def _by_node(self, call: GraphCall, graph: GraphArrays, target: int) -> Floats:
        inputs = call.inputs(graph, np.ones((1, len(graph.players)), bool))
        x, edges, *_ = (arguments := call.arguments(inputs)).values()
        options = dict(list(arguments.items())[2:]) | self.options
        if self.explainer.explanation_type.value == "phenomenon" and "target" not in options:
            own = self.explainer.get_prediction(x, edges, **options)
            by_class = self.explainer.model_config.mode.value == "multiclass_classification"
            own = self.explainer.get_target(own)
            options["target"] = torch.full_like(own, target) if by_class else own
        explanation = self.explainer(x, edges, index=graph.centre, **options)
        if (mask := explanation.get("node_mask")) is not None:
            return checks.as_floats("Its node mask", mask.reshape(len(graph), -1).sum(dim=1))
        halves = checks.as_floats("Its edge mask", explanation.edge_mask) / 2
        return np.bincount(graph.edges.ravel(), np.tile(halves, 2), len(graph)).astype(float)
