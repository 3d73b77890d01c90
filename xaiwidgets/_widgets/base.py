"""What all the widgets share. js/src/host/widget.ts is the browser's half."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import anywidget

from .codec import Packed, pack

_MANIFEST = "_parts"
_STATIC = Path(__file__).parent / "static"


def bundled(name: str) -> str:
    """Return the text of a built file, such as ``"explorer.js"``."""
    try:
        return (_STATIC / name).read_text(encoding="utf-8")
    except FileNotFoundError:
        raise ImportError(
            f"The widget's front end, {name}, has not been built. Install xaiwidgets with pip, "
            "or run `npm ci && npm run build` in the js folder of the checkout."
        ) from None


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


class PartsWidget(anywidget.AnyWidget):
    """Parts belong to the widget's state, so they survive a page reload, but they are not traits.

    A trait is sent whole whenever it changes, and cannot safely be set from a worker thread while
    the browser sets another. A part is sent once, from any thread.

    The browser's `ask` reaches `_answer`, and its `tell` reaches `_hear`. An error that belongs
    to no cell is published as the part "problem", which is a sentence or None.
    """

    def __init__(self) -> None:
        self._parts: dict[str, Packed] = {}
        self._revisions: dict[str, int] = {}
        self._clock = itertools.count()
        self._publishing = threading.RLock()
        super().__init__()
        self.on_msg(self._on_message)

    def close(self) -> None:
        with self._publishing:
            super().close()
            self._parts.clear()

    def set_state(self, sync_data: dict[str, Any]) -> None:
        # When the browser moves a slider, an error in the user's observer belongs to no cell.
        try:
            super().set_state(sync_data)
        except Exception as error:
            self._show_problem(error)
            self.send_state([name for name in sync_data if name in self.keys])  # undoes a refusal
            raise
        self._clear_problem()

    def _answer(self, question: dict[str, Any]) -> Any:
        """Return a payload, or a Future of one. An error is sent to whoever asked."""
        raise ValueError(f"This widget cannot answer {question!r}.")

    def _hear(self, message: dict[str, Any]) -> None:
        """Act on a message that expects no reply."""
        raise ValueError(f"This widget does not understand {message!r}.")

    def _show_problem(self, error: BaseException) -> None:
        self._publish({"problem": described(error)})

    def _clear_problem(self) -> None:
        if "problem" in self._revisions:
            self._publish({"problem": None})

    def _on_message(self, _widget: Any, message: dict[str, Any], _buffers: Any) -> None:
        if "question" not in message:
            try:
                self._hear(message)
            except Exception as error:
                self._show_problem(error)
            return
        answer: Future[Any] = Future()
        try:
            given = self._answer(message["question"])
        except Exception as error:
            answer.set_exception(error)
        else:
            if isinstance(given, Future):
                answer = given
            else:
                answer.set_result(given)
        answer.add_done_callback(lambda done: self._reply(message["id"], done))

    def _reply(self, question_id: str, answer: Future[Any]) -> None:
        try:
            reply = pack(answer.result())
        except Exception as error:
            self.send({"id": question_id, "error": described(error)})
        else:
            self.send({"id": question_id, "tree": reply["tree"]}, reply["buffers"])

    def _publish(self, parts: dict[str, Any]) -> None:
        """Add or replace parts, in one message."""
        packed = {f"_part:{name}": pack(payload) for name, payload in parts.items()}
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
