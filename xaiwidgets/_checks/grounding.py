"""Does an answer rest on its context? Not if the model would give it about as readily without."""

from __future__ import annotations

import math

import numpy as np

from .._analysis.analysis import Analysis
from .._basics import checks
from .._inputs.answers import UNRELATED, Answers
from .._metrics.tables import Floats

# A context that does not double an answer's probability is no ground for it.
_LEAST_GAIN = math.log(2)


def gains(analysis: Analysis) -> Floats:
    """Return what each context adds to its answer's log-probability, or nothing for other rows.

    That is against no context or an unrelated one, since any text at all may change a reply's form.
    """
    record, live, known = analysis.record, analysis.live, analysis.record.findings["grounding"]
    data = record.data
    if isinstance(data, Answers) and live and live.task.model.quantity and not known:
        fixed = [data.form.fixed_part(row) for row in data.values]
        bare, other = [[part] for part in fixed], [[part, UNRELATED[0]] for part in fixed]
        fits = data.fits or (lambda row: True)
        other = [one if fits(Answers.join([*one])) else one[:1] for one in other]
        rows = data.form.coded("X", bare + other, data.values.shape[1])
        known["gains"] = live.task.explained - live.outputs(rows).reshape(2, -1).max(axis=0)
    return np.asarray(known.get("gains", []))


def sentences(analysis: Analysis) -> list[str]:
    if not (rows := np.flatnonzero(gains(analysis) < _LEAST_GAIN).tolist()):
        return []
    if len(rows) == 1:
        said = f"The answer to question {rows[0]} does not rest on the context"
    else:
        said = f"The answers to questions {checks.listed(rows)} do not rest on the context"
    return [f"{said}: without it, the model is at least half as likely to say the same."]
