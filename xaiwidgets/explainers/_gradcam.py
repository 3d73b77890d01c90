"""Grad-CAM (Selvaraju and others, 2017)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._inputs.data import Floats
from .._models.classes import Integers
from .._models.object_graph import is_module
from ._base import Explainer
from ._estimands.base import Estimand
from ._task import Explain, NotApplicableError, Task, batches

if TYPE_CHECKING:
    from .._models.networks.feature_maps import MapLayer


@dataclass(frozen=True, kw_only=True, eq=False)
class GradCAM(Explainer):
    """A late layer's feature maps, each weighed by the mean gradient of the output.

    The map keeps its sign, as captum's ``LayerGradCam`` does, and is enlarged linearly to the
    series, image or volume. Every channel of a step or pixel gets the same value. It claims no
    quantity, so the verdict can give it only the weaker checks.

    Parameters
    ----------
    layer : str or torch module, optional
        A layer of the model, or its name in ``named_modules()``. By default the last convolution,
        or the block around it; in a transformer, the last norm that mixes into the output.
    """

    layer: Any = None

    built_in = "gradcam", "Grad-CAM"
    random = False
    independent_rows = True

    def __post_init__(self) -> None:
        if not (isinstance(self.layer, str | None) or is_module(self.layer)):
            raise TypeError(f"layer must be a torch module, or its name; got {self.layer!r:.60}.")

    def for_model(self, model: Any) -> Self:
        if not is_module(self.layer):
            return self
        from .._models.networks.feature_maps import named_layers

        names = [name for name, one in named_layers(model).items() if one is self.layer]
        if not names:
            raise ValueError("GradCAM's layer is no part of the model. Pass one of its modules.")
        return replace(self, layer=names[0])

    def _found(self, task: Task) -> MapLayer:
        model, data = task.differentiable_model(), task.data
        if data.form is not None or data.categories:
            raise NotApplicableError("it needs rows that are one array of measurements")
        from .._models.networks.feature_maps import NoMapsError, chosen_layer

        try:
            return chosen_layer(model, data, self.layer)
        except NoMapsError as why:
            raise NotApplicableError(str(why)) from why

    def settled(self, task: Task) -> Self:
        return replace(self, layer=self._found(task).name)

    def calls_per_row(self, task: Task) -> int:
        return 2

    def prepare(self, task: Task, seed: int) -> Explain:
        from .._models.networks.feature_maps import maps_and_gradients

        model, layer = task.differentiable_model(), self._found(task)

        def explain(rows: Floats, targets: Integers) -> Floats:
            found = np.empty(rows.shape)
            for some, _ in batches(len(rows), 1, model.evaluator.gradient_capacity):
                maps, gradients = maps_and_gradients(model, layer, rows[some], targets[some])
                weights = gradients.mean(dim=tuple(range(2, maps.ndim)), keepdim=True)
                found[some] = layer.enlarged((maps * weights).sum(1, keepdim=True), task.data)
            return found

        return explain

    def estimands(self, task: Task) -> list[Estimand]:
        return []

    def detail(self, task: Task) -> str:
        return f"at the layer {self.layer}"
