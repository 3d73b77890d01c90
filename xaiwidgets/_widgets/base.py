"""A widget whose data goes to the browser in named parts."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Iterable
from typing import Any

import anywidget

from .codec import Packed, pack

_MANIFEST = "_parts"


class PartsWidget(anywidget.AnyWidget):
    """Parts belong to the widget's state, so they survive a page reload, but they are not traits.

    A trait is sent whole whenever it changes, and cannot safely be set from a worker thread while
    the browser sets another. A part is sent once, from any thread.
    """

    def __init__(self) -> None:
        self._parts: dict[str, Packed] = {}
        self._revisions: dict[str, int] = {}
        self._clock = itertools.count()
        self._publishing = threading.RLock()
        super().__init__()

    def _publish(self, parts: dict[str, Any]) -> None:
        """Add or replace parts, in one message."""
        packed = {f"_part:{name}": pack(payload) for name, payload in parts.items()}
        with self._publishing:
            self._parts |= packed
            self._revisions |= dict.fromkeys(parts, next(self._clock))
            self.send_state([*packed, _MANIFEST])

    def get_state(
        self, key: str | Iterable[str] | None = None, drop_defaults: bool = False
    ) -> dict[str, Any]:
        with self._publishing:
            parts = {**self._parts, _MANIFEST: dict(self._revisions)}
        keys = [*self.keys, *parts] if key is None else [key] if isinstance(key, str) else list(key)
        traits = [name for name in keys if name not in parts and self._is_known(name)]
        state: dict[str, Any] = super().get_state(traits, drop_defaults)
        return state | {name: parts[name] for name in keys if name in parts}

    def _is_known(self, trait: str) -> bool:
        """Tell whether reading the trait would return at once; one that would not is left out."""
        return not self.trait_metadata(trait, "awaited") or self.trait_has_value(trait)
