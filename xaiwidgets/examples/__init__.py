"""Small trained networks with their data, ready to explore."""

from typing import TYPE_CHECKING, Any

from ._load import load
from ._psnr import psnr

__all__ = ["Gaussian", "load", "psnr"]

if TYPE_CHECKING:
    from ._gaussian import Gaussian
else:

    def __getattr__(name: str) -> Any:
        if name == "Gaussian":  # it subclasses a torch module, and torch takes seconds to import
            from ._gaussian import Gaussian

            return Gaussian
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
