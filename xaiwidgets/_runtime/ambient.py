"""Running the model the same way whatever block the caller is in, and leaving no trace."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from .randomness import generators_restored


@contextmanager
def caller_set_aside() -> Iterator[None]:
    """Lift torch's autocast and inference mode, which other threads and workers would not share."""
    with generators_restored(), ExitStack() as modes:
        if torch := sys.modules.get("torch"):
            for device in ("cpu", "cuda"):
                if torch.is_autocast_enabled(device):
                    modes.enter_context(torch.autocast(device, enabled=False))
            if torch.is_inference_mode_enabled():
                modes.enter_context(torch.inference_mode(False))
                modes.enter_context(torch.no_grad())  # which the line above would lift too
        yield
