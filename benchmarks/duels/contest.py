"""The duels, and the product's own judges of them. A judge yields an outcome for each duel."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

import xaiwidgets as xw

from .arenas import Arena
from .corruptions import WRONG_UP_TO, corruptions, share_right


class Contest(NamedTuple):
    """One exact explanation, which meets each wrong one in a duel of its own."""

    arena: Arena
    rival: Arena
    claim: str
    seed: int
    wrong: dict[str, np.ndarray]

    @property
    def exact(self):
        return self.arena.exact(self.claim)


class Outcome(NamedTuple):
    """None stands for what a judge does not say."""

    how: str
    winner: str  # "exact", "wrong" or "tie"
    set_aside: bool | None = None  # the exact one
    exact_covered: bool | None = None
    wrong_covered: bool | None = None


def contests(build, seed, claims=None):
    arena, rival = build(seed, 2 * seed), replace(build(seed, 2 * seed + 1), rough=True)
    for claim in claims or arena.claims:
        made = {how: one(arena.X) for how, one in corruptions(arena, rival, claim, seed).items()}
        wrong = {
            how: made[how] for how in made if share_right(arena, claim, made[how]) <= WRONG_UP_TO
        }
        yield Contest(arena, rival, claim, seed, wrong)


def by_verdict(contest, *, declared, cache):
    for how, wrong in contest.wrong.items():
        study = _study(contest, wrong, declared=declared, cache=cache)
        table, truth = study.correctness(), share_right(contest.arena, contest.claim, wrong)
        low, high = table.loc["wrong", ["low", "high"]]
        yield _outcome(how, study.verdict())._replace(
            # Some of the exact values are themselves sampled, or summed in steps.
            exact_covered=table.loc["exact", "high"] >= 0.99,
            # With no claim it may be read as the answer to another question.
            wrong_covered=low <= truth <= high if declared else None,
        )


def by_locality(contest):
    X = contest.arena.as_given(black_box=True)[1]
    for how, wrong in contest.wrong.items():
        with warnings.catch_warnings(action="ignore"):  # about one column deciding the distances
            study = xw.Study(X, {"wrong": wrong, "exact": contest.exact})
        yield _outcome(how, study.verdict())


def by_faithfulness(contest, *, cache):
    """One wins if its interval lies above the other's."""
    for how, wrong in contest.wrong.items():
        table = _study(contest, wrong, declared=True, cache=cache).faithfulness()
        ahead = table.index[table.faithfulness_low > table.faithfulness_high.min()]
        yield Outcome(how, next(iter(ahead), "tie"), not table.faithful["exact"])


def _study(contest, wrong, *, declared, cache):
    """On odd seeds the model is a function of arrays, with no gradients."""
    arena, both = contest.arena, {"wrong": wrong, "exact": contest.exact}
    # The exact path starts at zero, which is not the default for data that lie far from it.
    claim = (
        xw.explainers.IntegratedGradients(baseline=0) if contest.claim == "ig" else contest.claim
    )
    with warnings.catch_warnings(action="ignore"):  # about one column deciding the distances
        return xw.evaluate(
            *arena.as_given(black_box=contest.seed % 2),
            both,
            target=arena.targets if arena.targets.any() else None,
            claims=dict.fromkeys(both, claim) if declared else None,
            seed=contest.seed,
            cache=cache,
            progress=False,
        )


def _outcome(how, verdict):
    best = verdict.ranking[0] if verdict.ranking else []
    return Outcome(how, best[0] if len(best) == 1 else "tie", "exact" in verdict.uninformative)
