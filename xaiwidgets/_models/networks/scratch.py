"""Tensors that are written again for each batch, since new ones cost a page fault every 4 kB."""

from __future__ import annotations

import math
import threading
from collections.abc import Hashable, Sequence
from typing import Any

import torch


class Scratch(threading.local):
    """Each thread has its own, and a copy in another process starts empty."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, torch.Tensor] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Scratch, ()

    def take(self, slot: Hashable, shape: Sequence[int], like: torch.Tensor) -> torch.Tensor:
        """Return a tensor to overwrite, which lasts until this slot is taken again."""
        if like.device.type != "cpu":  # an accelerator's allocator reuses memory itself
            return torch.empty(tuple(shape), dtype=like.dtype, device=like.device)
        size = math.prod(shape)
        if slot not in self._kept or len(self._kept[slot]) < size:
            with torch.inference_mode(False):
                self._kept[slot] = torch.empty(size, dtype=like.dtype, device=like.device)
        return self._kept[slot][:size].view(*shape)
