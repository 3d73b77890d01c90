"""What each check sends. js/src/explorer/checks/results.ts has the types."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...._analysis.analysis import Analysis
from ...._views import checks
from ...._views.panels import PANELS


def _by_column(found: Any) -> Any:
    """Give each table by column, its index included. Numbers go in arrays, which can hold NaN."""
    if isinstance(found, pd.DataFrame):
        return {str(name): _values(column) for name, column in found.reset_index().items()}
    if isinstance(found, dict):
        return {name: _by_column(part) for name, part in found.items()}
    return found


def _values(column: pd.Series[Any]) -> Any:
    if column.dtype.kind in "iufb":
        return column.to_numpy(np.float64)
    return [value if isinstance(value, np.ndarray) else str(value) for value in column]


def _run(kind: str, analysis: Analysis, **options: Any) -> Any:
    return _by_column(checks.shown(kind, analysis, **options))


CHECKS: dict[str, Callable[..., Any]] = {
    kind: partial(_run, kind) for panel in PANELS.values() for kind in panel.checks
}
