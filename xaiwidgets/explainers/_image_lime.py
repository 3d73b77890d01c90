"""LIME for images (Ribeiro, Singh and Guestrin, 2016)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import expit

from .._basics import checks
from .._inputs.data import Data, Floats
from .._inputs.masker import Masker
from .._inputs.picture import Picture
from .._inputs.superpixels import Superpixels, hiding_costs, typical_distance
from .._models.classes import Integers
from ._base import MOST_MULTIPLE, Explainer, sweep_counts
from ._estimands.base import Estimand
from ._estimands.occlusion import OcclusionEffect
from ._game import FastGame
from ._mask_fit import MaskFit
from ._superpixels import MaskDraws, read_fill, read_segments, settle
from ._task import Explain, Task

_REVIEWED_ROWS = 8


@dataclass(frozen=True, kw_only=True, eq=False)
class ImageLIME(Explainer):
    """A sparse linear model of the output, fitted to copies of the image with superpixels hidden.

    Each copy z hides each superpixel with probability ½, and has the weight exp(−‖x − z‖²/σ²).
    Every pixel's attribution, in every channel, is the weight of its superpixel: how much higher
    the output is with that superpixel shown than with it hidden.

    Parameters
    ----------
    segments : int or array, optional
        About how many superpixels to find in each image; by default 60, or 49 if a side is under
        64 pixels. Or one (height, width) map, with any labels, for all images.
    k : int, optional
        Keep at most this many superpixels, picked on the lasso path. By default, all.
    samples : int
        Copies of each image, of which the first is the image itself.
    sigma : float, optional
        The kernel's width, in the units of the pixels. By default each image's root mean square
        distance from its copies.
    fill : {"median", "segment_mean"}, number or one number for each channel
        What a hidden superpixel shows. The image's median colour is the background of a digit and
        a neutral tone of a photograph. The lime package uses each superpixel's own mean.
    shared_draws : bool
        Hide the same places in every image. Without that, close pairs measure the sampler.
    """

    segments: Any = None
    k: int | None = None
    samples: int = 1000
    sigma: float | None = None
    fill: Any = "median"
    shared_draws: bool = True

    built_in = "image_lime", "Image LIME"
    unit = "contribution"

    def __post_init__(self) -> None:
        object.__setattr__(self, "segments", read_segments(self.segments))
        object.__setattr__(self, "fill", read_fill(self.fill))
        checks.whole_number("samples", self.samples, 3)
        if self.k is not None:
            checks.whole_number("k", self.k, 1)
        if self.sigma is not None:
            checks.positive_number("sigma", self.sigma)

    def uses_population(self, data: Data) -> bool:
        return False

    def settled(self, task: Task) -> Self:
        settled = replace(self, segments=settle(task.picture(), self.segments, self.fill))
        if self.samples < settled.fitted_count + 2:
            raise ValueError(
                f"ImageLIME cannot fit {settled.fitted_count:,} weights and an intercept to "
                f"samples={self.samples:,}. Use at least {settled.fitted_count + 2:,} samples, or "
                "keep fewer superpixels with k=."
            )
        return settled

    @property
    def segment_count(self) -> int:
        return self.segments if isinstance(self.segments, int) else int(self.segments.max()) + 1

    @property
    def fitted_count(self) -> int:
        return min(self.segment_count, self.k or self.segment_count)

    def calls_per_row(self, task: Task) -> int:
        return self.samples

    def prepare(self, task: Task, seed: int) -> Explain:
        picture, mask_draws = task.picture(), MaskDraws(seed, self.samples)

        def explain_one(row: Floats, target: Integers) -> Floats:
            cut = Superpixels(picture, row, self.segments, self.fill)
            masks = mask_draws.masks(cut.streams)
            values = FastGame(task.model, cut.masker, row[None], target)(masks)[0]
            fit = MaskFit(cut, masks, values, self.sigma or cut.typical_distance, self.k)
            return np.take(fit.weights(self.k), cut.of_column)

        return lambda rows, targets: np.vstack(list(map(explain_one, rows, targets[:, None])))

    def review(self, task: Task, attributions: Floats) -> tuple[dict[str, Any], str | None]:
        if self.sigma is None:
            return {}, None
        mask_draws = MaskDraws(task.seed, self.samples)
        for row in task.rows.values[:_REVIEWED_ROWS]:
            cut = Superpixels(task.picture(), row, self.segments, self.fill)
            fit = MaskFit(
                cut, mask_draws.masks(cut.streams), np.zeros(self.samples), self.sigma, None
            )
            needed = min(self.fitted_count, int(np.count_nonzero(cut.costs))) + 1
            if fit.effective_samples < needed and self.sigma < cut.typical_distance:
                return {}, (
                    f"With sigma={self.sigma:g}, ImageLIME's {self.samples:,} samples count as "
                    f"only {fit.effective_samples:.1f}, because they lie about "
                    f"{cut.typical_distance:.3g} from the image. Raise sigma, or leave it out."
                )
        return {}, None

    def estimands(self, task: Task) -> list[Estimand]:
        settled = replace(self, segments=settle(task.picture(), self.segments, self.fill))
        maskers, shown = (
            partial(_masker, task.picture(), settled.segments, self.fill),
            partial(_shown, self.sigma),
        )
        return [OcclusionEffect(maskers, "superpixel", settled.segment_count, shown)]

    def tunable(self, task: Task) -> dict[str, tuple[int, int]]:
        return {
            "samples": (2 * self.settled(task).fitted_count + 2, MOST_MULTIPLE * ImageLIME.samples)
        }

    def sweeps(self, task: Task) -> dict[str, dict[int, Explainer]]:
        least = min(self.samples, 2 * self.settled(task).fitted_count + 2)
        return {"samples": {n: replace(self, samples=n) for n in sweep_counts(self.samples, least)}}

    def detail(self, task: Task) -> str:
        about = "about " if isinstance(self.segments, int) else ""
        kept = f", at most {self.k} kept" if self.k else ""
        width = f", σ = {self.sigma:g}" if self.sigma else ""
        return f"{about}{self.segment_count:,} superpixels{kept}, {self.samples:,} samples{width}"


def _masker(picture: Picture, segments: Any, fill: Any, _: Data, row: Floats) -> Masker:
    return Superpixels(picture, row, segments, fill).masker


def _shown(sigma: float | None, masker: Masker, row: Floats) -> Floats:
    """The kernel is a product over superpixels, so under it each shows by a coin of its own."""
    costs = hiding_costs(masker, row)
    return np.asarray(expit(costs / (sigma or typical_distance(costs)) ** 2))
