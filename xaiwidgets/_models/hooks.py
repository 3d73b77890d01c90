"""torch's hooks, which change what a network does without being part of its code."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

BACKWARD = ("backward", "backward_pre")
_KINDS = ("forward", "forward_pre", *BACKWARD)
_REGISTRY = "torch.nn.modules.module"


class StillTrainingError(ValueError):
    pass


def global_hooks() -> list[list[Any]]:
    """Return, by kind, the hooks that torch runs for every module."""
    registry = sys.modules.get(_REGISTRY)
    return [list(getattr(registry, f"_global_{kind}_hooks", {}).values()) for kind in _KINDS]


def has_hooks(module: Any, kinds: Sequence[str] = _KINDS) -> bool:
    return any(getattr(module, f"_{kind}_hooks") for kind in kinds)


@contextmanager
def training_refused() -> Iterator[None]:
    """Stop a layer that no copy could reach before it updates the user's running statistics."""
    thread = threading.get_ident()

    def refuse(module: Any, inputs: Any) -> None:
        learns = getattr(module, "track_running_stats", False) and module.training
        if learns and threading.get_ident() == thread:
            raise StillTrainingError(
                f"The model runs a {type(module).__name__} in training mode, where each row "
                "depends on its batch and running it would change its statistics. Call .eval() "
                "on the network, or pass the network itself, which is then copied."
            )

    registry = sys.modules.get(_REGISTRY)
    with registry.register_module_forward_pre_hook(refuse) if registry else nullcontext():
        yield
