"""The parts that the browser draws. js/src/image/payload.ts has their types."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..._inputs.data import Floats
from ..._inputs.superpixels import Fill, Labels, Superpixels
from ..shared.codec import Payload
from .fit import LassoFit
from .settings import Settings
from .subject import Image, Subject

_LONGEST_SIDE = 512
PLOTTED_SAMPLES = 1000
_EXAMPLES = 6


class Display:
    """Shrinks a large image, and puts it and its fill on one scale that clips neither."""

    def __init__(self, image: Image, fill: Fill) -> None:
        self._pixels = image.picture.arrange(image.row)[..., :3]
        self._stride = math.ceil(max(self._pixels.shape[:2]) / _LONGEST_SIDE)
        extremes = [self._pixels.min(), self._pixels.max()]
        extremes += [] if isinstance(fill, str) else fill[:3]
        self._darkest, self._brightest = min(extremes), max(extremes)
        # An image that uses most of a usual range is shown with its own brightness.
        for white in (1, 255):
            if self._darkest >= 0 and white / 4 < self._brightest <= white:
                self._darkest, self._brightest = 0, white

    def pixels(self) -> NDArray[np.uint8]:
        smooth = ndimage.uniform_filter(self._pixels, (self._stride, self._stride, 1))
        return self.as_bytes(smooth[:: self._stride, :: self._stride])

    def picture(self) -> Payload:
        shown = self.pixels()
        shape = dict(zip(("height", "width", "channels"), shown.shape, strict=True))
        return shape | {"pixels": shown.ravel()}

    def labels(self, labels: Labels) -> Labels:
        return labels[:: self._stride, :: self._stride]

    def as_bytes(self, colours: Floats) -> NDArray[np.uint8]:
        shares = (colours[..., :3] - self._darkest) / ((self._brightest - self._darkest) or 1)
        return np.asarray(np.rint(255 * shares), dtype=np.uint8)


def subject_part(subject: Subject, display: Display, fill: Fill) -> Payload:
    picture = subject.image.picture
    named = {"median": "the image's median colour", "segment_mean": "its own mean colour"}
    return {
        "picture": display.picture(),
        "size": f"{picture.height} × {picture.width} pixels",
        "fill": named[fill] if isinstance(fill, str) else ", ".join(f"{x:.3g}" for x in fill),
        "quantity": subject.quantity,
        "classifies": subject.classifies,
        "names": [str(label) for label in subject.labels],
        "outputs": subject.outputs,
    }


def cut_part(cut: Superpixels, display: Display, segments: int | None) -> Payload:
    labels = display.labels(cut.labels)
    return {
        "segments": segments,
        "labels": labels.astype(np.uint16).ravel(),
        "colours": display.as_bytes(cut.colours),
        "centres": deepest_points(labels, cut.count),
        "inert": (cut.costs == 0).astype(np.uint8),
        "typicalDistance": cut.typical_distance,
    }


def probe_part(
    hidden: tuple[int, ...], outputs: Floats, columns: list[int] | None = None
) -> Payload:
    """`columns` keeps only those outputs, and the largest."""
    top = int(outputs.argmax())
    kept = outputs if columns is None else {str(one): outputs[one] for one in [*columns, top]}
    return {"hidden": hidden, "top": top, "outputs": kept}


def fit_part(fit: LassoFit, wanted: Settings) -> Payload:
    plotted = slice(PLOTTED_SAMPLES)
    distances = fit.distances[plotted]
    # The image itself, then copies spread from the nearest to the farthest.
    ranks = np.linspace(1, len(distances) - 1, min(_EXAMPLES, len(distances)) - 1)
    examples = np.argsort(distances, kind="stable")[[0, *ranks.astype(int)]]
    return surrogates(fit, wanted) | {
        "samples": len(fit.values),
        "masks": np.packbits(fit.masks[plotted], axis=1, bitorder="little"),
        "values": fit.values[plotted],
        "distances": distances.astype(np.float32),
        "examples": examples.tolist(),
    }


def surrogates(fit: LassoFit, wanted: Settings) -> Payload:
    """Return the path and a surrogate for each K: all that changes with σ."""
    entered, ks = np.flatnonzero(fit.path.any(axis=1)), wanted.ks
    weights = np.array([fit.weights(k) for k in ks])
    return {
        "column": wanted.column,
        "sigma": wanted.sigma,
        "effectiveSamples": fit.surrogate.effective_samples,
        "path": {
            "superpixels": entered.tolist(),
            "penalties": fit.penalties,
            "weights": fit.path[entered].astype(np.float32),
        },
        "ks": ks,
        "knots": [fit.knot(k) for k in ks],
        "weights": weights,
        "intercepts": np.array([fit.intercept(row) for row in weights]),
        "rSquared": np.array([fit.r_squared(row) for row in weights]),
    }


def deepest_points(labels: Labels, count: int) -> NDArray[np.uint16]:
    """Return (x, y) for each superpixel's number. A curved one's centroid can lie outside it."""
    framed = np.pad(labels, 1, constant_values=-1)
    inner = ndimage.minimum_filter(framed, 3) == ndimage.maximum_filter(framed, 3)
    # Smoothing picks the middle of a thin stroke, whose pixels are all equally deep.
    depth = ndimage.distance_transform_edt(inner)[1:-1, 1:-1]
    points = np.zeros((count, 2), dtype=np.uint16)
    for label, box in enumerate(ndimage.find_objects(labels + 1)):
        if box is not None:
            own = labels[box] == label
            bulk = ndimage.gaussian_filter(own.astype(float), 2, mode="constant")
            down, across = np.unravel_index(((depth[box] + bulk) * own).argmax(), own.shape)
            points[label] = box[1].start + across, box[0].start + down
    return points
