"""A line search: scaling each step until it covers a given distance in an embedding."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .tables import Floats, Integers

_ROUNDS = 16
# A distance may fall short by the first share, and be over by the second, which is rounding.
_SHORT, _OVER = 1e-2, 1e-10
# The most that one round changes a factor by, where the last distance was 0 or no number.
_LEAP = 16.0
_POWERS = (0.5, 4.0)


def stretch(
    measure: Callable[[Integers, Floats], Floats], wanted: Floats, most: Floats
) -> tuple[Floats, Floats]:
    """Return a factor of at most `most` for each step, and the distance that it reaches.

    `measure` gives the distances of some steps, each times its factor. None ends beyond what is
    `wanted`. Where the space is flat or jumps, one may end well short, or at 0.
    """
    factors, reached = np.zeros(len(wanted)), np.zeros(len(wanted))
    too_far, trial = np.full(len(wanted), np.inf), np.ones(len(wanted))
    last = np.full((2, len(wanted)), np.nan)  # the logarithms of a factor and its distance
    left = np.flatnonzero(wanted > 0)
    for turn in range(_ROUNDS):
        if not len(left):
            break
        found = measure(left, trial[left])
        within = found <= wanted[left] * (1 + _OVER)
        factors[left[within]], reached[left[within]] = trial[left[within]], found[within]
        too_far[left[~within]] = trial[left[~within]]
        # The first aim is exact, which settles a linear map. Later ones allow for a bend.
        aim = wanted[left] * (1 - _SHORT / 2 * (turn > 0))
        with np.errstate(all="ignore"):  # the distance is taken to grow as a power of the factor
            now = np.log([trial[left], found])
            power = np.nan_to_num((now[1] - last[1, left]) / (now[0] - last[0, left]), nan=1)
            growth = (aim / found) ** (1 / power.clip(*_POWERS))
        leap = np.where(within, _LEAP, 1 / _LEAP)
        guess, last[:, left] = trial[left] * np.where(np.isfinite(now[1]), growth, leap), now
        low, high = factors[left], too_far[left]
        # Halving now and then bounds the rounds that a sharp bend can take.
        halve = (guess <= low) | (guess >= high) | (np.isfinite(high) & (turn % 4 == 3))
        trial[left] = np.minimum(np.where(halve, (low + high) / 2, guess), most[left])
        left = left[(reached[left] < wanted[left] * (1 - _SHORT)) & (low < most[left])]
    return factors, reached
