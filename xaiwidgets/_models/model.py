"""A model as the explainers see it: rows of numbers in, a matrix of outputs out."""

from __future__ import annotations

import copy
import math
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from .._basics import checks
from .._basics.cancel import check_cancelled
from .._inputs.data import Data, Floats, OwnForm
from .._inputs.more_rows import MoreRows
from .._inputs.rows import Form
from .estimators import EstimatorCall
from .fidelity import SINGLE_PRECISION
from .readout import Readout

# Arrays of the kind that the model computes with: NumPy arrays or tensors.
Native = Any
_Result = TypeVar("_Result")

# A function's overhead for each call is unknown, and often large, so its batches are too.
_BATCH_VALUES = 2**21
_BATCH_ROWS = 2**15

# Probabilities of exactly 0 have no logarithm.
_SMALLEST_PROBABILITY = 1e-12

# What a model that checks its input may raise at points off the data.
REFUSALS = (ValueError, AssertionError, IndexError)


class NoShortcutError(Exception):
    """The network does more with its input than flatten it and apply one linear layer."""


class Evaluator:
    """Where perturbed rows enter the model.

    Explainers build them as ``add(embed(a), project(b))``, which stands for the row ``a + b``.
    Here both are the identity; a subclass may enter the model after its first linear layer, and
    may write over the points that it is given.
    """

    is_shortcut = False  # whether it skips a part of the model

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def capacity(self) -> int:
        return self.model.batch_rows

    def native(self, array: NDArray[Any]) -> Native:
        return np.asarray(array, dtype=np.float64)

    def project(self, offsets: Native) -> Native:
        return offsets

    def embed(self, rows: Native) -> Native:
        return rows

    def add(self, first: Native, second: Native) -> Native:
        """Return the points `first + second`, which the next call may overwrite."""
        return first + second

    def values(self, points: Native, targets: NDArray[np.int64]) -> NDArray[np.floating]:
        """Return (rows, draws): each row's target output at its (rows, draws, width) points."""
        rows, draws, width = points.shape
        chosen = self.model.chosen(points.reshape(-1, width), targets.repeat(draws))
        return chosen.reshape(rows, draws)


class Model:
    """The adapter around any function of rows, which gets them in the form that the user gave.

    A batch goes `given` → `result` → `answer` → `convert`. Callers use `outputs` or `chosen`.
    """

    quantity: str | None = None  # what its one output is, if that is known and no class
    readout = Readout()
    conversion: str | None = None  # what `convert` does, for `output=`
    epsilon = SINGLE_PRECISION  # the coarsest rounding to expect of it
    is_private = True  # False if no copy would do, and `user` is the user's own object
    output_count = 1  # known once the model has answered
    probe_gradients: Floats | None = None  # as `tune` found them
    most_rows = sys.maxsize  # in a batch, as far as memory is known to allow
    most_calls = sys.maxsize  # in one check, where each is known to be slow

    def __init__(self, user: Any, call: Callable[[Any], Any], form: Form, width: int) -> None:
        self.user = user  # the private copy, as the user's own explainers get it
        self.call, self.form, self.width = call, form, width
        self.evaluator = Evaluator(self)

    @cached_property
    def no_gradients(self) -> str | None:
        """Why it has none, as a clause."""
        return f"a {type(self.user).__name__} has no gradients"

    @property
    def batch_rows(self) -> int:
        return self.rows_for(self.width)

    def rows_for(self, width: int) -> int:
        """Return how many rows this wide make a batch. Their outputs must fit too."""
        return max(
            1, min(_BATCH_VALUES // max(width, self.output_count), _BATCH_ROWS, self.most_rows)
        )

    def within_memory(
        self, work: Callable[[], _Result], reset: Callable[[], None] = lambda: None
    ) -> _Result:
        """Do work, in smaller batches each time that a GPU runs out of memory."""
        while True:
            try:
                return work()
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if self.batch_rows == 1:
                    raise MemoryError(
                        "The model's device has no memory for even one row. Free some, or move "
                        "the model to the CPU."
                    ) from error
            self.most_rows = max(1, self.batch_rows // 4)
            reset()

    def completed(self, data: Data) -> Data:
        """Return the rows with what only the model can add to them, such as its own answers."""
        return data

    def knowing(self, new: MoreRows) -> Model:
        """Return an adapter of the same model that knows the categories or words of new rows."""
        if new.data.form is None and not new.unseen:
            return self
        if isinstance(self.form, OwnForm):
            return self.with_form(new.data.form or self.form)
        return self.with_form(self.form.with_levels(new.unseen))

    def with_form(self, form: Form) -> Model:
        other = copy.copy(self)
        other.form, other.evaluator = form, Evaluator(other)
        other.drop_shortcut()
        return other

    def scoring_call(self) -> Callable[[Any], Any] | None:
        """Return a call that may give the logits behind its probabilities. It is not checked."""
        return (
            self.call.scoring(self.output_count) if isinstance(self.call, EstimatorCall) else None
        )

    def tune_near(self, probes: Floats, rows: Floats) -> None:
        """Tune on points off the data, or on real rows if the model refuses those."""
        try:
            self.tune(probes)
        except REFUSALS:
            self.tune(rows[: len(probes)])

    def tune(self, points: Floats) -> None:
        """Find the fastest way to run the model that gives the same answers at these points."""

    def has_same_gradients(self) -> bool:
        """Whether its gradients are still those that `tune` found."""
        return True

    def last_operation(self, rows: Floats) -> str | None:
        """Return the operation that gives its outputs, if that is known.

        That is "linear", "sigmoid", "softmax", "log" (of those two), "positive" (as a softplus is),
        or "heads" for outputs that are set side by side.
        """
        return None

    def with_ids_held(self) -> Model:
        """Return the model with gradients for its other inputs, and 0 for ids, if it has any."""
        return self

    def drop_shortcut(self) -> None:
        """Run the whole model from now on."""

    def gradients_allowed(self) -> AbstractContextManager[None]:
        """Lift any `no_grad` that the caller is under."""
        return nullcontext()

    def as_array(self, values: Floats, restored: Any) -> Any:
        """Return rows as Quantus passes them: NumPy for a network, otherwise as they were given."""
        return restored

    def given(self, values: Floats) -> Any:
        """Return rows as the model gets them."""
        return self.form.restore(values)

    def result(self, values: Floats) -> Any:
        """Return what the model itself returns for one batch."""
        return self.call(self.given(values))

    def answer(self, values: Floats) -> Any:
        """Return the array of scores that `target=` picks from one batch's result."""
        return self.readout(self.result(values))

    def answers(self, values: Floats) -> NDArray[Any]:
        """Return (rows, outputs) of the model's own type, which may be integers or text."""

        def of_batch(rows: slice) -> Any:
            return as_matrix(checks.as_numpy(self.answer(values[rows])), len(values[rows]))

        return self._in_batches(len(values), of_batch)

    def outputs(self, values: Floats) -> Floats:
        """Return (rows, outputs) of the explained quantity, such as probabilities."""
        return self._in_batches(len(values), lambda rows: self._counted_outputs(values[rows]))

    def chosen(self, values: Floats, targets: NDArray[np.int64]) -> Floats:
        """Return each row's target output, holding the other outputs of one batch at most."""

        def of_batch(rows: slice) -> Any:
            outputs = self._counted_outputs(values[rows])
            return outputs[np.arange(len(outputs)), targets[rows]]

        return self._in_batches(len(values), of_batch) if len(values) else np.empty(0)

    def _in_batches(self, count: int, of_batch: Callable[[slice], Any]) -> NDArray[Any]:
        def run() -> Any:
            step, parts = self.batch_rows, []
            for start in range(0, count, step):
                check_cancelled()
                parts.append(of_batch(slice(start, start + step)))
            return parts[0] if len(parts) == 1 else np.concatenate(parts)

        return np.asarray(self.within_memory(run))

    def _counted_outputs(self, values: Floats) -> Floats:
        outputs = self._batch_outputs(values)
        self.output_count = outputs.shape[1]
        return outputs

    def _batch_outputs(self, values: Floats) -> Floats:
        outputs = as_matrix(
            checks.as_floats("The model's output", self.answer(values)), len(values)
        )
        return np.asarray(self.convert(outputs))

    def convert(self, outputs: Native) -> Native:
        """Turn a matrix of the model's own outputs into the explained quantity."""
        if self.conversion is None:
            return outputs
        in_torch = checks.is_tensor(outputs)
        if self.conversion == "probability":
            return self._softmax(outputs)
        if self.conversion == "probability of each":
            return outputs.sigmoid() if in_torch else expit(outputs)
        from_logs = self.conversion.endswith("from logs")
        shares = math.e**outputs if from_logs else outputs
        if self.conversion == "probability from logs":
            return shares
        logs = outputs if from_logs else _safe_log(outputs)
        if self.conversion.startswith("logit of each"):
            return logs - _safe_log(1 - shares)
        return logs - logs[:, [1, 0]] if outputs.shape[1] == 2 else logs

    def _softmax(self, scores: Native) -> Native:
        return scores.softmax(dim=1) if checks.is_tensor(scores) else softmax(scores, axis=1)


def _safe_log(shares: Native) -> Native:
    positive = shares.clip(min=_SMALLEST_PROBABILITY)
    return positive.log() if checks.is_tensor(shares) else np.log(positive)


def is_out_of_memory(error: Exception) -> bool:
    # By its text, since Apple's GPUs raise a plain RuntimeError.
    return isinstance(error, RuntimeError) and "out of memory" in str(error)


def as_matrix(outputs: Native, rows: int) -> Native:
    shape = tuple(outputs.shape)
    # A model that squeezes its output loses the batch axis when it gets one row.
    if (shape[:1] != (rows,) and rows != 1) or 0 in shape:
        raise ValueError(
            f"The model must return one row of outputs for each row that it gets; for {rows:,} "
            f"rows it returned shape {shape}."
        )
    return outputs.reshape(rows, -1)
