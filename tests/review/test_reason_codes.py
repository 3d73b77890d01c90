import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import xaiwidgets as xw
from xaiwidgets.explainers import SHAP


def by_row(codes):
    return codes.groupby("row", sort=False).agg(top=("feature", tuple), trusted=("trusted", "all"))


@pytest.mark.parametrize(("sign", "key"), [("both", abs), (1, float), ("negative", np.negative)])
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


WEIGHTS = np.array([2.0, -1.5, 1.0, -0.5])


def table(rows=150, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(5, 1, (rows, 4)), columns=[*"abcd"])


def risk(X):
    return expit((np.asarray(X) - 5) @ WEIGHTS)


def two_columns(X):
    return np.c_[1 - risk(X), risk(X)]


@pytest.mark.parametrize(
    ("model", "options", "towards"),
    [
        (risk, {}, 1),
        (risk, {"output": "logit"}, 1),
        (two_columns, {}, 1),
        (two_columns, {"target": 0}, -1),
        (two_columns, {"target": 0, "output": "logit"}, -1),
    ],
)
@pytest.mark.parametrize("new", [False, True])
def test_a_classifier_s_reasons_are_for_the_row_s_outcome(model, options, towards, new):
    study = xw.evaluate(model, table(), ["shap"], progress=False, **options)
    rows = table(40, 1) if new else table()
    signs = towards * np.where(risk(rows) > 0.5, 1, -1)
    pushes = study.explain(rows, "shap").mul(signs, axis=0)
    expected = [(row, f) for row, own in pushes.iterrows() for f in own[own > 0].nlargest(3).index]
    codes = study.reason_codes("shap", rows if new else None)
    assert list(zip(codes.row, codes.feature, strict=True)) == expected


@pytest.mark.parametrize("target", [None, 2])
def test_among_three_classes_reasons_are_for_the_predicted_or_against_the_explained(target):
    def model(X):
        return softmax(np.asarray(X)[:, :3], axis=1)

    study = xw.evaluate(model, table(), ["shap"], target=target, progress=False)
    for rows in (table(), table(30, 1)):
        codes = study.reason_codes("shap", rows)
        is_explained = (model(rows).argmax(axis=1) == 2) | (target is None)
        assert ((codes.attribution > 0) == is_explained[codes.row]).all()


@pytest.mark.filterwarnings("ignore:Column")
@pytest.mark.parametrize("scale", [None, "standard"])
def test_a_slope_is_a_reason_only_where_the_row_s_value_leans_that_way(scale):
    X, units = table(), np.array([1, 100, 0.01, 1])
    study = xw.evaluate(
        lambda X: risk(X / units), X * units, ["lime"], output="logit", scale=scale, progress=False
    )
    pushes = ((X - X.mean()) * WEIGHTS).mul(np.where(risk(X) > 0.5, 1, -1), axis=0)
    first = study.reason_codes("lime", k=1).set_index("row").feature
    assert first.to_dict() == pushes[pushes.max(axis=1) > 0].idxmax(axis=1).to_dict()


def test_a_regression_and_mere_sizes_give_the_largest():
    X = table()
    study = xw.evaluate(lambda X: X @ WEIGHTS, X, ["shap"], progress=False)
    sizes = xw.Study(X, {"shap": study.to_frame("shap").abs()}, outputs=risk(X))
    for one in (study, sizes):
        first = one.reason_codes("shap", k=1).feature
        assert first.tolist() == study.to_frame("shap").abs().idxmax(axis=1).tolist()


@pytest.mark.parametrize(
    ("sizes", "trusted"),
    [
        ([1.13, 0.68, 0.675, 0.1], [True, False, False]),
        ([1.13, 1.125, 0.6, 0.1], [False, False, True]),
        ([1.13, 0.9, 0.6, -0.598], [True, True, False]),
        ([1.13, 0.9, 0.6, 0.1], [True, True, True]),
    ],
)
def test_a_tie_puts_only_its_own_reasons_in_doubt(sizes, trusted):
    X = table()
    study = xw.evaluate(lambda X: X.sum(axis=1), X, [SHAP(background=X)], progress=False)
    assert study.reason_codes("shap", X.mean() + sizes).trusted.tolist() == trusted


@pytest.mark.parametrize("seed", range(3))
def test_noise_among_lesser_reasons_leaves_the_first_trusted(study, studied, seed):
    noisy = studied(explainers=[SHAP(background=150)], seed=seed).reason_codes("shap")
    both = noisy.merge(study.reason_codes("shap"), "left", ["row", "rank"], suffixes=("", "_true"))
    first = both[both["rank"] == 1].trusted.mean()
    assert first > by_row(noisy).trusted.mean() + 0.15
    assert (both.feature == both.feature_true)[both.trusted].mean() >= 0.97


def test_slopes_are_summed_by_size_and_contributions_add_up():
    def forecast(x):
        return 10 * (x[:, -1, 0] - x[:, -2, 0]) + x[:, -1, 1]

    X = np.random.default_rng(0).normal(size=(60, 24, 2))
    study = xw.evaluate(forecast, X, ["lime", "occlusion"], axes=("time", "channel"))
    np.testing.assert_allclose(study.to_frame("lime", by="channel"), [[20, 1]] * 60, rtol=0.02)
    np.testing.assert_allclose(
        study.to_frame("occlusion", by="channel"), study.attributions["occlusion"].sum(axis=1)
    )
    assert study.reason_codes("lime", k=1).feature.str.startswith("channel 0").all()
    assert len(study.reason_codes("lime", k=1, sign=-1)) > 20


@pytest.mark.parametrize("unit", [1, 1000])
def test_a_missing_number_is_a_reason_in_any_unit(unit):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"income": unit * random.normal(5, 1, 200), "age": random.normal(40, 9, 200)}
    )
    table.loc[:19, "income"], table.loc[0, "age"] = np.nan, 65

    def risk(rows):
        return 1 / (1 + np.exp(1 - 3 * rows["income"].isna() - 0.03 * (rows["age"] - 40)))

    codes = xw.evaluate(risk, table[:60], ["lime"], reference=table).reason_codes("lime", table[:1])
    assert codes["feature"].tolist() == ["income", "age"]


def test_a_slope_that_points_away_from_the_whole_effect_is_in_doubt():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"age": random.uniform(20, 70, 200), "pay": random.normal(50, 10, 200)})

    def risk(rows):
        return 1 / (1 + np.exp(4 + (rows["pay"] - 50) / 10 - abs(rows["age"] - 30) / 5))

    young = pd.DataFrame({"age": [20.0], "pay": [25.0]})  # at the mean age, the risk is higher
    codes = xw.evaluate(risk, table, ["lime"]).reason_codes("lime", young).set_index("feature")
    assert "works the other way" in codes.loc["age", "doubt"]
    assert "works the other way" not in codes.loc["pay", "doubt"]
