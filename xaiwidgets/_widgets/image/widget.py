"""The image widget and its traits."""

from __future__ import annotations

from typing import Any

import numpy as np
import traitlets

from ..._basics import checks
from ..._inputs.superpixels import Fill, Labels
from ...explainers._superpixels import read_segments
from ..shared.base import PartsWidget
from ..shared.still import Still
from .explanation import ImageExplanation, explanation_of
from .page import saved_part
from .settings import Settings
from .still import still_of
from .subject import Subject
from .updater import Updater

# Every output of every sample is kept, and a slip of the keyboard should not fill the memory.
_MOST_SAMPLES = 100_000


class ImageExplorer(PartsWidget):
    """The widget that `explore_image` returns.

    Attributes
    ----------
    k, samples : int
        The most superpixels in the explanation, and the number of copies of the image.
    sigma : float
        The kernel's width, in the units of the pixels.
    segments : int or None
        About how many superpixels to find. None stands for the label map that was passed.
    target : class
        What is explained.
    hidden : list of int
        The superpixels that have been clicked away. New superpixels empty it.
    presenting : bool
        Whether everything is drawn large, for a projector.

    All are traits: set, observe and link them.
    """

    _bundle = "image"
    _title = "LIME for one image"

    k = traitlets.Any().tag(sync=True)
    sigma = traitlets.Any().tag(sync=True)
    samples = traitlets.Any().tag(sync=True)
    segments = traitlets.Any().tag(sync=True)
    hidden = traitlets.Any().tag(sync=True)
    target = traitlets.Any()
    # The browser goes by position, since labels need be neither distinct nor fit for JSON.
    _column = traitlets.Int().tag(sync=True)

    def __init__(
        self,
        subject: Subject,
        *,
        column: int,
        segments: int | Labels,
        k: int,
        samples: int,
        sigma: float | None,
        fill: Fill,
        seed: int,
    ) -> None:
        self._subject, self._ready = subject, False
        label_map = segments if isinstance(segments, np.ndarray) else None
        self._has_map = label_map is not None
        self._updater = Updater(subject, label_map, fill, seed, self._publish)
        super().__init__()
        with self.hold_sync():
            self.segments = None if isinstance(segments, np.ndarray) else segments
            self.k, self.samples, self.hidden, self._column = k, samples, [], column
            self.sigma = sigma or self._updater.cut(self.segments).typical_distance
        self.target = subject.labels[column]
        self._ready = True
        self._request_update()

    @property
    def explanation(self) -> ImageExplanation:
        """The surrogate for the current settings. Waits until all samples have been run."""
        # Users' observers may read it before this widget's own have run.
        self._request_update()
        labels, shape = self._subject.labels, self._subject.image.shape
        return self._updater.when_ready(
            lambda trials, wanted, fit: explanation_of(
                fit, trials.cut, wanted.k, labels[wanted.column], shape
            )
        )

    def close(self) -> None:
        """Stop calling the model, and remove the widget from the page."""
        self._updater.close()
        super().close()

    def _for_page(self) -> dict[str, Any]:
        return {"saved": self._updater.when_ready(saved_part)}

    def _still(self) -> Still:
        return still_of(self.explanation, self._subject, self._updater.display)

    @traitlets.validate("k")
    def _as_count(self, proposal: dict[str, Any]) -> int:
        return checks.whole_number("k", proposal["value"], 1)

    @traitlets.validate("samples")
    def _as_sample_count(self, proposal: dict[str, Any]) -> int:
        samples = checks.whole_number("samples", proposal["value"], 3)
        if samples > _MOST_SAMPLES:
            raise ValueError(f"samples must be at most {_MOST_SAMPLES:,}; got {samples:,}.")
        return samples

    @traitlets.validate("sigma")
    def _as_width(self, proposal: dict[str, Any]) -> float:
        return checks.positive_number("sigma", proposal["value"])

    @traitlets.validate("segments")
    def _as_segment_count(self, proposal: dict[str, Any]) -> Any:
        if proposal["value"] is None and self._has_map:
            return None
        return read_segments(checks.whole_number("segments", proposal["value"], 2))

    @traitlets.validate("target")
    def _as_label(self, proposal: dict[str, Any]) -> Any:
        return self._subject.labels[self._subject.column(proposal["value"])]

    @traitlets.validate("hidden")
    def _as_superpixels(self, proposal: dict[str, Any]) -> list[int]:
        given = proposal["value"]
        if isinstance(given, list) and not given:  # so that clearing it cuts no superpixels
            return []
        return sorted(checks.positions("hidden", given, self._updater.cut(self.segments).count))

    @traitlets.observe("segments")
    def _show_everything(self, _change: Any) -> None:
        self.hidden = []
        self._request_update()

    @traitlets.observe("target")
    def _follow_target(self, _change: Any) -> None:
        if self._subject.labels[self._column] != self.target:
            self._column = self._subject.labels.index(self.target)

    @traitlets.observe("_column")
    def _follow_column(self, _change: Any) -> None:
        self._request_update()
        self.target = self._subject.labels[self._column]

    @traitlets.observe("k", "sigma", "samples", "hidden")
    def _request_update(self, _change: Any = None) -> None:
        if self._ready:
            hidden = tuple(self.hidden)
            self._updater.want(
                Settings(self.segments, self.samples, self.sigma, self.k, self._column, hidden)
            )
