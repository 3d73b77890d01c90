import numpy as np
import pytest

import xaiwidgets as xw
from xaiwidgets.explainers import SHAP
from xaiwidgets.testing import assert_trustworthy


def signed_top(frame):
    return {
        row: {(f, np.sign(own[f])) for f in own.abs().nlargest(3).index}
        for row, own in frame.iterrows()
    }


def test_agreement_matches_rows_by_index_and_features_by_name(loans, fit, study):
    X = loans[0]
    other = xw.evaluate(
        fit(slice(100, 500)),
        X[850:650:-1][X.columns[::-1]],
        ["shap"],
        reference=X[:600],
        output="logit",
        scale="standard",
        progress=False,
    )
    now, before = signed_top(study.to_frame("shap")), signed_top(other.to_frame("shap"))
    kept = {row: len(now[row] & before[row]) / 3 for row in now.keys() & before.keys()}
    found = study.agreement(other=other).loc["shap"]
    assert found.rows == len(kept) == 149
    assert found.same_reasons == pytest.approx(np.mean([one == 1 for one in kept.values()]))
    assert 0.5 < np.mean([*kept.values()]) < 1
    worst = [kept[row] for row in found.changed_most]
    # A reason that changes its sign counts as two changes of the vector, so ties may part.
    assert max(worst) <= sorted(kept.values())[10]


def test_a_study_agrees_with_its_own_file(study, tmp_path):
    study.save(tmp_path / "study.xaiw")
    found = study.agreement(other=tmp_path / "study.xaiw").loc["shap"]
    assert (found.same_reasons, found.changed_most) == (1, [])
    assert_trustworthy(xw.load(tmp_path / "study.xaiw"), "shap", like=study, agreement=1)


def test_studies_of_other_rows_cannot_agree(study, studied):
    other = studied(rows=slice(800, 900))
    with pytest.raises(ValueError, match="share no rows"):
        study.agreement(other=other)
    with pytest.raises(AssertionError, match="Agreement: not checked"):
        assert_trustworthy(study, "shap", like=other)


def test_a_like_model_passes_and_a_shifted_one_fails(loans, fit, study, studied):
    assert_trustworthy(studied(fit(slice(580))), "shap", like=study)
    shifted = studied(fit(y=(loans[0].savings > 7).astype(int)))
    with pytest.raises(AssertionError, match=r"points short of 50%.*Changed most: rows 'applicant"):
        assert_trustworthy(shifted, "shap", like=study)


@pytest.mark.parametrize("spoil", [np.negative, np.fliplr])
@pytest.mark.parametrize("claims", [None, {"mine": "shap"}])
def test_spoiled_attributions_fail(study, studied, spoil, claims):
    spoiled = studied(explainers={"mine": spoil(study.attributions["shap"])}, claims=claims)
    with pytest.raises(
        AssertionError, match=r"Right: an error of .* 10% is the most.*rows 'applicant"
    ):
        assert_trustworthy(spoiled, "mine", repeatable=None)


def test_a_noisy_explainer_fails_with_its_remedy(studied):
    with pytest.raises(AssertionError, match=r"Repeatable: .*raising background"):
        assert_trustworthy(studied(explainers=[SHAP(background=1)]), "shap")


def test_what_was_not_checked_does_not_pass(loans, study, studied):
    values = study.attributions["shap"]
    with pytest.raises(AssertionError, match="has no model"):
        assert_trustworthy(xw.Study(loans[0][600:800], {"shap": values}, scale="standard"), "shap")
    with pytest.raises(AssertionError, match="Repeatable: not checked"):
        assert_trustworthy(studied(explainers={"mine": values}), "mine")
    with pytest.raises(AssertionError, match="has no results"):
        assert_trustworthy(studied(explainers=None, rows=slice(600, 620)), "ig")
    with pytest.raises(ValueError, match="nothing is checked"):
        assert_trustworthy(study, "shap", right=None, repeatable=None)


def test_another_output_is_no_earlier_model(study, studied):
    with pytest.raises(AssertionError, match=r"not checked.*explain different outputs"):
        assert_trustworthy(study, "shap", like=studied(output="probability"))


@pytest.mark.parametrize("rows", [slice(790, 900), slice(600, 610), slice(720, 900)])
def test_too_few_shared_rows_fail_either_way(study, studied, rows):
    for new, old in ((study, studied(rows=rows)), (studied(rows=rows), study)):
        with pytest.raises(AssertionError, match="Too few rows are shared"):
            assert_trustworthy(new, "shap", like=old)
        with pytest.raises(ValueError, match="Too few rows are shared"):
            new.regions("shap", other=old)


def sparse_studies(*weights):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 6)) * (rng.random((200, 6)) < 0.25)
    return X, [xw.Study(X, {"a": X * one + 1e-17 * rng.normal(size=X.shape)}) for one in weights]


def test_empty_places_are_not_kept_reasons():
    _, (old, new, same) = sparse_studies([3, 2, 1, 0, 0, 0], [0, 0, 0, 1, 2, 3], [3, 2, 1, 0, 0, 0])
    columns = ["shared_reasons", "same_reasons", "top_k_overlap", "same_top_feature"]
    assert new.agreement(other=old).loc["a", columns].tolist() == [0, 0, 0, 0]
    assert same.agreement(other=old).loc["a", columns].tolist() == [1, 1, 1, 1]
    with pytest.raises(AssertionError, match=r"Agreement: 0\.0%"):
        assert_trustworthy(new, "a", like=old, right=None, repeatable=None)


def test_short_lists_share_by_the_longer():
    weights = [3, 2, 1, 0, 0, 0], [3, -2, 0, 1, 0, 0]
    X, (old, new) = sparse_studies(*weights)
    lists = [[{(j, v > 0) for j, v in enumerate(row * one) if v} for row in X] for one in weights]
    shares = [len(a & b) / max(len(a), len(b)) for a, b in zip(*lists, strict=True) if a or b]
    assert new.agreement(other=old).shared_reasons["a"] == pytest.approx(np.mean(shares))
