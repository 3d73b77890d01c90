"""The widgets that follow training: `Replay` for any runs, and `Watch` for the loop's own."""

from __future__ import annotations

import itertools
import threading
import time
from typing import Any

import numpy as np
import pandas as pd
import traitlets
from IPython.core.getipython import get_ipython

from ..._basics import checks
from ..._basics.wording import counted
from ..._metrics.tables import Floats
from ..._study.study import Study
from ..._study.training.checkpoints import Checkpoint
from ..._study.training.run import Run
from ..shared import stops
from ..shared.base import PartsWidget
from ..shared.codec import Payload
from ..shared.scatter import Plane
from ..shared.still import Still
from . import payloads

# A browser falls behind a loop that sends it every step.
_PAUSE_SECONDS = 0.15
# As many rows as this would get few radii in an explorer. Every step holds a table for each.
_LOAD = 30_000


class Replay(PartsWidget):
    """Training runs under one step, r and λ. `compare` returns it for several watches.

    Attributes
    ----------
    r, lam : float
        The radius and the Lipschitz constant λ. They may be None before the first step.
    shown_step : int or None
        The step on show. None follows the latest.
    explainer : str
        The explainer in focus.
    presenting : bool
        Whether everything is drawn large, for a projector.

    All are traits: set, observe and link them.
    """

    _bundle = "watch"
    _title = "Training"

    r = traitlets.Any().tag(sync=True)
    lam = traitlets.Any().tag(sync=True)
    shown_step = traitlets.Any().tag(sync=True)
    explainer = traitlets.Any().tag(sync=True)

    def __init__(self, runs: dict[str, Run], r: Any, lam: Any, notes: list[str]) -> None:
        r, lam = _checked("r", r), _checked("lam", lam)
        self._runs, self._notes, self._lock = runs, notes, threading.RLock()
        self._names: list[str] = []
        self._planes: dict[str, Plane] = {}
        self._radii = self._lams = np.empty(0)
        self._own_stops: tuple[Floats, Floats] | None = None
        # A part's name is used again once its step is thinned out, which bounds the browser too.
        self._frames: dict[Checkpoint, tuple[int, Payload]] = {}
        self._unsent: dict[str, Payload] = {}
        self._timer: threading.Timer | None = None
        self._sent_at, self._still_is_stale = 0.0, False
        super().__init__()
        self.r, self.lam = r, lam
        self._refresh()
        self.observe(self._add_stops, ["r", "lam"])
        for run in runs.values():
            run.listeners.append(self._refresh)
        if shell := get_ipython():  # drawing stills in mid-cell would slow the loop
            shell.events.register("post_execute", self._after_a_cell)

    @property
    def notes(self) -> list[str]:
        """What the widget says of divergence, of thinned steps and of the rows that it measures."""
        named = len(self._runs) > 1
        own = (f"{k}: " * named + note for k, run in self._runs.items() for note in run.notes)
        return [*own, *self._notes]

    def history(self) -> pd.DataFrame:
        """Return a row for each kept step, and with several runs for each run and step.

        The columns are your own numbers; ``stable_rank``, of the last hidden layer;
        ``lipschitz_lower`` and ``lipschitz_upper``; for each explainer ``NAME_astuteness`` at the
        current r and λ, ``NAME_change`` under a nudge and ``NAME_stable_rank``;
        ``stable_rank[LAYER]`` for each layer; and ``diverged``. ``attrs["notes"]`` has `notes`.
        """
        each = self._histories()
        table = pd.concat(each, names=["run"]) if len(each) > 1 else next(iter(each.values()))
        table.attrs["notes"] = self.notes
        return table

    def close(self) -> None:
        """Remove the widget from the page."""
        if self.comm is not None:
            for run in self._runs.values():
                run.listeners.remove(self._refresh)
            if shell := get_ipython():
                shell.events.unregister("post_execute", self._after_a_cell)
        super().close()
        self._frames = {}

    def _histories(self) -> dict[str, pd.DataFrame]:
        found = {}
        for label, run in self._runs.items():
            kept = run.checkpoints
            index = pd.Index([one.step for one in kept], dtype=int, name="step")
            own = pd.DataFrame([one.numbers for one in kept], index, dtype=float)
            measured = pd.DataFrame([self._row(one) for one in kept], index, dtype=float)
            diverged = pd.Series([one.diverged for one in kept], index, bool, "diverged")
            found[label] = pd.concat([own, measured, diverged], axis=1)
        return found

    def _row(self, one: Checkpoint) -> dict[str, float]:
        row = dict(vars(one.network))
        layers = {f"stable_rank[{name}]": rank for name, rank in row.pop("layers").items()}
        tables = one.record and payloads.tables(
            one.record, np.array([self.r]), np.array([self.lam])
        )
        for name in self._names:
            table = tables.get(name) if tables else None
            row[f"{name}_astuteness"] = table.astuteness[0, 0] if table else np.nan
            row[f"{name}_change"] = one.changes.get(name, np.nan)
            row[f"{name}_stable_rank"] = one.ranks.get(name, np.nan)
        return row | layers

    def _refresh(self) -> None:
        """Make the frames that are new, and send them soon."""
        with self._lock:
            if self._own_stops is None and all(run.gauge for run in self._runs.values()):
                self._begin()
            kept = {one: label for label, run in self._runs.items() for one in run.checkpoints}
            self._frames = {one: own for one, own in self._frames.items() if one in kept}
            used = {slot for slot, _ in self._frames.values()}
            free = (slot for slot in itertools.count() if slot not in used)
            for one in [one for one in kept if one not in self._frames]:
                frame = payloads.frame(one, self._planes.get(kept[one]), self._radii, self._lams)
                slot, _ = self._frames[one] = next(free), frame
                self._unsent[f"frame:{slot}"] = frame
            self._unsent["timeline"], self._still_is_stale = self._timeline(), True
            if (wait := self._sent_at + _PAUSE_SECONDS - time.monotonic()) <= 0:
                self._flush()
            elif self._timer is None:
                self._timer = threading.Timer(wait, self._flush)
                self._timer.name, self._timer.daemon = "xaiwidgets-watch", True
                self._timer.start()

    def _begin(self) -> None:
        """Fix the stops and the starting values, which then hold for the whole of training."""
        gauges = {label: run.gauge for label, run in self._runs.items() if run.gauge}
        records = [one.first.record for one in gauges.values()]
        self._names = list(dict.fromkeys(name for one in gauges.values() for name in one.names))
        self._planes = {
            label: Plane(one.data, with_features=one.data.feature_count <= 2)
            for label, one in zip(gauges, records, strict=True)
        }
        first = next(iter(gauges.values())).first
        median = first.pairs.default_radius or 1.0
        lams = np.append(0, stops.lam_stops(1 / median)[1::2])
        # An untrained model is flat. A trained one changes by about 1 over the median distance.
        ratios = (first.pairs.sample_ratios(name) for name in first.record.attributions)
        typical = max(stops.first_lam(ratios), 1 / median)
        self.r = median if self.r is None else self.r
        self.lam = lams[np.abs(lams - typical).argmin()] if self.lam is None else self.lam
        self.explainer = self.explainer if self.explainer in self._names else self._names[0]
        self._own_stops = first.pairs.slider_radii(_LOAD), lams
        self._overview = {
            "series": payloads.series(records, self._names),
            "planes": [plane.payload for plane in self._planes.values()],
            "median": median,
        }
        self._set_stops()

    def _set_stops(self) -> None:
        assert self._own_stops is not None
        radii, lams = self._own_stops
        self._radii, self._lams = np.union1d(radii, self.r), np.union1d(lams, self.lam)
        self._unsent["overview"] = self._overview | {"radii": self._radii, "lams": self._lams}
        self._frames = {}

    def _add_stops(self, _change: Any) -> None:
        """A value set in Python becomes a stop, for which every kept step is counted again."""
        with self._lock:
            if self._own_stops and not (self.r in self._radii and self.lam in self._lams):
                self._set_stops()
                self._refresh()
                self._flush()

    def _timeline(self) -> Payload:
        runs = self._runs.items()
        records = [one.record for _, run in runs for one in run.checkpoints[::-1] if one.record]
        return {
            "runs": [
                {"name": label, "slots": [self._frames[one][0] for one in run.checkpoints]}
                for label, run in runs
            ],
            "facts": payloads.header(records[0]) if records else [],
            "notes": self.notes,
        }

    def _flush(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            parts, self._unsent, self._timer = self._unsent, {}, None
            if parts:
                self._publish(parts)
                self._sent_at = time.monotonic()

    def _after_a_cell(self) -> None:
        self._flush()
        if self._still_is_stale:
            self._still_is_stale = False
            self._stills.outdate()

    def _for_page(self) -> dict[str, Any]:
        self._flush()
        return {}

    def _still(self) -> Still:
        from .still import still_of  # which loads matplotlib

        steps = max(run.steps for run in self._runs.values())
        at = f" Astuteness is at r = {self.r:.3g} and λ = {self.lam:.3g}." if self._names else ""
        text = " ".join([f"{counted(steps, 'step')} of training.{at}", *self.notes])
        return still_of(self._histories(), text)

    @traitlets.validate("r", "lam")
    def _as_number(self, proposal: dict[str, Any]) -> float | None:
        name, value = proposal["trait"].name, proposal["value"]
        return checks.real_number(name, value, 0) if self._names else _checked(name, value)

    @traitlets.validate("shown_step")
    def _as_step(self, proposal: dict[str, Any]) -> int | None:
        value = proposal["value"]
        return None if value is None else checks.whole_number("shown_step", value, 0)

    @traitlets.validate("explainer")
    def _as_explainer(self, proposal: dict[str, Any]) -> str:
        checks.one_of("explainer", proposal["value"], self._names or [str(proposal["value"])])
        return str(proposal["value"])


class Watch(Replay):
    """The widget that `watch` returns. It has the traits of `Replay`."""

    def __init__(self, run: Run, r: Any, lam: Any) -> None:
        self._run = run
        super().__init__({"model": run}, r, lam, [])

    def __repr__(self) -> str:
        return " ".join([f"<Watch widget, {counted(self._run.steps, 'step')}>", *self.notes])

    def step(self, /, **numbers: Any) -> None:
        """Measure a copy of the model as it is now, and plot any named numbers, such as a loss.

        Steps count from 0. A model that has diverged is shown as such, and raises no error.
        """
        self._run.step(numbers)

    def study(self, step: int = -1) -> Study:
        """Return the `Study` of a kept step, with a copy of the model as it was then."""
        return self._run.study(step)


def run_of(watch: Watch) -> Run:
    return watch._run  # noqa: SLF001  # the one way out


def _checked(name: str, value: Any) -> float | None:
    return None if value is None else checks.real_number(name, value, 0)
