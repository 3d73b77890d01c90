"""Which rows are identical, without comparing pairs."""

from __future__ import annotations

import numpy as np
import xxhash

from .tables import Floats, Integers


def first_duplicates(values: Floats) -> Integers:
    """Return, for each row, the first row identical to it."""
    parts = np.array_split(values, 1 + values.size // 2**16)
    # Zero and NaN each have more than one pattern of bits.
    plain = (np.where(np.isnan(part), np.nan, part + 0.0).copy("C") for part in parts)
    digests = b"".join(b"".join(map(xxhash.xxh3_128_digest, part)) for part in plain)
    _, first, group = np.unique(np.frombuffer(digests, "V16"), True, True)
    return first[group]


def duplicate_counts(groups: Integers) -> Integers:
    """Return, for each row, how many others are in its group."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return sizes[group] - 1
