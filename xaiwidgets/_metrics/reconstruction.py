"""How close an autoencoder's reconstructions are to their originals."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def psnr(
    originals: ArrayLike, reconstructions: ArrayLike, *, peak: float | None = None
) -> NDArray[np.float64]:
    """Return each row's peak signal-to-noise ratio in dB; `examples.psnr` has the details."""
    truth, copies = (np.asarray(rows, dtype=np.float64) for rows in (originals, reconstructions))
    if truth.ndim < 2 or not truth.size or (copies.size, len(copies)) != (truth.size, len(truth)):
        raise ValueError(
            "originals and reconstructions must hold the same rows, one an instance; got the "
            f"shapes {truth.shape} and {copies.shape}."
        )
    peak = float(np.ptp(truth)) if peak is None else peak
    if not 0 < peak < np.inf:
        raise ValueError(
            f"peak must be finite and above 0; got {peak}. If the originals are constant, "
            "give the range that a value can take."
        )
    errors = (truth.reshape(len(truth), -1) - copies.reshape(len(truth), -1)) ** 2
    with np.errstate(divide="ignore"):
        return np.asarray(10 * np.log10(peak**2 / errors.mean(axis=1)))
