"""Keeps the widget's parts up to date with its settings, off the main thread."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import lru_cache
from typing import Any, TypeVar

from ..._basics.cancel import check_cancelled
from ..._inputs.superpixels import Fill, Labels, Superpixels
from ..._runtime.jobs import Job, JobRunner
from ..._runtime.progress import Watch, reporting
from ..shared.base import described
from ..shared.codec import Payload
from . import payloads
from .fit import LassoFit
from .settings import Settings
from .subject import Subject
from .trials import Trials

Result = TypeVar("Result")

_KEPT_CUTS = 4
_REFIT_SECONDS = 1.5
_LEAST_FOR_PREVIEW = 20


class Updater:
    """Works in short steps and reads the settings before each, so it never finishes stale work."""

    def __init__(
        self,
        subject: Subject,
        label_map: Labels | None,
        fill: Fill,
        seed: int,
        publish: Callable[[Payload], None],
    ) -> None:
        self.display = payloads.Display(subject.image, fill)
        self._subject_part = payloads.subject_part(subject, self.display, fill)
        self._publish = publish

        @lru_cache(_KEPT_CUTS)
        def trials_for(segments: int | None) -> Trials:
            chosen = label_map if segments is None else segments
            assert chosen is not None
            cut = Superpixels(subject.image.picture, subject.image.row, chosen, fill)
            return Trials(subject, cut, seed)

        self._trials_for = trials_for
        self._worker = JobRunner("image")
        self._wanted: Settings
        self._fit: LassoFit
        # For each part, what it was last made from.
        self._shown: dict[str, Any] = {}
        self._fitted_at = 0.0

    def cut(self, segments: int | None) -> Superpixels:
        return self._trials_for(segments).cut

    def want(self, settings: Settings) -> None:
        self._wanted = settings
        self._worker.submit(Job(self._catch_up, on_progress=self._on_progress))

    def when_ready(self, use: Callable[[Trials, Settings, LassoFit], Result]) -> Result:
        """Wait for all the samples, and return what `use` makes of them on the worker's thread."""

        def job() -> Result:
            wanted = self._catch_up()
            return use(self._trials_for(wanted.segments), wanted, self._fit)

        try:
            result: Result = self._worker.submit(Job(job, on_progress=self._on_progress)).result()
        except CancelledError:
            raise RuntimeError("This widget is closed, so its samples are gone.") from None
        return result

    def close(self) -> None:
        self._worker.close()
        self._trials_for.cache_clear()

    def _catch_up(self) -> Settings:
        self._fitted_at = time.monotonic()
        try:
            with reporting("") as watch:  # with no label, work that is over at once shows no bar
                while self._step(wanted := self._wanted, watch):
                    check_cancelled()
        except (Exception, SystemExit) as error:
            self._report({"state": "failed", "error": described(error)})
            raise
        self._report({"state": "done", "error": None})
        return wanted

    def _step(self, wanted: Settings, watch: Watch) -> bool:
        """Do the most urgent piece of work. Return False if there was none."""
        if not self._shown:
            self._publish({"subject": self._subject_part})
            self._on_progress("", 0, wanted.samples)
        trials, now = self._trials_for(wanted.segments), time.monotonic()
        if self._shown.get("cut") != [wanted.segments]:
            cut = payloads.cut_part(trials.cut, self.display, wanted.segments)
            self._publish({"fit": None, "probe": None, "cut": cut})
            self._shown |= {"fit": None, "probe": None, "cut": [wanted.segments]}
        elif self._shown["probe"] != wanted.hidden:
            (outputs,) = trials.without([wanted.hidden])
            self._publish({"probe": payloads.probe_part(wanted.hidden, outputs)})
            self._shown["probe"] = wanted.hidden
        elif trials.done < wanted.samples:
            watch(trials.done, wanted.samples)
            if now - self._fitted_at >= _REFIT_SECONDS and trials.done >= _LEAST_FOR_PREVIEW:
                self._refit(trials, wanted._replace(samples=trials.done))
            trials.advance(wanted.samples)
        elif self._shown["fit"] != wanted.for_fit:
            self._refit(trials, wanted)
        else:
            return False
        return True

    def _on_progress(self, _label: str, done: float, wanted: float) -> None:
        self._report({"state": "running", "done": done, "wanted": wanted})

    def _report(self, status: Payload) -> None:
        if status != self._shown.get("status"):
            self._publish({"status": status})
            self._shown["status"] = status

    def _refit(self, trials: Trials, wanted: Settings) -> None:
        self._fit = trials.fit(wanted)
        self._publish({"fit": payloads.fit_part(self._fit, wanted)})
        self._shown["fit"], self._fitted_at = wanted.for_fit, time.monotonic()
