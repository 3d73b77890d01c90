"""The explorer widget: its traits, and the background work that fills it in."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import traitlets

from .._inputs import checks
from .._study.background import BackgroundRun
from .._study.study import Study
from .base import PartsWidget, bundled, described
from .feed import Feed
from .typed_stops import TypedStops


class _Limit(traitlets.TraitType[float, float]):
    """A finite number from zero up, whose starting value comes from the background thread."""

    def get(self, widget: Any, _owner: Any = None) -> float:
        values = widget._trait_values
        if self.name not in values:
            # Unlike an ordinary default, this cannot overwrite a value set during the wait.
            values.setdefault(self.name, widget._starting_values()[self.name])
        return float(values[self.name])

    def validate(self, _widget: Any, value: Any) -> float:
        return checks.real_number(str(self.name), value, 0)


class Explorer(PartsWidget):
    """The widget that `explore` returns.

    Attributes
    ----------
    r : float
        The radius within which two rows are near. It starts at the median distance.
    lam : float
        The Lipschitz constant λ. It starts near the model's own.
    selection : list of int
        The positions of the selected rows.

    All three are traits: set, observe and link them. Reading a starting value waits until the
    model has been run on the rows, but never for an explainer.
    """

    _esm = bundled("explorer.js")
    _css = bundled("explorer.css")

    r = _Limit().tag(sync=True, awaited=True)
    lam = _Limit().tag(sync=True, awaited=True)
    selection = traitlets.Any().tag(sync=True)

    def __init__(
        self,
        run: BackgroundRun,
        *,
        rows: int,
        labels: list[str],
        panels: Sequence[str],
        limits: dict[str, float],
        show_progress: bool,
    ) -> None:
        self._run = run
        self._rows = rows
        self._labels = labels
        self._panels = list(panels)
        self._feed: Feed | None = None
        self._typed: TypedStops | None = None
        self._error: BaseException | None = None
        self._starting_values_settled = threading.Event()
        super().__init__()
        for name, value in limits.items():
            self.set_trait(name, value)
        self._publish_status("running")
        run.start(self._on_study, self._on_progress if show_progress else _ignore, self._on_end)

    @property
    def study(self) -> Study:
        """The numbers behind the widget. Waits until every explainer has finished."""
        return self._run.wait()

    def cancel(self) -> None:
        """Stop explaining, and keep what has finished."""
        self._run.cancel()

    def close(self) -> None:
        """Stop all work, remove the widget from the page and free its data."""
        self._run.cancel()
        if self._typed:
            self._typed.close()
        super().close()

    @traitlets.default("selection")
    def _starting_selection(self) -> list[int]:
        return []

    @traitlets.validate("selection")
    def _as_row_positions(self, proposal: dict[str, Any]) -> list[int]:
        return row_positions(proposal["value"], self._rows)

    @traitlets.observe("r", "lam")
    def _request_stops(self, _change: Any = None) -> None:
        if self._typed and self._starting_values_settled.is_set():
            self._typed.want(self.r, self.lam)

    def _starting_values(self) -> dict[str, float]:
        self._starting_values_settled.wait()
        if self._feed is None:
            raise RuntimeError(
                "r and lam have no starting values, because the run "
                + (f"failed: {self._error}" if self._error else "was cancelled first.")
            ) from self._error
        return {"r": self._feed.median, "lam": self._feed.first_lam}

    def _on_study(self, study: Study) -> None:
        if self._feed is None:
            self._feed = Feed(study, self._labels, self._publish)
            self._typed = TypedStops(self._feed, self._show_problem)
            self._starting_values_settled.set()
            # Reading a trait makes its starting value the current one, unless the user was first.
            _ = self.r, self.lam
            self.send_state(["r", "lam"])
        self._feed.add(study, self._run.watch("Comparing pairs"))
        self._publish_status("running")
        self._request_stops()

    def _on_progress(self, label: str, fraction: float) -> None:
        self._publish({"progress": {"label": label, "fraction": fraction}})

    def _on_end(self, error: BaseException | None) -> None:
        self._error = error
        self._starting_values_settled.set()
        self._publish_status("failed" if error else "cancelled" if self._run.cancelled else "done")

    def _publish_status(self, state: str) -> None:
        record = self._feed.study._record if self._feed else None
        sent = self._feed.sent if self._feed else []
        skipped = dict(record.skipped) if record else {}
        missing = [name for name in self._labels if name not in sent and name not in skipped]
        if state != "running":
            skipped |= {name: f"The explainer {name!r} did not finish." for name in missing}
        status = {
            "state": state,
            "panels": self._panels,
            "names": sent,
            "waiting": missing if state == "running" else [],
            "skipped": list(skipped.values()),
            "notes": record.notes if record else [],
            "error": self._error and described(self._error),
        }
        self._publish({"status": status})

    def _hear(self, message: dict[str, Any]) -> None:
        if message.get("cancel"):
            self.cancel()

    def _answer(self, question: dict[str, Any]) -> Any:
        if self._feed is None:
            raise RuntimeError("The model has not been run yet.")
        return self._feed.answer(question)


def row_positions(selection: Any, rows: int) -> list[int]:
    """Return the distinct positions in a list, an array or a mask of the rows, in their order."""
    chosen = checks.as_numpy(sorted(selection) if isinstance(selection, set) else selection)
    if chosen.dtype == bool and chosen.shape == (rows,):
        chosen = np.flatnonzero(chosen)
    if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "iu"):
        raise TypeError(
            f"selection must be a list of row positions, or a mask of all {rows:,} rows; "
            f"got {selection!r:.80}."
        )
    outside = chosen[(chosen < 0) | (chosen >= rows)]
    if outside.size:
        raise ValueError(
            f"selection must hold row positions from 0 to {rows - 1}; got {checks.listed(outside)}."
        )
    return list(dict.fromkeys(chosen.tolist()))


def _ignore(_label: str, _fraction: float) -> None:
    """Report no progress."""
