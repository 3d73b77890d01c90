"""Where chunks and blocks run: here, on a `concurrent.futures` executor, or on Dask."""

from __future__ import annotations

import functools
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

from .._metrics.tiles import Item, Mapper, Result, Shared
from .ambient import single_threaded_blas
from .progress import Watch
from .remote import DaskRemote, PoolRemote, Remote, ThreadRemote


def in_turn(
    function: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item]
) -> Iterator[Result]:
    """Work in this thread: the user's model need not be safe in several."""
    return (function(shared, item) for item in items)


def on_all_cores(
    function: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item]
) -> Iterator[Result]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if len(items) < 2 or not cores or cores < 2:
        yield from in_turn(function, shared, items)
        return
    with single_threaded_blas.hold(), ThreadPoolExecutor(cores, "xaiwidgets") as pool:
        yield from _in_order(ThreadRemote(pool, cores), function, shared, items)


def watched(mapper: Mapper, watch: Watch) -> Mapper:
    """Report after each item."""

    def run(
        function: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item]
    ) -> Iterator[Result]:
        for done, result in enumerate(mapper(function, shared, items), start=1):
            yield result
            watch(done, len(items))

    return run


class UserExecutor:
    """Built from the user's `executor=`."""

    def __init__(self, executor: Any = None) -> None:
        self._remote = _remote_for(executor)
        if self._remote and not self._remote.is_open():
            raise ValueError("executor has been shut down. Pass a running one, or None.")

    @property
    def cores(self) -> int:
        return self._remote.workers if self._remote else 1

    def mapper(self, local: Mapper) -> Mapper:
        """Use the executor while it runs: a study is often questioned after it has closed."""
        if self._remote is None or not self._remote.is_open():
            return local
        return functools.partial(_in_order, self._remote)


def _remote_for(executor: Any) -> Remote | None:
    if executor is None:
        return None
    if isinstance(executor, getattr(sys.modules.get("distributed"), "Client", ())):
        return DaskRemote(executor)
    if isinstance(executor, Executor):
        workers = getattr(executor, "_max_workers", None) or os.cpu_count() or 1
        kind = ThreadRemote if isinstance(executor, ThreadPoolExecutor) else PoolRemote
        return kind(executor, workers)
    raise TypeError(
        "executor must be a dask.distributed.Client, a concurrent.futures.Executor or None; "
        f"got {executor!r}."
    )


def _in_order(
    remote: Remote,
    function: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Sequence[Item],
) -> Iterator[Result]:
    """Keep only a few items under way, so that waiting results take bounded memory."""
    window = 2 * remote.workers + 1
    under_way: deque[tuple[Any, Item]] = deque()

    def oldest() -> Result:
        future, item = under_way[0]
        result: Result = remote.result(future, function, shared, item)
        under_way.popleft()
        return result

    try:
        for item in items:
            under_way.append((remote.submit(function, shared, item), item))
            if len(under_way) >= window:
                yield oldest()
        while under_way:
            yield oldest()
    finally:
        for future, _ in under_way:
            future.cancel()
