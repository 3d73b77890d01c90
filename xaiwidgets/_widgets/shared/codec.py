"""Payloads as JSON with binary buffers. js/src/shared/host/codec.ts reads them back.

Numbers that may be NaN or infinite must travel inside arrays, because JSON has neither.
"""

from __future__ import annotations

from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

Payload = dict[str, Any]

_TYPED_ARRAYS = {"int8", "uint8", "uint16", "uint32", "float32", "float64"}


class Packed(TypedDict):
    tree: Any
    buffers: list[bytes]


def with_gaps(values: NDArray[Any], at: NDArray[np.uint32], length: int) -> Payload:
    """Return what is read back as `length` zeros with `values` at `at`, along the last axis."""
    return {"$at": at, "values": values, "length": length}


def pack(payload: Any) -> Packed:
    """Move the arrays out of nested dicts and lists, leaving a reference to each."""
    buffers: list[bytes] = []
    places: dict[int, int] = {}  # an array that comes twice travels once

    def visit(node: Any) -> Any:
        if isinstance(node, dict):
            return {key: visit(value) for key, value in node.items()}
        if isinstance(node, list | tuple):
            return [visit(value) for value in node]
        if not isinstance(node, np.ndarray):
            return node.item() if isinstance(node, np.generic) else node
        if node.dtype.name not in _TYPED_ARRAYS or node.ndim not in (1, 2):
            raise TypeError(f"The browser cannot read {node.dtype} of shape {node.shape}.")
        if (place := places.setdefault(id(node), len(buffers))) == len(buffers):
            buffers.append(node.astype(node.dtype.newbyteorder("<"), copy=False).tobytes(order="C"))
        return {"$buffer": place, "dtype": node.dtype.name, "shape": list(node.shape)}

    return {"tree": visit(payload), "buffers": buffers}
