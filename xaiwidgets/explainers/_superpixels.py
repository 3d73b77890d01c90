"""One image cut into superpixels, and the copies of it in which some are hidden."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from .._basics import checks
from .._inputs.data import Floats
from .._inputs.picture import Picture
from ._segments import default_segment_count, find_segments

Labels = NDArray[np.intp]
# One row a sample and one column a superpixel, true where it is kept.
Masks = NDArray[np.bool_]
Fill = str | tuple[float, ...]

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


class Superpixels:
    def __init__(self, picture: Picture, row: Floats, segments: int | Labels, fill: Fill) -> None:
        image = picture.arrange(row)
        if isinstance(segments, np.ndarray):
            self.labels = segments
            self.streams = np.arange(segments.max() + 1)
        else:
            self.labels = find_segments(image, segments)
            self.streams = _streams_by_place(self.labels, segments)
        self.count = len(self.streams)
        self.colours = _fill_colours(image, self.labels, fill)
        self.of_column = picture.flatten(np.broadcast_to(self.labels[..., None], image.shape))
        self._row, self._filled = row, picture.flatten(self.colours[self.labels])
        # What hiding each superpixel adds to the squared distance from the image.
        self.costs = np.bincount(self.of_column, (row - self._filled) ** 2)
        # A mean of equal numbers can miss them by a rounding error.
        self.costs[self.costs <= np.finfo(float).eps ** 1.5 * (row @ row)] = 0

    @property
    def typical_distance(self) -> float:
        """The root mean square of ‖x − z‖ over all masks; 1 if hiding changes nothing."""
        return float(np.sqrt(self.costs.sum() / 2)) or 1.0

    def distances(self, masks: Masks) -> Floats:
        return np.asarray(np.sqrt(~masks @ self.costs))

    def rows(self, masks: Masks) -> Floats:
        return np.where(masks[:, self.of_column], self._row, self._filled)


def _means(values: Floats, labels: Labels) -> Floats:
    """Average (height, width, n) within each superpixel."""
    flat = labels.ravel()
    sums = [np.bincount(flat, layer) for layer in values.reshape(len(flat), -1).T]
    return np.asarray(np.column_stack(sums) / np.bincount(flat)[:, None], dtype=float)


def _fill_colours(image: Floats, labels: Labels, fill: Fill) -> Floats:
    if fill == "segment_mean":
        return _means(image, labels)
    colour = np.median(image, axis=(0, 1)) if fill == "median" else np.array(fill)
    return np.broadcast_to(colour, (labels.max() + 1, image.shape[2]))


def _streams_by_place(labels: Labels, wanted: int) -> Labels:
    """Match superpixels to a fixed grid, so that similar images hide the same places.

    Going by label would shift every later superpixel's draws when an image has one more.
    """
    from skimage.util import regular_grid

    places = np.moveaxis(np.indices(labels.shape, dtype=float), 0, -1)
    grid = places[regular_grid(labels.shape, wanted)].reshape(-1, 2)
    centres = _means(places, labels)
    matched, points = linear_sum_assignment(cdist(centres, grid, "sqeuclidean"))
    streams = np.full(len(centres), -1, dtype=np.intp)
    streams[matched] = points
    streams[streams < 0] = len(grid) + np.arange(len(centres) - len(matched))
    return streams
