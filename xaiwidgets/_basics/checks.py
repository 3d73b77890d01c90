"""Checks of single arguments, and the words for lists of things at fault."""

from __future__ import annotations

import inspect
import math
import numbers
import sys
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Squares of anything larger overflow in a distance.
LARGEST_VALUE = 1e150

_PACKAGE = str(Path(__file__).parent.parent)


def warn(message: str) -> None:
    """Warn from the line of the user's code that led here."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)


def is_integer(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def whole_number(name: str, value: Any, least: int) -> int:
    message = f"{name} must be a whole number of at least {least}; got {value!r}."
    if not is_integer(value):
        raise TypeError(message)
    if value < least:
        raise ValueError(message)
    return int(value)


def real_number(name: str, value: Any, least: float, *, infinite: bool = False) -> float:
    kind = "a number" if infinite else "a finite number"
    message = f"{name} must be {kind} of at least {least:g}; got {value!r}."
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(message)
    if not float(value) >= least or (math.isinf(value) and not infinite):
        raise ValueError(message)
    return float(value)


def positive_number(name: str, value: Any) -> float:
    if real_number(name, value, 0) == 0:
        raise ValueError(f"{name} must be above 0; got {value!r}.")
    return float(value)


def norm_order(p: Any) -> float:
    return real_number("p", math.inf if isinstance(p, str) and p == "inf" else p, 1, infinite=True)


def one_of(name: str, value: Any, allowed: Sequence[str | None]) -> None:
    if not (value is None or isinstance(value, str)) or value not in allowed:
        raise ValueError(f"{name} must be one of {listed(allowed)}; got {value!r}.")


def listed(items: Iterable[Any], most: int = 12) -> str:
    texts = [repr(item.item() if isinstance(item, np.generic) else item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def is_tensor(value: object) -> bool:
    """Tell without importing torch: where it is not loaded, nothing is a tensor."""
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def as_numpy(value: Any) -> NDArray[Any]:
    if is_tensor(value):
        value = value.detach().cpu()
        # NumPy has no bfloat16.
        value = value.float() if value.is_floating_point() and value.itemsize < 4 else value
        return np.asarray(value.numpy())
    if hasattr(value, "toarray"):
        return np.asarray(value.toarray())
    if isinstance(value, np.ma.MaskedArray):
        return np.asarray(np.ma.filled(value.astype(float), np.nan))
    return np.asarray(value)


def as_floats(name: str, value: Any) -> NDArray[np.float64]:
    """Return a float64 copy, so that later edits by the user cannot reach it."""
    try:
        array = as_numpy(value)
        if array.dtype.kind in "fiubO" and value is not None:
            return np.array(array, dtype=np.float64, order="C")
        got = "None" if value is None else f"values of type {array.dtype}"
    except (TypeError, ValueError) as error:
        got = f"a {type(value).__name__} that is not one ({error})"
    raise TypeError(f"{name} must be an array of real numbers; got {got}.")


def unusable_rows(values: NDArray[np.float64]) -> NDArray[np.intp]:
    """Return the rows of a matrix that hold NaN, infinity or a number too large to square."""
    usable = (values.max(axis=1) <= LARGEST_VALUE) & (values.min(axis=1) >= -LARGEST_VALUE)
    return np.flatnonzero(~usable)


def require_finite(what: str, values: NDArray[np.float64], way_out: str) -> None:
    rows = unusable_rows(values)
    if len(rows):
        where = f"row {rows[0]}" if len(rows) == 1 else f"rows {listed(rows, 8)}"
        raise ValueError(f"{what} NaN or infinity in {where}. {way_out}")


def too_few_rows(found: str) -> ValueError:
    return ValueError(f"Robustness compares pairs, so two distinct rows are needed, but {found}.")


def require_rows(count: int) -> None:
    if not count:
        raise too_few_rows("X has no rows")


def positions(name: str, given: Any, count: int) -> list[int]:
    """Return the distinct positions in a list, a set, an array or a mask, in their order."""
    chosen = as_numpy(sorted(given) if isinstance(given, set) else given)
    if chosen.dtype == bool and chosen.shape == (count,):
        chosen = np.flatnonzero(chosen)
    if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "iu"):
        raise TypeError(
            f"{name} must be a list of positions, or a mask of all {count:,}; got {given!r:.80}."
        )
    outside = chosen[(chosen < 0) | (chosen >= count)]
    if outside.size:
        raise ValueError(
            f"{name} must hold positions from 0 to {count - 1}; got {listed(outside)}."
        )
    return list(dict.fromkeys(chosen.tolist()))
