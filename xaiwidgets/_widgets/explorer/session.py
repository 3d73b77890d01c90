"""One study in an explorer: its background run, and the passes that the sliders ask for later."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from ..._analysis.analysis import Analysis
from ..._basics.names import MODEL
from ..._runtime.jobs import Job, JobRunner
from ..._study.background import BackgroundRun
from ..._study.plan import Plan
from ..._study.study import Study
from ..._views.panels import Layout
from ..shared.base import described
from .feed import Feed
from .payloads import detail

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
        self.run = BackgroundRun(source, self._on_analysis, self._on_progress, self._on_end)
        self.source, self.first = source, self.run.latest
        self.feed: Feed | None = None
        self.state = "running"
        self.error: BaseException | None = None
        # Set once there is a feed, or there never will be.
        self.settled = threading.Event()
        self.parts: dict[str, Any] = {}
        self._number = next(_numbers)
        self._layout, self._show_progress = layout, show_progress
        self._publish = partial(on_parts, self)
        self._intervals_asked: dict[str, Any] | None = None
        self._stops, self._intervals, self._points = map(
            JobRunner, ("stops", "intervals", "points")
        )
        sample_on_this_thread(self.first)

    @property
    def draws_globally(self) -> bool:
        """Whether an explainer uses the global generators, which the user's cells use too."""
        explainers = self.first.live.explainers.values() if self.first.live else []
        return any(one.uses_global_generators for one in explainers)

    @property
    def has_verdict(self) -> bool:
        """Whether its check came to an end. One that was cancelled must not be run again."""
        return bool(self.parts.get("verdicts", {}).get("verdicts"))

    def start(self) -> None:
        self._publish_status()
        self.run.start()

    def want_stops(self, r: float, lam: float) -> None:
        if feed := self.feed:
            self._stops.stop(only_waiting=True)
            self._stops.submit(Job(lambda: feed.send_typed(r, lam), on_end=self._report))

    def serve_stops(self, r: float, lam: float) -> None:
        """Return once the parts hold these values, or a later request has taken their place."""
        if feed := self.feed:
            self._stops.submit(lambda: feed.send_typed(r, lam)).wait()

    def want_intervals(self, request: dict[str, Any] | None) -> None:
        """Drop the pass in progress, and start the one for `request`."""
        if request == self._intervals_asked:
            return
        self._intervals_asked = request
        self._intervals.stop()
        if request and (feed := self.feed):

            def send() -> None:
                self._publish({"intervals": detail.intervals(feed.analysis, **request)})

            self._intervals.submit(Job(send, on_end=self._report))

    def answer(self, question: dict[str, Any]) -> Any:
        if self.feed is None or self.feed.scene is None:
            raise RuntimeError("The model has not been run yet.")
        analysis = self.feed.analysis
        find = partial(detail.answer, analysis, self.feed.scene, question)
        runs_model = detail.runs_model(analysis, question)
        if runs_model and question["name"] not in _main_thread_names(analysis):
            return self._points.submit(find)
        return find()

    def pause(self) -> None:
        """Stop all work. A session that was done can still be shown again."""
        self.run.job.stop()
        self._stops.stop()
        self._points.stop()
        self.want_intervals(None)

    def close(self) -> None:
        self.run.job.stop()
        for worker in (self._stops, self._intervals, self._points):
            worker.close()
        self.parts = {}

    def _report(self, error: BaseException | None) -> None:
        if error:
            self._publish({"problem": described(error)})

    def _on_analysis(self, analysis: Analysis) -> None:
        if self.feed is None:
            self.feed = Feed(analysis, self.run.labels, self._publish)
            self.settled.set()
        self.feed.add(analysis)
        self._publish_status()
        if {*analysis.record.attributions, *analysis.record.skipped} >= set(self.run.labels):
            if self._layout.judges and analysis.live:  # its own first report may be long in coming
                self._on_progress("Checking correctness", 0, 1)
            self.feed.conclude(with_verdicts=self._layout.judges)

    def _on_progress(self, label: str, done: float, total: float) -> None:
        if self._show_progress:
            self._publish({"progress": {"label": label, "fraction": done / total}})

    def _on_end(self, error: BaseException | None) -> None:
        self.error = error
        self.state = "failed" if error else "cancelled" if self.run.job.stopped.is_set() else "done"
        if self.feed:
            self.feed.release()
        self.settled.set()
        self._publish_status()

    def _publish_status(self) -> None:
        feed, running = self.feed, self.state == "running"
        sent = feed.sent if feed else []
        skipped = {**feed.analysis.record.skipped, **feed.failed} if feed else {}
        missing = [name for name in self.run.labels if name not in sent and name not in skipped]
        if not running:
            skipped |= {name: f"The explainer {name!r} did not finish." for name in missing}
        status = {
            "study": self._number,
            "state": self.state,
            "panels": self._layout.panels,
            "tabs": self._layout.tabs,
            "leftOut": [],
            "names": sent,
            "waiting": missing if running else [],
            "skipped": list(skipped.values()),
            "notes": [*feed.analysis.notes, *feed.thinning.notes] if feed else [],
            "error": self.error and described(self.error),
        }
        self._publish({"status": status})


def _main_thread_names(analysis: Analysis) -> list[str]:
    """Return what draws on the global generators, which the user's next cell may want too."""
    live = analysis.live
    if live is None:
        return []
    if not live.detector.repeatable:
        return [MODEL, *live.explainers]
    return [name for name, one in live.explainers.items() if one.uses_global_generators]


def sample_on_this_thread(analysis: Analysis, wanted: Iterable[float] | None = None) -> None:
    """Explain sampled points now for those names, at `wanted` or else at the slider's stops."""
    new_points = not analysis.pairs.joins_rows
    for name in _main_thread_names(analysis):
        usual = analysis.pairs.costly_radii or [analysis.pairs.default_radius] * new_points
        for radius in usual if wanted is None else wanted:
            # The pass that needs the result fails in the same way, and reports it.
            with contextlib.suppress(Exception):
                analysis.pairs.prepare(name, radius)
