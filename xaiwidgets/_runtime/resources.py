"""A study's executor, cache and progress bar."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from . import progress
from .cache import Cache
from .executors import UserExecutor


@dataclass(frozen=True)
class Resources:
    executor: UserExecutor = field(default_factory=UserExecutor)
    cache: Cache = field(default_factory=lambda: Cache(False))
    reporter: progress.Reporter = progress.bar

    def report(self, label: str) -> AbstractContextManager[progress.Watch]:
        return progress.reporting(label, self.reporter)
