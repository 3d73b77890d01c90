"""The settings of methods that work on superpixels."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._basics import checks
from .._inputs.picture import Picture
from .._inputs.segments import default_segment_count
from .._inputs.superpixels import Fill, Labels

# The surrogate's Gram matrix grows with the square of this.
MOST_SEGMENTS = 4096


def read_segments(segments: Any) -> int | Labels | None:
    """Check a count, or renumber a label map from 0 in the order of its labels."""
    if segments is None:
        return None
    given = checks.as_numpy(segments)
    found: int | Labels
    if given.ndim == 0:
        found = count = checks.whole_number("segments", segments, 2)
    else:
        if given.ndim != 2:
            raise ValueError(
                "segments must be a count, or a label map of shape (height, width); got shape "
                f"{given.shape}."
            )
        if given.dtype.kind == "f" and not np.isfinite(given).all():
            raise ValueError("segments holds NaN or infinity. Give every pixel a label.")
        names, numbers = np.unique(given, return_inverse=True)
        found, count = numbers.reshape(given.shape), len(names)
    if not 2 <= count <= MOST_SEGMENTS:
        raise ValueError(
            f"segments must make from 2 to {MOST_SEGMENTS:,} superpixels; got {count:,}."
        )
    return found


def read_fill(fill: Any) -> Fill:
    if isinstance(fill, str):
        checks.one_of("fill", fill, ["median", "segment_mean"])
        return fill
    colour = checks.as_floats("fill", fill)
    if colour.ndim > 1 or not np.isfinite(colour).all():
        raise ValueError(
            f"fill must be a name, a finite number or one for each channel; got {fill!r:.80}."
        )
    return tuple(colour.reshape(-1).tolist())


def settle(picture: Picture, segments: int | Labels | None, fill: Fill) -> int | Labels:
    """Check both settings against the image's shape, and return `segments` or its default."""
    size = picture.height, picture.width
    if isinstance(segments, np.ndarray) and segments.shape != size:
        raise ValueError(
            f"segments has shape {segments.shape}, and the image's height and width are {size}. "
            "Give one label for each pixel."
        )
    if not isinstance(fill, str) and len(fill) not in (1, picture.channels):
        raise ValueError(
            f"fill has {len(fill)} numbers. Give one, or one for each of the image's channels, "
            f"of which it has {picture.channels}."
        )
    return default_segment_count(*size) if segments is None else segments
