"""Two instructions of the processor, for compiled code alone."""

from __future__ import annotations

from typing import Any

from numba import types
from numba.extending import intrinsic


def _count_ones(_: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), emit


def _lowest_one(_: Any, number: Any) -> Any:
    """The place of the lowest bit that is set, or 64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.uint64(types.int64), emit


count_ones: Any = intrinsic(_count_ones)
lowest_one: Any = intrinsic(_lowest_one)
