"""A seeded part of `python -m benchmarks duels`."""

from collections import Counter

import numpy as np
import pytest

from benchmarks.duels import arenas
from benchmarks.duels.contest import by_locality, by_verdict, contests

pytestmark = pytest.mark.slow

# An even seed passes the model with its gradients, and an odd one as a black box.
PART = [
    (arenas.xor, 0, ["saliency", "ig"]),
    (arenas.additive, 1, ["saliency"]),
    (arenas.categories, 0, ["shap"]),
    (arenas.predicted_class, 0, ["ig"]),
]


@pytest.fixture(scope="module")
def part():
    return [one for build, seed, claims in PART for one in contests(build, seed, claims)]


@pytest.mark.parametrize("declared", [True, False])
def test_the_exact_explanation_wins_and_never_loses(part, declared, tmp_path):
    outcomes = [one for each in part for one in by_verdict(each, declared=declared, cache=tmp_path)]
    winners = Counter(one.winner for one in outcomes)
    assert len(outcomes) >= 45
    assert winners["exact"] >= 0.95 * len(outcomes)
    assert winners["wrong"] == 0
    assert not any(one.set_aside for one in outcomes)


def test_locality_alone_prefers_some_of_the_same_wrong_explanations(part):
    outcomes = [one for each in part for one in by_locality(each)]
    assert sum(one.winner == "wrong" for one in outcomes) >= 0.1 * len(outcomes)


def test_the_exact_explanations_of_a_linear_model_are_its_closed_forms():
    arena = arenas.linear(0, 0)
    X, weights = arena.X, arena.outputs(np.eye(5), np.zeros(5, int))
    np.testing.assert_allclose(arena.exact("saliency"), np.broadcast_to(weights, X.shape))
    np.testing.assert_allclose(arena.exact("ig"), weights * X)
    np.testing.assert_allclose(arena.exact("shap"), weights * (X - X.mean(axis=0)), atol=1e-12)


def test_the_quick_walk_gives_the_models_own_outputs():
    arena, turns = arenas.images(0, 0), np.random.default_rng(0).permutation(64)
    quick, plain = (walk(arena.X[3], turns) for walk in (arena.quick_walk, arena.walk))
    np.testing.assert_allclose(quick, plain, atol=1e-5)
