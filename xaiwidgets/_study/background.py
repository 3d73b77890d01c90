"""Running a plan as a job, so that the kernel stays free."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from .._analysis.analysis import Analysis
from .._runtime.jobs import Job, JobRunner
from .plan import Plan
from .study import Study, analysis_of, study_of


class BackgroundRun:
    """Passes on each analysis as it grows. A study that is given has only the one."""

    def __init__(
        self,
        source: Plan | Study,
        on_analysis: Callable[[Analysis], None],
        on_progress: Callable[[str, float, float], None],
        on_end: Callable[[BaseException | None], None],
    ) -> None:
        self._source, self._on_analysis, self._on_end = source, on_analysis, on_end
        self.latest = source.first if isinstance(source, Plan) else analysis_of(source)
        self.labels = source.labels if isinstance(source, Plan) else list(source.attributions)
        self.job = Job(self._grow, on_progress=on_progress, on_end=self._conclude)

    def start(self) -> None:
        JobRunner("study").submit(self.job)

    def wait(self) -> Study:
        """Return the study, the same each time; after a stop, with the explainers that finished."""
        self.job.wait()
        return self._study

    def _grow(self) -> None:
        source = self._source
        for analysis in source.analyses() if isinstance(source, Plan) else [self.latest]:
            self.latest = analysis
            _ = analysis.space.median_distance
            self._on_analysis(analysis)

    def _conclude(self, error: BaseException | None) -> None:
        source = self._source
        self._study = source if isinstance(source, Study) else study_of(self._with_unfinished())
        self._on_end(error)

    def _with_unfinished(self) -> Analysis:
        record = self.latest.record
        unfinished = {
            label: f"The explainer {label!r} was cancelled before it finished."
            for label in self.labels
            if label not in record.attributions and label not in record.skipped
        }
        skipped = record.skipped | unfinished
        return self.latest.grown(replace(record, skipped=skipped)) if unfinished else self.latest
