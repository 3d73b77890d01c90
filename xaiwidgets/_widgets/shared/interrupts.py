"""Reaching a widget while a cell runs. Its ordinary messages would wait for that cell to end.

The kernel's control channel has a thread of its own, so the browser sends Cancel there too.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from IPython.core.getipython import get_ipython

_MESSAGE = "xaiwidgets_cancel_request"

_listeners: dict[str, Callable[[], None]] = {}


def listen(widget_id: str, cancel: Callable[[], None]) -> bool:
    """Return whether this kernel has such a channel. `cancel` must be safe on any thread."""
    kernel = getattr(get_ipython(), "kernel", None)
    if not isinstance(handlers := getattr(kernel, "control_handlers", None), dict):
        return False
    handlers[_MESSAGE], _listeners[widget_id] = _handle, cancel
    return True


def forget(widget_id: str) -> None:
    _listeners.pop(widget_id, None)


def _handle(_stream: Any, _identities: Any, message: dict[str, Any]) -> None:
    if cancel := _listeners.get(message["content"].get("widget")):
        cancel()
