"""Calling the user's own object, and not its copy, in a way that leaves it as it was."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._basics.code import is_library
from .._runtime.fingerprint import State, read_state
from .object_graph import CODE, ObjectGraph
from .snapshot import snapshot


class Original:
    """The user's model and its copy. What a call does to the copy, it would do to the model."""

    def __init__(self, model: Any) -> None:
        reach = ObjectGraph(model)
        self.model, self.copy = model, snapshot(model, reach)
        self._modules = reach.modules()
        self.training = [module for module in self._modules if module.training]
        # Predicting changes no library's estimator, nor a plain layer, and reading takes time.
        inert = all(map(_is_plain_layer, self._modules)) and all(
            is_library(thing if isinstance(thing, CODE) else type(thing))
            for thing in reach.things.values()
        )
        self._state: State | None = None if inert else read_state(self.copy)

    @property
    def can_be_called(self) -> bool:
        """Whether calls left the copy unchanged, and evaluation mode is no more than a flag."""
        usual = getattr(getattr(sys.modules.get("torch.nn"), "Module", None), "train", None)
        if any(type(module).train is not usual for module in self.training):
            return False
        return self._state is None or self._state == read_state(self.copy)

    @contextmanager
    def in_evaluation_mode(self) -> Iterator[None]:
        # A hook may set an attribute anew at each call, as weight normalisation does.
        attributes = [(vars(module), dict(vars(module))) for module in self._modules]
        try:
            for module in self.training:
                module.training = False
            yield
        finally:
            for now, before in attributes:
                now.update(before)
            for module in self.training:  # a scripted module keeps the flag elsewhere
                module.training = True


def _is_plain_layer(module: Any) -> bool:
    """A lazy layer makes its weights at its first call, and `max_norm` rescales an embedding's."""
    kind = type(module)
    is_torchs = kind.__module__.startswith("torch.nn.modules.")
    return is_torchs and not kind.__name__.startswith(("Lazy", "Embedding"))
