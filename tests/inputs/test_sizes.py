"""Inputs that are small as given, and would be huge as dense arrays."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from references import BruteForce, normal_rows
from scipy.special import softmax

import xaiwidgets as xw


def peak_megabytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("p", [1, 2, 3.5, 80, np.inf])
@pytest.mark.parametrize("numbers", [0, 2, 12])
def test_categories_count_as_their_one_hot_columns_would(p, numbers):
    generator = np.random.default_rng(0)
    X = pd.DataFrame(normal_rows(300, numbers) / 2).rename(columns=str)
    for k, levels in enumerate((3, 40)):
        X.insert(0, f"kind {k}", pd.Categorical(generator.integers(levels, size=300)))
    hot = pd.get_dummies(X.iloc[:, :2], dtype=float) * 0.5 ** (1 / p)
    attributions = normal_rows(*X.shape, seed=1)
    truth = BruteForce(np.hstack([hot, X.iloc[:, 2:]]), attributions, p=p)
    study = xw.Study(X, {"e": attributions}, p=p, scale=None)
    assert study.median_distance == pytest.approx(truth.r)
    assert dict(study.summary().loc["e", list(truth.scores)]) == pytest.approx(truth.scores)


def test_a_category_with_thousands_of_levels_needs_no_dense_copy():
    X = pd.DataFrame({"shop": pd.Categorical(np.arange(8000) // 2), "price": np.zeros(8000)})
    study = xw.Study(X, {"e": normal_rows(8000, 2)})
    scores, peak = peak_megabytes(study.summary)
    assert scores.loc["e", ["duplicate_pairs", "pairs"]].tolist() == [4000, 4000 * 7998]
    assert peak < 100  # one-hot, the rows alone would take 256


def test_a_sparse_matrix_that_cannot_be_dense_is_refused_unread():
    X = scipy.sparse.eye_array(500_000, 1_000_000, format="csr")
    with pytest.raises(ValueError, match="GB"):
        xw.evaluate(lambda rows: rows.sum(axis=1), X)


def test_a_verdict_on_many_classes_keeps_only_the_explained_one():
    weights = normal_rows(2, 1000)
    study = xw.evaluate(
        lambda rows: softmax(rows @ weights, axis=1),
        normal_rows(200, 2),
        ["occlusion"],
        cache=False,
    )
    verdict, peak = peak_megabytes(study.verdict)
    assert "not checked" not in str(verdict)
    assert peak < 250  # every trial's every output would take 410, and its copies more
