"""The thread that keeps the widget's parts up to date with its settings."""

from __future__ import annotations

import atexit
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ...explainers._mask_fit import MaskFit
from ...explainers._superpixels import Fill, Labels, Superpixels
from ..base import described
from . import payloads
from .explanation import ImageExplanation, explanation_of
from .subject import Subject
from .trials import Trials

_KEPT_CUTS = 4
_FITTED_AHEAD = 30
_REPORT_SECONDS = 0.15
_REFIT_SECONDS = 1.5
_LEAST_FOR_PREVIEW = 20


@dataclass(frozen=True)
class Settings:
    segments: int | None  # None stands for the user's own map
    samples: int
    sigma: float
    k: int
    column: int
    hidden: tuple[int, ...]


class Worker:
    """Works in short steps and reads the settings before each, so it never finishes stale work.

    The thread ends when nothing is left to do, and only it calls the model.
    """

    def __init__(
        self,
        subject: Subject,
        label_map: Labels | None,
        fill: Fill,
        seed: int,
        publish: Callable[[dict[str, Any]], None],
    ) -> None:
        self._subject, self._publish = subject, publish
        self._display = payloads.Display(subject.image, fill)
        self._subject_part = payloads.subject_part(subject, self._display, fill)

        @lru_cache(_KEPT_CUTS)
        def trials_for(segments: int | None) -> Trials:
            chosen = label_map if segments is None else segments
            assert chosen is not None
            cut = Superpixels(subject.image.picture, subject.image.row, chosen, fill)
            return Trials(subject, cut, seed)

        self._trials_for = trials_for
        self._changed = threading.Condition()
        self._wanted: Settings | None = None
        self._running = self._closed = False
        self._error: BaseException | None = None
        # For each part, the settings that it was last made from.
        self._shown: dict[str, Any] = {}
        self._fit: MaskFit | None = None
        self._reported_at = self._fitted_at = 0.0

    def cut(self, segments: int | None) -> Superpixels:
        return self._trials_for(segments).cut

    def want(self, settings: Settings) -> None:
        with self._changed:
            self._wanted = settings
            if self._running or self._closed:
                return
            self._running, self._error = True, None
            # Python aborts if it exits while a thread is inside torch.
            atexit.register(self._wind_down)
            threading.Thread(target=self._run, name="xaiwidgets", daemon=True).start()

    def explanation(self) -> ImageExplanation:
        with self._changed:
            while self._running:
                self._changed.wait(0.2)  # a timeout keeps the wait interruptible everywhere
            if self._error is not None:
                raise self._error
            wanted = self._wanted
            if self._fit is None or wanted is None or self._shown["fit"] != self._fit_key(wanted):
                raise RuntimeError("The widget was closed before the explanation was ready.")
            label, shape = self._subject.labels[wanted.column], self._subject.image.shape
            return explanation_of(self._fit, self.cut(wanted.segments), wanted.k, label, shape)

    def close(self) -> None:
        self._closed = True

    def _wind_down(self) -> None:
        self.close()
        with self._changed:
            self._changed.wait_for(lambda: not self._running, 10)

    def _run(self) -> None:
        self._reported_at = self._fitted_at = time.monotonic()
        while True:
            wanted, error = self._wanted, None
            assert wanted is not None
            try:
                if not self._closed and self._step(wanted):
                    continue
            except BaseException as raised:  # raised again in explanation()
                error = raised
            with self._changed:
                if wanted is not self._wanted and not self._closed:
                    continue
                self._running, self._error = False, error
                atexit.unregister(self._wind_down)
                self._changed.notify_all()
                state = "failed" if error else "done"
                self._publish({"status": {"state": state, "error": error and described(error)}})
                return

    def _step(self, wanted: Settings) -> bool:
        """Do the most urgent piece of work. Return False if there was none."""
        if self._is_news("subject", True):
            self._publish({"subject": self._subject_part, "status": _running(0, wanted.samples)})
        trials = self._trials_for(wanted.segments)
        now, missing = time.monotonic(), wanted.samples - trials.done
        if self._is_news("cut", (wanted.segments,)):
            self._shown["fit"] = self._shown["probe"] = None
            cut = payloads.cut_part(trials.cut, self._display, wanted.segments)
            self._publish({"fit": None, "probe": None, "cut": cut})
        elif self._shown["probe"] != wanted.hidden:
            self._probe(trials, wanted.hidden)
        elif missing > 0:
            if now - self._reported_at >= _REPORT_SECONDS:
                self._reported_at = now
                self._publish({"status": _running(trials.done, wanted.samples)})
            if now - self._fitted_at >= _REFIT_SECONDS and trials.done >= _LEAST_FOR_PREVIEW:
                self._refit(trials, wanted)
            trials.advance(wanted.samples)
        elif self._shown["fit"] != self._fit_key(wanted):
            self._refit(trials, wanted)
        else:
            return False
        return True

    def _is_news(self, part: str, source: Any) -> bool:
        previous, self._shown[part] = self._shown.get(part), source
        return bool(previous != source)

    def _probe(self, trials: Trials, hidden: tuple[int, ...]) -> None:
        mask = ~np.isin(np.arange(trials.cut.count), hidden)
        outputs = self._subject.outputs if mask.all() else trials.run(mask[None])[0]
        self._publish({"probe": {"hidden": hidden, "outputs": outputs}})
        self._shown["probe"] = hidden

    @staticmethod
    def _fit_key(wanted: Settings) -> tuple[Any, ...]:
        most = max(wanted.k, _FITTED_AHEAD)
        return wanted.segments, wanted.samples, wanted.sigma, wanted.column, most

    def _refit(self, trials: Trials, wanted: Settings) -> None:
        masks, values = trials.first(min(trials.done, wanted.samples), wanted.column)
        ks = sorted({*range(1, _FITTED_AHEAD + 1), wanted.k})
        self._fit = MaskFit(trials.cut, masks, values, wanted.sigma, ks[-1])
        made_from = {"column": wanted.column, "sigma": wanted.sigma}
        self._publish({"fit": payloads.fit_part(self._fit, ks) | made_from})
        self._shown["fit"] = self._fit_key(wanted) if len(values) == wanted.samples else None
        self._fitted_at = time.monotonic()


def _running(done: int, wanted: int) -> dict[str, Any]:
    return {"state": "running", "done": done, "wanted": wanted}
