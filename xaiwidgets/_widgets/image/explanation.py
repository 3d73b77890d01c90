"""What the image widget hands back to Python."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..._inputs.data import Floats
from ..._inputs.masker import Masks
from ..._inputs.superpixels import Labels, Superpixels
from .fit import LassoFit


@dataclass(frozen=True, eq=False)
class ImageExplanation:
    """One fitted surrogate: ``outputs ≈ intercept + masks @ weights``.

    Attributes
    ----------
    target : class
        What is explained.
    regions : list of int
        The chosen superpixels, the one with the largest absolute weight first.
    intercept, r_squared : float
        R² is weighted by `proximities`, and is NaN if the output never changes.
    weights : ndarray
        One for each superpixel; 0 for those not chosen.
    attributions : ndarray
        Each pixel's weight, in the shape of the image.
    superpixels : ndarray
        The (height, width) map of superpixels, numbered from 0.
    masks : ndarray
        (samples, superpixels), true where a superpixel is shown.
    outputs, proximities : ndarray
        For each sample, the model's output and the kernel's weight.
    """

    target: Any
    regions: list[int]
    intercept: float
    r_squared: float
    weights: Floats = field(repr=False)
    attributions: Floats = field(repr=False)
    superpixels: Labels = field(repr=False)
    masks: Masks = field(repr=False)
    outputs: Floats = field(repr=False)
    proximities: Floats = field(repr=False)


def explanation_of(
    fit: LassoFit, cut: Superpixels, k: int, target: Any, shape: tuple[int, ...]
) -> ImageExplanation:
    weights = fit.weights(k)
    return ImageExplanation(
        target=target,
        regions=fit.regions(k),
        intercept=fit.intercept(weights),
        r_squared=fit.r_squared(weights),
        weights=weights,
        attributions=weights[cut.of_column].reshape(shape),
        superpixels=cut.labels.copy(),
        masks=fit.masks.copy(),
        outputs=fit.values.copy(),
        proximities=fit.proximities.copy(),
    )
