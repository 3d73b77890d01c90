"""What stands for the reference in a saved study, which holds none of its rows."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Withheld:
    rows: int
    digest: str  # of its values, as `methods` gives it
    checksum: str  # of its values and the names of its categories
    # The values of the properties of `Data` that scores need, by their names.
    statistics: dict[str, NDArray[np.generic]]
    # By column, each code whose category the study's own rows lack.
    codes: dict[str, list[int]]
    far: dict[str, str]  # by position: why a row of the study is far from the reference


def digest_of(values: NDArray[np.float64]) -> str:
    return hashlib.sha256(values.astype("<f8").tobytes()).hexdigest()[:12]
