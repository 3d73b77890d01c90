import numpy as np
import pandas as pd
import pytest

import xaiwidgets as xw
from xaiwidgets.explainers import SHAP


def by_row(codes):
    return codes.groupby("row", sort=False).agg(top=("feature", tuple), trusted=("trusted", "all"))


@pytest.mark.parametrize(("sign", "key"), [(None, abs), (1, float), ("negative", np.negative)])
def test_reasons_are_the_strongest_attributions(study, sign, key):
    codes = study.reason_codes("shap", k=2, sign=sign)
    assert list(codes) == ["row", "rank", "feature", "value", "attribution", "trusted", "doubt"]
    expected = [
        (row, rank, feature, own[feature])
        for row, own in study.to_frame("shap").iterrows()
        for rank, feature in enumerate(sorted(own.index, key=lambda f: -key(own[f]))[:2], 1)
        if key(own[feature]) > 0
    ]
    assert (
        list(codes[["row", "rank", "feature", "attribution"]].itertuples(False, None)) == expected
    )
    assert (codes.trusted == (codes.doubt == "")).all()


def test_values_are_as_the_user_wrote_them(loans, study):
    X = loans[0]
    for rows in (None, X[800:830]):
        codes = study.reason_codes("shap", rows, k=9)
        written = [
            X.loc[row, feature] for row, feature in zip(codes.row, codes.feature, strict=True)
        ]
        assert list(map(str, codes.value)) == list(map(str, written))


def test_a_row_gets_the_same_doubts_alone(loans, studied):
    study = studied(explainers=[SHAP(background=100)])
    together = study.reason_codes("shap", loans[0][800:830])
    alone = pd.concat(study.reason_codes("shap", loans[0][k : k + 1]) for k in range(800, 830))
    assert 0 < together.trusted.mean() < 1
    assert together.doubt.tolist() == alone.doubt.tolist()


def test_most_rows_of_an_exact_explainer_are_trusted(study):
    assert by_row(study.reason_codes("shap")).trusted.mean() >= 0.8


@pytest.mark.parametrize("seed", range(3))
def test_the_trusted_rows_of_a_noisy_explainer_are_right(study, studied, seed):
    noisy = by_row(studied(explainers=[SHAP(background=150)], seed=seed).reason_codes("shap"))
    right = noisy.top == by_row(study.reason_codes("shap")).top
    assert right.mean() < 0.95
    assert noisy.trusted.sum() >= 30
    assert right[noisy.trusted].mean() >= 0.95


def test_each_doubt_has_its_words():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=[*"abc"])
    explainers = {"shap": SHAP(background=X), "negated": lambda model, X: X.mean() - X}
    study = xw.evaluate(lambda X: X.sum(axis=1), X, explainers, progress=False)
    new = X.mean() + pd.DataFrame([[1, 0.5, 0.1], [1, -1.001, 0.1], [40, 1, 0.1]], columns=[*"abc"])
    assert study.reason_codes("shap", new, k=1).doubt.tolist() == [
        "",
        "'b' and 'a' are nearly tied.",
        "The row is far from the reference, where 'a' is never near 40.03.".replace(
            "40.03", f"{new.a[2]:.4g}"
        ),
    ]
    assert study.reason_codes("negated").doubt.str.contains("negated is wrong").all()
    given = xw.Study(X, {"mine": X.to_numpy()}).reason_codes("mine")
    assert given.doubt.str.contains("not checked").all()


def test_an_unusual_mix_of_usual_values_is_far():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 1)) + 0.05 * rng.normal(size=(300, 2))
    study = xw.evaluate(lambda X: X @ [1.0, 3], X, [SHAP(background=X)], progress=False)
    assert study.reason_codes("shap", [[1, 1], [1, -1]], k=1).trusted.tolist() == [True, False]


@pytest.mark.parametrize("options", [{"k": 0}, {"sign": 0}, {"sign": "up"}, {"sign": True}])
def test_bad_options_are_named(study, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        study.reason_codes("shap", **options)
