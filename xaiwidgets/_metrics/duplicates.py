"""Which rows are identical, without comparing pairs."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import xxhash

from .tables import Floats, Integers


def row_digests(rows: Floats) -> Iterator[int]:
    """Yield a number for each row, which only equal rows share."""
    for part in np.array_split(rows, 1 + rows.size // 2**16):
        # Zero and NaN each have more than one pattern of bits.
        plain = np.ascontiguousarray(np.where(np.isnan(part), np.nan, part + 0.0))
        yield from map(xxhash.xxh3_128_intdigest, plain)


def first_duplicates(values: Floats) -> Integers:
    """Return, for each row, the first row identical to it."""
    first: dict[int, int] = {}
    return np.array(
        [first.setdefault(one, k) for k, one in enumerate(row_digests(values))], np.int64
    )


def duplicate_counts(groups: Integers) -> Integers:
    """Return, for each row, how many others are in its group."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return sizes[group] - 1
