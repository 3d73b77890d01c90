"""The explorer widget: its traits, its answers to the browser, and its exports."""

from __future__ import annotations

import io
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import traitlets

from ..._basics import checks
from ..._inputs.own_form import own_rows
from ..._report import page as report
from ..._study.plan import Plan
from ..._study.study import Study, analysis_of
from ..._views.panels import JUDGING, PANELS, ROWS_TAB, Layout, opened_panels, still_panels
from ..._views.state import Settings, ViewState
from ..shared import interrupts
from ..shared.base import PartsWidget
from ..shared.codec import Payload
from ..shared.still import Still
from . import offline
from .feed import Feed
from .panel import Panel
from .session import Session, sample_on_this_thread
from .switcher import Switcher
from .units import SliderUnits

if TYPE_CHECKING:
    from matplotlib.figure import Figure


# What `view` holds besides the panels' settings and the menus.
_OWN_TRAITS = ("r", "lam", "selection", "presenting")


class _SliderValue(traitlets.TraitType):  # type: ignore[type-arg]  # not generic in traitlets 5.7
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

    r = _SliderValue().tag(sync=True, awaited=True)
    lam = _SliderValue().tag(sync=True, awaited=True)
    selection = traitlets.Any().tag(sync=True)
    view = traitlets.Any()
    _settings = traitlets.Any().tag(sync=True)
    _interruptible = traitlets.Bool().tag(sync=True)

    def __init__(
        self, source: Plan | Study, layout: Layout, *, starts: dict[str, float], show_progress: bool
    ) -> None:
        self._layout = layout
        self._switcher = Switcher(
            source,
            layout,
            show_progress=show_progress,
            publish=self._publish,
            before_turn=self._sample_before,
            after_turn=self._mirror,
            on_shown=self._follow,
        )
        self._data = self._session.first.record.data
        self._units = SliderUnits(self._session.first.record)
        self._has_started = False
        self._panels: list[Panel] = []
        self._mirroring = threading.local()
        super().__init__()
        self._interruptible = interrupts.listen(self._widget_id, self.cancel)
        for name, value in starts.items():
            self.set_trait(name, value)
        self._session.start()

    @property
    def study(self) -> Study:
        """The numbers behind the widget. Waits until every explainer has finished."""
        return self._switcher.study()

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
        self._switcher.resume()

    def close(self) -> None:
        """Stop all work, remove the widget from the page and free its data."""
        super().close()
        interrupts.forget(self._widget_id)
        self._switcher.close()
        for panel in self._panels:
            panel.close()

    @property
    def _session(self) -> Session:
        return self._switcher.current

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
        return {
            **own,
            **deepcopy(self._settings),
            "menus": self._switcher.choices.labels(self._switcher.chosen),
        }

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
        chosen = self._switcher.choices.with_labels(self._switcher.chosen, given.get("menus", {}))
        for name in {"r", "lam"} & given.keys():
            checks.real_number(name, given[name], 0)
        self._as_row_positions({"value": given.get("selection", [])})
        with self._unmirrored():
            if chosen != self._switcher.chosen:
                self._switcher.choose(chosen)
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
        sample_on_this_thread(first, [r])
        return r

    @traitlets.observe("r", "lam")
    def _request_stops(self, _change: Any = None) -> None:
        if self._has_started and self._switcher.shown is self._session:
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
                self._switcher.checks.handle(check, draws_globally=self._session.draws_globally)
            case {"intervals": request}:
                self._switcher.shown.want_intervals(request)
            case {"choose": option, "position": position}:
                self._switcher.choose(
                    self._switcher.choices.after(self._switcher.chosen, option, position)
                )
            case _:
                super()._hear(message)

    def _answer(self, question: dict[str, Any]) -> Any:
        if question.get("kind") == "export":
            return self._errands.submit(partial(self._export, question["format"], self._session))
        return self._switcher.shown.answer(question)

    def _for_page(self) -> dict[str, Any]:
        _ = self.study
        self._session.serve_stops(self.r, self.lam)
        return offline.parts(
            self._session.feed,
            dict(self._session.parts),
            self.r,
            self.lam,
            self._switcher.checks.finished,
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
            **own,
            r=self.r,
            lam=self.lam,
            selection=self.selection,
            checks=self._switcher.checks.finished,
        )

    def _figure(self, panels: list[str]) -> Figure:
        from ...plots._sheet import sheet  # which loads matplotlib

        view, analysis = self._state(), analysis_of(self.study)
        shown = [name for name in panels if self._session.has_verdict or name not in JUDGING]
        return sheet(analysis, view, shown)

    def _export(self, extension: str, session: Session) -> Payload:
        """Return a file for the export menu. `session` was current when it was asked for."""
        study, r, lam = self.study, self.r, self.lam
        match extension:
            case "html":
                name, contents = "explorer.html", self._page().encode()
            case "pdf" | "svg" | "png":
                drawn = io.BytesIO()
                self.figure().savefig(drawn, format=extension, dpi=200)
                name, contents = f"figure.{extension}", drawn.getvalue()
            case "csv":
                name, contents = "scores.csv", study.to_csv(r=r, lam=lam, controls=True).encode()
            case "tex":
                name, contents = "scores.tex", study.to_latex(r=r, lam=lam, controls=True).encode()
            case "txt":
                name, contents = "methods.txt", study.methods(r, lam=lam).encode()
            case "report":
                cancelled = session.state == "cancelled" and not session.has_verdict
                text = report.page(analysis_of(study), r, None, rows=False, cancelled=cancelled)
                name, contents = "report.html", text.encode(errors="replace")
            case _:
                raise ValueError(f"The explorer cannot export {extension!r}.")
        if session is not self._session:
            raise ValueError("The settings changed before the file was ready. Export it again.")
        return {"name": name, "bytes": np.frombuffer(contents, np.uint8)}

    def _sample_before(self, session: Session) -> None:
        if self._units.keeps_r(session.first.record):
            sample_on_this_thread(session.first, [self.r])

    def _follow(self, session: Session, parts: dict[str, Any]) -> None:
        """Set r and λ to suit the session on the page, which has just sent `parts`."""
        assert session.feed
        if not self._has_started:
            # Reading a trait makes its starting value the current one, unless the user was first.
            _ = self.r, self.lam
            self.send_state(["r", "lam"])
            self._has_started = True
            self._publish(self._switcher.menus())
        if "verdicts" in parts:
            self._errands.submit(partial(self._fit_lam, session.feed))
        if parts.get("status"):
            if moved := self._units.change(session.first.record, session.feed, self.r, self.lam):
                # On the run's thread, an observer that read `study` would wait for itself.
                self._errands.submit(partial(self._set_sliders, moved))
            self._request_stops()

    def _fit_lam(self, feed: Feed) -> None:
        if self.lam == feed.guessed_lam != feed.first_lam:  # nobody has moved it
            self._set_sliders({"lam": feed.first_lam})

    def _set_sliders(self, values: dict[str, float]) -> None:
        for name, value in values.items():
            try:
                setattr(self, name, value)
            except Exception as error:  # noqa: BLE001  # an observer's error belongs to no cell
                self._show_problem(error)
