"""One offline page from a study. The template escapes every text that it is given."""

from __future__ import annotations

import os
from functools import cache
from typing import TYPE_CHECKING, Any

from .. import __version__
from .._analysis.analysis import Analysis
from .._analysis.record import RIGHT_WITHIN, Record
from .._basics.wording import counted
from .._checks.retraining import Retraining
from .._checks.segments import FEWEST_ROWS
from .._checks.verdict import Verdict, verdict
from .._runtime.files import replaced, require_destination
from .._views import answers
from .._views.report import features, headline, tables
from .._views.report.evidence import Evidence
from .._views.wording import with_article
from .methods import methods
from .redaction import Redactor

if TYPE_CHECKING:
    from jinja2 import Template

# Many segments are searched, so only a gap of this many standard errors is called out.
_CLEAR_GAP = 3
_CANCELLED = "There is no verdict, as the run was cancelled first."


def write(
    analysis: Analysis,
    path: str | os.PathLike[str],
    r: float | None,
    other: Record | None,
    *,
    rows: bool,
) -> None:
    destination = require_destination(path)
    if destination.suffix.lower() in (".pdf", ".doc", ".docx"):
        raise ValueError(
            f"A report is a web page, and {destination.name!r} would not open. End the name in "
            ".html, and print the page from a browser."
        )
    text = page(analysis, r, other, rows=rows)
    with replaced(destination) as file:
        file.write(text.encode(errors="replace"))


def page(
    analysis: Analysis,
    r: float | None,
    other: Record | None,
    *,
    rows: bool,
    cancelled: bool = False,
) -> str:
    """After a run was `cancelled` before its verdict, the page makes no check of its own."""
    record, radius = analysis.record, analysis.radius(r)
    if not isinstance(rows, bool):  # "no" is true, and would publish them
        raise TypeError(f"rows must be True or False; got {rows!r:.80}.")
    if not record.attributions:
        raise ValueError("A report needs an explainer, and this study has only model outputs.")
    if not rows and len(record.data) < FEWEST_ROWS:
        raise ValueError(
            f"With fewer than {FEWEST_ROWS} rows, even averages give a row away, and this study "
            f"has {len(record.data)}. Study more rows, or pass rows=True."
        )
    retraining = None if other is None else Retraining(record, other)
    evidence = Evidence(analysis, retraining, check=not cancelled)
    said = Verdict([], [], {}, [_CANCELLED]) if cancelled else verdict(analysis, radius)
    choice, redactor = headline.choose(evidence, said), Redactor(record, rows=rows)
    name, fewest = choice.name, 1 if rows else FEWEST_ROWS
    flagged, splits = len(evidence.to_review(name)), tables.splits(evidence, name, radius, fewest)
    regions, obstacle = evidence.regions(name)
    if not rows:
        regions = [one._replace(rule=one.discreet_rule) for one in regions]
    cautions = [*analysis.notes, *(retraining.notes if retraining else ())]
    return _template().render(
        record=record,
        rows=rows,
        k=evidence.k,
        choice=choice,
        cancelled=cancelled,
        regions=regions,
        obstacle=obstacle,
        alarm=headline.retraining(evidence, name, regions, obstacle),
        matches=headline.matches(evidence, choice),
        review=headline.review(flagged, record.data.noun, listed=rows),
        explained=record.explained and with_article(record.explained),
        scope=analysis.pairs.scope(radius),
        protocol=analysis.pairs.words.protocol,
        verdict=[redactor.finding(one) for one in said.sentences],
        explainers=[_explainer(evidence, redactor, one, radius) for one in record.attributions],
        uses=features.features(record, name, fewest),
        usual=tables.usual_reasons(evidence, name, fewest),
        splits=splits,
        weak=[one for one in splits if one.weakest[0] >= _CLEAR_GAP],
        trials=evidence.trials[name],
        flagged=flagged,
        listed=tables.listed_rows(evidence, name) if rows else [],
        compared=retraining is not None,
        limits=[
            *map(redactor.finding, said.notes),
            *dict.fromkeys(map(redactor.warning, cautions)),
        ],
        methods=redactor.finding(methods(analysis, r, None)),
        r=None if r is None else radius,
    )


def _explainer(evidence: Evidence, redactor: Redactor, name: str, radius: float) -> dict[str, Any]:
    analysis, judged = evidence.analysis, evidence.judged.get(name)
    table = analysis.pairs.at_radius([name], radius)[name]
    return {
        "name": name,
        "method": evidence.record.methods[name],
        "judged": judged,
        "note": judged and redactor.finding(judged.note),
        "right": judged and answers.right(judged),
        "repeatable": judged and answers.repeatable(judged),
        "trials": evidence.trials[name],
        "pairs": int(table.distances.pairs[0]),
        "locality": table.locality[0],
        "published": table.normalised_astuteness[0],
        "curve": tables.curve(analysis, name, radius),
    }


@cache
def _template() -> Template:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "template"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": headline.percent, "counted": counted, "top": headline.top}
    environment.globals |= {
        "version": __version__,
        "right_within": RIGHT_WITHIN,
        "fewest": FEWEST_ROWS,
        "zip": zip,
    }
    return environment.get_template("report.html")
