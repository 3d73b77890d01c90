"""Words that the widgets, the plots and the report share."""

from __future__ import annotations

import math
from collections.abc import Iterable

from .._analysis.record import Record
from .._basics.wording import counted
from .._inputs.data import Data
from ..explainers._baseline import ZERO_IS_FAR


def joined(items: Iterable[str]) -> str:
    """Write "a, b and c"."""
    texts = list(items)
    return " and ".join([", ".join(texts[:-1]), texts[-1]] if len(texts) > 1 else texts)


def with_article(phrase: str) -> str:
    return phrase if phrase.startswith(("the ", "each ", "output ")) else f"the {phrase}"


def attribution_title(unit: str | None, *, has_categories: bool = False) -> str:
    """Name an axis of attributions, on which a slope counts for one standard deviation."""
    if unit == "slope":
        step = "SD, or of the category" if has_categories else "standard deviation"
        return f"Effect of one {step}"
    return "Contribution to the output" if unit == "contribution" else "Attribution"


def norm_name(p: float) -> str:
    return "L∞" if math.isinf(p) else f"L{p:g}"


def facts(record: Record, data: Data, most_rows: int | None = None) -> list[str]:
    """Describe the rows and their distances. With `most_rows`, they are the fewest of several."""
    rows = counted(most_rows or len(data), data.noun)
    if most_rows and most_rows > len(data):
        rows = f"{len(data):,} to {rows}"
    units = data.space_phrase
    found = data.sizes(rows) + compared_by(record)
    if any(ZERO_IS_FAR in method.detail for method in record.methods.values()):
        found.insert(0, f"mean baseline, {ZERO_IS_FAR}")
    if data.embedding is not None:
        units = f"an embedding in {counted(data.embedding.shape[1], 'dimension')}"
    if data.reference_size:
        found.append(f"a reference of {counted(data.reference_size, data.noun)}")
    return [*found, f"{norm_name(record.p)} distances on {units}"]


def compared_by(record: Record) -> list[str]:
    """Say how explanations are compared, unless it is as the rows are."""
    return [f"explanations by {phrase}"] if (phrase := record.distance.phrase) else []
