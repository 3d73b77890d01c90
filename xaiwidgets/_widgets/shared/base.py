"""What all the widgets share. js/src/shared/host/widget.ts is the browser's half."""

from __future__ import annotations

import itertools
import os
import sys
import threading
import uuid
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any

import anywidget
import ipywidgets
import traitlets
from IPython.display import display

from ..._runtime.files import replaced, require_destination
from ..._runtime.jobs import JobRunner
from .codec import Packed, pack
from .page import bundled, page
from .still import Still, Stills

_MANIFEST = "_parts"
_PART = "_part:"


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


class WideWidget(anywidget.AnyWidget):
    """It takes the width that it is offered. In an HBox it would otherwise have none."""

    def __init__(self, **traits: Any) -> None:
        self._own_layout = ipywidgets.Layout(width="100%", min_width="0")
        super().__init__(layout=self._own_layout, **traits)

    def __del__(self) -> None:
        """Only a closed widget is ever collected, or one that failed to open and cannot close."""

    def close(self) -> None:
        super().close()
        self._own_layout.close()  # ipywidgets would keep it for as long as the kernel lives

    def _show_live(self) -> None:
        if shown := self._repr_mimebundle_():
            data, metadata = shown
            display(data, metadata=metadata, raw=True)


class PartsWidget(WideWidget):
    """Parts belong to the widget's state, so they survive a page reload, but they are not traits.

    A trait is sent whole whenever it changes, and cannot safely be set from a worker thread while
    the browser sets another. A part is sent once, from any thread.

    The browser's `ask` reaches `_answer`, and its `tell` reaches `_hear`. An error that belongs
    to no cell is published as the part "problem", which is a sentence or None.
    """

    _bundle: str  # the name of the built script and style sheet
    _title = "xaiwidgets"
    _esm = bundled("loader.js")
    _css = traitlets.Unicode().tag(sync=True)
    _source = traitlets.Unicode().tag(sync=True)
    _widget_id = traitlets.Unicode().tag(sync=True)
    # Colab drops what a background thread sends, so there the browser calls for it.
    _polled = traitlets.Bool().tag(sync=True)

    presenting = traitlets.Bool(False).tag(sync=True)

    def __init__(self) -> None:
        self._parts: dict[str, Packed] = {}
        self._revisions: dict[str, int] = {}
        self._clock = itertools.count()
        self._publishing = threading.RLock()
        self._outbox: list[tuple[Any, Any]] = []
        widget_id = uuid.uuid4().hex[:12]
        self._stills, self._errands = Stills(widget_id), JobRunner(self._bundle)
        super().__init__(
            _source=bundled(f"{self._bundle}.js"),
            _css=bundled(f"{self._bundle}.css"),
            _widget_id=widget_id,
            _polled="google.colab" in sys.modules,
        )
        self.on_msg(self._on_message)
        self.observe(self._outdate_stills)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} widget>"

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Write the widget as one page that needs neither Python nor a network.

        It waits for any work to end. The page holds the data that the widget shows.
        """
        destination = require_destination(path)
        text = self._page()
        with replaced(destination) as file:
            file.write(text.encode())

    def close(self) -> None:
        """Remove the widget from the page, and free its data."""
        self._stills.close()
        self._errands.close()
        with self._publishing:
            super().close()
            self._parts.clear()
        self.on_msg(self._on_message, remove=True)

    def set_trait(self, name: str, value: Any) -> None:
        # traitlets sets the browser's values first, and undoes only a TraitError afterwards.
        checked = self.traits()[name]._cross_validate(self, value)  # noqa: SLF001  # no public way
        super().set_trait(name, checked)

    def set_state(self, sync_data: dict[str, Any]) -> None:
        # When the browser moves a slider, an error in the user's observer belongs to no cell.
        try:
            super().set_state(sync_data)
        except Exception as error:
            self._show_problem(error)
            self.send_state([name for name in sync_data if name in self.keys])  # undoes a refusal
            raise
        self._clear_problem()

    def _for_page(self) -> dict[str, Any]:
        """Wait for the work to end, and return parts that a page adds or replaces."""
        return {}

    def _still(self) -> Still:
        """Wait for the work to end, and return what a saved notebook shows."""
        raise NotImplementedError

    def _page(self) -> str:
        if self.comm is None:
            raise ValueError("This widget is closed, so its data is gone. Open a new one.")
        added = {name: pack(part) for name, part in self._for_page().items()}
        with self._publishing:
            parts = {name.removeprefix(_PART): part for name, part in self._parts.items()}
        own = [name for name in self.keys if name == "_settings" or not name.startswith("_")]
        return page(self._title, self._bundle, self.get_state(own), parts | added)

    def _ipython_display_(self) -> None:
        self._show_live()
        self._stills.show(self._still)

    def _outdate_stills(self, change: dict[str, Any]) -> None:
        if not change["name"].startswith("_") and change["name"] != "presenting":
            self._stills.outdate()

    def _answer(self, question: dict[str, Any]) -> Any:
        """Return a payload, or a Future of one. An error is sent to whoever asked."""
        raise ValueError(f"This widget cannot answer {question!r}.")

    def _hear(self, message: dict[str, Any]) -> None:
        """Act on a message that expects no reply."""
        raise ValueError(f"This widget does not understand {message!r}.")

    def _show_problem(self, error: BaseException) -> None:
        # A refusal is a whole sentence, which the name of its class would only make alarming.
        self._publish({"problem": (type(error) is ValueError and str(error)) or described(error)})

    def _clear_problem(self) -> None:
        if "problem" in self._revisions:
            self._publish({"problem": None})

    def _on_message(self, _widget: Any, message: dict[str, Any], _buffers: Any) -> None:
        if "call" in message:
            working = any(one.name.startswith("xaiwidgets-") for one in threading.enumerate())
            self.send({"id": "call", "working": working})
        elif "question" in message:
            self._reply(message["id"], lambda: self._answer(message["question"]))
        else:
            try:
                self._hear(message)
            except Exception as error:  # noqa: BLE001  # it belongs to no cell
                self._show_problem(error)

    def _send(self, msg: Any, buffers: Any = None) -> None:
        if not self._polled:
            return super()._send(msg, buffers)  # type: ignore[no-any-return]
        with self._publishing:
            self._outbox.append((msg, buffers))
            if not threading.current_thread().name.startswith("xaiwidgets-"):
                held, self._outbox = self._outbox, []
                for one in held:
                    super()._send(*one)
        return None

    def _reply(self, question_id: str, find: Callable[[], Any]) -> None:
        try:
            if isinstance(answer := find(), Future):
                answer.add_done_callback(lambda done: self._reply(question_id, done.result))
                return
            reply = pack(answer)
        except Exception as error:  # noqa: BLE001  # the browser is waiting for it
            self.send({"id": question_id, "error": described(error)})
        else:
            self.send({"id": question_id, "tree": reply["tree"]}, reply["buffers"])

    def _publish(self, parts: dict[str, Any]) -> None:
        """Add or replace parts, in one message."""
        packed = {_PART + name: pack(payload) for name, payload in parts.items()}
        with self._publishing:
            if self.comm is None:  # closed, so there is nobody to keep them for
                return
            self._parts |= packed
            self._revisions |= dict.fromkeys(parts, next(self._clock))
            self.send_state([*packed, _MANIFEST])

    def get_state(
        self, key: str | Iterable[str] | None = None, drop_defaults: bool = False
    ) -> dict[str, Any]:
        with self._publishing:
            parts = {**self._parts, _MANIFEST: dict(self._revisions)}
        keys = [*self.keys, *parts] if key is None else [key] if isinstance(key, str) else list(key)
        traits = [name for name in keys if name not in parts and self._is_known(name)]
        state: dict[str, Any] = super().get_state(traits, drop_defaults)
        return state | {name: parts[name] for name in keys if name in parts}

    def _is_known(self, trait: str) -> bool:
        """Tell whether reading the trait would return at once; one that would not is left out."""
        return not self.trait_metadata(trait, "awaited") or self.trait_has_value(trait)
