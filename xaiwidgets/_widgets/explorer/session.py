"""One study in an explorer: its background run, and the passes that the sliders ask for later."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any

from ..._runtime.jobs import JobRunner
from ..._study.background import BackgroundRun
from ..._study.plan import Plan
from ..._study.study import Study, analysis_of, study_of
from ..shared.base import described
from . import sampling
from .feed import Feed
from .layout import Layout
from .payloads import uncertainty
from .typed_stops import TypedStops

_numbers = itertools.count()


class Session:
    """It keeps the parts that it has made, so that an explorer can come back to it."""

    def __init__(
        self,
        source: Plan | Study,
        layout: Layout,
        on_parts: Callable[[Session, dict[str, Any]], None],
        *,
        show_progress: bool,
    ) -> None:
        self.first_study = source if isinstance(source, Study) else study_of(source.first)
        self.run = BackgroundRun(source)
        self.feed: Feed | None = None
        self.state = "running"
        self.error: BaseException | None = None
        # Set once there is a feed, or there never will be.
        self.settled = threading.Event()
        self.parts: dict[str, Any] = {}
        self._number = next(_numbers)
        self._labels = list(source.attributions) if isinstance(source, Study) else source.labels
        self._layout, self._on_parts, self._show_progress = layout, on_parts, show_progress
        self._typed: TypedStops | None = None
        self._intervals_asked: dict[str, Any] | None = None
        self._stops, self._intervals, self._points = map(
            JobRunner, ("stops", "intervals", "points")
        )
        sampling.sample_on_this_thread(self.first_study)

    @property
    def draws_globally(self) -> bool:
        """Whether an explainer uses the global generators, which the user's cells use too."""
        live = self.first_study._analysis.live
        return (
            any(one.uses_global_generators for one in live.explainers.values()) if live else False
        )

    def start(self) -> None:
        self._publish_status()
        self.run.start(self._on_study, self._on_progress, self._on_end)

    def want_stops(self, r: float, lam: float) -> None:
        if typed := self._typed:
            self._stops.stop(only_waiting=True)
            self._stops.submit(lambda: typed.serve(r, lam)).add_done_callback(self._report)

    def serve_stops(self, r: float, lam: float) -> None:
        """Return once the parts hold these values."""
        if typed := self._typed:
            with contextlib.suppress(CancelledError):  # a later request took its place
                self._stops.submit(lambda: typed.serve(r, lam)).result()

    def want_intervals(self, request: dict[str, Any] | None) -> None:
        """Drop the pass in progress, and start the one for `request`."""
        if request == self._intervals_asked:
            return
        self._intervals_asked = request
        self._intervals.stop()
        if request and (feed := self.feed):
            self._intervals.submit(
                lambda: self._publish(
                    {"intervals": uncertainty.intervals(feed.analysis, **request)}
                )
            ).add_done_callback(self._report)

    def answer(self, question: dict[str, Any]) -> Any:
        if (feed := self.feed) is None:
            raise RuntimeError("The model has not been run yet.")
        runs_model = question.get("kind") == "point"
        if runs_model and question["name"] not in sampling.main_thread_names(
            study_of(feed.analysis)
        ):
            return self._points.submit(lambda: feed.answer(question))
        return feed.answer(question)

    def pause(self) -> None:
        """Stop all work. A session that was done can still be shown again."""
        self.run.cancel()
        self._stops.stop()
        self._points.stop()
        self.want_intervals(None)

    def close(self) -> None:
        self.run.cancel()
        for worker in (self._stops, self._intervals, self._points):
            worker.close()
        self.parts = {}

    def _publish(self, parts: dict[str, Any]) -> None:
        self._on_parts(self, parts)

    def _report(self, outcome: Future[Any]) -> None:
        if not outcome.cancelled() and (error := outcome.exception()):
            self._publish({"problem": described(error)})

    def _on_study(self, study: Study) -> None:
        if self.feed is None:
            self.feed = Feed(analysis_of(study), self._labels, self._publish)
            self._typed = TypedStops(self.feed)
            self.settled.set()
        self.feed.add(analysis_of(study))
        self._publish_status()
        record = study._analysis.record
        if all(label in record.attributions or label in record.skipped for label in self._labels):
            self.feed.conclude(with_verdicts="verdict" in self._layout.panels)

    def _on_progress(self, label: str, fraction: float) -> None:
        if self._show_progress:
            self._publish({"progress": {"label": label, "fraction": fraction}})

    def _on_end(self, error: BaseException | None) -> None:
        self.error = error
        self.state = "failed" if error else "cancelled" if self.run.cancelled else "done"
        if self.feed:
            self.feed.release()
        self.settled.set()
        self._publish_status()

    def _publish_status(self) -> None:
        feed, running = self.feed, self.state == "running"
        sent = feed.sent if feed else []
        skipped = {**feed.analysis.record.skipped, **feed.failed} if feed else {}
        missing = [name for name in self._labels if name not in sent and name not in skipped]
        if not running:
            skipped |= {name: f"The explainer {name!r} did not finish." for name in missing}
        status = {
            "study": self._number,
            "state": self.state,
            "panels": self._layout.panels,
            "tabs": self._layout.tabs,
            "names": sent,
            "waiting": missing if running else [],
            "skipped": list(skipped.values()),
            "notes": feed.analysis.record.notes if feed else [],
            "error": self.error and described(self.error),
        }
        self._publish({"status": status})
