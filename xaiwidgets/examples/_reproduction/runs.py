"""A run trains a network from one seed, scores it under both protocols, and keeps the result."""

import json
import time
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ... import __version__
from ..._basics.names import MODEL
from ..._metrics.reconstruction import psnr
from ..._study.evaluate import evaluate
from ..._study.storage import archive
from ..._study.study import Study, analysis_of
from ...explainers import LIME, SHAP, IntegratedGradients
from .._load import load
from .plan import AUTOENCODER, PICTURED, PROTOCOLS, Network, Plan, Settings

_SCORES = ["normalised_astuteness", "mean_ratio", "max_ratio", "locality", "mean_lle", "mean_as"]


@dataclass(frozen=True)
class Run:
    settings: dict[str, Any]
    facts: dict[str, float]  # what no protocol affects
    scores: dict[str, dict[str, dict[str, float]]]  # by protocol, explainer and measure
    warnings: list[str]
    cpu_seconds: float


class Measure(NamedTuple):
    """A score of an explainer or of "model"; without a name, a fact about the network."""

    key: str
    name: str | None = None


@dataclass(frozen=True)
class Results:
    """All finished runs, as numbers to look up."""

    plan: Plan
    runs: dict[Network, list[Run]]  # in order of seed

    def values(self, network: Network, measure: Measure, protocol: str) -> NDArray[np.float64]:
        """Return a value for each seed."""
        key, name = measure
        runs = self.runs[network]
        return np.array([(run.scores[protocol][name] if name else run.facts)[key] for run in runs])

    def to_frame(self) -> pd.DataFrame:
        """Return every number of every run, one a row."""
        rows = []
        for network, runs in self.runs.items():
            for seed, run in enumerate(runs):
                for protocol, by_name in {"": {"": run.facts}, **run.scores}.items():
                    for name, measures in by_name.items():
                        rows += [(*network, seed, protocol, name, *one) for one in measures.items()]
        columns = [*Network._fields, "seed", "protocol", "explainer", "measure", "value"]
        return pd.DataFrame(rows, columns=columns)


def study_path(folder: Path, network: Network, protocol: str) -> Path:
    return folder / f"{network}-{protocol}.xaiw"


def originals_and_copies(study: Study) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return an autoencoder's inputs and outputs, an image a row."""
    record = analysis_of(study).record
    assert record.outputs is not None
    return record.data.values, record.outputs


def finished(folder: Path, network: Network, seed: int, settings: Settings) -> Run | None:
    """Return the run if it is on disk, whole, and was made with the same settings."""
    try:
        run = Run(**json.loads(_run_path(folder, network, seed).read_text(encoding="utf-8")))
    except (FileNotFoundError, ValueError, TypeError):
        return None
    if not all(path.exists() for path in _pictured(folder, network, seed).values()):
        return None
    return run if run.settings == _stamped(settings) else None


def perform(folder: Path, network: Network, seed: int, settings: Settings) -> Run:
    started = time.process_time()
    path = _run_path(folder, network, seed)
    path.unlink(missing_ok=True)  # or an interruption could pair old scores with new studies
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        studies, facts = _studies(network, seed, settings)
        scores = {protocol: _scores(study) for protocol, study in studies.items()}
    for protocol, destination in _pictured(folder, network, seed).items():
        # Study.save would first check the explainers on the model, which no figure needs.
        archive.write(analysis_of(studies[protocol]).record, destination)
    messages = sorted({str(warning.message) for warning in caught})
    run = Run(_stamped(settings), facts, scores, messages, time.process_time() - started)
    path.write_text(json.dumps(asdict(run), indent=1), encoding="utf-8")
    return run


def _run_path(folder: Path, network: Network, seed: int) -> Path:
    return folder / f"{network}-seed-{seed}.json"


def _pictured(folder: Path, network: Network, seed: int) -> dict[str, Path]:
    """Return where each protocol's study is kept, if a figure shows this run."""
    protocols = PROTOCOLS if seed == 0 and network in PICTURED else ()
    return {protocol: study_path(folder, network, protocol) for protocol in protocols}


def _stamped(settings: Settings) -> dict[str, Any]:
    return {"version": __version__, **asdict(settings)}


def _studies(
    network: Network, seed: int, settings: Settings
) -> tuple[dict[str, Study], dict[str, float]]:
    example, depth, activation = network
    model, X, y = load(
        example, depth=depth, activation=activation, rows=settings.trained_rows, seed=seed
    )
    reconstructs = example == AUTOENCODER
    explainers = [] if reconstructs else _explainers(X, depth, seed, settings)

    def explained(count: int | None, methods: list[Any], **options: Any) -> Study:
        rows = _every_class(y, count)
        options["reference"] = X[rows]  # on purpose, however few they are
        options["scale"] = None  # as in the paper
        study = evaluate(
            model, X[rows], methods, y=y[rows], seed=seed, cache=False, progress=False, **options
        )
        if study.skipped:
            raise ValueError(f"On {network}, seed {seed}: {' '.join(study.skipped.values())}")
        return study

    pairs = explained(settings.paired_rows, explainers)
    r = pairs.median_distance
    sampled = explained(settings.sampled_rows, explainers, neighbours=settings.neighbours, r=r)
    if reconstructs:
        facts = _layer_facts(pairs) | {"psnr": psnr(*originals_and_copies(pairs)).mean()}
    else:
        # The paper embeds every training row, which is cheap without explainers.
        whole, ig = explained(None, []), analysis_of(pairs).record.methods["ig"]
        facts = _layer_facts(whole) | {
            "whole_model_score": whole.normalised_astuteness(MODEL),
            "accuracy": np.mean(analysis_of(whole).record.predicted == y),
            "completeness_error": ig.settings["completeness_error"],
        }
    facts = {name: float(value) for name, value in {"r": r, **facts}.items()}
    return {"pairs": pairs, "sampled": sampled}, facts


def _every_class(y: NDArray[np.int64], count: int | None) -> NDArray[np.intp]:
    """Choose so many rows, from each class in proportion to its size."""
    count = min(len(y), count or len(y))
    middles = (2 * np.arange(count) + 1) * len(y) // (2 * count)
    return np.sort(np.argsort(y, kind="stable")[middles])


def _explainers(X: NDArray[np.float64], depth: int, seed: int, settings: Settings) -> list[Any]:
    # Given as rows, so that both protocols have the same background.
    background = np.random.default_rng(seed).permutation(X)[: settings.shap_background]
    steps = max(settings.ig_least_steps, settings.ig_steps_a_layer * depth)
    return [
        IntegratedGradients(steps=steps, baseline=0),  # the paper's, also on Iris
        LIME(samples=settings.lime_samples),
        SHAP(background=background, samples=settings.shap_samples),
    ]


def _scores(study: Study) -> dict[str, dict[str, float]]:
    summary = study.summary(names=[*study.attributions, MODEL])
    return {name: {key: float(summary[key][name]) for key in _SCORES} for name in summary.index}


def _layer_facts(study: Study) -> dict[str, Any]:
    layers = study.layers()
    headline = layers[layers["headline"]].iloc[0]
    return {
        "stable_rank": headline["stable_rank"],
        "stable_rank_centred": headline["stable_rank_centred"],
        "lipschitz_lower": layers["lipschitz_lower"].iloc[-1],
    }
