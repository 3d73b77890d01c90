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
from ._importance import MeanGradients
from ._sampling import run_means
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


def mean_gradients(task: Task, noise: Floats, steps: Floats, sizes: list[int]) -> MeanGradients:
    """captum's NoiseTunnel cannot give every row the same noise, so this uses its Saliency."""
    model, members = task.differentiable_model(), run_means(sizes)
    method = captum.attr.Saliency(_forward(model))

    def means(
        rows: Floats, targets: Integers, lines: Floats | None, weights: Floats | None
    ) -> Floats:
        totals = np.zeros((len(rows), len(sizes), rows.shape[1]))
        for some, draws in batches(len(rows), len(noise), model.batch_rows):
            points = rows[some, None] + noise[draws]
            points += 0 if lines is None else steps[draws] @ lines[some]
            with gradients_enabled():
                found = method.attribute(
                    model.tensor(points.reshape(-1, rows.shape[1])).requires_grad_(),
                    target=torch.tensor(targets[some].repeat(points.shape[1]), device=model.device),
                    abs=False,
                )
            own = members[:, draws] * (1 if weights is None else weights[some, None, draws])
            totals[some] += own @ checks.as_numpy(found).reshape(points.shape)
        return totals.swapaxes(0, 1)

    return means
