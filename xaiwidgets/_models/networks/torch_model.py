"""Models that compute with tensors, and so have gradients. This module imports torch."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray

from ..._basics import checks
from ..._basics.cancel import check_cancelled
from ..._inputs.data import Floats
from ..._inputs.rows import Form
from ..hooks import has_hooks
from ..model import Evaluator, Model, as_matrix
from ..object_graph import ObjectGraph

# A batch's widest activations should stay in the processor's cache...
_CACHED_VALUES = 2**19
# ...but convolutions want some rows to share their weights, as far as memory allows.
_LEAST_ROWS = 64
_MOST_VALUES, _MOST_KEPT = 2**23, 2**28
_ACCELERATOR_FACTOR = 8
_FEW_CLASSES = 16
# By the names of autograd's nodes.
_RESHAPES = ("View", "UnsafeView", "Reshape", "Squeeze", "Unsqueeze", "Clone", "ToCopy")
_PICKS = ("Select", "Slice", "Index", "Gather", "Split", "Unbind", "Alias")
_ENDINGS = {
    "Addmm": "linear",
    "Mm": "linear",
    "Mv": "linear",
    "Sigmoid": "sigmoid",
    "Softmax": "softmax",
    "LogSoftmax": "log",
    "LogSigmoid": "log",
    "Softplus": "positive",
    "Exp": "positive",
    "Cat": "heads",
    "Stack": "heads",
}

# On x86, torch's first sqrt, tanh or the like is sometimes off in the fifth digit, if two threads
# make it at once. A model would then seem random, so the first is made here, on one number.
torch.ones(1, device="cpu").sqrt()


@contextmanager
def gradients_enabled() -> Iterator[None]:
    with torch.inference_mode(False), torch.enable_grad():
        yield


def last_operation_of(outputs: torch.Tensor) -> str | None:
    """Return the operation that made them, as `Model.last_operation` names it."""
    node = outputs.grad_fn
    while node is not None and node.name().startswith(_RESHAPES + _PICKS):
        node = node.next_functions[0][0]
    return _ENDINGS.get(node.name().partition("Backward")[0]) if node else None


def softmax_of_rows(scores: torch.Tensor) -> torch.Tensor:
    # Along a short last axis, torch's softmax costs more than a small network does.
    return scores.T.softmax(dim=0).T if scores.shape[1] < _FEW_CLASSES else scores.softmax(dim=1)


class Scratch(threading.local):
    """Tensors that are written again for each batch, since new ones cost a page fault every 4 kB.

    Each thread has its own, and a copy in another process starts empty.
    """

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


class TorchEvaluator(Evaluator):
    model: TorchModel

    def __init__(self, model: TorchModel) -> None:
        super().__init__(model)
        self._scratch = Scratch()

    @property
    def gradient_capacity(self) -> int:
        """A backward pass keeps the activations, and adds as many gradients."""
        usual = max(self.capacity // 2, min(self.capacity, _LEAST_ROWS))
        room = _MOST_KEPT * (1 if self.model.device.type == "cpu" else _ACCELERATOR_FACTOR)
        return max(1, min(usual, room // self.model.kept_values))

    def native(self, array: NDArray[Any]) -> torch.Tensor:
        return self.model.tensor(array)

    def add(self, first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
        return torch.add(first, second, out=self._room(first, second))

    def along(self, start: torch.Tensor, shares: torch.Tensor, lines: torch.Tensor) -> torch.Tensor:
        """Like `add`, for the points `start + shares * lines`."""
        return torch.addcmul(start, shares, lines, out=self._room(start, shares, lines))

    def _room(self, *parts: torch.Tensor) -> torch.Tensor | None:
        if not isinstance(self.model.user, torch.nn.Module):  # a function may keep what it gets
            return None
        shape = np.broadcast_shapes(*(part.shape for part in parts))
        return self._scratch.take("points", shape, parts[0])

    def head(self, points: torch.Tensor) -> torch.Tensor:
        """Run the model from this evaluator on."""
        return self.model.forward(points)

    def pull_back(self, gradients: torch.Tensor) -> Floats:
        """Turn gradients at this evaluator into gradients by column."""
        return checks.as_numpy(gradients).astype(np.float64)

    def values(self, points: torch.Tensor, targets: NDArray[np.int64]) -> NDArray[np.floating]:
        with torch.no_grad():
            # A view would keep every class's output alive.
            return checks.as_numpy(self._chosen(points, targets)).copy()

    def gradients(self, points: torch.Tensor, targets: NDArray[np.int64]) -> torch.Tensor:
        """Rows do not affect each other, so one backward pass on a sum gives every gradient."""
        return self.values_and_gradients(points, targets)[1]

    def values_and_gradients(
        self, points: torch.Tensor, targets: NDArray[np.int64]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        with gradients_enabled():
            leaf = (points.clone() if points.is_inference() else points.detach()).requires_grad_()
            # The clone lets a model work in place on its input.
            values = self._chosen(leaf.clone(), targets)
            return values, torch.autograd.grad(values.sum(), leaf)[0]

    def _chosen(self, points: torch.Tensor, targets: NDArray[np.int64]) -> torch.Tensor:
        check_cancelled()
        rows, draws, width = points.shape
        outputs = self.head(points.reshape(-1, width)).reshape(rows, draws, -1)
        if (targets == targets[0]).all():
            return outputs[..., int(targets[0])]
        columns = torch.tensor(targets, device=outputs.device)[None, :, None]
        return outputs.permute(2, 0, 1).gather(0, columns.expand(1, rows, draws))[0]


class TorchModel(Model):
    evaluator: TorchEvaluator
    no_gradients: str | None = None
    widest_hidden = 1
    kept_values = 1  # for one row's backward pass

    def __init__(
        self,
        user: Any,
        call: Callable[[Any], Any],
        form: Form,
        row_shape: tuple[int, ...],
        like: torch.Tensor,
    ) -> None:
        """The model gets tensors with the dtype and device of `like`."""
        super().__init__(user, call, form, int(np.prod(row_shape)))
        self.row_shape = row_shape or (1,)
        self.dtype, self.device = like.dtype, like.device
        self.epsilon = max(
            self.epsilon, torch.finfo(like.dtype if like.is_floating_point() else torch.float32).eps
        )
        self.evaluator = TorchEvaluator(self)

    def last_operation(self, rows: Floats) -> str | None:
        try:
            with gradients_enabled():
                return last_operation_of(self.forward(self.tensor(rows).requires_grad_().clone()))
        except RuntimeError:  # the model leaves torch on the way
            return None

    def scoring_call(self) -> Callable[[Any], Any] | None:
        """Return a plain Sequential less its last softmax or sigmoid, if it has one."""
        network: Any = self.call
        layers = list(network) if is_plain_sequential(network) else []
        if layers and is_plain(layers[-1], torch.nn.Softmax, torch.nn.LogSoftmax, torch.nn.Sigmoid):
            return torch.nn.Sequential(*layers[:-1])
        return None

    def _softmax(self, scores: torch.Tensor) -> torch.Tensor:
        return softmax_of_rows(scores)

    def drop_shortcut(self) -> None:
        self.evaluator = TorchEvaluator(self)

    def gradients_allowed(self) -> AbstractContextManager[None]:
        return gradients_enabled()

    def as_array(self, values: Floats, restored: Any) -> Any:
        return checks.as_numpy(self.tensor(values)).reshape(-1, *self.row_shape)

    def tensor(self, array: NDArray[Any]) -> torch.Tensor:
        with torch.inference_mode(False):
            shared = torch.from_numpy(np.require(array, requirements=["C", "W"]))
            return shared.to(self.device, self.dtype, copy=True)

    def given(self, values: Floats) -> torch.Tensor:
        return self.tensor(values).reshape(-1, *self.row_shape)

    def result(self, values: Floats) -> Any:
        with torch.no_grad():
            return super().result(values)

    def forward(self, flat: torch.Tensor) -> torch.Tensor:
        return self.finish(self.call(flat.reshape(-1, *self.row_shape)), len(flat))

    def finish(self, result: Any, rows: int) -> torch.Tensor:
        """Turn what the model returned into a matrix of the explained quantity."""
        return cast("torch.Tensor", self.convert(self.as_scores(result, rows)))

    def as_scores(self, result: Any, rows: int) -> torch.Tensor:
        result = self.readout(result)
        if not isinstance(result, torch.Tensor):
            result = self.tensor(checks.as_floats("The model's output", result))
        scores: torch.Tensor = as_matrix(result, rows)
        return scores

    def rows_for(self, width: int) -> int:
        widest = max(width, self.widest_hidden, self.output_count)
        rows = max(_CACHED_VALUES // widest, min(_LEAST_ROWS, _MOST_VALUES // widest), 1)
        return min(rows * (1 if self.device.type == "cpu" else _ACCELERATOR_FACTOR), self.most_rows)

    def _batch_outputs(self, values: Floats) -> Floats:
        with torch.no_grad():
            return checks.as_numpy(self.forward(self.tensor(values))).astype(np.float64)


def example_tensors(model: Any, X: Any) -> list[torch.Tensor]:
    """Return empty tensors with each dtype and device that a model may take, likeliest first."""
    given = [X] if isinstance(X, torch.Tensor) else []
    if isinstance(model, torch.nn.Module):
        return _kinds([*model.parameters(), *model.buffers(), *given, torch.empty(0)])[:1]
    # A function may move its rows itself, so the tensors that it reaches come second.
    reached = [one for one in ObjectGraph(model).things.values() if isinstance(one, torch.Tensor)]
    usual = _kinds([*given, torch.empty(0)])[0]
    on_mps = usual.device.type == "mps"  # it has no float64
    return _kinds([usual, *reached, usual if on_mps else usual.double()])


def _kinds(tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    kinds = dict.fromkeys((one.dtype, one.device) for one in tensors if one.is_floating_point())
    return [torch.empty(0, dtype=dtype, device=device) for dtype, device in kinds]


def is_plain(module: Any, *kinds: type) -> bool:
    """Whether it is of one of these very classes, and does just what that class's forward says."""
    return type(module) in kinds and "forward" not in vars(module) and not has_hooks(module)


def is_plain_sequential(model: Any) -> bool:
    sequential = getattr(type(model), "forward", None) is torch.nn.Sequential.forward
    return sequential and is_plain(model, type(model))
