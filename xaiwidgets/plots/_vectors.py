"""Explanations as arrows on a plane."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._inputs import checks
from .._metrics.tables import widened
from .._study.study import Study
from . import _style as style

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

    from .._inputs.data import Data
    from .._metrics.tables import Floats
    from .._study.record import Record, Surface

_MOST_ARROWS = 400
_MOST_PAIRS = 200
_MOST_NAMED_CLASSES = 20
# A long arrow, as a share of the axes' width.
_ARROW = 0.08


def vectors(
    study: Study,
    name: str | None = None,
    r: float | None = None,
    *,
    features: Sequence[str | int] | None = None,
    lam: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows by predicted class, with each explanation as an arrow.

    Of more than 400 rows, a fixed random 400 get an arrow.

    Parameters
    ----------
    study : Study
    name : str, optional
        An explainer; by default the first.
    r : float, optional
        With `lam`, the radius; by default the study's.
    features : two names or positions, optional
        The axes. By default the data's two features, or else its two principal components.
    lam : float, optional
        Join in red the near pairs whose ratio is over this, up to the worst 200. With sampled
        neighbourhoods, ring those rows.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    series = style.one_series(study, name)
    study._require_explainer(series.name)
    record = study._record
    if lam is not None:
        lam = checks.real_number("lam", lam, 0)
    titles, points, directions = _plane(record.data, features)
    ax = style.prepared(ax, (4.8, 4.8))
    entries = _draw_rows(ax, record, points)
    if lam is not None:
        entries += _draw_breaks(ax, study, series.name, r, lam, points)
    _draw_arrows(ax, points, record.attributions[series.name] @ directions.T, series.colour)
    ax.margins(0.1)
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())  # fixed, since the surface reaches further
    if record.surface is not None and np.array_equal(directions, np.eye(2)):
        _draw_surface(ax, record.surface)
    ax.set_xlabel(titles[0], **style.PLAIN)
    ax.set_ylabel(titles[1], **style.PLAIN)
    style.title(ax, series.title)
    if entries:
        style.legend_below(ax, entries)
    return ax


def _plane(data: Data, features: Sequence[str | int] | None) -> tuple[list[str], Floats, Floats]:
    """Return the axes' titles, the rows' positions, and each axis as a direction in features."""
    if data.feature_count == 1:
        raise ValueError("vectors needs two features, and X has one. Try plots.inspector.")
    if features is None and data.feature_count > 2:
        from sklearn.decomposition import PCA

        if len(data) < 2:
            raise ValueError("One row has no principal components. Choose two with features=.")
        # The order of category codes means nothing, so they count only where little else is left.
        counted = ~data.categorical | (np.count_nonzero(~data.categorical) < 2)
        pca = PCA(2, random_state=0)
        points = pca.fit_transform(data.scaled_features * counted)
        shares = enumerate(pca.explained_variance_ratio_, 1)
        return [f"PC {k} ({share:.0%} of variance)" for k, share in shares], points, pca.components_
    features = (0, 1) if features is None else features
    if isinstance(features, str) or np.ndim(features) != 1 or len(features) != 2:
        raise ValueError(f"features must be two names or positions; got {features!r}.")
    chosen = [_position(data, feature) for feature in features]
    directions = np.zeros((2, data.feature_count))
    directions[[0, 1], chosen] = 1
    return [data.feature_names[k] for k in chosen], data.features[:, chosen], directions


def _position(data: Data, feature: Any) -> int:
    if checks.is_integer(feature) and 0 <= feature < data.feature_count:
        return int(feature)
    checks.one_of("Each of features, if it is not a position,", feature, data.feature_names)
    return data.feature_names.index(feature)


def _draw_rows(ax: Axes, record: Record, points: Floats) -> list[tuple[Artist, str]]:
    crowded = len(points) > 2 * _MOST_ARROWS
    look: dict[str, Any] = {"s": 5 if crowded else 18, "linewidths": 0 if crowded else 0.4}
    look |= {"edgecolors": "white", "zorder": 3}
    classes, names = record.predicted, record.class_names
    if classes is None and record.y is not None:
        labels, classes = np.unique(record.y.astype(str), return_inverse=True)
        names = labels.tolist()
    if classes is None or len(np.unique(classes)) > _MOST_NAMED_CLASSES:
        ax.scatter(*points.T, color=style.INK, **look)
        return []
    entries: list[tuple[Artist, str]] = []
    for k in np.unique(classes).tolist():
        colour, marker = style.CLASSES[k % len(style.CLASSES)], style.MARKERS[k % len(style.MARKERS)]
        dots = ax.scatter(*points[classes == k].T, color=colour, marker=marker, **look)
        entries.append((dots, names[k] if names else str(k)))
    return entries


def _draw_arrows(ax: Axes, points: Floats, arrows: Floats, colour: str) -> None:
    rows = np.sort(np.random.default_rng(0).permutation(len(points))[:_MOST_ARROWS])
    lengths = np.hypot(*arrows[rows].T)
    long = max(np.quantile(lengths, 0.9), lengths.max() / 2.5)
    if not long:
        return
    field = ax.quiver(
        *points[rows].T,
        *arrows[rows].T,
        color=colour,
        alpha=0.85,
        scale=long / _ARROW,
        scale_units="width",
        width=0.0035,
        headwidth=4,
        zorder=2,
    )
    key = float(f"{long:.1g}")
    left = 1 - _ARROW * key / long
    options: dict[str, Any] = {"labelpos": "W", "fontproperties": {"size": style.SMALL}}
    ax.quiverkey(field, left - _ARROW, 1.035, key, f"{key:g}", labelsep=0.05, **options)


def _draw_breaks(
    ax: Axes, study: Study, name: str, r: float | None, lam: float, points: Floats
) -> list[tuple[Artist, str]]:
    from matplotlib.collections import LineCollection

    worst = study.worst_pairs(name, r, k=_MOST_PAIRS)
    pairs = worst.loc[worst["ratio"] > widened(lam), ["i", "j"]].to_numpy()
    marks: Artist
    if study._record.neighbours:
        marks = ax.scatter(*points[pairs[:, 0]].T, s=60, facecolors="none", edgecolors=style.ALARM)
    else:
        lines = LineCollection(list(points[pairs]), color=style.ALARM, linewidth=0.7, alpha=0.5)
        marks = ax.add_collection(lines)
    count = f"worst {_MOST_PAIRS}" if len(pairs) == _MOST_PAIRS else len(pairs)
    return [(marks, f"{count} over λ = {lam:g}")]


def _draw_surface(ax: Axes, surface: Surface) -> None:
    from matplotlib.colors import to_rgba_array

    look: dict[str, Any] = {"origin": "lower", "aspect": "auto", "interpolation": "bilinear"}
    half_x, half_y = np.diff(surface.x)[0] / 2, np.diff(surface.y)[0] / 2
    edges = surface.x[0] - half_x, surface.x[-1] + half_x
    look |= {"extent": (*edges, surface.y[0] - half_y, surface.y[-1] + half_y), "zorder": 0}
    if surface.predicted is not None:
        colours = to_rgba_array(style.CLASSES)[surface.predicted % len(style.CLASSES)]
        ax.imshow(0.86 + 0.14 * colours, **look)
    elif surface.outputs.shape[-1] == 1:
        ax.imshow(surface.outputs[..., 0], cmap=style.ramp(style.SEQUENTIAL), alpha=0.18, **look)
