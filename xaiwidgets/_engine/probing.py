"""Asking the model a question: how many probes that takes, and running them in cached rounds."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .._inputs.data import Floats
from .._inputs.own_levels import without_other_levels
from .._metrics.spot_checks import RUNS, Cells, Rounds, choose_cells
from .._models.classes import Integers
from .._models.model import is_out_of_memory
from .._models.object_graph import ObjectGraph
from ..explainers._estimands.base import Estimand, Probes, UnanswerableError
from .chunks import ChunkInputs
from .live import LiveModel

# The most calls of the model for one question, and the most numbers that they may take in.
_MOST_CALLS, _MOST_VALUES = 2**22, 2**30
_DEAR = 4  # how many times fewer a photograph gets, since its model is deep too
_FIRST_CALLS = 2**14
_FIRST_DEAR_PROBES = 4  # a few texts need not use up the first round's calls
_FEWEST_ROWS, _MOST_ROWS = 24, 400
_FEATURE_COUNTS = (4096, 1024, 256, 64, 16, 4)
_CHUNK_CALLS, _CHUNK_VALUES = 2**15, 2**21
# An answer within this many roundings of the output is no answer.
_ROUNDINGS = 16
# On two cores, roughly: for a call, for each number that it takes in, and each use of a weight.
_CALL_SECONDS, _VALUE_SECONDS, _WEIGHT_SECONDS = 2e-6, 7e-9, 3e-11


class _Chunk(NamedTuple):
    estimand: Estimand
    by_gradient: bool
    runs: int
    rows: Integers
    features: Integers
    groups: Integers  # of each probe, ascending: its place in `rows` × `runs` + its run
    shares: Floats
    seed: list[int]


def calls_in(live: LiveModel, seconds: float) -> int:
    """Return about how many calls of the model take this long. No clock is read, so it repeats."""
    model, data = live.task.model, live.task.data
    modules = ObjectGraph(model.user).modules()
    weights = sum(one.numel() for one in {w for module in modules for w in module.parameters()})
    width = data.values.shape[1]
    # A weight meets each word of a text, and many places in a picture.
    uses = data.usual_players() if data.ragged else max(1, width / 1000)
    each = _CALL_SECONDS + _VALUE_SECONDS * width + _WEIGHT_SECONDS * weights * uses
    return min(int(seconds / each), model.most_calls)


class Prober:
    """One question's sample of cells, and what has been measured of them so far."""

    def __init__(
        self,
        live: LiveModel,
        estimand: Estimand,
        claims: Sequence[Floats],
        most_rows: int = _MOST_ROWS,
        budget: int = _MOST_CALLS,
    ) -> None:
        """`claims` are the attributions to be judged, in the model's units.

        The first round keeps to `budget` calls, if one probe of the fewest rows does.
        """
        self._live, self.estimand, data = live, estimand, live.task.data
        self._by_gradient = estimand.uses_gradients and live.has_true_gradients
        most_values = _MOST_VALUES // (_DEAR if data.player_noun else 1)
        self.limit = min(
            _MOST_CALLS, live.task.model.most_calls, most_values // data.values.shape[1]
        )
        certain = estimand.is_certain(data, by_gradient=self._by_gradient)
        self._certain = certain and live.detector.repeatable
        self._runs = 1 if self._certain else RUNS  # that are made; the rest would be the same

        def cost(features: int) -> int:
            count = min(features, data.feature_count)
            return self._runs * estimand.calls(data, count, by_gradient=self._by_gradient)

        # One probe of every row and run may take an eighth of the limit.
        room, fewest = self.limit // 8, min(len(data), _FEWEST_ROWS)
        features = next((m for m in _FEATURE_COUNTS if fewest * cost(m) <= room), 4)
        room = min(room, budget)
        rows = int(np.clip(room // cost(features), fewest, most_rows))
        self._units, self._calls = estimand.units(data), cost(features) // self._runs
        task = live.task
        self.cells = choose_cells(claims, self._units, task.explained, rows, features, task.seed)
        self._pass_calls = len(self.cells.rows) * cost(features)
        first = 1 if self._certain else max(1, min(_FIRST_CALLS, room) // self._pass_calls)
        first = min(first, _FIRST_DEAR_PROBES) if data.player_noun else first
        self.rounds = Rounds(self.cells, self._round, first)

    def claimed(self, rows: Floats) -> Floats:
        """Return what attributions of the sampled rows claim for the sampled cells."""
        return np.take_along_axis(rows * self._units, self.cells.features, axis=1)

    @property
    def has_signal(self) -> bool:
        return bool(np.abs(self.rounds.truth.mean).max() > _ROUNDINGS * self._live.task.rounding)

    @property
    def calls(self) -> int:
        return self.rounds.probes * self._pass_calls

    def can_refine(self, budget: int) -> bool:
        """Tell whether one more round fits in this many calls."""
        return not self._certain and 4 * self.calls <= budget

    def _round(self, counts: Integers, number: int) -> Floats:
        asked = self.estimand, self.cells, counts, number, self._live.task.seed
        runs = self._live.cached(
            ("probes", asked), partial(self._probe, self.cells, counts, number)
        )
        if not np.isfinite(runs).all():
            raise UnanswerableError("the model returns NaN or infinity near the rows")
        return runs

    def _probe(self, cells: Cells, counts: Integers, number: int) -> Floats:
        task, runs = self._live.task, self._runs
        each = counts.repeat(runs)
        seed, groups = [task.seed, 5, number], np.arange(len(each)).repeat(each)
        places = np.arange(len(groups)) - (np.cumsum(each) - each)[groups]
        shares = (places + np.random.default_rng(seed).random(len(groups))) / each[groups]
        calls = min(_CHUNK_CALLS, _CHUNK_VALUES // task.data.values.shape[1], self.limit // 32)
        # Pieces are built a batch at a time, and a row's runs share many of their points.
        calls = (
            max(calls, runs * self._calls)
            if task.data.player_noun and not self.estimand.uses_gradients
            else calls
        )
        step, chunks, firsts = max(1, calls // self._calls), [], []
        for start in range(0, len(groups), step):
            some = groups[start : start + step]
            span = slice(some[0] // runs, some[-1] // runs + 1)
            rows = cells.rows[span], cells.features[span], some - span.start * runs
            own = shares[start : start + step], [*seed, start + 1]
            chunks.append(_Chunk(self.estimand, self._by_gradient, runs, *rows, *own))
            firsts.append(some[0])
        totals = np.zeros((len(each), cells.features.shape[1]))
        label = f"Measuring the {self.estimand.title}"
        for first, sums in zip(firsts, self._live.spread(_sums, chunks, label), strict=True):
            totals[first : first + len(sums)] += sums
        means = (totals / each[:, None]).reshape(len(counts), runs, -1).swapaxes(0, 1)
        return means.repeat(RUNS // runs, axis=0)


def _sums(inputs: ChunkInputs, chunk: _Chunk) -> Floats:
    """Return the sum of the measurements in each of the chunk's groups."""
    places, generator = chunk.groups // chunk.runs, np.random.default_rng(chunk.seed)
    rows, features = chunk.rows[places], chunk.features[places]
    probes = Probes(inputs.task, rows, features, chunk.shares, generator, chunk.by_gradient)
    try:
        with np.errstate(all="ignore"):
            found = chunk.estimand.measure(probes)
    except UnanswerableError:
        raise
    except Exception as error:
        if is_out_of_memory(error):
            raise
        said = without_other_levels(str(error), inputs.task.data, quoted=False)
        raise UnanswerableError(f"the model fails near the rows ({said})") from error
    return np.add.reduceat(found, np.flatnonzero(np.diff(chunk.groups, prepend=-1)))
