"""Grad-CAM (Selvaraju and others, 2017)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._data.data import Floats
from .._models.classes import Integers
from .._models.reach import is_module
from ._base import Explainer
from ._questions.base import Question
from ._task import Explain, NotApplicableError, Task, batches


@dataclass(frozen=True, kw_only=True, eq=False)
class GradCAM(Explainer):
    """A late layer's feature maps, each weighed by the mean gradient of the output.

    The map keeps its sign, as captum's ``LayerGradCam`` does, and is enlarged bilinearly to the
    image. Every channel of a pixel gets the same value. It claims no quantity, so the verdict can
    give it only the weaker checks.

    Parameters
    ----------
    layer : str or torch module, optional
        A layer of the model, or its name in ``named_modules()``. By default the last convolution,
        or the block around it; in a vision transformer, the last norm that mixes into the output.
    """

    layer: Any = None

    built_in = "gradcam", "Grad-CAM"
    random = False
    by_pieces = True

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

    def settled(self, task: Task) -> Self:
        task.picture()
        model = task.differentiable_model()
        from .._models.networks.feature_maps import NoMapsError, chosen_layer

        try:
            return replace(self, layer=chosen_layer(model, task.data.values[:1], self.layer))
        except NoMapsError as why:
            raise NotApplicableError(str(why)) from why

    def calls_per_row(self, task: Task) -> int:
        return 2

    def prepare(self, task: Task, seed: int) -> Explain:
        import torch

        from .._models.networks.feature_maps import maps_and_gradients

        model, picture = task.differentiable_model(), task.picture()

        def explain(rows: Floats, targets: Integers) -> Floats:
            found = np.empty((len(rows), picture.height, picture.width, picture.channels))
            for some, _ in batches(len(rows), 1, model.evaluator.gradient_capacity):
                maps, gradients = maps_and_gradients(model, self.layer, rows[some], targets[some])
                weighed = (maps * gradients.mean(dim=(2, 3), keepdim=True)).sum(1, keepdim=True)
                large = torch.nn.functional.interpolate(
                    weighed.float(), picture[:2], mode="bilinear"
                )
                found[some] = large[:, 0, ..., None].cpu().numpy()
            return picture.flatten(found)

        return explain

    def questions(self, task: Task) -> list[Question]:
        return []

    def detail(self, task: Task) -> str:
        return f"at the layer {self.layer}"
