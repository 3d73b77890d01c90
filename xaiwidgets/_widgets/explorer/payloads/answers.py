"""What the check of correctness found. None of it depends on the sliders."""

from __future__ import annotations

import numpy as np

from ...._analysis.record import Judgement, Record
from ...._inputs.data import Data
from ...._metrics.spot_checks import BAR_REACH
from ...._views.answers import repeatable, right
from ...shared.codec import Payload


def answers(record: Record) -> list[Payload]:
    """Return nothing if the check could not be run."""
    found = record.findings.correctness
    return [
        {
            "name": name,
            "right": right(found[name])._asdict(),
            "repeatable": repeatable(found[name])._asdict(),
            "share": np.array([found[name].reasons, found[name].noise]),
            "cells": _cells(found[name], record.data),
        }
        for name in record.attributions
        if name in found
    ]


def _cells(one: Judgement, data: Data) -> Payload | None:
    if not (cells := one.cells):
        return None
    return {
        "rows": cells["row"].astype(np.uint32),
        "features": list(map(data.feature_name, cells["feature"].tolist(), cells["row"].tolist())),
        "claimed": cells["claimed"].astype(np.float64),
        "measured": cells["measured"].astype(np.float64),
        "reach": BAR_REACH * cells["error"].astype(np.float64),
    }
