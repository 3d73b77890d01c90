"""The paragraph that lets a reader repeat a study."""

from __future__ import annotations

import math

import numpy as np

from .. import __version__
from .._analysis.analysis import Analysis
from .._analysis.record import Method, Record
from .._basics import checks
from .._basics.wording import counted
from .._inputs.withheld import digest_of
from .._views.wording import joined, with_article

_LIBRARY_NAMES = {"python": "Python", "sklearn": "scikit-learn", "skimage": "scikit-image"}
# Results of a run, which a method keeps among its settings.
_MEASURED = "completeness_error"
_UNREMARKABLE = [("backend", "batched"), ("shared_draws", True)]


def methods(analysis: Analysis, r: float | None, lam: float | None) -> str:
    record = analysis.record
    if lam is not None:
        lam = checks.real_number("lam", lam, 0, infinite=True)
    sentences = [
        *_subject(record),
        *_explainers(record),
        _distances(record),
        _neighbourhoods(analysis, r),
        *_scores(record, lam),
        *filter(None, [analysis.pairs.estimated]),
        _software(record),
    ]
    return " ".join(sentences)


def _subject(record: Record) -> list[str]:
    data, model = record.data, record.provenance.get("model")
    rows = f"{counted(len(data), data.noun)} of {data.row_phrase}"
    digest = digest_of(data.values)
    sentences = [f"The data were {rows} (SHA-256 of the float64 values: {digest}…)."]
    if gappy := int(np.isnan(data.values).any(axis=1).sum()):
        sentences.append(f"Missing numbers, in {counted(gappy, data.noun)}, were not filled in.")
    if data.reference_size:
        digest = data.withheld.digest if data.withheld else digest_of(data.population.values)
        sentences.append(
            "Backgrounds, mean baselines, standard deviations and the categories' frequencies came "
            f"from a reference of {counted(data.reference_size, data.noun)} (SHA-256: {digest}…)."
        )
    if data.joint_groups:
        sentences.append(
            f"The columns of {joined(data.joint_groups)} were explained as one feature each, and "
            "counted one by one in distances."
        )
    if data.one_hot:
        sentences.append(
            f"The one-hot columns of {joined(data.one_hot)} counted as one feature each, "
            "with their attributions summed."
        )
    if record.explained:
        of_model = f"The model was {model}, and we" if model else "We"
        sentences.append(f"{of_model} explained {with_article(record.explained)}.")
    return sentences


def _explainers(record: Record) -> list[str]:
    if "seed" not in record.provenance:
        given = f"The attributions of {joined(record.methods)}"
        given = given if record.methods else "The model's outputs"
        return [f"{given} were supplied as arrays, so how they were made is not recorded here."]
    described = [_described(method) for method in record.methods.values()]
    used = "The explainers were" if len(described) > 1 else "The explainer was"
    return [
        *([f"{used} {joined(described)}."] if described else []),
        *record.skipped.values(),
        f"The random seed was {record.provenance['seed']}.",
    ]


def _described(method: Method) -> str:
    settings = {name: value for name, value in method.settings.items() if name != _MEASURED}
    kind = settings.pop("method", "")
    if own := settings.get("callable"):
        return f"{method.title} ({own})"
    told = {
        name: one
        for name, one in settings.items()
        if (name, one) not in _UNREMARKABLE and one is not None
    }
    call = ", ".join(f"{name}={value!r}" for name, value in told.items())
    parts = [method.detail, f"{kind} with {call}" if call else kind]
    return f"{method.title} ({'; '.join(part for part in parts if part)})"


def _distances(record: Record) -> str:
    data, norm = record.data, "L∞" if math.isinf(record.p) else f"L{_exact(record.p)}"
    by = record.distance.definition or "the same norm"
    has_slopes = any(one.unit == "slope" for one in record.methods.values())
    if data.embedding is not None:
        scaled = data.scale and has_slopes
        return (
            f"Rows were compared in the {norm} norm, on an embedding in "
            f"{counted(data.embedding.shape[1], 'dimension')}, and explanations by {by}"
            f"{', with slopes for each standard deviation' if scaled else ''}."
        )
    units = f"the {data.space_phrase}"
    if data.ragged:
        return (
            f"{data.noun.capitalize()}s were compared in the {norm} norm, on {units}, and their "
            f"explanations by {by}, on the {data.player_noun}s that both have, lined up in order."
        )
    if data.scale:
        units = "features divided by their standard deviation" + " (less wild values)" * data.tamed
        if has_slopes:
            units += ", with slopes in the same units"
    mismatches = ["a different category"] if data.ungrouped.categories else []
    if data.incomplete.any():
        mismatches.append("a number that only one of two rows had")
    counts = f"; {' or '.join(mismatches)} counted as a difference of 1" if mismatches else ""
    measured = f"in the {norm} norm, on {units}{counts}"
    if compared := record.distance.definition:
        return f"Rows were compared {measured}, and explanations by {compared}."
    return f"All distances were {measured}."


def _neighbourhoods(analysis: Analysis, r: float | None) -> str:
    radius = analysis.radius(r)
    within = f"r = {_shortest(analysis, radius)}"
    if radius == analysis.space.median_distance:
        within += " (the median distance between rows)"
    table = analysis.table(analysis.names(None)[0], radius)
    return analysis.pairs.sentence(within, table.distances)


def _shortest(analysis: Analysis, radius: float) -> str:
    """Return the radius to six digits, or as many more as it takes to hold the same pairs."""
    if math.isinf(radius) or analysis.pairs.takes_radius:
        return f"{radius:.6g}".replace("inf", "∞")
    texts = [f"{radius:.{digits}g}" for digits in (6, 8, 10)]
    radii, name = np.unique([radius, *map(float, texts)]), analysis.names(None)[0]
    pairs = dict(
        zip(radii, analysis.pairs.tables([name], radii, top=0)[name].distances.pairs, strict=True)
    )
    return next((text for text in texts if pairs[float(text)] == pairs[radius]), _exact(radius))


def _scores(record: Record, lam: float | None) -> list[str]:
    at = "λ" if lam is None else f"λ = {_exact(lam)}"
    share = record.neighbourhood.words.share
    return [
        "A ratio is the distance between two explanations over the distance between their inputs.",
        (
            f"Astuteness is the share of {share} ratio is at most {at}; normalised astuteness "
            "is 1 − mean ratio / largest ratio; and locality is the mean change in explanation "
            "between neighbours over that between any two rows."
        ),
        "Intervals are 95% jackknife intervals over rows, with r held fixed.",
    ]


def _software(record: Record) -> str:
    """Scores are not saved, so they come from this version, whichever made the attributions."""
    versions = record.provenance.get("versions", {})
    named = joined(
        f"{_LIBRARY_NAMES.get(name, name)} {version}"
        for name, version in versions.items()
        if version
    )
    scored = f"The scores were computed with xaiwidgets {__version__}."
    if not named:
        return scored
    return f"The study was made with {named}." + (
        "" if versions.get("xaiwidgets") == __version__ else f" {scored}"
    )


def _exact(value: float) -> str:
    return "∞" if math.isinf(value) else repr(float(value)).removesuffix(".0")
