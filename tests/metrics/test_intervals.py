import numpy as np
import pytest
from references import TIE, BruteForce, normal_rows, pair_distances
from scipy.stats import t

import xaiwidgets as xw

R, LAM = 1.0, 1.2


def explanations(X):
    return {"wavy": np.sin(2 * X), "bent": np.tanh(2 * X[:, ::-1]) + 0.2 * X**2}


def scores_of(distances, changes):
    near = distances <= R * TIE
    ratios = changes[near] / distances[near]
    return {
        "astuteness": np.mean(ratios <= LAM),
        "area": 1 - np.minimum(ratios, LAM).mean() / LAM,
        "mean_ratio": ratios.mean(),
        "locality": changes[near].mean() / changes.mean(),
    }


def intervals_of(study):
    return study.summary(R).join(study.intervals(LAM, R))


def test_the_jackknife_equals_leaving_each_row_out():
    X = normal_rows(40, 2)
    study = xw.Study(X, explanations(X))
    table, differences = intervals_of(study), study.differences(R, lam=LAM)

    def scores(rows, name):
        return scores_of(pair_distances(rows), pair_distances(explanations(rows)[name]))

    def reach(values):
        return t.ppf(0.975, 39) * np.sqrt(39) * np.std(values)

    left_out = {n: [scores(np.delete(X, k, axis=0), n) for k in range(40)] for n in table.index}
    for score, value in scores(X, "wavy").items():
        wavy, bent = (np.array([row[score] for row in left_out[n]]) for n in ("wavy", "bent"))
        if score in ("astuteness", "area"):
            odds = (
                value / (1 - value) * np.exp(np.array([-1, 1]) * reach(wavy) / value / (1 - value))
            )
            ends = odds / (1 + odds)
        else:
            ends = value * np.exp(np.array([-1, 1]) * reach(wavy) / value)
        np.testing.assert_allclose(
            table.loc["wavy", [score, f"{score}_low", f"{score}_high"]].astype(float),
            [value, *ends],
        )
        gap, found = value - scores(X, "bent")[score], differences.loc[(score, "wavy", "bent")]
        expected = gap + np.array([0, -1, 1]) * reach(wavy - bent)
        np.testing.assert_allclose(found[["difference", "low", "high"]].astype(float), expected)


@pytest.mark.parametrize("rows", [50, 200])
@pytest.mark.slow
def test_intervals_cover_the_truth(rows):
    first, second = normal_rows(2, 1_000_000, 2, seed=1)
    truth = {
        name: scores_of(
            np.linalg.norm(first - second, axis=1),
            np.linalg.norm(psi - explanations(second)[name], axis=1),
        )
        for name, psi in explanations(first).items()
    }
    covered = []
    for seed in range(300):
        X = normal_rows(rows, 2, seed=seed + 2)
        study = xw.Study(X, explanations(X))
        table, differences = intervals_of(study).loc["wavy"], study.differences(R, lam=LAM)
        hits = []
        for score, value in truth["wavy"].items():
            gap = differences.loc[(score, "wavy", "bent")]
            hits.append(table[f"{score}_low"] <= value <= table[f"{score}_high"])
            hits.append(gap["low"] <= value - truth["bent"][score] <= gap["high"])
        covered.append(hits)
    coverage = np.mean(covered, axis=0)
    print(f"coverage at n = {rows}: {coverage.min():.3f} to {coverage.max():.3f}")  # noqa: T201
    assert coverage.min() >= 0.92
    assert coverage.mean() < 0.99


def test_bands_follow_the_curve_and_have_no_interval_at_the_ends():
    X = normal_rows(600, 2)
    study, truth = xw.Study(X, explanations(X)), BruteForce(X, np.sin(2 * X), R)
    band = study.intervals([5, 0, 1], R).loc["wavy"]
    assert band["astuteness"].tolist() == [0, truth.astuteness(1), 1]
    assert band["astuteness_low"].isna().tolist() == [True, False, True]


@pytest.mark.parametrize("fault", ["none", "near-duplicate", "corrupted row"])
def test_a_score_that_hangs_on_a_few_pairs_is_flagged(fault):
    X = normal_rows(400, 5)
    X[7] = X[3] + (1e-4 if fault == "near-duplicate" else 0.5)
    psi = np.sin(X)
    psi[7] += {"none": 0, "near-duplicate": 0.01, "corrupted row": 300}[fault]
    scores, truth = xw.Study(X, {"e": psi}).summary().loc["e"], BruteForce(X, psi)
    if fault == "corrupted row":
        rest = BruteForce(np.delete(X, 7, axis=0), np.delete(psi, 7, axis=0), truth.r).ratios
    else:
        rest = np.sort(truth.ratios)[: -1 if fault == "near-duplicate" else None]
    assert scores["outlying_pairs"] == len(truth.ratios) - len(rest)
    assert scores["normalised_astuteness_without"] == pytest.approx(1 - rest.mean() / rest.max())
