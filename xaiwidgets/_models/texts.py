"""Models of rows that differ in size, such as a function of strings or a Pipeline."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._inputs.data import Floats, OwnForm
from .._inputs.text import TextForm
from .model import Model

# The most calls that a check makes. A function may hide a network, at milliseconds a call.
_FAST_CALLS, _SLOW_CALLS = 2**17, 2**15
_BATCH_ROWS = 256


class RaggedModel(Model):
    """One that has gradients provides `line(row)`, the path along which they are taken."""

    path_phrase, path_start = "through the embeddings", "padding"
    no_path: str | None = "this model has none"  # why there is no `line`
    most_rows, most_calls = _BATCH_ROWS, _SLOW_CALLS

    def __init__(self, user: Any, call: Any, form: OwnForm, width: int) -> None:
        super().__init__(user, call, form, width)
        if hasattr(user, "fit"):
            self.most_calls = _FAST_CALLS

    def _batch_outputs(self, values: Floats) -> Floats:
        """Hiding words of a short text gives the same text again and again."""
        as_bytes = np.ascontiguousarray(values).view(f"V{values[0].nbytes}").ravel()
        _, first, places = np.unique(as_bytes, return_index=True, return_inverse=True)
        return super()._batch_outputs(values[first])[places]


class TextModel(RaggedModel):
    form: TextForm
    no_path: str | None = "words have none, except through a transformers pipeline's embeddings"
    no_gradients = no_path
