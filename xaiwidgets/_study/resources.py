"""What a study may use for its slow work."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from .._engine import progress
from .._engine.cache import Cache
from .._engine.executors import Workers


@dataclass(frozen=True)
class Resources:
    workers: Workers = field(default_factory=Workers)
    cache: Cache = field(default_factory=lambda: Cache(False))
    reporter: progress.Reporter = progress.bar

    def report(self, label: str) -> AbstractContextManager[progress.Watch]:
        return (progress.redirected.get() or self.reporter)(label)
