"""Explaining all rows, chunk by chunk, each chunk at most once."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._basics.cancel import in_background
from .._inputs.data import Floats, row_digests
from .._metrics.tiles import Item, Mapper
from .._models.fidelity import KnownOutputs
from .._models.model import NoShortcutError
from .._models.snapshot import Snapshot
from .._runtime.ambient import full_precision, single_threaded_blas
from .._runtime.cache import Cache
from .._runtime.executors import UserExecutor, in_turn
from .._runtime.fingerprint import digest, library_version
from .._runtime.progress import Watch
from .._runtime.randomness import generators_seeded
from .._runtime.remote import ExecutorError
from ..explainers._adapters.function import Function
from ..explainers._adapters.subclass import ByRow
from ..explainers._base import Explainer
from ..explainers._task import Explain, Task

Rows = NDArray[np.intp]

# A chunk is this many batches of the model: a second or so of work to lose on an interruption.
_BATCHES_PER_CHUNK = 100
# A function's cost is unknown, so cut even small work into parts for the progress bar.
_LEAST_CHUNKS = 16
_MOST_CHUNKS = 1000
_MOST_CHUNK_VALUES = 2**21
# One for the process, since a worker's unpickled inputs can share globals with the sender's.
_TURN = threading.RLock()


class ChunkInputs:
    """The model, the data and the explainers: all that a worker needs, sent to it once."""

    def __init__(
        self, task: Task, explainers: Mapping[str, Explainer], known: KnownOutputs | None = None
    ) -> None:
        self.task, self.explainers = task, explainers
        self.known = known  # what the sender's model gives, for a worker to check its copy
        self._prepared: tuple[str, Explain] | None = None
        self._copies = threading.local()
        self._is_same: bool | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return ChunkInputs, (self.task, self.explainers, self.known)

    @property
    def is_same_model(self) -> bool:
        # Before Python 3.12, a cached property would make all threads take turns.
        if self._is_same is None:
            self._is_same = self.known is None or self.known.confirms(self.task.model.outputs)
        return self._is_same

    def prepared(self, label: str) -> Explain:
        if self._prepared is None or self._prepared[0] != label:
            self._prepared = label, self.explainers[label].prepare(self.task, self.task.seed)
        return self._prepared[1]

    def for_this_thread(self, label: str | None) -> tuple[ChunkInputs, bool]:
        """Return the thread's copy of the model and one explainer, and whether it shares state."""
        kept: dict[str, tuple[ChunkInputs, bool]] = vars(self._copies)
        key = repr(label)
        if key not in kept:
            kept.clear()
            kept[key] = self, True
            needed = {name: one for name, one in self.explainers.items() if name == label}
            with _TURN, suppress(TypeError):  # it cannot be copied again
                copy = Snapshot((self.task.model, needed), owned=True)
                model, explainers = copy.twin
                own = ChunkInputs(replace(self.task, model=model), explainers, self.known)
                kept[key] = own, copy.shares_state
        return kept[key]

    def forget(self) -> None:
        self._prepared, self._copies = None, threading.local()


def run_chunks(
    work: Callable[[ChunkInputs, Item], Floats],
    inputs: ChunkInputs,
    items: Sequence[Item],
    mapper: Mapper,
    confirm: Callable[[], None],
    label: str | None = None,
) -> Generator[Floats]:
    """Yield each item's result in order. `confirm` raises if one must not be kept."""
    local = mapper is in_turn
    if items and not local and inputs.known is None:
        model = inputs.task.model
        with _TURN, full_precision.hold():
            known = KnownOutputs.of(model.outputs, inputs.task.data, model.epsilon)
            # A random model agrees with no copy, nor with itself.
            inputs.known = known if known.confirms(model.outputs) else None
    with ExitStack() as stack:
        stack.callback(inputs.forget)
        if items and not inputs.task.model.no_gradients:  # torch takes the cores
            stack.enter_context(single_threaded_blas.hold())
        run = partial(_in_memory, work) if local else partial(_on_worker, work, label)
        for part in mapper(run, inputs, items):
            with nullcontext() if local else _TURN:
                confirm()
            yield part


def _on_worker(
    work: Callable[[ChunkInputs, Item], Floats], label: str | None, inputs: ChunkInputs, item: Item
) -> Floats:
    """A model may keep what it computes on itself, so no two threads may run the same one."""
    is_process = threading.current_thread() is threading.main_thread()
    own, shares_state = (inputs, False) if is_process else inputs.for_this_thread(label)
    with _TURN if shares_state else nullcontext(), full_precision.hold():
        if not own.is_same_model:
            raise ExecutorError(
                "A worker's copy of the model answers differently from the model, so something "
                "is lost in copying it. Leave executor out."
            )
        return _in_memory(work, own, item)


def _in_memory(
    work: Callable[[ChunkInputs, Item], Floats], inputs: ChunkInputs, item: Item
) -> Floats:
    with full_precision.hold():
        return inputs.task.model.within_memory(partial(work, inputs, item), inputs.forget)


def explain_chunk(inputs: ChunkInputs, item: tuple[str, Rows, bool]) -> Floats:
    try:
        return _explain_rows(inputs, *item)
    except NoShortcutError:  # the network takes another course on a batch of this size
        inputs.task.model.drop_shortcut()
        inputs.forget()
        return _explain_rows(inputs, *item)


def _explain_rows(inputs: ChunkInputs, label: str, rows: Rows, seed_globals: bool) -> Floats:
    task, explainer = inputs.task, inputs.explainers[label]
    values, targets = task.rows.values[rows], task.targets[rows]
    with generators_seeded(task.seed) if seed_globals else nullcontext():
        if explainer.shares_draws:
            return inputs.prepared(label)(values, targets)
        # No result may depend on the row's chunk, nor with a reference on its place in X.
        names = rows if task.data.reference is None else row_digests(values)
        seeds = [np.random.SeedSequence([task.seed, name]).generate_state(1)[0] for name in names]
        return np.vstack(
            [
                explainer.prepare(task, int(seed))(values[[k]], targets[[k]])
                for k, seed in enumerate(seeds)
            ]
        )


def explain_all(
    inputs: ChunkInputs,
    label: str,
    *,
    task_key: str | None,
    cache: Cache,
    executor: UserExecutor,
    watch: Watch,
    confirm: Callable[[], None],
) -> Floats:
    """Return a row of results for each row. `confirm` raises if a chunk must not be kept."""
    task, explainer = inputs.task, inputs.explainers[label]
    calls = explainer.calls_per_row(task)
    if calls is None:
        sources = np.arange(len(task.rows))
        chunks = [sources]
    else:
        sources = _first_with_same_result(task, explainer)
        chunks = _split(np.unique(sources), calls, task)
    identity = explainer.identity() if task_key else None
    backend = library_version(str(getattr(explainer, "backend", "")))
    asked = task.seed, task.perturbed, task.targets, task.elsewhere and task.elsewhere.values
    # Equal numbers can be laid out in other ways, and a function sees their labels and dtypes.
    form = [getattr(task.data, name, None) for name in ("axes", "picture", "container")]
    form += [task.rows.index, task.data.source] if calls is None else []
    prefix = None if identity is None else digest(task_key, identity, backend, asked, form)
    if calls is None and in_background() and explainer.uses_global_generators:
        prefix = None  # it will run unseeded, so its result is not the seed's
    keys = [digest(prefix, rows) if prefix else None for rows in chunks]

    width = task.data.feature_count * (1 + explainer.has_errors) + explainer.predicts
    result = np.empty((len(task.rows), width))
    missing = []
    for key, rows in zip(keys, chunks, strict=True):
        stored = cache.get(key)
        if stored is None:
            missing.append((key, rows))
        else:
            result[rows] = stored["attributions"]

    # In the background, the user's next cell could be drawing from the global generators.
    items = [(label, rows, calls is None and not in_background()) for _, rows in missing]
    mapper = in_turn if calls is None else executor.mapper(in_turn)
    # And it could change what their code reads.
    may_change = prefix and in_background() and isinstance(explainer, ByRow | Function)
    done = len(chunks) - len(missing)
    watch(done, len(chunks))
    with closing(run_chunks(explain_chunk, inputs, items, mapper, confirm, label)) as parts:
        for part, (key, rows) in zip(parts, missing, strict=True):
            if np.isfinite(part).all() and not (may_change and explainer.identity() != identity):
                cache.put(key, {"attributions": part})
            result[rows] = part
            done += 1
            watch(done, len(chunks))
    twins = np.flatnonzero(sources != np.arange(len(sources)))
    result[twins] = result[sources[twins]]
    return result


def _first_with_same_result(task: Task, explainer: Explainer) -> Rows:
    """Identical rows are explained once, so that rounding cannot set them apart."""
    if not explainer.shares_draws:
        return np.arange(len(task.rows))
    cases = task.rows.first_twin * task.outputs.shape[1] + task.targets
    _, first, case = np.unique(cases, return_index=True, return_inverse=True)
    return first[case]


def _split(rows: Rows, calls: int, task: Task) -> list[Rows]:
    """The cut depends on the task alone, so that any executor finds the same chunks cached."""
    capacity = task.model.evaluator.capacity
    batches = len(rows) * calls / capacity
    count = max(batches / _BATCHES_PER_CHUNK, min(_LEAST_CHUNKS, batches / 8))
    if task.model.no_gradients:
        count = max(count, min(_LEAST_CHUNKS, batches))
    widest = max(task.rows.values.shape[1], calls // 32)
    count = max(min(count, _MOST_CHUNKS), len(rows) * widest / _MOST_CHUNK_VALUES)
    return np.array_split(rows, int(np.clip(np.ceil(count), 1, len(rows))))
