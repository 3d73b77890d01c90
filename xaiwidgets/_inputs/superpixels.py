"""One image cut into superpixels, and the copies of it in which some are hidden."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from .masker import Masker, Masks
from .matrix import Floats
from .picture import Picture
from .segments import find_segments

Labels = NDArray[np.intp]
Fill = str | tuple[float, ...]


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
        filled = picture.flatten(self.colours[self.labels])
        self._row, self.masker = row, Masker.of(self.of_column, np.arange(len(row)), filled)
        self.costs = hiding_costs(self.masker, row)

    @property
    def typical_distance(self) -> float:
        """The root mean square of ‖x − z‖ over all masks; 1 if hiding changes nothing."""
        return typical_distance(self.costs)

    def distances(self, masks: Masks) -> Floats:
        return np.asarray(np.sqrt(~masks @ self.costs))

    def rows(self, masks: Masks) -> Floats:
        return np.where(self.masker.columns(masks), self._row, self.masker.background)


def hiding_costs(masker: Masker, row: Floats) -> Floats:
    """Return what hiding each player adds to the squared distance from the row."""
    costs = np.bincount(masker.of_column, (row - masker.background[0]) ** 2)
    # A mean of equal numbers can miss them by a rounding error.
    return np.where(costs <= np.finfo(float).eps ** 1.5 * (row @ row), 0.0, costs)


def typical_distance(costs: Floats) -> float:
    return float(np.sqrt(costs.sum() / 2)) or 1.0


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
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist
    from skimage.util import regular_grid

    places = np.moveaxis(np.indices(labels.shape, dtype=float), 0, -1)
    grid = places[regular_grid(labels.shape, wanted)].reshape(-1, 2)
    centres = _means(places, labels)
    matched, points = linear_sum_assignment(cdist(centres, grid, "sqeuclidean"))
    streams = np.full(len(centres), -1, dtype=np.intp)
    streams[matched] = points
    streams[streams < 0] = len(grid) + np.arange(len(centres) - len(matched))
    return streams
