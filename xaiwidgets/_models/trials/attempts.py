"""Running the user's model on rows that it may refuse."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ..hooks import StillTrainingError

Result = TypeVar("Result")


def attempt(run: Callable[[Any], Result], rows: Any) -> Result | Exception:
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return run(rows)
    except StillTrainingError:
        raise
    except Exception as error:  # noqa: BLE001  # users' code may raise anything
        return error


def spread_out(count: int, most: int) -> np.typing.NDArray[np.intp]:
    """Return the positions of at most so many rows, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.intp)
