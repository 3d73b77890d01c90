"""Running the duels through the verdict."""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import xaiwidgets as xw

from .arenas import Arena
from .corruptions import share_right, wrong_explanations


class Duel(NamedTuple):
    arena: Arena
    claim: str
    how: str
    wrong: np.ndarray
    seed: int


def duels(build, seed) -> Iterator[Duel]:
    arena, rival = build(seed, 2 * seed), build(seed, 2 * seed + 1)
    for claim in arena.exact:
        for how, wrong in wrong_explanations(arena, rival, claim, seed).items():
            yield Duel(arena, claim, how, wrong, seed)


def study_of(duel, *, declared, cache):
    """On odd seeds the model is a function of arrays, with no gradients."""
    model, X = duel.arena.as_given(black_box=duel.seed % 2)
    both = {"wrong": duel.wrong, "exact": duel.arena.exact[duel.claim]}
    with warnings.catch_warnings(action="ignore"):  # about one column deciding the distances
        return xw.evaluate(
            model,
            X,
            both,
            target=duel.arena.targets if duel.arena.targets.any() else None,
            claims=dict.fromkeys(both, duel.claim) if declared else None,
            seed=duel.seed,
            cache=cache,
            progress=False,
        )


def winner(verdict):
    return verdict.ranking[0][0] if verdict.ranking and len(verdict.ranking[0]) == 1 else "tie"


def outcome(duel, *, declared, cache):
    study = study_of(duel, declared=declared, cache=cache)
    verdict, table = study.verdict(), study.correctness()
    truth = share_right(duel.arena, duel.claim, duel.wrong)
    return {
        "winner": winner(verdict),
        "exact set aside": "exact" in verdict.uninformative,
        "wrong is steadiest": "wrong" in verdict.steadiest,
        "exact covered": table.loc["exact", "high"] >= 0.99,
        "wrong covered": table.loc["wrong", "low"] <= truth <= table.loc["wrong", "high"],
        "truth": truth,
    }
