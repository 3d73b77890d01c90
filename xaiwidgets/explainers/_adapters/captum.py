"""A captum attribution object as an explainer, and the captum methods that have a name here."""

from __future__ import annotations

import inspect
import warnings
from dataclasses import dataclass
from typing import Any, Self

import captum.attr
import numpy as np
import torch

from ..._basics import checks
from ..._basics.cancel import check_cancelled
from ..._inputs.data import Floats
from ..._inputs.missing import where_present
from ..._models.classes import Integers
from ..._models.networks.torch_model import TorchModel, gradients_enabled
from ..._models.object_graph import is_module
from ..._models.snapshot import deep_snapshot
from .._baseline import FromBaseline
from .._estimands.base import Estimand
from .._shapley.base import drawn_background
from .._slopes import fold_slopes
from .._task import Explain, NotApplicableError, Task, batches
from .base import ANOTHER_OUTPUT, ANOTHER_QUANTITY, Foreign, row_by_row
from .captum_claims import captum_estimands

_SLOPES = {"Saliency", "GuidedBackprop", "Deconvolution"}
_CONTRIBUTIONS = {
    *("IntegratedGradients", "InputXGradient", "DeepLift", "DeepLiftShap", "GradientShap"),
    *("Occlusion", "FeatureAblation", "ShapleyValues", "ShapleyValueSampling", "KernelShap"),
}
# These draw nothing, so rows can go in batches.
_DETERMINISTIC = _SLOPES | {"InputXGradient", "IntegratedGradients", "Occlusion", "FeatureAblation"}
_BACKGROUND_ROWS = 20


class CaptumObject(Foreign):
    def __init__(self, explainer: Any, options: dict[str, Any]) -> None:
        if taken := options.keys() & {"inputs", "target", "return_convergence_delta"}:
            raise ValueError(
                f"Leave {checks.listed(sorted(taken))} out of a captum explainer's options. "
                "X and target= set what is explained."
            )
        super().__init__(explainer, options)
        self.inner = getattr(self.explainer, "attribution_method", self.explainer)
        kind = type(self.inner).__name__
        self.unit = "slope" if kind in _SLOPES else None
        if kind in _CONTRIBUTIONS and self.inner.multiplies_by_inputs:
            self.unit = "contribution"

    def settled(self, task: Task) -> Self:
        if not isinstance(task.model, TorchModel):
            raise NotApplicableError("captum needs a model of tensors")
        task.require_own_columns()
        return self

    def calls_per_row(self, task: Task) -> int | None:
        # A baseline for each row, or a shuffle among rows, needs all of them together.
        baselines = self.options.get("baselines")
        paired = "Shap" not in type(self.inner).__name__ and np.shape(baselines)[:1] == (
            len(task.data),
        )
        together = paired or isinstance(self.inner, captum.attr.FeaturePermutation)
        return None if together else super().calls_per_row(task)

    def prepare(self, task: Task, seed: int) -> Explain:
        model: TorchModel = task.model  # type: ignore[assignment]
        options = _required_options(self.inner, task) | self.options
        scalar = self._own_outputs(task).ndim == 1

        def explain(rows: Floats, targets: Integers) -> Floats:
            found = _attribute(self.explainer, model, rows, None if scalar else targets, options)
            if self.unit == "slope":
                return fold_slopes(found, rows, task.data)
            return task.data.fold(found)

        if self.calls_per_row(task) is None:
            return explain
        if type(self.explainer).__name__ in _DETERMINISTIC:
            return _in_batches(explain, max(1, model.batch_rows // 50))
        return row_by_row(explain, seed)

    def estimands(self, task: Task) -> list[Estimand]:
        return captum_estimands(
            self.explainer, _required_options(self.inner, task) | self.options, task
        )

    def caveat(self, task: Task, attributions: Floats) -> str | None:
        return self.review(task, attributions)[1] and ANOTHER_QUANTITY

    def _own_outputs(self, task: Task) -> Floats:
        model: TorchModel = task.model  # type: ignore[assignment]
        forward = getattr(self.inner, "forward_func", None) or self.inner.model
        extra = self.options.get("additional_forward_args", ())
        rows = model.tensor(task.data.values[:2]).reshape(-1, *model.row_shape)
        with torch.no_grad():
            return checks.as_numpy(forward(rows, *(extra if isinstance(extra, tuple) else [extra])))

    def review(self, task: Task, attributions: Floats) -> tuple[dict[str, Any], str | None]:
        own, explained = self._own_outputs(task).reshape(2, -1), task.outputs[:2]
        same = own.shape == explained.shape and np.allclose(own, explained, rtol=1e-2, atol=1e-4)
        return {}, None if same else ANOTHER_OUTPUT


class _Explained(torch.nn.Module):
    """The explained output as a module, whose layers DeepLIFT can hook."""

    def __init__(self, model: TorchModel) -> None:
        super().__init__()
        self.network, self.finish = deep_snapshot(model.call), model.finish
        # DeepLIFT must see a conversion as a layer too.
        self.squash: torch.nn.Module = torch.nn.Identity()
        if model.conversion in ("probability", "probability of each"):
            self.finish, shared = model.as_scores, model.conversion == "probability"
            self.squash = torch.nn.Softmax(dim=1) if shared else torch.nn.Sigmoid()

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.squash(self.finish(self.network(rows.clone()), len(rows)))  # type: ignore[no-any-return]


@dataclass(frozen=True, kw_only=True, eq=False)
class DeepLift(FromBaseline):
    """captum's DeepLift (Shrikumar, Greenside and Kundaje, 2017), from the default baseline."""

    baseline: Any = None

    built_in = "deeplift", "DeepLIFT"
    random = False
    unit = "contribution"

    def settled(self, task: Task) -> Self:
        if not is_module(task.differentiable_model().call):
            raise NotApplicableError("it reads a network's layers, and the model is a function")
        return super().settled(task)

    def calls_per_row(self, task: Task) -> int:
        return 4

    def prepare(self, task: Task, seed: int) -> Explain:
        model = task.differentiable_model()
        options = {"baselines": model.tensor(self.start(task)).reshape(-1, *model.row_shape)}

        def explain(rows: Floats, targets: Integers) -> Floats:
            # It hooks the layers that it is given, so calls in two threads must not share them.
            method = captum.attr.DeepLift(_Explained(model))
            return task.data.fold(_attribute(method, model, rows, targets, options))

        return _in_batches(explain, model.batch_rows)

    def estimands(self, task: Task) -> list[Estimand]:
        return []

    def detail(self, task: Task) -> str:
        return self.baseline_phrase(task)


def _required_options(method: Any, task: Task) -> dict[str, Any]:
    """Fill in the options that captum has no default for."""
    model: TorchModel = task.model  # type: ignore[assignment]
    parameters = inspect.signature(method.attribute).parameters
    required = {name for name, one in parameters.items() if one.default is one.empty}
    options: dict[str, Any] = {}
    if "baselines" in required:
        rows = drawn_background(task, _BACKGROUND_ROWS)
        options["baselines"] = model.tensor(rows).reshape(-1, *model.row_shape)
    if "sliding_window_shapes" in required:
        window = task.data.partition().window
        options |= {"sliding_window_shapes": window, "strides": window}
    return options


def _attribute(
    method: Any, model: TorchModel, rows: Floats, targets: Integers | None, options: dict[str, Any]
) -> Floats:
    check_cancelled()
    if isinstance(getattr(method, "attribution_method", method), captum.attr.DeepLift):
        # It says this at every call, of a copy. Undoing the filter would not be thread-safe.
        warnings.filterwarnings("ignore", "Setting forward, backward hooks and attributes")
    with gradients_enabled():
        inputs = model.tensor(rows).reshape(-1, *model.row_shape).requires_grad_()
        # One plain int is the only target that every method takes.
        target = None if targets is None else targets.tolist() if len(rows) > 1 else int(targets[0])
        found = checks.as_floats("Its result", method.attribute(inputs, target=target, **options))
    if found.size != rows.size:
        raise ValueError(
            f"It gives each row attributions of shape {found.shape[1:]}, but rows have shape "
            f"{model.row_shape}. For a layer method, pass a function that maps them to the input."
        )
    found = found.reshape(rows.shape)
    # captum multiplies by the input, and so has no attribution for a missing number.
    return np.where(np.isnan(found), where_present(found, rows), found)


def _in_batches(explain: Explain, size: int) -> Explain:
    return lambda rows, targets: np.vstack(
        [explain(rows[some], targets[some]) for some, _ in batches(len(rows), 1, size)]
    )
