"""LIME on masks of superpixels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import expit

from ..._basics import checks
from ..._inputs.data import Data, Floats
from ..._inputs.masker import Masker, Masks
from ..._inputs.picture import Picture
from ..._inputs.superpixels import Labels, Superpixels, hiding_costs, typical_distance
from ..._models.classes import Integers
from .._base import MOST_MULTIPLE
from .._estimands.base import Estimand
from .._estimands.occlusion import OcclusionEffect
from .._game import FastGame
from .._sampling import Budget, Sampler, run_sizes
from .._superpixels import read_fill, read_segments, settle
from .._task import Explain, Task
from .surrogate import Surrogate

_REVIEWED_ROWS = 8


@dataclass(frozen=True, kw_only=True, eq=False)
class ImageLIME(Sampler):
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
    tolerance = 0.0  # its count is fixed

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

    def budget(self, task: Task) -> Budget:
        return Budget(self.samples, self.samples)

    def sample_range(self, task: Task) -> tuple[int, int]:
        return 2 * self.settled(task).fitted_count + 2, MOST_MULTIPLE * ImageLIME.samples

    def calls_per_row(self, task: Task) -> int:
        return self.samples

    def _design(
        self, task: Task, draws: MaskDraws, row: Floats
    ) -> tuple[Superpixels, Masks, Surrogate]:
        cut = Superpixels(task.picture(), row, self.segments, self.fill)
        masks = draws.masks(cut.streams)
        weights = proximities(cut, masks, self.sigma or cut.typical_distance)
        return cut, masks, surrogate_on(cut, masks, weights)

    def sampled(self, task: Task, samples: int, seed: int) -> Explain:
        draws = MaskDraws(seed, samples)

        def explain_one(row: Floats, target: Integers) -> Floats:
            cut, masks, surrogate = self._design(task, draws, row)
            values = FastGame(task.model, cut.masker, row[None], target)(masks)
            return cut.masker.repeated(surrogate.fit(values, self.k)).ravel()

        return lambda rows, targets: np.vstack(list(map(explain_one, rows, targets[:, None])))

    def review(self, task: Task, attributions: Floats) -> tuple[dict[str, Any], str | None]:
        if self.sigma is None:
            return {}, None
        draws = MaskDraws(task.seed, self.samples)
        for row in task.rows.values[:_REVIEWED_ROWS]:
            cut, _, surrogate = self._design(task, draws, row)
            needed = min(self.fitted_count, int(np.count_nonzero(cut.costs))) + 1
            if surrogate.effective_samples < needed and self.sigma < cut.typical_distance:
                return {}, (
                    f"With sigma={self.sigma:g}, ImageLIME's {self.samples:,} samples count as "
                    f"only {surrogate.effective_samples:.1f}, because they lie about "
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

    def detail(self, task: Task) -> str:
        about = "about " if isinstance(self.segments, int) else ""
        kept = f", at most {self.k} kept" if self.k else ""
        width = f", σ = {self.sigma:g}" if self.sigma else ""
        return f"{about}{self.segment_count:,} superpixels{kept}, {self.samples:,} samples{width}"


class MaskDraws:
    """Fair coins in numbered streams. Asking for more tosses leaves the first ones as they were."""

    def __init__(self, seed: int, samples: int) -> None:
        self._seed, self._samples = seed, samples
        self._streams: dict[int, Masks] = {}

    def masks(self, streams: Labels) -> Masks:
        """The first mask keeps everything: it is the image itself."""
        for stream in set(streams.tolist()) - self._streams.keys():
            tosses = np.random.default_rng([self._seed, stream]).random(self._samples) < 0.5
            tosses[0] = True
            self._streams[stream] = tosses
        return np.column_stack([self._streams[stream] for stream in streams.tolist()])


def proximities(cut: Superpixels, masks: Masks, sigma: float) -> Floats:
    """Return the kernel's weight of each copy."""
    with np.errstate(over="ignore", under="ignore"):
        return np.exp(-((cut.distances(masks) / sigma) ** 2))


def surrogate_on(cut: Superpixels, masks: Masks, weights: Floats) -> Surrogate:
    """A superpixel that looks the same when hidden is left out, so that its weight is exactly 0."""
    return Surrogate((masks & (cut.costs > 0)).astype(float), weights, run_sizes(len(masks)))


def _masker(picture: Picture, segments: Any, fill: Any, _: Data, row: Floats) -> Masker:
    return Superpixels(picture, row, segments, fill).masker


def _shown(sigma: float | None, masker: Masker, row: Floats) -> Floats:
    """The kernel is a product over superpixels, so under it each shows by a coin of its own."""
    costs = hiding_costs(masker, row)
    return np.asarray(expit(costs / (sigma or typical_distance(costs)) ** 2))
