"""Superpixels that are useful on a small digit and on a photograph."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from .._inputs.data import Floats

_SMALL_SIDE = 64


def default_segment_count(height: int, width: int) -> int:
    return max(2, min(25, height * width // 4)) if min(height, width) < _SMALL_SIDE else 60


def find_segments(image: Floats, count: int | None) -> NDArray[np.intp]:
    """Cut (height, width, channels) into about `count` regions, labelled from 0 with no gap."""
    from skimage.segmentation import slic

    height, width, channels = image.shape
    # Models take pixels in any range, and the balance of colour against distance needs one.
    unit = (image - image.min()) / (np.ptp(image) or 1.0)
    in_colour = channels == 3
    labels = slic(
        unit,
        n_segments=count or default_segment_count(height, width),
        compactness=15 if in_colour else 0.35,  # Lab lightness runs to 100, grey levels to 1
        sigma=0 if min(height, width) < _SMALL_SIDE else 1,
        convert2lab=in_colour,
        min_size_factor=0.25,
        start_label=0,
    )
    return np.unique(labels, return_inverse=True)[1].reshape(height, width)
