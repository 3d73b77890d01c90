"""Rows that are series: channels over time, each channel with a unit of its own."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from .._basics.wording import counted
from . import changes
from .data import MOST_SINGLY, Arguments, Change, Data, Floats, Positions, require_split, window_of
from .masker import Partition
from .scales import are_unlike, far_from_zero

_ORDERS = [("time", "channel"), ("channel", "time"), ("time",)]
_WINDOWS = 10


@dataclass(frozen=True, eq=False)
class Series(Data):
    kind = "series"
    has_units = True
    preview = "traces"
    hides_with_mean = True
    reconstructible = True

    axes: tuple[str, ...] = field(kw_only=True)
    labels: dict[str, list[str]] = field(default_factory=dict, kw_only=True)  # by axis

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "axes", tuple(self.axes))  # a file holds it as a list
        if self.axes not in _ORDERS:
            raise ValueError(
                'axes must be ("time", "channel"), ("channel", "time"), or ("time",) for one '
                'channel, or ("height", "width") for images. It leaves out the axis of rows; '
                f"got {self.axes!r}."
            )
        if len(self.axes) != len(self.row_shape):
            raise ValueError(
                f"axes names {counted(len(self.axes), 'dimension')}, and each row of X has the "
                f"shape {self.row_shape}. X must be (rows, {', '.join(self.axes)})."
            )
        for axis, size in zip(self.axes, self.row_shape, strict=True):
            if len(own := self._names(axis)) != size or len(set(own)) != size:
                raise ValueError(
                    f"axes[{axis!r}] must be None, or {counted(size, 'different name')}; got "
                    f"{own!r:.80}."
                )

    @classmethod
    def read(cls, arguments: Arguments) -> Series | None:
        if arguments.axes is None or "height" in arguments.axis_names:
            return None
        arguments.refuse_all_but("a series", "reference", "axes")
        table = arguments.as_table()
        if table.levels or table.times:
            raise ValueError("A series holds numbers, and X has text or dates. Leave out axes=.")
        kept = {k: getattr(table, k) for k in ("column_names", "index", "reference", "source")}
        given = arguments.axes.items() if isinstance(arguments.axes, Mapping) else ()
        labels = {
            str(axis).lower(): [str(name) for name in ([own] if np.isscalar(own) else own)]
            for axis, own in given
            if own is not None
        }
        return cls(table.values, table.row_shape, **kept, axes=arguments.axis_names, labels=labels)

    def _names(self, axis: str) -> Any:
        return self.labels.get(axis, range(self.steps if axis == "time" else self.channels))

    @cached_property
    def channel_names(self) -> list[str]:
        return self.labels.get("channel") or [f"channel {k}" for k in range(self.channels)]

    @property
    def map_layout(self) -> tuple[tuple[int, ...], bool]:
        return (self.steps,), self.axes[0] != "time" or len(self.axes) == 1

    @cached_property
    def _places(self) -> tuple[Positions, Positions]:
        """Each column's step and channel."""
        found = dict(
            zip(self.axes, np.indices(self.row_shape).reshape(len(self.axes), -1), strict=True)
        )
        return found["time"], found.get("channel", 0 * found["time"])

    @property
    def steps(self) -> int:
        return self.row_shape[self.axes.index("time")]

    @property
    def channels(self) -> int:
        return self.feature_count // self.steps

    @property
    def player_noun(self) -> str | None:  # type: ignore[override]
        return "window" if self.feature_count > MOST_SINGLY else None

    def traces(self, flat: Floats) -> Floats:
        """Reshape (..., columns) to (..., channels, steps)."""
        step, channel = self._places
        return flat[..., np.lexsort((step, channel))].reshape(*flat.shape[:-1], -1, self.steps)

    def column_name(self, column: int) -> str:
        step, channel = self._places
        return f"{self.channel_names[channel[column]]}, step {self._names('time')[step[column]]}"

    @property
    def row_phrase(self) -> str:
        return f"{counted(self.steps, 'step')} in {counted(self.channels, 'channel')}"

    @cached_property
    def _by_channel(self) -> tuple[Floats, Floats]:
        """The mean and the standard deviation over all rows and steps."""
        known = np.ma.masked_invalid(self.traces(self.population.values))
        varies = (known.max(axis=(0, 2)) > known.min(axis=(0, 2))).filled(False)
        return known.mean(axis=(0, 2)).filled(0), known.std(axis=(0, 2)).filled(0) * varies

    @cached_property
    def spread(self) -> Floats:
        return self._by_channel[1][self._places[1]]

    @property
    def neutral_row(self) -> Floats:
        return self._by_channel[0][self._places[1]]

    @cached_property
    def mean_row(self) -> Floats:
        """A single series would be its own mean, so it has that of each channel."""
        return super().mean_row if self.population.first_twin.any() else self.neutral_row

    @cached_property
    def zero_is_far(self) -> bool:
        known = self.population
        if known.first_twin.any():
            return super().zero_is_far
        return self.steps > 1 and far_from_zero(self.traces(known.values[0]).T)

    def partition(self, window: tuple[int, ...] | None = None) -> Partition:
        (size,) = window_of(self, window, ["steps"]) or (self._window,)
        step, channel = self._places
        return Partition(
            channel * math.ceil(self.steps / size) + step // size,
            window=tuple(size if name == "time" else 1 for name in self.axes),
            phrase=f"windows of {counted(size, 'step')} in one channel",
        )

    @property
    def _window(self) -> int:
        return math.ceil(self.steps / _WINDOWS)

    @property
    def _window_names(self) -> list[str]:
        starts = range(0, self.steps, self._window)
        ends = [min(start + self._window, self.steps) - 1 for start in starts]
        at, spans = self._names("time"), zip(starts, ends, strict=True)
        return [f"steps {at[a]}–{at[b]}" if a < b else f"step {at[a]}" for a, b in spans]

    @cached_property
    def topics(self) -> Partition:
        names = [f"{name}, {one}" for name in self.channel_names for one in self._window_names]
        return Partition(self.partition().of_feature, names)

    def topic_value(self, topic: int, row: int) -> float:
        """Return the channel's mean over the window."""
        return float(pd.Series(self.values[row, self.topics.of_feature == topic]).mean())

    def as_frame(self, attributions: Floats, by: str | None = None) -> pd.DataFrame:
        require_split(self, by, ["channel", "time", "window"])
        step, channel = self._places
        if by is None:
            columns = pd.MultiIndex.from_product([*map(self._names, self.axes)], names=self.axes)
            return pd.DataFrame(attributions, self.index, columns, copy=True)
        groups, names = {
            "channel": (channel, self._names("channel")),
            "time": (step, self._names("time")),
            "window": (step // self._window, self._window_names),
        }[by]
        return pd.DataFrame(
            Partition(groups).sums(attributions), self.index, pd.Index(names, name=by)
        )

    def _delayed(self, rows: Floats, _: np.random.Generator) -> Floats:
        shaped, earlier = rows.reshape(len(rows), *self.row_shape), np.arange(-1, self.steps - 1)
        return shaped.take(earlier, 1 + self.axes.index("time"), mode="clip").reshape(rows.shape)

    @cached_property
    def changes(self) -> dict[str, Change]:
        # A forecaster reads each lag in its place, so the explanation is not moved back.
        later = Change("one step later, repeating the oldest value", self._delayed)
        return changes.of_table(self) | {"shift": later}

    def with_scale(self, scale: str | None) -> Self:
        auto = "standard" if are_unlike(self._by_channel[1]) else None
        return replace(self, scale=auto if scale == "auto" else scale)

    @property
    def distance_warning(self) -> str | None:
        variance = self._by_channel[1] ** 2
        if self.embedding is not None or self.scale or np.count_nonzero(variance) < 2:
            return super().distance_warning
        if variance.max() < 400 * variance[variance > 0].min():
            return None
        name = self._names("channel")[variance.argmax()]
        return (
            f"Channel {name!r} decides the distances: it holds "
            f"{variance.max() / variance.sum():.0%} of the variance. If the channels have "
            'different units, pass scale="standard".'
        )
