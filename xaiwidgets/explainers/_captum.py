"""The `backend="captum"` of Integrated Gradients and SmoothGrad."""

from __future__ import annotations

from collections.abc import Callable

import captum.attr
import numpy as np
import torch

from .._basics import checks
from .._basics.cancel import check_cancelled
from .._inputs.data import Floats
from .._models.classes import Integers
from .._models.networks.torch_model import TorchModel, gradients_enabled
from ._task import Explain, Task, batches


def _forward(model: TorchModel) -> Callable[[torch.Tensor], torch.Tensor]:
    def forward(points: torch.Tensor) -> torch.Tensor:
        check_cancelled()
        # The clone lets a model work in place on its input.
        return model.forward(points.to(model.dtype).clone())

    return forward


def integrated_gradients(task: Task, baseline: Floats, steps: int) -> Explain:
    model = task.differentiable_model()
    method = captum.attr.IntegratedGradients(_forward(model))

    def explain(rows: Floats, targets: Integers) -> Floats:
        result = np.empty(rows.shape)
        for some, _ in batches(len(rows), 1, max(1, model.batch_rows // steps)):
            with gradients_enabled():
                found = method.attribute(
                    model.tensor(rows[some]),
                    baselines=model.tensor(baseline),
                    target=torch.tensor(targets[some], device=model.device),
                    n_steps=int(steps),
                    method="gausslegendre",
                    internal_batch_size=model.batch_rows,
                )
            result[some] = checks.as_numpy(found)
        return result

    return explain


def mean_gradients(task: Task, noise: Floats) -> Explain:
    """Average by column. captum's NoiseTunnel cannot give every row the same noise."""
    model = task.differentiable_model()
    method = captum.attr.Saliency(_forward(model))

    def explain(rows: Floats, targets: Integers) -> Floats:
        total = np.zeros(rows.shape)
        for some, draws in batches(len(rows), len(noise), model.batch_rows):
            points = rows[some, None] + noise[draws]
            with gradients_enabled():
                found = method.attribute(
                    model.tensor(points.reshape(-1, rows.shape[1])).requires_grad_(),
                    target=torch.tensor(targets[some].repeat(points.shape[1]), device=model.device),
                    abs=False,
                )
            total[some] += checks.as_numpy(found).reshape(points.shape).sum(axis=1)
        return total / len(noise)

    return explain
