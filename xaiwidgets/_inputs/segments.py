"""Superpixels that are useful on a small digit and on a photograph."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from .matrix import Floats

_SMALL_SIDE = 64


def default_segment_count(height: int, width: int) -> int:
    return max(2, min(49, height * width // 4)) if min(height, width) < _SMALL_SIDE else 60


def find_segments(image: Floats, count: int | None) -> NDArray[np.intp]:
    """Cut (height, width, channels) into about `count` regions, labelled from 0 with no gap."""
    from skimage.segmentation import slic

    height, width, channels = image.shape
    # Models take pixels in any range, and the balance of colour against distance needs one.
    unit = (image - image.min()) / (np.ptp(image) or 1.0)
    in_colour = channels == 3
    wanted = count or default_segment_count(height, width)
    compactness = 25 if in_colour else 0.35  # Lab lightness runs to 100, grey levels to 1
    # Noise breaks superpixels into specks, which SLIC then merges into a few large regions.
    for stiffness in (1, 3, 10, 100):
        labels = slic(
            unit,
            n_segments=wanted,
            compactness=compactness * stiffness,
            sigma=0 if min(height, width) < _SMALL_SIDE else 1,
            convert2lab=in_colour,
            min_size_factor=0.25,
            start_label=0,
        )
        found, numbers = np.unique(labels, return_inverse=True)
        if len(found) >= max(2, wanted / 2):
            break
    if len(found) == 1:  # SLIC starts from a square grid, which cannot hold two or three points
        along = np.indices((height, width))[int(width > height)]
        numbers = along * min(wanted, max(height, width)) // max(height, width)
    return numbers.reshape(height, width)
