"""How rows and their attributions are shown: each kind of input names a picture in `preview`.

A kind may also draw its own rows, with a method ``picture_of(row)``. That takes the features of a
row or of a changed copy, and returns a `Tokens` or a `Graph` of `_inputs/previews.py`. The two
sides' tokens are paired by the kind's `matches`, and their nodes by their places in the layout.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._inputs.data import Data
from .._inputs.images import Images
from .._inputs.own_levels import own_categories
from .._inputs.previews import Graph, Tokens
from .._inputs.ragged import Ragged
from .._inputs.series import Series
from .._metrics.tables import Floats, quotient
from .difference import Difference, difference, edges_of, features_of
from .plane import spread_rows

_THUMBNAIL_SIDE = 32
_THUMBNAIL_BYTES = 1_200_000
_NOTHING: dict[str, Any] = {"features": []} | dict.fromkeys(
    ["picture", "thumbnails", "entries", "traces"]
)


class Preview:
    """Each feature's value and attribution as it is, which suits a table."""

    view = "table"  # its name in the browser
    # Up to this many values, a browser is sent every row ahead, and its inspector needs no kernel.
    values_ahead = 150_000
    value_bytes, attribution_bytes = 8, 4
    has_units = True  # whether features differ in unit, so that their slopes do not compare
    shows_errors = True

    def __init__(self, data: Data) -> None:
        self.data = data

    def overview(self, copies: Floats | None = None) -> dict[str, Any]:
        """Return what all rows share. The features that it lists can be a scatter plot's axes."""
        categories = own_categories(self.data, copies)
        features = [
            {"title": title, "levels": categories.get(position)}
            for position, title in enumerate(self.data.feature_names)
        ]
        return _NOTHING | {"features": features}

    def values(self, features: Floats) -> NDArray[Any]:
        """Return (rows, values)."""
        return features

    def attributions(self, attributions: Floats) -> tuple[NDArray[Any], Floats | None]:
        """Return (rows, values), and each row's peak if its values are scaled to that."""
        return attributions.astype(np.float32), None

    def drawings(self, features: Floats) -> list[dict[str, Any]] | None:
        """Return the rows' pictures for a browser, if it cannot make them from `values`."""
        return None

    def difference(self, features: Floats) -> Difference | None:
        """Pair the parts of two rows, unless a feature means the same in both."""
        return None

    def maps_of_table(self, by_feature: pd.DataFrame) -> Floats | None:
        """Return (columns, height, width), if the features lie on a plane."""
        return None


class Drawn(Preview):
    """The tokens or the graph that the kind draws of each row."""

    values_ahead = 20_000
    value_bytes = 100
    has_units = False

    def __init__(self, data: Data) -> None:
        super().__init__(data)
        self.view = "graph" if data.preview == "graph" else "text"

    def picture_of(self, row: Floats) -> Any:
        return self.data.picture_of(row)  # type: ignore[attr-defined,unused-ignore]

    def overview(self, copies: Floats | None = None) -> dict[str, Any]:
        return _NOTHING

    def values(self, features: Floats) -> NDArray[Any]:
        return features[:, :0]

    def drawings(self, features: Floats) -> list[dict[str, Any]] | None:
        return [_plain(self.picture_of(row)) for row in features]

    def difference(self, features: Floats) -> Difference:
        return difference(self.data, features, [self.picture_of(row) for row in features])


class Words(Drawn):
    """Each word as its place in one list, counted from 1."""

    data: Ragged
    values_ahead = Preview.values_ahead
    value_bytes = 4

    def picture_of(self, row: Floats) -> Tokens:
        return Tokens([entry or "" for entry in self.data.form.entries_of(row)], passages=False)

    def overview(self, copies: Floats | None = None) -> dict[str, Any]:
        return _NOTHING | {"entries": list(map(_text, self.data.entries))}

    def drawings(self, features: Floats) -> None:
        return None

    def values(self, features: Floats) -> NDArray[np.uint32]:
        places = {entry: k for k, entry in enumerate(self.data.entries, 1)}
        found = np.zeros(features.shape, np.uint32)
        for row, own in zip(found, features, strict=True):
            entries = self.data.form.entries_of(own)
            row[: len(entries)] = [places[entry or ""] for entry in entries]
        return found


class Traces(Preview):
    """One channel after another."""

    data: Series
    view = "series"
    value_bytes = 4
    shows_errors = False

    def overview(self, copies: Floats | None = None) -> dict[str, Any]:
        traces = {"channels": self.data.channels, "steps": self.data.steps}
        return _NOTHING | {"traces": traces, "channelNames": self.data.channel_names}

    def values(self, features: Floats) -> NDArray[np.float32]:
        return self.data.traces(features).reshape(features.shape).astype(np.float32)

    def attributions(self, attributions: Floats) -> tuple[NDArray[np.float32], None]:
        return self.values(attributions), None


class Pictures(Preview):
    """Images, all on one scale from the darkest to the brightest value, and heat maps."""

    view = "images"
    values_ahead = 800_000
    value_bytes = attribution_bytes = 1
    has_units = shows_errors = False

    def __init__(self, data: Images) -> None:
        super().__init__(data)
        self._arrange = data.picture.arrange
        self._darkest, self._span = data.features.min(), np.ptp(data.features) or 1.0

    @property
    def shape(self) -> dict[str, int]:
        return _shape(self._arrange(self.data.features[0]))

    def overview(self, copies: Floats | None = None) -> dict[str, Any]:
        first = self._shrunk(0)
        rows = spread_rows(len(self.data), _THUMBNAIL_BYTES // first.size)
        pixels = _as_bytes(np.stack([self._shrunk(row) for row in rows.tolist()]))
        thumbnails = {"shape": _shape(first), "rows": rows.astype(np.uint32), "pixels": pixels}
        return _NOTHING | {"picture": self.shape, "thumbnails": thumbnails}

    def shades(self, features: Floats) -> Floats:
        """Return (..., height, width, channels) from 0 to 1. A sampled point can lie beyond."""
        return np.asarray((self._arrange(features) - self._darkest) / self._span).clip(0, 1)

    def values(self, features: Floats) -> NDArray[np.uint8]:
        return _as_bytes(self.shades(features))

    def attributions(self, attributions: Floats) -> tuple[NDArray[np.int8], Floats]:
        maps = self.maps(attributions).reshape(len(attributions), -1)
        peaks = np.abs(maps).max(axis=1)
        return np.rint(127 * np.nan_to_num(quotient(maps, peaks[:, None]))).astype(np.int8), peaks

    def maps(self, by_feature: Floats) -> Floats:
        return np.asarray(self._arrange(by_feature).sum(axis=-1))

    def maps_of_table(self, by_feature: pd.DataFrame) -> Floats:
        return self.maps(by_feature.loc[self.data.feature_names].to_numpy().T)

    def _shrunk(self, row: int) -> Floats:
        image = self.shades(self.data.features[row])
        block = math.ceil(max(image.shape[:2]) / _THUMBNAIL_SIDE)
        for axis in (0, 1) if block > 1 else ():
            starts = np.arange(0, image.shape[axis], block)
            sizes = np.diff(starts, append=image.shape[axis])
            image = np.add.reduceat(image, starts, axis) / np.expand_dims(sizes, (1 - axis, 2))
        return image


_BY_NAME: dict[str, type[Preview]] = {
    "bars": Preview,
    "image": Pictures,
    "tokens": Words,
    "traces": Traces,
}


def preview_of(data: Data) -> Preview:
    return Drawn(data) if hasattr(data, "picture_of") else _BY_NAME[data.preview](data)


def _text(text: str) -> str:
    return str(text).encode(errors="replace").decode()


def _plain(picture: Tokens | Graph) -> dict[str, Any]:
    shared = {"labels": list(map(_text, picture.labels)), "features": features_of(picture)}
    if isinstance(picture, Tokens):
        heading = [list(map(_text, line)) for line in picture.heading]
        return shared | {"heading": heading, "passages": picture.passages}
    x, y = np.nan_to_num(np.array([picture.x, picture.y], np.float64)).tolist()
    return shared | {"x": x, "y": y, "edges": edges_of(picture), "directed": picture.directed}


def _as_bytes(shades: Floats) -> NDArray[np.uint8]:
    return np.asarray(np.rint(255 * shades), dtype=np.uint8).reshape(len(shades), -1)


def _shape(image: Floats) -> dict[str, int]:
    return dict(zip(("height", "width", "channels"), image.shape, strict=True))
