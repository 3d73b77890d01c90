"""The image widget as a picture and a table, for a saved notebook."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import ndimage

from ..shared.still import Still
from .explanation import ImageExplanation
from .payloads import Display, deepest_points
from .subject import Subject

# Those of js/src/image/marks.css, for a picture under a dark veil.
_FOR, _AGAINST = "#ffab3d", "#62bfff"
_BORDER = (0.29, 0.64, 0.87)
_MOST_REGIONS = 12
# Outlines follow the pixels' edges once each pixel is a block of finer ones.
_FINE_SIDE = 400


def still_of(found: ImageExplanation, subject: Subject, display: Display) -> Still:
    from matplotlib.figure import Figure
    from skimage.segmentation import mark_boundaries

    labels, regions = display.labels(found.superpixels), found.regions[:_MOST_REGIONS]
    zoom = max(1, _FINE_SIDE // max(labels.shape))
    labels = ndimage.zoom(labels, zoom, order=0, grid_mode=True, mode="nearest")
    pixels = display.pixels().repeat(zoom, axis=0).repeat(zoom, axis=1) * np.ones(3) / 255
    height, width = labels.shape
    figure = Figure(figsize=(9, 0.4 + 2.9 * min(1.3, height / width)), layout="constrained")
    axes = figure.subplots(1, 3)
    outlined = mark_boundaries(pixels, labels, _BORDER)
    pictures = {
        "The image": pixels,
        f"{len(found.weights):,} superpixels": outlined,
        "The explanation": pixels * np.where(np.isin(labels, found.regions), 1, 0.38)[..., None],
    }
    for ax, (title, picture) in zip(axes, pictures.items(), strict=True):
        ax.imshow(picture)
        ax.set_title(title, loc="left", fontsize="medium")
        ax.set_axis_off()
    centres = deepest_points(labels, len(found.weights))
    for region in filter(lambda region: region in labels, regions):
        colour, dashes = (_FOR, "-") if found.weights[region] > 0 else (_AGAINST, "--")
        axes[2].contour(labels == region, [0.5], colors=colour, linestyles=dashes, linewidths=1.5)
        badge = {"boxstyle": "round,pad=0.2", "facecolor": "#14181f", "edgecolor": colour}
        axes[2].text(
            *centres[region], region, color="white", size=8, ha="center", va="center", bbox=badge
        )
    table = pd.DataFrame([found.weights[regions]], ["weight"], pd.Index(regions, name="superpixel"))
    fitted = "" if np.isnan(found.r_squared) else f" Weighted R² = {found.r_squared:.3f}."
    of = f" of class “{found.target}”" if subject.classifies else ""
    return Still(
        figure,
        table if regions else None,
        f"LIME for the {subject.quantity}{of}, from {len(found.outputs):,} samples. Regions with "
        f"a solid outline raise it, and dashed ones lower it.{fitted}",
    )
