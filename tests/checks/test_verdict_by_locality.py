"""The verdict of a study with no model."""

import numpy as np
import pytest
from references import normal_rows

import xaiwidgets as xw

X = normal_rows(150, 3)


def test_tiers_hold_what_the_data_cannot_separate():
    explainers = {
        "wavy": np.sin(1.5 * X),
        "smooth": X,
        "nearly": X + 1e-3 * normal_rows(150, 3, seed=1),
    }
    explainers |= {"flat": X * 0 + 2, "noise": normal_rows(150, 3, seed=2)}
    verdict = xw.Study(X, explainers).verdict()
    assert [set(tier) for tier in verdict.ranking] == [{"smooth", "nearly"}, {"wavy"}]
    assert verdict.reasons == {"flat": "constant", "noise": "no better than noise"}
    assert verdict.uninformative == ["flat", "noise"]
    assert "would have picked flat" in str(verdict)
    assert verdict.sentences[0].startswith("Correctness was not checked")


@pytest.mark.parametrize("rows", [10, 40, 200])
def test_noise_never_wins(rows):
    generator = np.random.default_rng(1)
    noises = {f"normal {k}": generator.normal(size=(rows, 2)) for k in range(25)}
    noises |= {f"heavy {k}": generator.standard_t(2, size=(rows, 2)) for k in range(25)}
    verdict = xw.Study(normal_rows(rows, 2), noises).verdict()
    assert verdict.ranking == []
    assert "No explainer can be recommended" in str(verdict)


def test_one_corrupted_row_is_named():
    psi = np.sin(X)
    psi[17] += 50
    assert "hangs on the pairs of row 17" in str(xw.Study(X, {"a": X, "b": psi}).verdict())


def test_no_verdict_without_near_and_far_pairs():
    study = xw.Study(X, {"<b>": X})
    assert "every pair is near" in str(study.verdict(r=np.inf))
    with pytest.warns(UserWarning, match="smallest distance"):
        assert study.verdict(r=0).ranking == []
    assert "Prefer &lt;b&gt;" in study.verdict()._repr_html_()
