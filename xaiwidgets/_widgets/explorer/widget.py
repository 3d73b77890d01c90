"""The explorer widget: its traits, and which study it shows."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import traitlets

from ..._analysis.record import Record
from ..._basics import checks
from ..._basics.names import MODEL
from ..._inputs.own_form import own_rows
from ..._study.plan import Plan
from ..._study.study import Study, analysis_of
from ..._views.panels import JUDGING, PANELS, ROWS_TAB, Layout, opened_panels, still_panels
from ..._views.state import Settings, ViewState
from ..shared import interrupts
from ..shared.base import PartsWidget
from ..shared.still import Still
from . import downloads, offline, sampling
from .checks.runner import CheckRunner
from .choices import Choices, Chosen
from .feed import Feed
from .limits import Limits, same_radii
from .panel import Panel
from .session import Session

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Finished studies that the header's menus can return to without any work.
_REMEMBERED = 4


# What `view` holds besides the panels' settings and the menus.
_OWN_TRAITS = ("r", "lam", "selection", "presenting")


class _Limit(traitlets.TraitType):  # type: ignore[type-arg]  # not generic in traitlets 5.7
    """A finite number from zero up, whose starting value comes from the background thread."""

    def get(self, widget: Any, _owner: Any = None) -> float:
        values = widget._trait_values  # noqa: SLF001  # traitlets' own store
        if self.name not in values:
            # Unlike an ordinary default, this cannot overwrite a value set during the wait.
            values.setdefault(self.name, widget.trait_defaults(self.name))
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
    presenting : bool
        Whether everything is drawn large, for a projector.

    view : dict
        All that has been set: those four, the explainer in ``focus``, the open ``tab``, how each
        panel is set, and the header's ``menus``. Figures, stills, pages and a reload follow it.
        Assigning a dict changes the keys that it has.

    All are traits: set, observe and link them. Reading a starting value waits until the
    model has been run on the rows, but never for an explainer.
    """

    _bundle = "explorer"
    _title = "How stable are these explanations?"

    r = _Limit().tag(sync=True, awaited=True)
    lam = _Limit().tag(sync=True, awaited=True)
    selection = traitlets.Any().tag(sync=True)
    view = traitlets.Any()
    _settings = traitlets.Any().tag(sync=True)
    _interruptible = traitlets.Bool().tag(sync=True)

    def __init__(
        self, source: Plan | Study, layout: Layout, *, limits: dict[str, float], show_progress: bool
    ) -> None:
        self._layout, self._show_progress = layout, show_progress
        self._choices = Choices(source)
        self._chosen = self._shown_choice = self._choices.first
        # A change of the menus that was cancelled before it had anything to show.
        self._abandoned: tuple[Chosen, Plan | Study] | None = None
        # The page keeps the last study until the next has something to draw.
        self._session = self._shown = self._new_session(source)
        self._sessions = {self._chosen: self._session}
        self._data = self._session.first.record.data
        self._limits = Limits(self._session.first.record)
        self._has_started = False
        self._checks = CheckRunner(self._publish, lambda: analysis_of(self.study))
        self._panels: list[Panel] = []
        self._mirroring = threading.local()
        super().__init__()
        self._interruptible = interrupts.listen(self._widget_id, self.cancel)
        for name, value in limits.items():
            self.set_trait(name, value)
        self._session.start()

    @property
    def study(self) -> Study:
        """The numbers behind the widget. Waits until every explainer has finished."""
        while True:
            session = self._session
            study = session.run.wait()
            if session is self._session:
                return study

    @property
    def selected_rows(self) -> Any:
        """The selected rows, in the form in which X was given."""
        return own_rows(self._data, np.array(self.selection, dtype=np.intp))

    def panel(self, name: str) -> Panel:
        """Return one panel as a widget of its own, for another cell or an ipywidgets layout.

        It stays linked to this explorer and its other panels. `name` is ``"sliders"``, or any
        that ``explore(panels=...)`` takes.
        """
        checks.one_of("name", name, ["sliders", *PANELS])
        if name in JUDGING and not self._layout.judges:
            raise ValueError(f'This explorer makes no verdict. Add "{name}" to its panels.')
        show = partial(self._stills.show, partial(self._panel_still, name))
        self._panels.append(Panel(self._widget_id, self.model_id, name, show))
        return self._panels[-1]

    def figure(self) -> Figure:
        """Return the panels on the screen, as they are set now, as a matplotlib figure."""
        tab = self._settings["tab"]
        tab = ROWS_TAB if tab is None and self.selection else tab
        opened = opened_panels(
            tab if tab in self._layout.tabs else None, more=self._settings["more"]
        )
        return self._figure([*self._layout.panels, *opened])

    def cancel(self) -> None:
        """Stop explaining, and keep what has finished."""
        self._session.run.job.stop()

    def resume(self) -> None:
        """Go on from where `cancel` stopped."""
        if self.comm is None or not (self._abandoned or self._session.run.job.stopped.is_set()):
            return
        self._session.run.job.wait()
        if self._abandoned:
            self._turn_to(self._abandoned[0], self._new_session(self._abandoned[1]))
        elif self._session.state == "cancelled":
            self._turn_to(self._chosen, self._new_session(self._session.source))

    def close(self) -> None:
        """Stop all work, remove the widget from the page and free its data."""
        super().close()
        interrupts.forget(self._widget_id)
        self._checks.close()
        for panel in self._panels:
            panel.close()
        for session in self._sessions.values():
            session.close()
        self._sessions, self._shown = {}, self._session

    @traitlets.default("r")
    def _starting_r(self) -> float:
        return self._settled_feed().first_r

    @traitlets.default("lam")
    def _starting_lam(self) -> float:
        return self._settled_feed().first_lam

    @traitlets.default("selection")
    def _starting_selection(self) -> list[int]:
        return []

    @traitlets.default("_settings")
    def _starting_settings(self) -> dict[str, Any]:
        return Settings().as_dict()

    @traitlets.default("view")
    def _whole_view(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in _OWN_TRAITS}
        return {**own, **deepcopy(self._settings), "menus": self._choices.labels(self._chosen)}

    @traitlets.validate("_settings")
    def _as_settings(self, proposal: dict[str, Any]) -> dict[str, Any]:
        record, names = self._session.first.record, self._session.run.labels
        return Settings().updated(proposal["value"], record, [*names, *record.channels]).as_dict()

    @traitlets.validate("view")
    def _as_view(self, proposal: dict[str, Any]) -> dict[str, Any]:
        """Check all of it, and then hand each part to its owner."""
        given = proposal["value"]
        if not isinstance(given, Mapping):
            raise TypeError(
                f'view must be a dict, such as {{"normalised": True}}; got {given!r:.60}.'
            )
        if vars(self._mirroring):
            return dict(given)
        rest = {key: one for key, one in given.items() if key not in (*_OWN_TRAITS, "menus")}
        settings = self._as_settings({"value": self._settings | rest})
        chosen = self._choices.with_labels(self._chosen, given.get("menus", {}))
        for name in {"r", "lam"} & given.keys():
            checks.real_number(name, given[name], 0)
        self._as_row_positions({"value": given.get("selection", [])})
        with self._unmirrored():
            if chosen != self._chosen:
                self._choose(chosen)
                if {"r", "lam"} & given.keys():  # which the new study would otherwise overwrite
                    _ = self.study
                    self._errands.submit(lambda: None).wait()
            for name in _OWN_TRAITS:
                if name in given:
                    setattr(self, name, given[name])
            self._settings = settings
        return dict(self._whole_view())

    @traitlets.observe(*_OWN_TRAITS, "_settings")
    def _mirror(self, _change: Any = None) -> None:
        self._stills.outdate()
        # Until someone has read or observed it, there is nothing to keep in step.
        wanted = self.trait_has_value("view") or self._trait_notifiers.get("view")
        if wanted and not vars(self._mirroring) and self._has_started:
            with self._unmirrored():
                self.view = self._whole_view()

    @contextmanager
    def _unmirrored(self) -> Iterator[None]:
        self._mirroring.now = True
        try:
            yield
        finally:
            del self._mirroring.now

    @traitlets.validate("selection")
    def _as_row_positions(self, proposal: dict[str, Any]) -> list[int]:
        return checks.positions("selection", proposal["value"], len(self._data))

    @traitlets.validate("r")
    def _as_usable_radius(self, proposal: dict[str, Any]) -> float:
        first, r = self._session.first, float(proposal["value"])
        first.pairs.require_radius(r)
        sampling.sample_on_this_thread(first, [r])
        return r

    @traitlets.observe("r", "lam")
    def _request_stops(self, _change: Any = None) -> None:
        if self._has_started and self._shown is self._session:
            self._session.want_stops(self.r, self.lam)

    def _settled_feed(self) -> Feed:
        session = self._session
        session.settled.wait()
        if session.feed is None:
            raise RuntimeError(
                "r and lam have no starting values, because the run "
                + (f"failed: {session.error}" if session.error else "was cancelled first.")
            ) from session.error
        return session.feed

    def _hear(self, message: dict[str, Any]) -> None:
        match message:
            case {"cancel": True}:
                self.cancel()
            case {"resume": True}:
                self.resume()
            case {"check": check}:
                self._checks.handle(check, draws_globally=self._session.draws_globally)
            case {"intervals": request}:
                self._shown.want_intervals(request)
            case {"choose": option, "position": position}:
                self._choose(self._choices.after(self._chosen, option, position))
            case _:
                super()._hear(message)

    def _answer(self, question: dict[str, Any]) -> Any:
        if question.get("kind") == "export":
            return self._errands.submit(partial(self._export, question["format"], self._session))
        return self._shown.answer(question)

    def _for_page(self) -> dict[str, Any]:
        _ = self.study
        self._session.serve_stops(self.r, self.lam)
        return offline.parts(
            self._session.feed, dict(self._session.parts), self.r, self.lam, self._checks.finished
        )

    def _still(self) -> Still:
        figure = self._figure(still_panels(len(self._data), self._layout))
        analysis = analysis_of(self.study)
        return offline.still(analysis, self.r, figure, with_verdict=self._session.has_verdict)

    def _panel_still(self, name: str) -> Still:
        if name == "sliders":
            return Still(
                None, None, f"The sliders stood at r = {self.r:.5g} and λ = {self.lam:.5g}."
            )
        return Still(self._figure([name]), None, f"{PANELS[name].title}, at r = {self.r:.5g}.")

    def _state(self) -> ViewState:
        """Wait for the work to end, and return what is on the screen."""
        names, feed = analysis_of(self.study).space.names, self._session.feed
        own = dict(self._settings)
        own["focus"] = next(
            one for one in [own["focus"], feed and feed.lead, *names] if one in names
        )
        own["beside"] = own["beside"] if own["beside"] in names else None
        return ViewState(
            **own, r=self.r, lam=self.lam, selection=self.selection, checks=self._checks.finished
        )

    def _figure(self, panels: list[str]) -> Figure:
        from ...plots._sheet import sheet  # which loads matplotlib

        view, analysis = self._state(), analysis_of(self.study)
        shown = [name for name in panels if self._session.has_verdict or name not in JUDGING]
        return sheet(analysis, view, shown)

    def _export(self, extension: str, session: Session) -> Any:
        study = self.study
        cancelled = session.state == "cancelled" and not session.has_verdict
        found = downloads.file(
            extension, study, self._state(), self._page, self.figure, cancelled=cancelled
        )
        if session is not self._session:
            raise ValueError("The settings changed before the file was ready. Export it again.")
        return found

    def _new_session(self, source: Plan | Study) -> Session:
        return Session(source, self._layout, self._receive, show_progress=self._show_progress)

    def _choose(self, chosen: Chosen) -> None:
        """Turn to the study that the header's menus now describe."""
        done = {key: one for key, one in self._sessions.items() if one.state == "done"}
        if not (session := done.get(chosen)):
            try:
                studies = {key: one.run.wait() for key, one in done.items()}
                session = self._new_session(self._choices.source(chosen, studies))
            except Exception:
                self._publish(self._menus())  # puts the menu back
                raise
        self._turn_to(chosen, session)

    def _turn_to(self, chosen: Chosen, session: Session, *, back: bool = False) -> None:
        """With `back`, the session is the one still shown, since its successor was cancelled."""
        if same_radii(session.first.record, self._limits.record):
            sampling.sample_on_this_thread(session.first, [self.r])
        with self._publishing:
            previous, left = self._session, self._chosen
            self._abandoned = (left, previous.source) if back and left != chosen else None
            self._session, self._chosen = session, chosen
            self._publish({**self._menus(), "problem": None, "progress": None})
        previous.pause()
        self._remember(chosen, session)
        self._checks.turn(
            left, chosen, [key for key, one in self._sessions.items() if one.state == "done"]
        )
        if session.state == "done":
            self._receive(session, {"status": session.parts["status"]})
        elif back:
            self._receive(session, dict(session.parts))
        else:
            session.start()
        self._mirror()

    def _remember(self, chosen: Chosen, session: Session) -> None:
        kept = {
            key: other
            for key, other in self._sessions.items()
            if key != chosen and other.state == "done"
        }
        self._sessions = dict([*kept.items(), (chosen, session)][-_REMEMBERED:])

    def _menus(self) -> dict[str, Any]:
        menus = self._choices.payload(self._chosen)
        changing, cancelled = self._shown_choice != self._chosen, self._abandoned is not None
        return {"choices": {"menus": menus, "changing": changing, "cancelled": cancelled}}

    def _may_replace(self, status: dict[str, Any]) -> bool:
        """Whether the session at work has enough to take the place of the one on the page."""
        if status["state"] in ("done", "failed"):
            return True
        if self._shown_choice != self._chosen:
            return bool(set(status["names"]) - {MODEL})
        return set(status["names"]) >= set(self._shown.parts["status"]["names"])

    def _receive(self, session: Session, parts: dict[str, Any]) -> None:
        """Take parts from any session, on any thread, and pass on those that belong on the page."""
        with self._publishing:
            if self.comm is None:
                return
            session.parts |= {name: part for name, part in parts.items() if name != "problem"}
            if session is not self._session:
                return
            status = parts.get("status")
            if session is self._shown or "progress" in parts:
                self._publish(parts)
            elif status and self._may_replace(status):
                gone = dict.fromkeys(self._shown.parts)
                self._shown, self._shown_choice = session, self._chosen
                self._publish(gone | session.parts | self._menus())
            elif status and self._shown_choice == self._chosen:  # it was resumed
                self._publish({"status": self._shown.parts["status"] | {"state": "running"}})
            shown = self._shown
        if session is not shown and session.state == "cancelled" and status:
            self._turn_to(self._shown_choice, shown, back=True)
        if session is not shown or session.feed is None:
            return
        # Outside the lock, since the user's observers run.
        if not self._has_started:
            # Reading a trait makes its starting value the current one, unless the user was first.
            _ = self.r, self.lam
            self.send_state(["r", "lam"])
            self._has_started = True
            self._publish(self._menus())
        if "verdicts" in parts:
            self._errands.submit(partial(self._fit_lam, session.feed))
        if status:
            self._follow_units(session.first.record, session.feed)
            self._request_stops()

    def _fit_lam(self, feed: Feed) -> None:
        if self.lam == feed.guessed_lam != feed.first_lam:  # nobody has moved it
            self._set_limits({"lam": feed.first_lam})

    def _follow_units(self, record: Record, feed: Feed) -> None:
        if values := self._limits.after(record, feed, self.r, self.lam):
            # Not on the run's thread, where an observer that read `study` would wait for itself.
            self._errands.submit(lambda: self._set_limits(values))

    def _set_limits(self, values: dict[str, float]) -> None:
        for name, value in values.items():
            try:
                setattr(self, name, value)
            except Exception as error:  # noqa: BLE001  # an observer's error belongs to no cell
                self._show_problem(error)
