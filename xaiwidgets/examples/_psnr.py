"""The paper's measure of a reconstruction."""

from typing import Any

from .._basics import checks
from .._metrics import reconstruction
from .._metrics.tables import Floats


def psnr(originals: Any, reconstructions: Any, *, peak: float | None = None) -> Floats:
    """Return each row's peak signal-to-noise ratio in dB: infinity for a perfect copy.

    It takes arrays or tensors. Rows are flattened, so a model may return flat images. `peak` is
    the range that a value can take, by default the range over all of `originals`.
    """
    return reconstruction.psnr(
        checks.as_floats("originals", originals),
        checks.as_floats("reconstructions", reconstructions),
        peak=peak,
    )
