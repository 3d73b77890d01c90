"""Which study an explorer shows, as its menus change and its work is cancelled or resumed."""

from __future__ import annotations

import threading
from collections.abc import Callable

from ..._basics.names import MODEL
from ..._study.plan import Plan
from ..._study.study import Study, analysis_of
from ..._views.panels import Layout
from ..shared.codec import Payload
from .checks import CheckRunner
from .choices import Choices, Chosen
from .session import Session

# Finished studies that the header's menus can return to without any work.
_REMEMBERED = 4


class Switcher:
    """It has a session for each choice in the menus.

    `current` is the one that was asked for. The page keeps `shown` until that has enough to draw.
    """

    def __init__(
        self,
        source: Plan | Study,
        layout: Layout,
        *,
        show_progress: bool,
        publish: Callable[[Payload], None],
        before_turn: Callable[[Session], None],
        after_turn: Callable[[], None],
        on_shown: Callable[[Session, Payload], None],
    ) -> None:
        """`on_shown` gets the parts that reached the page. Only `publish` runs under a lock."""
        self._layout, self._show_progress, self._publish = layout, show_progress, publish
        self._before_turn, self._after_turn, self._on_shown = before_turn, after_turn, on_shown
        self._lock, self._closed = threading.RLock(), False
        self.choices = Choices(source)
        self.chosen = self._shown_choice = self.choices.first
        # A change of the menus that was cancelled before it had anything to show.
        self._abandoned: tuple[Chosen, Plan | Study] | None = None
        self.current = self.shown = self._new_session(source)
        self._sessions = {self.chosen: self.current}
        self.checks = CheckRunner(publish, lambda: analysis_of(self.study()))

    def study(self) -> Study:
        """Wait until every explainer of the current session has finished."""
        while True:
            session = self.current
            study = session.run.wait()
            if session is self.current:
                return study

    def choose(self, chosen: Chosen) -> None:
        """Turn to the study that the header's menus now describe."""
        finished = self._finished()
        if not (session := finished.get(chosen)):
            try:
                studies = {key: one.run.wait() for key, one in finished.items()}
                session = self._new_session(self.choices.source(chosen, studies))
            except Exception:
                self._publish(self.menus())  # puts the menu back
                raise
        self._turn_to(chosen, session)

    def resume(self) -> None:
        if self._closed or not (self._abandoned or self.current.run.job.stopped.is_set()):
            return
        self.current.run.job.wait()
        if self._abandoned:
            self._turn_to(self._abandoned[0], self._new_session(self._abandoned[1]))
        elif self.current.state == "cancelled":
            self._turn_to(self.chosen, self._new_session(self.current.source))

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self.checks.close()
        for session in self._sessions.values():
            session.close()
        self._sessions, self.shown = {}, self.current

    def menus(self) -> Payload:
        menus = self.choices.payload(self.chosen)
        changing, cancelled = self._shown_choice != self.chosen, self._abandoned is not None
        return {"choices": {"menus": menus, "changing": changing, "cancelled": cancelled}}

    def _new_session(self, source: Plan | Study) -> Session:
        return Session(source, self._layout, self._receive, show_progress=self._show_progress)

    def _finished(self) -> dict[Chosen, Session]:
        return {key: one for key, one in self._sessions.items() if one.state == "done"}

    def _turn_to(self, chosen: Chosen, session: Session, *, back: bool = False) -> None:
        """With `back`, the session is the one still shown, since its successor was cancelled."""
        self._before_turn(session)
        with self._lock:
            previous, left = self.current, self.chosen
            self._abandoned = (left, previous.source) if back and left != chosen else None
            self.current, self.chosen = session, chosen
            self._publish({**self.menus(), "problem": None, "progress": None})
        previous.pause()
        others = [(key, one) for key, one in self._finished().items() if key != chosen]
        self._sessions = dict([*others, (chosen, session)][-_REMEMBERED:])
        self.checks.turn(left, chosen, self._finished())
        if session.state == "done":
            self._receive(session, {"status": session.parts["status"]})
        elif back:
            self._receive(session, dict(session.parts))
        else:
            session.start()
        self._after_turn()

    def _may_replace(self, status: Payload) -> bool:
        """Whether the session at work has enough to take the place of the one on the page."""
        if status["state"] in ("done", "failed"):
            return True
        if self._shown_choice != self.chosen:
            return bool(set(status["names"]) - {MODEL})
        return set(status["names"]) >= set(self.shown.parts["status"]["names"])

    def _receive(self, session: Session, parts: Payload) -> None:
        """Take parts from any session, on any thread, and pass on those that belong on the page."""
        with self._lock:
            if self._closed:
                return
            session.parts |= {name: part for name, part in parts.items() if name != "problem"}
            if session is not self.current:
                return
            status = parts.get("status")
            if session is self.shown or "progress" in parts:
                self._publish(parts)
            elif status and self._may_replace(status):
                gone = dict.fromkeys(self.shown.parts)
                self.shown, self._shown_choice = session, self.chosen
                self._publish(gone | session.parts | self.menus())
            elif status and self._shown_choice == self.chosen:  # it was resumed
                self._publish({"status": self.shown.parts["status"] | {"state": "running"}})
            shown = self.shown
        if session is not shown and session.state == "cancelled" and status:
            self._turn_to(self._shown_choice, shown, back=True)
        elif session is shown and session.feed:
            self._on_shown(session, parts)
