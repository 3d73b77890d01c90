"""The image and the model that are being explained, checked once."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._basics import checks
from ..._inputs.data import Data, Floats
from ..._inputs.images import Images
from ..._inputs.picture import Picture
from ..._inputs.rows import Form, read_rows
from ..._models.classes import PREDICTED, read_targets
from ..._models.model import Model
from ..._models.quantity import choose_quantity
from ..._models.wrapping import wrap_model


@dataclass(frozen=True, eq=False)
class Image:
    batch: Any  # the user's image, as a batch of one
    shape: tuple[int, ...]  # as it was given
    data: Data
    form: Form
    picture: Picture

    @property
    def row(self) -> Floats:
        return np.asarray(self.data.values[0])


@dataclass(frozen=True, eq=False)
class Subject:
    image: Image
    model: Model
    outputs: Floats
    quantity: str  # "probability", "logit" or "output"
    labels: list[Any]  # one for each output
    classifies: bool

    def column(self, target: Any) -> int:
        """Return the output that a class stands for."""
        if checks.as_numpy(target).ndim:
            raise TypeError(f"target must be one class; got {target!r:.80}.")
        # read_targets takes a single output to score the second of two classes.
        labels = self.labels * 2 if len(self.labels) == 1 else self.labels
        wanted = PREDICTED if target is None else target
        return int(read_targets(wanted, labels, self.outputs[None])[0])


def read_image(image: Any) -> Image:
    pixels = checks.as_floats("image", image)
    given = image if checks.is_tensor(image) else checks.as_numpy(image)
    refusal = ValueError(
        "image must be one image of shape (H, W), (C, H, W) or (H, W, C) with 1, 3 or 4 channels; "
        f"got shape {pixels.shape}. From a batch, pass one, as in X[0]."
    )
    if not pixels.size or not pixels.ndim:
        raise refusal
    if not np.isfinite(pixels).all():
        raise ValueError("image holds NaN or infinity. Fill in those pixels first.")
    batch = given if pixels.ndim == 4 and len(pixels) == 1 else given[None]
    data, form = read_rows(batch)
    picture, side = data.picture if isinstance(data, Images) else None, math.isqrt(pixels.size)
    if pixels.ndim == 1 and side >= 8 and side**2 == pixels.size:  # a flattened grey image
        picture = Picture(side, side, 1, channels_first=False)
    if picture is None or min(picture.height, picture.width) < 2:
        raise refusal
    return Image(
        batch, pixels.shape, Images(data.values, data.row_shape, picture=picture), form, picture
    )


def read_subject(model: Any, image: Image, output: str | None, class_names: Any) -> Subject:
    """Run a private copy of the model on the image."""
    try:
        wrapped = wrap_model(model, image.batch, image.data, image.form)
    except ValueError as error:
        cause = error.__cause__ or error
        raise ValueError(
            f"model failed on the image, passed as a batch of shape {tuple(image.batch.shape)}: "
            f"{type(cause).__name__}: {cause}"
        ) from cause
    quantity = choose_quantity(wrapped, image.data, None, None, output, needs_target=False)
    count = quantity.outputs.shape[1]
    labels = (quantity.labels or list(range(count)))[-count:]
    if class_names is not None:
        if isinstance(class_names, Mapping):
            class_names = [class_names[key] for key in sorted(class_names)]
        if np.shape(class_names) != (count,):
            raise ValueError(
                f"class_names must list one name for each of the model's {count:,} outputs; "
                f"got shape {np.shape(class_names)}."
            )
        labels = [str(name) for name in class_names]
    classifies = quantity.labels is not None or class_names is not None
    return Subject(image, wrapped, quantity.outputs[0], quantity.name, labels, classifies)
