"""The state of a user's function, apart from what its own calls do to it."""

from __future__ import annotations

import types
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from .._basics.code import referenced
from .fingerprint import digest, whole_digest


class _Call(NamedTuple):
    """A call that changed its function's state, as by counting itself."""

    before: str
    after: str
    function: weakref.ref[Any]
    logs: list[Any]  # what it changed in place, which a function defined again may share


_calls: deque[_Call] = deque(maxlen=32)  # the newest first


def function_state(function: Callable[..., Any]) -> str | None:
    """Digest all that a function holds and refers to, or return None if some cannot be read."""
    now, held = whole_digest(function), set(map(id, _variables(function).values()))
    for call in _calls.copy():
        shares_logs = call.logs and held.issuperset(map(id, call.logs))
        if call.after == now and (call.function() is _owner(function) or shares_logs):
            return call.before
    return now


@contextmanager
def own_changes_ignored(function: Callable[..., Any]) -> Iterator[None]:
    """Let `function_state` be the same after the calls within as before them."""
    before = function_state(function)
    containers = [one for one in _variables(function).values() if isinstance(one, list | dict)]
    digests = list(map(digest, containers))
    yield
    after = whole_digest(function)
    if before and after and after != before:
        logs = [one for one, was in zip(containers, digests, strict=True) if digest(one) != was]
        with suppress(TypeError):  # it allows no weak reference, so it will just run again
            _calls.appendleft(_Call(before, after, weakref.ref(_owner(function)), logs))


def _variables(function: Any) -> dict[str, Any]:
    return referenced(function) if isinstance(function, types.FunctionType) else {}


def _owner(function: Any) -> Any:
    return function.__self__ if isinstance(function, types.MethodType) else function
