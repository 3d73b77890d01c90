"""The user's own space, in which `embed=` measures the distances between rows."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np

from .._basics import checks
from .._basics.cancel import check_cancelled
from .._inputs.data import Data, Floats
from .._inputs.rows import Form
from .hooks import StillTrainingError, training_refused
from .object_graph import is_module
from .snapshot import snapshot

# A module's activations may be far wider than its rows, so its batches are small.
_BATCH_VALUES, _FEWEST_ROWS = 2**16, 16
# As a share of the largest coordinate. Single precision differs a little between batch sizes.
_BATCH_SLACK = 1e-3


class Embedder:
    """A private copy of a function, a torch module or a fitted transformer."""

    def __init__(self, embed: Any, rows: Any, data: Data, form: Form) -> None:
        """`rows` are those of `data`, as the user gave them."""
        if isinstance(embed, type | str) or not (
            callable(embed) or {"transform", "encode"} & {*dir(embed)}
        ):
            raise TypeError(
                "embed must be a function from rows to vectors, a torch module or a fitted "
                f"transformer; got {embed!r:.80}. For vectors that you have already, pass "
                "lambda rows: vectors."
            )
        self.user, self._form = snapshot(embed), form
        self._call, result = _first_that_answers(_ways_to_call(self.user, rows, data), rows)
        # Rounding may differ within a batch, and would set identical rows a hair apart.
        vectors = _as_vectors(result, len(data))[data.first_twin]
        checks.require_finite("embed returns", vectors, "Mend it, or drop those rows.")
        if len(data) > 1 and (vectors == vectors[0]).all():
            raise checks.too_few_rows(f"embed gives all {len(data):,} rows the same vector")
        self.vectors, self._values = vectors, data.values

    def __call__(self, values: Floats) -> Floats:
        """Return the vectors of other rows, which may hold NaN."""
        result = _first_that_answers([self._call], self._form.restore(values))[1]
        vectors, width = _as_vectors(result, len(values)), self.vectors.shape[1]
        if vectors.shape[1] != width:
            raise ValueError(
                f"embed returned {width:,} numbers for each row of X, and then {vectors.shape[1]:,}"
                " for other rows. Fit it once, beforehand."
            )
        return vectors

    def require_row_by_row(self) -> None:
        """Refuse what cannot place a new point: a random map, or one fitted to each batch."""
        count = len(self.vectors)
        rows = np.linspace(count - 1, 0, min(count // 2 + 1, 8)).astype(np.intp)
        error = np.abs(self(self._values[rows]) - self.vectors[rows]).max()
        if not error <= _BATCH_SLACK * np.abs(self.vectors).max():
            raise ValueError(
                "These neighbours are new points, which embed must place too, but it gives a row "
                "another vector in another call. Fit it once, and turn off its randomness."
            )


def _ways_to_call(embed: Any, rows: Any, data: Data) -> list[Callable[[Any], Any]]:
    module = is_module(embed)
    if hasattr(embed, "transform") and not module:
        return [embed.transform]
    if data.form is not None:  # `encode` is the method of sentence-transformers
        return [embed.encode if hasattr(embed, "encode") else embed]
    if "torch" not in sys.modules:
        return [embed]
    from .networks.torch_model import example_tensors

    # A function may be one of tensors too, whatever X is. Whole numbers may be tokens.
    likes = example_tensors(embed, rows)
    likes += [likes[0].long()] * bool((data.values % 1 == 0).all())
    step = max(_FEWEST_ROWS, _BATCH_VALUES // data.values.shape[1]) if module else sys.maxsize
    on_tensors = [functools.partial(_on_tensors, embed, like, step) for like in likes]
    return [*[embed] * (not module), *on_tensors]


def _on_tensors(embed: Any, like: Any, step: int, rows: Any) -> Floats:
    numbers, parts = checks.as_floats("X", rows), []
    for start in range(0, len(numbers), step):
        check_cancelled()
        batch = sys.modules["torch"].from_numpy(numbers[start : start + step])
        parts.append(_as_vectors(embed(batch.to(like.device, like.dtype)), len(batch)))
    return np.vstack(parts)


def _first_that_answers(
    calls: list[Callable[[Any], Any]], rows: Any
) -> tuple[Callable[[Any], Any], Any]:
    torch, errors = sys.modules.get("torch"), []
    for call in calls:
        try:
            with training_refused(), torch.no_grad() if torch else nullcontext():
                return call, call(rows)
        except (StillTrainingError, _OutputError):
            raise
        except Exception as error:  # noqa: BLE001  # users' code may raise anything
            errors.append(error)
    raise ValueError(
        f"embed failed on rows in the form of X. {type(errors[0]).__name__}: {errors[0]}"
    ) from errors[0]


class _OutputError(ValueError):
    pass


def _as_vectors(result: Any, rows: int) -> Floats:
    try:
        vectors = checks.as_floats("What embed returns", result)
    except TypeError as error:
        raise _OutputError(*error.args) from error
    if vectors.shape[:1] != (rows,) or not vectors.size:
        raise _OutputError(
            f"embed must return one vector for each row, but for {rows:,} rows it returned "
            f"shape {vectors.shape}."
        )
    return vectors.reshape(rows, -1)
