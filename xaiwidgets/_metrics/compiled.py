"""The `compiled` decorator: numba, with a cache that may fail harmlessly."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

F = TypeVar("F", bound=Callable[..., Any])


class _OptionalCache(FunctionCache):
    """numba's own raises on a full disk or a damaged file, where compiling again would do."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(Exception):
            return super().load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:  # noqa: BLE001  # unpickling damaged bytes may raise anything
            with suppress(OSError):
                self.flush()  # the index is written first, and may now name an older version's code


def compiled(function: F) -> F:
    """Compile with numba, releasing the GIL and keeping the machine code between runs."""
    # Sums may be reordered, which lets them vectorise. NaN and infinity keep their meaning.
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"reassoc", "contract"},
    }
    dispatcher = numba.njit(**options)(function)
    with suppress(RuntimeError, OSError):  # numba found no folder that it can write to
        dispatcher._cache = _OptionalCache(function)  # noqa: SLF001  # what cache=True sets
    return cast(F, dispatcher)
