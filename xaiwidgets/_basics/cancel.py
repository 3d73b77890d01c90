"""Lets a background run stop between two calls of a slow model."""

from __future__ import annotations

from contextvars import ContextVar
from threading import Event
from typing import Any

stop_signal: ContextVar[Event | None] = ContextVar("stop_signal", default=None)


class Cancelled(BaseException):
    """Like KeyboardInterrupt, this passes through code that handles an explainer's errors."""


def in_background() -> bool:
    return stop_signal.get() is not None


def check_cancelled() -> None:
    signal = stop_signal.get()
    if signal is not None and signal.is_set():
        raise Cancelled


def wait_until_done(future: Any) -> None:
    """Wait for any library's future, in a way that cancelling and Ctrl-C can interrupt."""
    # Not result(timeout=...): in Dask, a timeout that falls during the transfer breaks it.
    done = Event()
    future.add_done_callback(lambda _: done.set())
    while not done.wait(0.2) and not future.done():
        check_cancelled()
