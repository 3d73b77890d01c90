"""What a network's layers give. A *call* is one run of one innermost module, counted in order."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch

from ..._basics import checks
from ..._inputs.data import Floats
from ..model import Model

# The call that stands for the explained output.
OUTPUT = -1


def innermost(network: torch.nn.Module) -> dict[str, torch.nn.Module]:
    """Return the modules that have no layers inside them. Compiled ones take no hooks."""
    return {
        name or type(module).__name__: module
        for name, module in network.named_modules()
        if "parametrizations" not in name
        and not isinstance(module, getattr(torch.jit, "ScriptModule", ()))
        and all(child == "parametrizations" for child, _ in module.named_children())
    }


@contextmanager
def watching(network: Any, seen: Callable[[str, Any, Any], None]) -> Iterator[None]:
    """Call ``seen(name, module, output)`` after each call."""
    with ExitStack() as hooks:
        for name, module in innermost(network).items():
            hook = module.register_forward_hook(lambda m, _, out, name=name: seen(name, m, out))
            hooks.callback(hook.remove)
        yield


def is_batch(output: Any, rows: int) -> bool:
    return isinstance(output, torch.Tensor) and output.shape[:1] == (rows,)


def _one_batch(model: Model, values: Floats, wanted: Sequence[int] | None) -> dict[int, Floats]:
    found: dict[int, Floats] = {}
    calls = itertools.count()

    def keep(name: str, module: Any, output: Any) -> None:
        call = next(calls)
        if (wanted is None or call in wanted) and is_batch(output, len(values)):
            # A copy, since the next layer may work in place.
            found[call] = checks.as_numpy(output).astype(np.float64).reshape(len(values), -1)

    with watching(model.call, keep):
        outputs = model.outputs(values)
    return found if wanted is None else {**found, OUTPUT: outputs}


def embeddings(model: Model, values: Floats, calls: Sequence[int]) -> list[Floats]:
    step = model.batch_rows
    parts = [_one_batch(model, values[k : k + step], calls) for k in range(0, len(values), step)]
    if any(call not in part for part in parts for call in calls):
        raise ValueError(
            "The network runs different layers for different rows, so they cannot be listed."
        )
    return [np.concatenate([part[call] for part in parts]) for call in calls]


def all_activations(model: Model, values: Floats) -> Floats | None:
    """Return every call's output side by side, or None if there are no layers to watch."""
    step = model.batch_rows
    parts = [_one_batch(model, values[k : k + step], None) for k in range(0, len(values), step)]
    return np.vstack([np.hstack(list(part.values())) for part in parts]) if all(parts) else None
