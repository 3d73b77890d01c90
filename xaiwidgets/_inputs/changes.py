"""The built-in changes to tables and images: small ones, which should leave a reason standing."""

from __future__ import annotations

from functools import partial

import numpy as np

from .._basics.wording import counted
from .data import Change, Data, Floats
from .picture import Picture

_NOISE_IN_SPREADS = 0.05
_COARSEST_STEP_IN_SPREADS = 0.25
_SHIFTS_A_SIDE = 32
_BRIGHTER_IN_RANGES = 0.1
_BLURS_A_SIDE, _LEAST_BLUR = 100, 0.5


def of_table(data: Data) -> dict[str, Change]:
    """Categories, missing numbers and constant columns stay as they are."""
    spread = data.spread[data.feature_of]

    def noisy(rows: Floats, generator: np.random.Generator) -> Floats:
        return rows + _NOISE_IN_SPREADS * spread * generator.standard_normal(rows.shape)

    def rounded(rows: Floats, _: np.random.Generator) -> Floats:
        coarsest = _COARSEST_STEP_IN_SPREADS * np.where(spread > 0, spread, 1)
        power = 10 ** np.floor(np.log10(coarsest))
        step = power * np.select([coarsest >= 5 * power, coarsest >= 2 * power], [5, 2], 1)
        moved = np.round(rows / step) * step
        # A number that is round already must not move by its last bit, even in single precision.
        stays = (spread == 0) | (np.abs(moved - rows) <= np.finfo(np.float32).eps * np.abs(rows))
        return np.where(stays, rows, moved)

    return {
        "noise": Change(f"Gaussian, of {_NOISE_IN_SPREADS:.0%} of each number's SD", noisy),
        "rounding": Change("to the largest round step within a quarter of its SD", rounded),
    }


def of_images(picture: Picture, population: Floats) -> dict[str, Change]:
    side = min(picture.height, picture.width)
    step, sigma = max(1, round(side / _SHIFTS_A_SIDE)), max(_LEAST_BLUR, side / _BLURS_A_SIDE)

    def shifted(rows: Floats, by: int) -> Floats:
        return picture.flatten(np.roll(picture.arrange(rows), by, axis=(1, 2)))

    def flipped(rows: Floats) -> Floats:
        return picture.flatten(picture.arrange(rows)[:, :, ::-1])

    def brighter(rows: Floats, _: np.random.Generator) -> Floats:
        known, images = picture.arrange(population), picture.arrange(rows)
        low, high = known.min(axis=(0, 1, 2)), known.max(axis=(0, 1, 2))
        lifted = images + _BRIGHTER_IN_RANGES * (high - low)
        return picture.flatten(np.minimum(lifted, np.maximum(high, images)))

    def blurred(rows: Floats, _: np.random.Generator) -> Floats:
        from scipy.ndimage import gaussian_filter  # it is slow to import

        return picture.flatten(gaussian_filter(picture.arrange(rows), (0, sigma, sigma, 0)))

    return {
        "shift": Change(
            f"{counted(step, 'pixel')} down and right, wrapping round",
            lambda rows, _: shifted(rows, step),
            partial(shifted, by=-step),
        ),
        "flip": Change("left to right", lambda rows, _: flipped(rows), flipped),
        "brightness": Change(f"up by {_BRIGHTER_IN_RANGES:.0%} of each channel's range", brighter),
        "blur": Change(f"Gaussian, with σ = {sigma:g} pixels", blurred),
    }
