"""Lets a background run stop between two calls of a slow model."""

from __future__ import annotations

from contextvars import ContextVar
from threading import Event

stop_signal: ContextVar[Event | None] = ContextVar("stop_signal", default=None)


class Cancelled(BaseException):
    """Like KeyboardInterrupt, this passes through code that handles an explainer's errors."""


def in_background() -> bool:
    return stop_signal.get() is not None


def check_cancelled() -> None:
    signal = stop_signal.get()
    if signal is not None and signal.is_set():
        raise Cancelled
