"""Run exact explanations against wrong ones, and print how each judge decides."""

import argparse
import multiprocessing
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pandas as pd
import torch
from threadpoolctl import threadpool_limits

from ..timing import header, row
from .arenas import ARENAS
from .contest import by_faithfulness, by_locality, by_verdict, contests

DECLARED, UNDECLARED = "Verdict, claims declared", "Verdict, no claims"
MODELS = {build.__name__: build for build in ARENAS}


def judges(cache, *, slow):
    quick = {
        DECLARED: partial(by_verdict, declared=True, cache=cache),
        UNDECLARED: partial(by_verdict, declared=False, cache=cache),
        "Locality alone": by_locality,
    }
    if not slow:
        return quick
    from . import quantus_judges  # it needs the tests' folder, which the other judges do not

    return quick | {
        "`faithfulness()`": partial(by_faithfulness, cache=cache),
        "Quantus FaithfulnessCorrelation": quantus_judges.faithfulness_correlation,
        "Quantus FaithfulnessEstimate": quantus_judges.faithfulness_estimate,
        "Quantus MaxSensitivity": quantus_judges.max_sensitivity,
        "Quantus LocalLipschitzEstimate": quantus_judges.local_lipschitz_estimate,
    }


def play(model, seed, slow):
    """Return a record for each duel and judge."""
    torch.set_num_threads(1)
    with threadpool_limits(1), tempfile.TemporaryDirectory() as cache:
        return [
            {"judge": name, "model": model, "seed": seed, "claim": contest.claim, **one._asdict()}
            for contest in contests(MODELS[model], seed)
            for name, judge in judges(cache, slow=slow).items()
            for one in judge(contest)
        ]


def share(flags):
    said = flags.dropna().astype(bool)
    return f"{said.mean():.1%} ({said.sum():,})" if len(said) else "–"


def results(duels):
    return [share(duels.winner == side) for side in ("exact", "tie", "wrong")]


def print_judges(played):
    header("Judge", "Seeds", "Duels", "Exact wins", "Tie", "Wrong wins", "Exact set aside")
    for judge, duels in played.groupby("judge", sort=False):
        row(judge, duels.seed.nunique(), f"{len(duels):,}", *results(duels), share(duels.set_aside))


def print_breakdown(played, column):
    print(f"\nBy {column}: the percentages that the exact one wins / ties / loses.\n")
    names = played.judge.unique()
    header(column.capitalize(), "Duels of the verdict", *names)
    for value, duels in played.groupby(column, sort=False):
        winners = [duels.winner[duels.judge == name] for name in names]
        row(value.replace("_", " "), len(winners[0]), *map(_split, winners))


def _split(winners):
    shares = (f"{100 * (winners == side).mean():.1f}" for side in ("exact", "tie", "wrong"))
    return " / ".join(one.removesuffix(".0") for one in shares) if len(winners) else "–"


def print_coverage(played):
    print("\nHow often a 99% interval holds the true share; for the exact one, 0.99 or more.\n")
    header("Judge", "Exact explanation", "Wrong explanation")
    for judge in (DECLARED, UNDECLARED):
        duels = played[played.judge == judge]
        row(judge, share(duels.exact_covered), share(duels.wrong_covered))


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks duels", description=__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="for the verdict and locality")
    parser.add_argument("--slow-seeds", type=int, default=2, help="of those, for the other judges")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--csv", metavar="FILE", help="also write every outcome here")
    options = parser.parse_args(arguments)
    if options.seeds < 1 or options.first_seed < 0:
        parser.error("--seeds must be at least 1, and --first-seed at least 0")
    jobs = [
        (model, options.first_seed + k, k < options.slow_seeds)
        for k in range(options.seeds)
        for model in options.models
    ]
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        parts = pool.map(play, *zip(*jobs, strict=True))
        played = pd.DataFrame([record for part in parts for record in part])
    print_judges(played)
    print_breakdown(played, "model")
    print_breakdown(played, "claim")
    print_coverage(played)
    if options.csv:
        played.to_csv(options.csv, index=False)
