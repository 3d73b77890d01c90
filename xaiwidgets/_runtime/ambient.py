"""Process-wide settings that would change results or speed: TF32, autocast and BLAS threads."""

from __future__ import annotations

import functools
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController

from .randomness import generators_restored


class ProcessSetting:
    """A setting of the whole process, which lasts from its first holder to its last."""

    def __init__(self, change: Callable[[], AbstractContextManager[Any]]) -> None:
        self._change, self._undo = change, ExitStack()
        self._lock, self._holders = threading.Lock(), 0

    @contextmanager
    def hold(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._undo.enter_context(self._change())
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._undo.close()


def _without_tf32() -> ExitStack:
    undo, torch = ExitStack(), sys.modules.get("torch")
    if not (torch and torch.cuda.is_initialized()):
        return undo
    backends = torch.backends
    try:
        products, convolutions = torch.get_float32_matmul_precision(), backends.cudnn.allow_tf32
    except RuntimeError:  # the user set torch's newer switches, which do not mix with those
        for switch in (backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn):
            undo.callback(setattr, switch, "fp32_precision", switch.fp32_precision)
            switch.fp32_precision = "ieee"
        return undo
    if products != "highest":
        undo.callback(torch.set_float32_matmul_precision, products)
        torch.set_float32_matmul_precision("highest")
    undo.callback(setattr, backends.cudnn, "allow_tf32", convolutions)
    backends.cudnn.allow_tf32 = False
    return undo


_thread_pools = functools.cache(ThreadpoolController)
# For work that has threads of its own, which idle BLAS threads would spin against.
single_threaded_blas = ProcessSetting(lambda: _thread_pools().limit(limits=1, user_api="blas"))
# A GPU's TF32 keeps three digits, and only at some batch sizes, so results would depend on those.
full_precision = ProcessSetting(_without_tf32)


@contextmanager
def without_caller_state() -> Iterator[None]:
    """Lift torch's autocast and inference mode, which other threads and workers would not share."""
    with generators_restored(), full_precision.hold(), ExitStack() as modes:
        if torch := sys.modules.get("torch"):
            for device in ("cpu", "cuda"):
                if torch.is_autocast_enabled(device):
                    modes.enter_context(torch.autocast(device, enabled=False))
            if torch.is_inference_mode_enabled():
                modes.enter_context(torch.inference_mode(False))
                modes.enter_context(torch.no_grad())  # which the line above would lift too
        yield
