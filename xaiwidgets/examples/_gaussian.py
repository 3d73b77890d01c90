"""The Gaussian activation. This module imports torch, so the package loads it on first use."""

import math
from numbers import Real

import torch


class Gaussian(torch.nn.Module):
    """The activation exp(-x² / 2a²).

    Parameters
    ----------
    a : float, default 1
        The width of the bell. A narrow one is steep, and lets a network fit finer detail.

    Attributes
    ----------
    lipschitz_constant : float
        The steepest slope, 1 / (|a| √e), which `Study.layers` uses in its upper bound.
    """

    def __init__(self, a: float = 1.0) -> None:
        super().__init__()
        message = f"a must be a finite number other than 0; got {a!r}."
        if isinstance(a, bool) or not isinstance(a, Real):
            raise TypeError(message)
        if a == 0 or not math.isfinite(a):
            raise ValueError(message)
        self.a: float = float(a)

    @property
    def lipschitz_constant(self) -> float:
        return 1 / (abs(self.a) * math.sqrt(math.e))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        # Beyond 8 widths the value is under 2e-14. Its products would be subnormal numbers, which
        # processors multiply many times more slowly.
        return torch.exp(-0.5 * (x / self.a).clamp(-8, 8) ** 2)

    def extra_repr(self) -> str:
        return f"a={self.a:g}"
