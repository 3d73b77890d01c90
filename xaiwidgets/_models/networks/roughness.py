"""A penalty on how fast a network's gradients change. This module imports torch."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode

from ..._basics import checks
from ..classes import PREDICTED, class_labels, read_targets
from ..model import as_matrix
from ..object_graph import ObjectGraph
from ..readout import Readout
from .torch_model import gradients_enabled

# A gradient this much smaller than the batch's largest has no direction to keep.
_FLAT = 1e-6
# One for each network, so that a training run repeats whatever else has been trained before it.
_GENERATORS: WeakKeyDictionary[Any, torch.Generator] = WeakKeyDictionary()


def roughness(
    model: Any,
    batch: torch.Tensor,
    sigma: float = 0.1,
    target: Any = None,
    *,
    generator: torch.Generator | None = None,
) -> torch.Tensor:
    """Return a penalty that steadies a network's explanations, to add to its loss.

    It is the mean over the batch of ‖∇f(x + σε) − ∇f(x)‖ ÷ ‖∇f‖, with f the explained logit, ε
    Gaussian noise, and ‖∇f‖ the root mean square of the two gradients' lengths. It lies between 0,
    for a linear model, and 2, and does not depend on the scale of the output.
    Use it with weight decay, or the logits grow once every training row is right.

    The network runs in evaluation mode. Its modes and buffers, and torch's global random
    generator, are left as they were.

    Parameters
    ----------
    model : torch module, or function of a tensor
        If it ends in a softmax or a sigmoid, f is taken from the scores that go into that.
    batch : tensor
        Rows, as the model takes them. Noise needs their spread, so a single row gives 0.
    sigma : float
        The noise, in standard deviations of each feature over the batch. The values of an image
        or a series share one for each position on the second axis.
    target : class, name, function, "predicted" or one class for each row, optional
        As in `evaluate`. By default the only output, the second of two, or each row's largest.
        Several outputs are taken for rival classes, and f is a logit less the mean of them all.
        One raw output that is named here is taken as it is.
    generator : torch.Generator, optional
        The source of the noise. By default each network has its own, which starts from one seed.

    Examples
    --------
    >>> import torch
    >>> import xaiwidgets as xw
    >>> float(xw.roughness(torch.nn.Linear(3, 1), torch.eye(3)).detach())
    0.0
    """
    sigma = checks.positive_number("sigma", sigma)
    if not (isinstance(batch, torch.Tensor) and batch.is_floating_point() and batch.ndim > 1):
        kind = getattr(batch, "dtype", "") if checks.is_tensor(batch) else type(batch).__name__
        raise TypeError(
            f"batch must be a floating-point tensor with one row an instance; got {kind} of shape "
            f"{tuple(getattr(batch, 'shape', ()))}. Pass the rows that the model trains on."
        )
    if not callable(model):
        raise TypeError(f"roughness needs a torch module; got a {type(model).__name__}.")
    is_module = isinstance(model, torch.nn.Module)
    modules = list(model.modules()) if is_module else ObjectGraph(model).modules()
    if generator is None:
        owner = modules[0] if modules else getattr(model, "__code__", model)
        generator = _GENERATORS.setdefault(owner, torch.Generator().manual_seed(0))
    trains = torch.is_grad_enabled()
    with gradients_enabled(), _evaluating(modules):
        rows = batch.detach().clone()
        noise = torch.randn(rows.shape, generator=generator, device=generator.device).to(rows)
        spread = rows.std(dim=[0, *range(2, rows.ndim)], correction=0, keepdim=True)
        points = torch.cat([rows, rows + sigma * spread * noise]).requires_grad_()
        # The clone lets a model work in place on its input.
        explained = _explained(model, points.clone(), target)
        if not explained.requires_grad:
            raise TypeError("roughness needs gradients, and the model's output has none.")
        gradients = torch.autograd.grad(explained.sum(), points, create_graph=trains)[0]
    # The ratio ignores scale, and half precision or a faint output would lose the squares.
    gradients = gradients.to(torch.promote_types(gradients.dtype, torch.float32))
    largest = gradients.detach().abs().max()
    here, nearby = (gradients / largest.where(largest > 0, 1)).flatten(1).chunk(2)
    # Each row has its own divisor. With one for all, a steep flat patch would hide all the others.
    sizes = ((here.square() + nearby.square()).sum(dim=1) / 2 + _FLAT**2).sqrt()
    changes: torch.Tensor = torch.linalg.vector_norm(nearby - here, dim=1)
    return (changes / sizes).mean()


@contextmanager
def _evaluating(modules: list[Any]) -> Iterator[None]:
    """Run without dropout, on copies of the buffers, with kernels that have second derivatives."""
    with ExitStack() as undo:
        undo.enter_context(sdpa_kernel(SDPBackend.MATH))
        if any(isinstance(module, torch.nn.RNNBase) for module in modules):
            undo.enter_context(torch.backends.cudnn.flags(enabled=False))
        for module in modules:
            undo.callback(setattr, module, "training", module.training)
            module.training = False
            # A training pass may update the real ones before the backward pass reads them.
            for name, buffer in list(module.named_buffers(recurse=False)):
                undo.callback(setattr, module, name, buffer)
                setattr(module, name, buffer.clone())
        yield


class _LastActivation(TorchFunctionMode):
    """Keeps what went into the latest softmax or sigmoid. A saturated one cannot be inverted."""

    name, scores, result = "", torch.empty(0), torch.empty(0)

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if args and func.__name__ in ("softmax", "log_softmax", "sigmoid"):
            self.name, self.scores, self.result = func.__name__, args[0], result
        return result

    def gave(self, outputs: torch.Tensor) -> bool:
        same_size = outputs.numel() == self.result.numel()
        return same_size and outputs.data_ptr() == self.result.data_ptr()


def _explained(model: Any, points: torch.Tensor, target: Any) -> torch.Tensor:
    """Return f at some rows and then at their noisy copies, which keep their rows' targets."""
    with _LastActivation() as activation:
        result = model(points)
    readout = Readout.of(target, result)
    outputs: torch.Tensor = as_matrix(readout(result), len(points))
    if readout.function is not None or readout.name is not None:
        target = None
    if activated := activation.gave(outputs):
        outputs = activation.scores.reshape(outputs.shape)
    own = checks.as_numpy(outputs[: len(points) // 2])
    target = checks.as_numpy(target) if checks.is_tensor(target) else target
    targets = read_targets(target, class_labels(model, None, own), own)
    columns = torch.tensor(targets, device=outputs.device).repeat(2)[:, None]
    by_row = target is None or np.ndim(target) or (isinstance(target, str) and target == PREDICTED)
    if outputs.shape[1] > 1 and (activation.name != "sigmoid" if activated else by_row):
        # Or training would add a steep plane to every logit, which changes no probability.
        outputs = outputs - outputs.mean(dim=1, keepdim=True)
    return outputs.gather(1, columns)[:, 0]
