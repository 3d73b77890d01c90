"""The scores as CSV and as LaTeX."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from typing import Any

import pandas as pd

from .._analysis.analysis import Analysis
from .._basics import checks
from .._basics.names import IDENTITY, MODEL, NOISE
from .._checks.scores import summary
from .._checks.uncertainty import intervals
from .._metrics.scores import SCORES, Score
from .._runtime.files import replaced, require_destination
from .._views.wording import with_article
from . import tex

_TITLES = {MODEL: "Model output", NOISE: "Pure noise", IDENTITY: "The row itself"}

Destination = str | os.PathLike[str] | None

# A spreadsheet runs a cell that starts with one of these.
_FORMULA_STARTS = ("=", "+", "-", "@")

# csv quotes a cell that holds any character of the line ending, and these can all start a new cell.
_QUOTED = "\r\n;\t\x1e"


def to_csv(
    analysis: Analysis, path: Destination, r: float | None, lam: float | None, controls: bool
) -> str | None:
    def text() -> str:
        record = analysis.record
        table = _scores(analysis, r, lam, controls).rename(index=_not_a_formula)
        table = table.assign(p=record.p, explained=record.explained)
        return table.to_csv(lineterminator=_QUOTED).replace(_QUOTED, "\n")

    return _deliver(text, path, marked=True)


def to_latex(
    analysis: Analysis, path: Destination, r: float | None, lam: float | None, controls: bool
) -> str | None:
    return _deliver(
        lambda: _tabular(analysis, _scores(analysis, r, lam, controls)), path, marked=False
    )


def _scores(analysis: Analysis, r: float | None, lam: float | None, controls: bool) -> pd.DataFrame:
    settings: dict[str, Any] = (
        {} if lam is None else {"lam": checks.real_number("lam", lam, 0, infinite=True)}
    )
    radius, distance = analysis.radius(r), analysis.record.distance
    if distance.phrase:
        settings["distance"] = distance.name
    names = analysis.space.names if controls else None
    table = summary(analysis, radius, names, controls)
    at_lam = [] if lam is None else [intervals(analysis, lam, radius, list(table.index))]
    return pd.concat([pd.DataFrame({"r": radius, **settings}, table.index), *at_lam, table], axis=1)


def _not_a_formula(label: str) -> str:
    return f"'{label}" if label.lstrip().startswith(_FORMULA_STARTS) else label


def _tabular(analysis: Analysis, table: pd.DataFrame) -> str:
    """Each interval goes under its score, so that the table fits the width of a page."""
    shown = [score for score in SCORES if score in table]
    upper, lower = zip(*(_heading(SCORES[score]) for score in shown), strict=True)
    lines = [r"\toprule", _line("", *upper), _line("Explainer", *lower), r"\midrule"]
    for name, row in table.iterrows():
        title = _TITLES.get(str(name)) or analysis.record.methods[str(name)].title
        scores = _line(tex.escaped(title), *(tex.number(row[score]) for score in shown))
        ends = _line("", *(_interval(row, score) for score in shown))
        lines += [f"{scores}[-2pt]", f"{ends}[2pt]"]
    notes = [_note(analysis, table.iloc[0])]
    norm = r"\infty" if math.isinf(analysis.record.p) else f"{analysis.record.p:g}"
    explained = analysis.record.explained
    subject = f"Explaining {with_article(explained)}. " if explained else ""
    notes.append(tex.escaped(subject) + f"Distances are in the $L_{{{norm}}}$ norm.")
    if compared := analysis.record.distance.phrase:
        notes.append(tex.escaped(f"Explanations are compared by {compared}."))
    if analysis.space.estimates:
        notes.append("Locality's denominator is estimated from a seeded sample of all pairs.")
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}.",
            r"{\footnotesize\setlength{\tabcolsep}{3pt}%",
            rf"\begin{{tabular}}{{l{'c' * len(shown)}}}",
            *lines,
            r"\bottomrule",
            *(_line(rf"\multicolumn{{{1 + len(shown)}}}{{l}}{{{note}}}") for note in notes),
            "\\end{tabular}}\n",
        ]
    )


def _heading(score: Score) -> tuple[str, str]:
    if score.at_lam:
        return score.title, r"at $\lambda$"
    upper, _, lower = score.title.rpartition(" ")
    return upper, lower


def _line(*cells: str) -> str:
    return " & ".join(cells) + r" \\"


def _interval(row: pd.Series[Any], score: str) -> str:
    low, high = (row.get(f"{score}_{end}", math.nan) for end in ("low", "high"))
    return "" if math.isnan(low) else rf"{{\tiny [{tex.number(low)}, {tex.number(high)}]}}"


def _note(analysis: Analysis, row: pd.Series[Any]) -> str:
    settings = f"$r$ = {tex.setting(row['r'])}"
    if "lam" in row:
        settings += rf", $\lambda$ = {tex.setting(row['lam'])}"
    compared = analysis.pairs.basis(int(row["pairs"]))
    return rf"\rule{{0pt}}{{2.6ex}}{settings}; {compared}. Brackets hold 95\% intervals."


def _deliver(make: Callable[[], str], path: Destination, *, marked: bool) -> str | None:
    """Return the text, or write it whole or not at all."""
    if path is None:
        return make()
    destination, text = require_destination(path), make()
    # Without the byte order mark, Excel reads UTF-8 as a local encoding.
    encoding = "utf-8-sig" if marked and not text.isascii() else "utf-8"
    with replaced(destination) as file:
        file.write(text.encode(encoding))
    return None
