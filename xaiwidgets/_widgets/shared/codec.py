"""Payloads as JSON with binary buffers. js/src/shared/host/codec.ts reads them back.

Numbers that may be NaN or infinite must travel inside arrays, because JSON has neither.
"""

from __future__ import annotations

from typing import Any, TypedDict

import numpy as np

Payload = dict[str, Any]

_TYPED_ARRAYS = {"int8", "uint8", "uint16", "uint32", "float32", "float64"}


class Packed(TypedDict):
    tree: Any
    buffers: list[bytes]


def pack(payload: Any) -> Packed:
    """Move the arrays out of nested dicts and lists, leaving a reference to each."""
    buffers: list[bytes] = []

    def visit(node: Any) -> Any:
        if isinstance(node, dict):
            return {key: visit(value) for key, value in node.items()}
        if isinstance(node, list | tuple):
            return [visit(value) for value in node]
        if not isinstance(node, np.ndarray):
            return node.item() if isinstance(node, np.generic) else node
        if node.dtype.name not in _TYPED_ARRAYS or node.ndim not in (1, 2):
            raise TypeError(f"The browser cannot read {node.dtype} of shape {node.shape}.")
        buffers.append(node.astype(node.dtype.newbyteorder("<"), copy=False).tobytes(order="C"))
        return {"$buffer": len(buffers) - 1, "dtype": node.dtype.name, "shape": list(node.shape)}

    return {"tree": visit(payload), "buffers": buffers}
