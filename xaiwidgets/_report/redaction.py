"""What a report may repeat of the study's own sentences, when it must give no row away."""

from __future__ import annotations

import re

import numpy as np

from .._analysis.record import Record
from .._basics import checks
from .._checks.segments import FEWEST_ROWS

_WITHHELD = "details withheld, as they may quote a row"
_ROW = re.compile(r"\brow \d+")
# Shares, counts of rows, and keyword arguments that a warning recommends.
_HARMLESS = re.compile(r"""\d[\d.,]*(%| (\w+ ){0,2}(rows?|categories)\b)|\w=("[^"]*"|\d+)|\w'\w""")
# An error of the user's own code can say anything.
_RELAYED = re.compile(r"(?:fails near the rows|output to its input) \((.+)\)", re.DOTALL)


class Redactor:
    """With `rows`, every text passes as it is."""

    def __init__(self, record: Record, *, rows: bool) -> None:
        self._record, self._rows = record, rows

    def finding(self, text: str) -> str:
        """Return a sentence of the verdict or the methods, less any row and any relayed error."""
        if self._rows:
            return text
        for name, reason in self._record.skipped.items():
            if reason.startswith(f"The explainer {name!r} failed."):
                text = text.replace(reason, f"The explainer {name!r} failed ({_WITHHELD}).")
            elif relayed := _RELAYED.search(reason):
                text = text.replace(f"({relayed[1]})", f"({_WITHHELD})")
        for one in self._record.findings.correctness.values():
            if relayed := _RELAYED.search(one.note):
                text = text.replace(f"({relayed[1]})", f"({_WITHHELD})")
        return _ROW.sub("one row", text)

    def warning(self, text: str) -> str:
        """Return a warning whole only if nothing in it can be a value, a label or a position."""
        if self._rows:
            return text
        data = self._record.data
        columns = [name for name in data.column_names or () if repr(name) in text]
        rest = text
        for name in [*columns, *data.groups, *self._record.attributions]:
            rest = rest.replace(repr(name), "")
        rest = _HARMLESS.sub("", rest)
        if not re.search(r"""[\d'"]""", rest) and not any(
            re.search(rf"(?<!\w){re.escape(level)}(?!\w)", rest) for level in self._rare_levels()
        ):
            return text
        about = f" about {checks.listed(columns)}" if columns else ""
        return f"The study gave a warning{about} ({_WITHHELD})."

    def _rare_levels(self) -> list[str]:
        data = self._record.data
        return [
            names[code]
            for column, names in data.levels.items()
            for code, count in zip(
                *np.unique(data.values[:, column].astype(int), return_counts=True), strict=True
            )
            if count < FEWEST_ROWS and code != data.missing_codes.get(column)
        ]
