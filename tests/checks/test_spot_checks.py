"""The sampling and the intervals, on tables whose true share right is known."""

import numpy as np
import pytest
from references import normal_rows

import xaiwidgets as xw
from xaiwidgets._metrics.spot_checks import RUNS, Rounds, Truth, choose_cells, weighted_sample
from xaiwidgets._models.model import Model


def share_right(claimed, truth):
    return max((claimed * truth).sum(), 0) ** 2 / (claimed**2).sum() / (truth**2).sum()


def reading(claimed, truth, noise, seed):
    generator = np.random.default_rng(seed)
    cells = choose_cells([claimed], np.ones(truth.shape[1]), truth.sum(axis=1), 200, 16, seed)
    due = truth[cells.rows[:, None], cells.features]

    def probe(counts, _):
        errors = generator.standard_t(4, (RUNS, *due.shape))
        return due + noise * (np.abs(due) + 0.3) * errors / np.sqrt(counts)[:, None]

    rounds = Rounds(cells, probe, 1)
    rounds.refine()
    own = claimed[cells.rows[:, None], cells.features]
    return *rounds.truth.read(own).interval, *rounds.truth.error(own)[1:3]


def table(kind):
    shape = (24, 1000) if kind == "wide" else (40, 4) if kind == "small" else (3000, 4)
    truth, errors = normal_rows(*shape), normal_rows(*shape, seed=1)
    if kind in ("few rows", "few rows missed"):
        truth[:6] *= 25
    claimed = truth + 0.5 * errors * (kind != "exact")
    if kind == "outlier":
        claimed[7] *= 100
    if kind == "few rows missed":
        claimed[:3] = errors[:3]
    return claimed, truth


@pytest.mark.parametrize("noise", [0, 2])
@pytest.mark.parametrize(
    "kind", ["exact", "small", "long", "wide", "outlier", "few rows", "few rows missed"]
)
def test_the_interval_covers_the_true_share(kind, noise):
    claimed, truth = table(kind)
    low, high, least, most = np.transpose(
        [reading(claimed, truth, noise, seed) for seed in range(60)]
    )
    share = min(share_right(claimed, truth), 1)
    assert ((low <= share) & (share <= high)).sum() >= 57
    error = np.linalg.norm(claimed - truth) / np.linalg.norm(truth)
    assert ((least <= error) & (error <= most)).sum() >= 57
    assert np.median(high - low) < (0.7 if noise else 0.3)


def test_the_truths_direction_shows_before_its_size():
    truth = normal_rows(200, 4)
    cells = choose_cells([truth], np.ones(4), truth.sum(axis=1), 200, 4, 0)
    found = Truth(cells, truth + 15 * normal_rows(RUNS, 200, 4, seed=1))
    assert found.size_margin > 1
    assert found.favours(truth)
    assert not found.favours(normal_rows(200, 4, seed=2))


@pytest.mark.parametrize("sizes", [[0] * 8, [0, 0, 1, 1, 2, 3, 5, 8], [1e9, 1e9, 0, 1, 2, 0, 0, 3]])
@pytest.mark.parametrize("count", [1, 3, 7])
def test_the_chances_are_those_of_being_chosen(sizes, count):
    generator, times, stated = np.random.default_rng(0), np.zeros(8), np.zeros(8)
    for _ in range(2000):
        chosen, chances = weighted_sample(np.array(sizes, dtype=float), count, generator)
        assert len(set(chosen)) == count
        times[chosen] += 1
        stated[chosen] = chances
    assert stated.sum() == pytest.approx(count)
    assert (np.abs(times / 2000 - stated) <= 4 * np.sqrt(stated * (1 - stated) / 2000)).all()


def wavy(points):
    return np.sin(points).sum(axis=1)


def wavy_study(rows, factor=1.0):
    X = normal_rows(rows, 3)
    truth = np.sin(X) - np.sin(X).mean(axis=0)
    claimed = truth + 0.3 * normal_rows(rows, 3, seed=1)
    study = xw.evaluate(wavy, X, {"it": factor * claimed}, claims={"it": "shap"}, cache=False)
    return study, share_right(claimed, truth)


@pytest.mark.parametrize("factor", [1e-30, 3.0, 1e30])
def test_rescaling_changes_the_error_and_not_the_score(factor):
    plain, scaled = (wavy_study(600, one)[0].correctness().loc["it"] for one in (1.0, factor))
    assert scaled.score == pytest.approx(plain.score, abs=0.02)
    assert scaled.error_low > 0.9 > plain.error_high


def test_more_rows_cost_no_more_calls_and_are_still_covered(monkeypatch):
    calls, sizes, chosen = [], [], Model.chosen
    monkeypatch.setattr(
        Model, "chosen", lambda *given: sizes.append(len(given[1])) or chosen(*given)
    )
    for rows in (500, 5000):
        study, share = wavy_study(rows)
        sizes.clear()
        found = study.correctness().loc["it"]
        assert found.low < share < found.high < found.low + 0.12
        calls.append(sum(sizes))
    assert 0 < calls[1] <= 1.1 * calls[0]
