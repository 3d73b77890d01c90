"""torch_geometric's containers, and chosen nodes of one graph, as a list of graphs."""

from __future__ import annotations

import sys
from typing import Any

from .._inputs.graph_arrays import is_graph
from .._runtime.ambient import without_caller_state
from .._runtime.randomness import generators_seeded


def graph_rows(model: Any, X: Any, nodes: Any, target: Any) -> Any:
    """Return X as a list of graphs if it holds graphs, and otherwise as it is."""
    if pyg := sys.modules.get("torch_geometric"):
        X = X.dataset if isinstance(X, pyg.loader.DataLoader) else X
        if isinstance(X, pyg.data.Dataset):
            with generators_seeded(0):  # its transforms may be random
                X = list(X)
        elif isinstance(X, pyg.data.Batch) and nodes is None:
            X = X.to_data_list()
    if nodes is None:
        return X
    if not is_graph(graph := X[0] if isinstance(X, list | tuple) and len(X) == 1 else X):
        raise TypeError(f"nodes= needs X to be one torch_geometric graph; got {X!r:.60}.")
    from .networks.receptive_field import receptive_fields

    with without_caller_state(), generators_seeded(0):
        return receptive_fields(model, graph, nodes, target)
