"""Which explanation of my model can I trust, and where does it break?"""

import gc
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import examples, explainers, neighbours, plots, testing
    from ._checks.layers import stable_rank
    from ._checks.verdict import Verdict
    from ._models.networks.roughness import roughness
    from ._study.evaluate import evaluate
    from ._study.study import Study, load
    from ._widgets.comparison.entry import compare
    from ._widgets.comparison.widget import Comparison
    from ._widgets.explorer.entry import explore
    from ._widgets.explorer.panel import Panel
    from ._widgets.explorer.widget import Explorer
    from ._widgets.image.entry import explore_image
    from ._widgets.image.explanation import ImageExplanation
    from ._widgets.image.widget import ImageExplorer
    from ._widgets.watch.entry import watch
    from ._widgets.watch.widget import Replay, Watch

__version__ = "0.1.0"

__all__ = [
    "Comparison",
    "Explorer",
    "ImageExplanation",
    "ImageExplorer",
    "Panel",
    "Replay",
    "Study",
    "Verdict",
    "Watch",
    "compare",
    "evaluate",
    "examples",
    "explainers",
    "explore",
    "explore_image",
    "load",
    "neighbours",
    "plots",
    "roughness",
    "stable_rank",
    "testing",
    "watch",
]

# Each name loads on first use, which keeps the import instant.
_HOMES = {
    "Comparison": "._widgets.comparison.widget",
    "Explorer": "._widgets.explorer.widget",
    "ImageExplanation": "._widgets.image.explanation",
    "ImageExplorer": "._widgets.image.widget",
    "Panel": "._widgets.explorer.panel",
    "Replay": "._widgets.watch.widget",
    "Study": "._study.study",
    "Verdict": "._checks.verdict",
    "Watch": "._widgets.watch.widget",
    "compare": "._widgets.comparison.entry",
    "evaluate": "._study.evaluate",
    "explore": "._widgets.explorer.entry",
    "explore_image": "._widgets.image.entry",
    "load": "._study.study",
    "roughness": "._models.networks.roughness",
    "stable_rank": "._checks.layers",
    "watch": "._widgets.watch.entry",
}


if not TYPE_CHECKING:  # or a type checker would take any misspelt name for Any

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        # An import makes no garbage, and sweeping torch's objects would take a third of its time.
        # Only a thread that will turn the collector on again may turn it off.
        if was_collecting := gc.isenabled():
            gc.disable()
        try:
            module = import_module(_HOMES.get(name, f".{name}"), __name__)
        finally:
            if was_collecting:
                gc.enable()
        return getattr(module, name) if name in _HOMES else module


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
