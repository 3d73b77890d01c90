"""Choosing how to run a torch model: the fastest way that gives the plain way's answers."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
import torch

from ..._basics import checks
from ..._inputs.data import Floats
from ..fidelity import agree
from ..hooks import BACKWARD, global_hooks, has_hooks
from ..model import is_out_of_memory
from ..object_graph import ObjectGraph
from .linear_start import linear_start
from .sequential import sequential_start
from .torch_model import TorchEvaluator, TorchModel

# Values and gradients at some rows.
Answers = list[Floats]

_MOST_VALUES = 2**19
_CHECKED_POINTS = 24
_GRADIENT_PRECISION = 1e-4


class TunedModel(TorchModel):
    def tune(self, points: Floats) -> None:
        """Choose the evaluator and the batch size, or note why there are no gradients."""
        rows = points[: min(_CHECKED_POINTS, max(2, _MOST_VALUES // points.shape[1]))]
        self._probes, self._was_hooked = rows, any(global_hooks())
        if plain := self.within_memory(lambda: _examine(self, rows[: self.batch_rows])):
            self._probes = rows = rows[: len(plain[0])]
            self.probe_gradients = plain[1]
            with suppress(Exception):  # whatever a shortcut breaks, the plain way still works
                self._try_shortcut(rows, plain)

    def _try_shortcut(self, rows: Floats, plain: Answers) -> None:
        # A shortcut would skip these hooks, which need not act at the points that check it.
        hooked = any(has_hooks(module, BACKWARD) for module in ObjectGraph(self.call).modules())
        # In half precision, rounding would hide a difference.
        if not (hooked or self._was_hooked) and self.dtype in (torch.float32, torch.float64):
            shortcut = sequential_start(self) or linear_start(self, rows)
            found = _answers(shortcut, rows)
            if agree(found[0], plain[0]) and _same_gradients(found[1], plain[1]):
                self.evaluator = shortcut

    def has_same_gradients(self) -> bool:
        # The network is private, so only a global hook can change them and not the outputs.
        if self.probe_gradients is None or not (self._was_hooked or any(global_hooks())):
            return True
        now = _answers(TorchEvaluator(self), self._probes)[1]
        slack = 1e-4 * np.abs(np.nan_to_num(now)).max()
        return np.allclose(now, self.probe_gradients, rtol=0, atol=slack, equal_nan=True)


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
        if is_out_of_memory(error):
            raise
        model.no_gradients = f"no gradient flows from the model's output to its input ({error})"
        return []
    model.widest_hidden = max(set(widths) - {rows.shape[1]}, default=1)
    model.kept_values = sum(widths) or 1
    return plain


def _answers(evaluator: TorchEvaluator, rows: Floats) -> Answers:
    # In two parts, the way that explainers build their points.
    half = evaluator.native(rows / 2)
    points = (evaluator.embed(half) + evaluator.project(half))[:, None]
    targets = np.arange(len(rows)) % evaluator.model.output_count
    values, gradients = evaluator.values_and_gradients(points, targets)
    return [checks.as_numpy(values), evaluator.pull_back(gradients[:, 0])]


def _same_gradients(found: Floats, expected: Floats) -> bool:
    """A gradient is a sum of many terms, so its rounding goes by the size of its whole row."""
    return agree(found, expected, _GRADIENT_PRECISION)
