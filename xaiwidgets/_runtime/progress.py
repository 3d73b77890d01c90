"""Reporting long work."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TextIO

# Called with the work done and the work in all. It may raise, to stop the work.
Watch = Callable[[float, float], None]

# Opens one labelled stretch of work.
Reporter = Callable[[str], AbstractContextManager[Watch]]

_QUIET_SECONDS = 1.0

# Set by a job, whose progress belongs in a widget and not in the current cell.
redirected: ContextVar[Reporter | None] = ContextVar("redirected", default=None)


def silent(label: str) -> AbstractContextManager[Watch]:
    return nullcontext(lambda done, total: None)


def reporting(label: str, otherwise: Reporter = silent) -> AbstractContextManager[Watch]:
    """Report to the job that this thread is doing, if there is one."""
    return (redirected.get() or otherwise)(label)


def say(line: str) -> None:
    _stream().write(f"{line}\n")
    _stream().flush()


def _stream() -> TextIO:
    """A notebook paints whatever goes to stderr as a warning."""
    return sys.stdout if type(sys.stdout).__module__.startswith("ipykernel") else sys.stderr


@contextmanager
def bar(label: str) -> Iterator[Watch]:
    """Show a progress bar, unless the work is over at once."""
    # The text bar needs no widget, so it leaves nothing behind in a saved notebook.
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}% |{bar:30}| {elapsed}, {remaining} left"
    with tqdm(
        total=1.0,
        desc=label,
        file=_stream(),
        delay=_QUIET_SECONDS,
        leave=False,
        mininterval=0.25,
        bar_format=layout,
    ) as shown:

        def watch(done: float, total: float) -> None:
            shown.update(min(done / total, 1 - 1e-9) - shown.n)

        yield watch
