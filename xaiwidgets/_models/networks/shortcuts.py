"""Choosing how to run a torch model: the fastest way that gives the plain way's answers."""

from __future__ import annotations

import numpy as np
import torch

from ..._basics import checks
from ..._data.data import Floats
from .linear_start import linear_start
from .sequence import sequence_start
from .torch_model import TorchEvaluator, TorchModel

# Values and gradients at some rows.
Answers = list[Floats]

_MOST_VALUES = 2**19


def best_evaluator(model: TorchModel, rows: Floats) -> TorchEvaluator:
    """Also sets the model's batch size, and its reason if it has no gradients."""
    rows = rows[: max(2, _MOST_VALUES // rows.shape[1])]
    plain = _examine(model, rows)
    # In half precision, rounding would hide a difference.
    if plain and model.dtype in (torch.float32, torch.float64):
        try:
            shortcut = sequence_start(model) or linear_start(model, rows)
            if _agrees(_answers(shortcut, rows), plain, 1e3 * torch.finfo(model.dtype).eps):
                return shortcut
        except Exception:  # whatever the shortcut broke, the plain way still works
            pass
    return TorchEvaluator(model)


def _examine(model: TorchModel, rows: Floats) -> Answers:
    """Run the plain way, noting whether gradients flow and how wide the activations get."""
    widths: list[int] = []

    def note(saved: torch.Tensor) -> torch.Tensor:
        if saved.grad_fn is not None and saved.shape[:1] == (len(rows),):
            widths.append(saved.numel() // len(rows))
        return saved.detach()

    try:
        with torch.autograd.graph.saved_tensors_hooks(note, lambda saved: saved):
            plain = _answers(TorchEvaluator(model), rows)
    except RuntimeError as error:  # what torch raises for a detached or no_grad computation
        model.no_gradients = f"no gradient flows from the model's output to its input ({error})"
        return []
    model.widest_hidden = max(set(widths) - {rows.shape[1]}, default=1)
    return plain


def _answers(evaluator: TorchEvaluator, rows: Floats) -> Answers:
    # In two parts, the way that explainers build their points.
    half = evaluator.native(rows / 2)
    points = (evaluator.embed(half) + evaluator.project(half))[:, None]
    targets = np.arange(len(rows)) % evaluator.model.output_count
    values, gradients = evaluator.values_and_gradients(points, targets)
    return [checks.as_numpy(values), evaluator.pull_back(gradients[:, 0])]


def _agrees(fast: Answers, plain: Answers, tolerance: float) -> bool:
    return all(
        np.abs(mine - truth).max() <= tolerance * np.abs(truth).max()
        for mine, truth in zip(fast, plain, strict=True)
    )
